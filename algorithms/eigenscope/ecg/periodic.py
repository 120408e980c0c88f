"""Periodic component analysis: the lag follows the beats instead of staying fixed (Sameni et al., 2008)."""

import warnings
from collections.abc import Sequence
from typing import Self

import numpy as np
import param
from numpy.typing import ArrayLike

from eigenscope.arrays import Floats
from eigenscope.checks import EigenscopeWarning, check_recording
from eigenscope.ecg.beats import as_beats
from eigenscope.ecg.signals import rows
from eigenscope.estimator import Estimator
from eigenscope.extraction.pencil import generalized_eigenpairs
from eigenscope.hindsight import with_gaps_marked
from eigenscope.ica.whitening import Whitening, signs_of, whiten
from eigenscope.mathematics import Declaration, Statement


def periodic_components(samples: Floats, beats: Floats) -> tuple[Floats, Floats, Whitening]:
    """Eigenvalues, largest first, and filters as rows. `beats` are positions in samples."""
    whitening = whiten(samples)
    if whitening.span.rank == 0:
        raise ValueError("All channels are flat or railed, so nothing can repeat. Check the recording.")
    times = np.arange(max(np.ceil(beats[0]), 0), min(beats[-2], len(samples)), dtype=np.int64)
    # The lag is held over each complex, whose length does not follow the heart rate, and glides between.
    intervals = np.diff(beats)
    knots = np.column_stack([beats[:-2] + intervals[:-1] / 4, beats[1:-1] - intervals[:-1] / 4])
    later = times + np.interp(times, knots.ravel(), intervals.repeat(2)[1:-1])
    inside = later < len(samples) - 1
    whole, fraction = np.divmod(later[inside], 1)
    index, fraction = whole.astype(np.int64), fraction[:, None]
    centred = np.where(np.isfinite(samples), samples - whitening.mean, np.nan)
    now, then = centred.take(times[inside], axis=0), centred.take(index, axis=0)
    then = (1 - fraction) * then + fraction * centred.take(index + 1, axis=0)
    paired = np.isfinite((now + then) @ np.ones(samples.shape[1]))
    if not paired.any():
        raise ValueError("No two beats in a row lie on samples. Check the beats, the rate and the gaps.")
    lagged = rows(now, paired).T @ rows(then, paired) / paired.sum()
    values, filters = generalized_eigenpairs((lagged + lagged.T) / 2, whitening.span)
    return values, signs_of(filters @ whitening.covariance * whitening.scale)[:, None] * filters, whitening


class PeriodicComponents(Estimator):
    """The combinations of channels that repeat best from one beat to the next, most periodic first.

    Outputs have unit variance, and `eigenvalues_` holds their beat-to-beat correlations.
    """

    title = "Periodic components"
    equation = r"\max_w \frac{E[\,w^\top x(t)\; w^\top x(t + \tau_t)\,]}{E[(w^\top x(t))^2]}"
    _declared = Declaration(
        Statement(
            r"y(t) = w^\top x(t),\quad y(t + \tau_t) \approx y(t)",
            "A heart's signal repeats at the same point of the next beat, even where the heart rate changes.",
        ),
        Statement(
            r"\dfrac{E[\,y(t)\,y(t + \tau_t)\,]}{E[\,y(t)^2\,]}",
            "The correlation of the output from one beat to the next. A generalised eigenvector makes it "
            "greatest, with no iteration.",
        ),
        "Reconstructed: it follows the idea of Sameni et al., 2008, and may differ from the published form.",
        {
            "w": "The filter: one weight for each lead.",
            "y": "The output.",
            r"\tau_t": ("The time from t to the same point of the next beat.", "beats"),
        },
    )
    reconstructed = True

    beats = param.Parameter(
        None,
        precedence=-1,
        label="Beats",
        doc="The times of one heart's beats, in seconds from the first sample. At least three.",
        metadata={"live": False, "unit": "s"},
    )
    rate = param.Number(
        1.0,
        bounds=(0, None),
        inclusive_bounds=(False, True),
        precedence=-1,
        label="Sampling rate",
        doc="Samples a second. At the default of 1, the beats are positions in samples.",
        metadata={"live": False, "unit": "Hz"},
    )
    n_components = param.Integer(
        1,
        allow_None=True,
        bounds=(1, None),
        softbounds=(1, 8),
        label="Components",
        doc="How many outputs to keep. None keeps as many as the rank.",
        metadata={"live": False},
    )

    eigenvalues_: Floats
    notices_: list[str]

    @property
    def components_(self) -> Floats:
        self._require_fitted()
        return self._filters

    @property
    def mean_(self) -> Floats:
        self._require_fitted()
        return self._mean

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        samples = self._samples(X)
        check_recording(samples)
        samples = with_gaps_marked(samples)
        beats = np.unique(as_beats([] if self.beats is None else self.beats)) * self.rate
        if np.count_nonzero((beats >= 0) & (beats < len(samples))) < 3:
            raise ValueError(
                "PeriodicComponents needs at least three beats within the recording. "
                "Set beats to their times in seconds, and rate to the samples a second."
            )
        values, filters, whitening = periodic_components(samples, beats)
        self.eigenvalues_, self._filters = values[: self.n_components], filters[: self.n_components]
        self._mean, self.n_features_in_ = whitening.mean, samples.shape[1]
        self._learn_names(X)
        self._span = whitening.span
        self.notices_ = self.notices()
        if self.notices_:
            warnings.warn(f"PeriodicComponents: {' '.join(self.notices_)}", EigenscopeWarning, stacklevel=2)
        return self

    def _notices(self, names: Sequence[str] | None) -> list[str]:
        return self._span.notices(names)
