"""FastICA for real and complex sources, circular or not."""

import numpy as np
import param

from eigenscope.arrays import Array, Mask
from eigenscope.ica import parameters
from eigenscope.ica.base import BatchSeparator, Solution
from eigenscope.ica.fixed_point import Rule, deflation, random_unitary, symmetric
from eigenscope.ica.identifiability import GAUSSIAN_OUTPUTS, at_most_one_gaussian
from eigenscope.ica.path import Recorder
from eigenscope.ica.whitening import Whitening, select


class FastICA(BatchSeparator):
    """Turns the whitened signals until each output is as far from Gaussian as it can be."""

    title = "FastICA"
    equation = (
        r"w \leftarrow E[z\,\bar y\,g(u)] - E[g(u) + u\,g'(u)]\,w - E[g'(u)\,\bar y^2]\,E[zz^\top]\,\bar w,"
        r"\quad y = w^* z,\ u = |y|^2,\ g = G'"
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
    tol = parameters.tol(1e-3)
    seed = parameters.seed()

    def _solve(self, samples: Array, usable: Mask, whitening: Whitening, recorder: Recorder) -> Solution:
        blocks = whitening.blocks(select(samples, usable))
        start = random_unitary(len(whitening.matrix), np.iscomplexobj(samples), self.seed)
        recorder(start)
        scheme = symmetric if self.algorithm == "symmetric" else deflation
        rule = Rule(blocks, self.contrast, self.as_printed)
        W, status = scheme(rule, start, self.max_iter, self.tol, recorder)
        return Solution(W, status, None if at_most_one_gaussian(W, blocks) else GAUSSIAN_OUTPUTS)
