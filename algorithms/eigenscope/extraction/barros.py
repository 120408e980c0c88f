"""Barros's batch rule: w <- E[z(t) y(t − τ)] on whitened channels, then normalise.

Reconstructed from a citation. It may differ from the published form.
"""

import numpy as np

from eigenscope.arrays import Floats
from eigenscope.compiled import kernel
from eigenscope.extraction.batch import MAX_ITERATIONS, TOLERANCE, BatchRule
from eigenscope.extraction.deflation import normalise
from eigenscope.extraction.mathematics import WHITENED, reconstructed_from
from eigenscope.kernel_algebra import add_scaled, dot, set_scaled, times
from eigenscope.mathematics import Declaration, Statement


class Barros(BatchRule):
    """A power iteration, so it takes the largest |λ|, even a negative one. Reconstructed."""

    title = "Barros"
    equation = r"w \leftarrow E\big[\,z_t\,y_{t-\tau}\big],\quad w \leftarrow w / \lVert w \rVert"
    _declared = Declaration(
        model=WHITENED,
        cost=Statement(
            r"\big|E[\,y_t\,y_{t-\tau}]\big|,\quad \lVert w \rVert = 1",
            "The size of the output's autocorrelation, whatever its sign. The rule is a power iteration, "
            "not a gradient, and ends where this is greatest if the lagged covariance is symmetric.",
        ),
        source=reconstructed_from(
            "Barros and Cichocki, “Extraction of specific signals with temporal structure”, 2001"
        ),
    )
    reconstructed = True

    def _matrices(self) -> Floats:
        return self._Rtau[None] / max(self._pairs[0], 1)

    def _extract(self, matrices: Floats, start: Floats) -> tuple[Floats, bool]:
        w = start if start.any() else np.ones(len(start))
        return w, _iterate(w, matrices[0])


@kernel
def _iterate(w: Floats, Rtau: Floats) -> bool:
    old = np.empty(len(w))
    normalise(w)
    for _ in range(MAX_ITERATIONS):
        set_scaled(old, 1.0, w)
        times(Rtau, old, w)
        if dot(w, w) == 0:  # no lag pair yet
            set_scaled(w, 1.0, old)
            return False
        normalise(w)
        add_scaled(old, -np.sign(dot(old, w)), w)  # a negative λ flips the sign at each step
        if dot(old, old) < TOLERANCE:
            return True
    return False
