"""What the separating estimators share."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import param
from numpy.typing import ArrayLike

from eigenscope.arrays import Array, Mask
from eigenscope.checks import EigenscopeWarning, check_recording
from eigenscope.estimator import Estimator
from eigenscope.gaps import GapFinder, Tally
from eigenscope.hindsight import find_gaps
from eigenscope.ica.mathematics import FAMILY
from eigenscope.ica.ordering import canonical
from eigenscope.ica.recorder import Recorder
from eigenscope.ica.whitening import Whitening, select, whiten_complete
from eigenscope.path import Path
from eigenscope.rank import Span
from eigenscope.status import Status
from eigenscope.terms import Term


class Separator(Estimator):
    """Outputs of unit variance, and the way back from them to the channels."""

    _declared = FAMILY

    accepts_complex = True

    n_components = param.Integer(
        None,
        allow_None=True,
        bounds=(1, None),
        softbounds=(1, 16),
        label="Components",
        doc="How many sources to look for, in the strongest directions. By default, as many as the rank.",
        metadata={"live": False},
    )
    record = param.Boolean(
        False,
        precedence=-1,
        label="Record the path",
        doc="Keep the unmixing matrix of every step in path_.",
        metadata={"live": False},
    )

    status_: Status
    span_: Span
    whitening_: Whitening
    _gaps: GapFinder | Tally

    @property
    def notices_(self) -> list[str]:
        return self.notices()

    @property
    def statistic(self) -> str:
        """What the sources must differ in: "non-Gaussianity", "lags" or "time windows"."""
        return "non-Gaussianity"

    @property
    def step_name(self) -> str:
        """What leads from one frame of the path to the next: "iteration", "sweep" or "block"."""
        return "iteration"

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        self.fit_quietly(X)._warn()
        return self

    def fit_quietly(self, X: ArrayLike) -> Self:
        """`fit` with no warning, for a caller that reads `status_` and `notices_` itself."""
        raise NotImplementedError

    @property
    def path_(self) -> Path | None:
        """The way to the answer, if `record` was set."""
        raise NotImplementedError

    def explain_step(self, step: int) -> list[Term]:
        """The terms of the move from frame `step` of the path to the next, the next weights last."""
        W, following = self._path_with(step).weights[step : step + 2]
        return [Term("W", W), Term("change in W", following - W), Term("next W", following)]

    def _path_with(self, step: int) -> Path:
        self._require_fitted()
        if (path := self.path_) is None:
            raise ValueError("No path was recorded. Set record=True before fitting.")
        if (moves := len(path.steps) - 1) == 0:
            raise ValueError("The path has one frame only, so nothing is updated.")
        if not 0 <= step < moves:
            raise ValueError(f"There is no step {step}. Choose 0 to {moves - 1}.")
        return path

    @property
    def components_(self) -> Array:
        self._require_fitted()
        return self._rotation @ self.whitening_.matrix

    @property
    def mixing_(self) -> Array:
        """(channels, k): each column is one component's pattern on the channels."""
        self._require_fitted()
        return self.whitening_.inverse @ np.linalg.pinv(self._rotation)

    @property
    def mean_(self) -> Array:
        self._require_fitted()
        return self.whitening_.mean

    def inverse_transform(self, outputs: ArrayLike) -> Array:
        """(samples, channels) rebuilt from (samples, k). Zero a column first to remove that component."""
        mixing, sources = self.mixing_, self._samples(outputs)
        if sources.shape[1] != mixing.shape[1]:
            raise ValueError(
                f"These outputs have {sources.shape[1]} columns, but there are {mixing.shape[1]} components. "
                "To remove a component, set its column to zero."
            )
        return sources @ mixing.T + self.mean_

    def _adopt(self, W: Array, whitening: Whitening, status: Status, doubt: str | None) -> None:
        span = whitening.span
        self._rotation, self.whitening_, self.span_, self.status_ = W, whitening, span, status
        self._remarks = [doubt] if doubt else []
        if self.n_components is not None and self.n_components > span.rank:
            self._remarks.append(f"Only {span.rank} of the {self.n_components} components asked for exist.")
        self.n_features_in_ = len(whitening.mean)

    def _notices(self, names: Sequence[str] | None) -> list[str]:
        return self.span_.notices(names) + self._gaps.notices(names) + self._remarks

    def _warn(self) -> None:
        sentences = list(self.notices_)
        if not self.status_.is_sound:
            sentences.append(f"{self.status_}.")
        if sentences:
            warnings.warn(f"{type(self).__name__}: {' '.join(sentences)}", EigenscopeWarning, stacklevel=3)


@dataclass(frozen=True, eq=False)
class Solution:
    rotation: Array  # (k, k) with unit rows: outputs = rotation @ z
    status: Status
    doubt: str | None  # why the outputs are not identifiable
    stack: Array | None = None


class BatchSeparator(Separator):
    """Whitens the whole recording, and leaves the rest of the unmixing to `_solve`."""

    @property
    def path_(self) -> Path | None:
        self._require_fitted()
        return self._path

    def fit_quietly(self, X: ArrayLike) -> Self:
        recorder = Recorder(self.record)
        samples = self._samples(X)
        check_recording(samples)
        usable, tally = find_gaps(samples)
        whitening = whiten_complete(select(samples, usable), self.n_components)
        if whitening.span.rank == 0:
            raise ValueError(
                "All channels are flat or railed, so nothing can be separated. Check the recording."
            )
        solution = self._solve(samples, usable, whitening, recorder)
        W = canonical(solution.rotation, whitening)
        self._adopt(W, whitening, replace(solution.status, identifiable=not solution.doubt), solution.doubt)
        self._gaps = tally
        self._learn_names(X)
        self._path = recorder.path(W, whitening.matrix, solution.stack)
        return self

    def _solve(self, samples: Array, usable: Mask, whitening: Whitening, recorder: Recorder) -> Solution:
        raise NotImplementedError
