"""What every estimator shares: parameters, scikit-learn's manners, and the linear transform."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
import param
from numpy.typing import ArrayLike

from eigenscope.arrays import Array
from eigenscope.checks import as_samples, check_channel_count
from eigenscope.frames import as_frame, check_names, column_names, wants_frame
from eigenscope.mathematics import Declaration, Mathematics, declaration_of


class Estimator(param.Parameterized):
    """A linear map learnt from samples: outputs = (X − mean_) @ components_.T.

    The dashboard and the command line are built from the declarations: `title`, `equation` (LaTeX) and
    each parameter's `label`, `doc`, `softbounds` and `metadata`. Metadata keys are `live` (may change
    between calls of `partial_fit`), `scale` ("log", or "memory" for a log of 1 − value) and `unit`.
    """

    title: ClassVar[str]
    equation: ClassVar[str]
    _declared: ClassVar[Declaration]
    # The update as text for `typed_rule`, where it can be written so.
    update_text: ClassVar[str | None] = None
    # The rule is only cited by the papers and may differ from its published form.
    reconstructed: ClassVar[bool] = False
    accepts_complex: ClassVar[bool] = False

    n_features_in_: int
    feature_names_in_: Array  # only after a table whose columns have names

    @classmethod
    def mathematics(cls) -> Mathematics:
        """The model, the cost, every symbol and the source."""
        return cls._declaration().completed(cls.equation, cls.param)

    @classmethod
    def _declaration(cls) -> Declaration:
        return declaration_of(cls)

    @property
    def equation_in_use(self) -> str:
        """LaTeX: the equation that runs with the present parameters."""
        return self.equation

    def unused_parameters(self) -> dict[str, str]:
        """The parameters that the others switch off, each with the reason."""
        return {}

    @property
    def components_(self) -> Array:
        """(k, channels): one filter a row, acting on the caller's own channels."""
        raise NotImplementedError

    @property
    def mean_(self) -> Array:
        """(channels,): what `transform` subtracts."""
        raise NotImplementedError

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn from X, of shape (samples, channels), forgetting anything learnt before."""
        raise NotImplementedError

    def transform(self, X: ArrayLike) -> Array:
        """(samples, k): the outputs of the final weights. Only a sample with NaN or inf gives NaN."""
        components = self.components_
        self._check_names(X)
        samples = self._samples(X)
        check_channel_count(samples, self.n_features_in_)
        with np.errstate(invalid="ignore"):
            outputs = (samples - self.mean_) @ components.T
        if not np.isfinite(samples).all():
            outputs[~np.isfinite(samples).all(axis=1)] = np.nan
        if wants_frame(getattr(self, "_sklearn_output_config", {}).get("transform"), X):
            return as_frame(outputs, self.get_feature_names_out(), X)
        return outputs

    def fit_transform(self, X: ArrayLike, y: object = None) -> Array:
        return self.fit(X).transform(X)

    def notices(self, names: Sequence[str] | None = None) -> list[str]:
        """`notices_`, with the channels called by `names`: by default a table's own, or else their columns."""
        self._require_fitted()
        return self._notices(getattr(self, "feature_names_in_", None) if names is None else names)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Array:
        count = len(self.components_)
        if input_features is not None:
            given = np.asarray(input_features, dtype=object)
            check_channel_count(given[None], self.n_features_in_)
            check_names(given, getattr(self, "feature_names_in_", None))
        return np.array([f"{type(self).__name__.lower()}{i}" for i in range(count)], dtype=object)

    def set_output(self, *, transform: str | None = None) -> Self:
        """With "pandas", `transform` returns a DataFrame; with "default", an array. None changes nothing."""
        if transform not in (None, "default", "pandas"):
            raise ValueError(f'There is no output {transform!r}. Choose "default" or "pandas".')
        if transform:
            self._sklearn_output_config = {"transform": transform}  # the name that `clone` carries over
        return self

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in type(self).param if name != "name"}

    def set_params(self, **values: Any) -> Self:
        known = self.get_params()
        if unknown := sorted(values.keys() - known.keys()):
            raise ValueError(f"{type(self).__name__} has no parameter {unknown}; it has {sorted(known)}.")
        for name, value in values.items():
            setattr(self, name, value)
        return self

    def _samples(self, X: ArrayLike) -> Array:
        return as_samples(X, method=type(self).__name__, allow_complex=self.accepts_complex)

    def _notices(self, names: Sequence[str] | None) -> list[str]:
        return list(vars(self).get("notices_", ()))

    def _live_changes(self, used: dict[str, Any]) -> list[str]:
        """The parameters that differ from `used`. One that is not live is refused."""
        changed = [
            name
            for name, old in used.items()
            if (now := getattr(self, name)) is not old and not np.array_equal(now, old)
        ]
        for name in changed:
            if not (type(self).param[name].metadata or {}).get("live"):
                raise ValueError(
                    f"{name} cannot change in mid-stream. Set it back, or call fit to start again."
                )
        return changed

    def _learn_names(self, X: object) -> None:
        vars(self).pop("feature_names_in_", None)
        if (names := column_names(X)) is not None:
            self.feature_names_in_ = names

    def _check_names(self, X: object) -> None:
        check_names(column_names(X), getattr(self, "feature_names_in_", None))

    def _require_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} has seen no samples yet. Call fit first.")

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "n_features_in_")

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        return Tags(
            estimator_type=None,
            target_tags=TargetTags(required=False),
            transformer_tags=TransformerTags(),
            input_tags=InputTags(allow_nan=True),
        )

    def __repr__(self) -> str:
        changed = (
            f"{name}={value!r}"
            for name, value in self.get_params().items()
            if not np.array_equal(value, type(self).param[name].default)
        )
        return f"{type(self).__name__}({', '.join(changed)})"


class NotFittedError(ValueError, AttributeError):
    """An AttributeError too, so that `hasattr(estimator, "components_")` works."""
