"""FastICA for real and complex sources, circular or not."""

from typing import Any

import numpy as np
import param

from eigenscope.arrays import Array, Mask
from eigenscope.checks import as_samples
from eigenscope.ica import parameters
from eigenscope.ica.base import BatchSeparator, Solution
from eigenscope.ica.fixed_point import PATIENCE, Rule, deflation, nearest_unitary, random_unitary, symmetric
from eigenscope.ica.identifiability import GAUSSIAN_OUTPUTS, at_most_one_gaussian
from eigenscope.ica.mathematics import CHAPTER, CONTRAST
from eigenscope.ica.recorder import Recorder
from eigenscope.ica.whitening import Whitening, select
from eigenscope.mathematics import Declaration, Statement
from eigenscope.terms import Term

USUAL_TOLERANCE = 1e-3
NONCIRCULAR_TERM = r" - E[g'(u)\,\bar y^2]\,E[zz^\top]\,\bar w"


class FastICA(BatchSeparator):
    """Turns the whitened signals until each output is as far from Gaussian as it can be."""

    title = "FastICA"
    equation = (
        r"w \leftarrow E[z\,\bar y\,g(u)] - E[g(u) + u\,g'(u)]\,w"
        + NONCIRCULAR_TERM
        + r",\quad y = w^* z,\ u = |y|^2,\ g = G'"
    )
    _declared = Declaration(
        cost=Statement(
            CONTRAST,
            "A mixture is nearer to Gaussian than its sources, so each source lies at a peak or a trough "
            "of this mean. The rule is an approximate Newton step towards a point where its slope is "
            "zero.",
        ),
        source=f"The complex rule of {CHAPTER}. The last term, after Novey and Adali, is not printed there; "
        "real sources need it.",
        symbols={
            "y": "The outputs. In the update it is the one output of w.",
            "u": "The squared size of the output.",
            "g": ("The derivative of G.", "contrast"),
        },
    )

    contrast = parameters.contrast()
    algorithm: "param.Selector[str]" = param.Selector(
        default="symmetric",
        objects=["symmetric", "deflation"],
        label="Scheme",
        doc="Symmetric finds all outputs together. Deflation finds one at a time, and passes errors on.",
        metadata={"live": False},
    )
    as_printed = param.Boolean(
        False,
        label="As printed",
        doc="Drop the last term, as the printed rule does. It then fails on real and other non-circular "
        "sources, such as BPSK.",
        metadata={"live": False},
    )
    max_iter = parameters.max_iter(500, "The most iterations to take; by deflation, for each output.")
    tol = parameters.tol(USUAL_TOLERANCE)
    stop_early = param.Boolean(
        True,
        label="Stop at the sampling error",
        doc=f"After {PATIENCE} iterations, also stop once a step is smaller than the sampling error. Nearly "
        "Gaussian outputs count for little in this, and may still be turning.",
        metadata={"live": False},
    )
    seed = parameters.seed()
    start: Any = param.Parameter(
        None,
        precedence=-1,
        label="Start",
        doc="A (k, k) rotation of the whitened signals to start from. By default it is random.",
        metadata={"live": False},
    )

    @property
    def equation_in_use(self) -> str:
        return self.equation.replace(NONCIRCULAR_TERM, "") if self.as_printed else self.equation

    def unused_parameters(self) -> dict[str, str]:
        unused = {} if self.start is None else {"seed": "The start is given."}
        # Only "auto" weighs the outputs on one scale. Under kurtosis, one spiky output would speak for all.
        if (self.contrast, self.algorithm, self.as_printed) != ("auto", "symmetric", False):
            unused["stop_early"] = "Only for the full symmetric rule with the contrast auto."
        elif self.tol < USUAL_TOLERANCE:
            unused["stop_early"] = f"A tolerance under {USUAL_TOLERANCE:g} is met in full."
        return unused

    def explain_step(self, step: int, output: int = 0) -> list[Term]:
        """For one output, on the whitened signals. By deflation it is the output that the step moves."""
        frame, update = self._path_with(step).rotations[step], self._updates[step]
        assert update.following is not None
        # The path's rows are the rule's in another order and phase. A row is w*, and the equation has w.
        overlaps = frame @ update.rows.conj().T
        row = np.abs(overlaps[output]).argmax()
        phase = overlaps[np.abs(overlaps[:, row]).argmax(), row]
        w, push, shrink, twist, following = (
            (phase * rows[row]).conj() for rows in (update.rows, *update.terms, update.following)
        )
        weighs = len(update.rows) > 1 and (update.weights != 1).any()
        return [
            Term("w, of one output", w),
            Term("E[z ȳ g]", push),
            Term("− E[g + u g′] w", -shrink),
            *([] if self.as_printed else [Term("− E[g′ ȳ²] E[z z′] w̄", -twist)]),
            Term("their sum", push - shrink - twist),
            *([Term("its weight among the outputs", update.weights[row])] if weighs else []),
            *([Term("share of the step taken", update.share)] if update.share < 1 else []),
            Term("next w, made orthonormal", following),
        ]

    def _solve(self, samples: Array, usable: Mask, whitening: Whitening, recorder: Recorder) -> Solution:
        blocks = whitening.blocks(select(samples, usable))
        start = self._start(len(whitening.matrix), np.iscomplexobj(samples))
        recorder(start)
        rule = Rule(blocks, self.contrast, self.as_printed, self.record)
        if self.algorithm == "symmetric":
            stop_early = self.stop_early and "stop_early" not in self.unused_parameters()
            W, status = symmetric(rule, start, self.max_iter, self.tol, recorder, stop_early)
        else:
            W, status = deflation(rule, start, self.max_iter, self.tol, recorder)
        self._updates = rule.updates
        return Solution(W, status, None if at_most_one_gaussian(W, blocks) else GAUSSIAN_OUTPUTS)

    def _start(self, size: int, is_complex: bool) -> Array:
        if self.start is None:
            return random_unitary(size, is_complex, self.seed)
        start = as_samples(self.start, method="FastICA's start", allow_complex=is_complex)
        if start.shape != (size, size) or not np.isfinite(start).all():
            raise ValueError(
                f"There are {size} components, so start must be a finite {size} x {size} matrix."
            )
        return nearest_unitary(start.astype(complex if is_complex else float))
