"""One update of an extraction rule, term by term."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from eigenscope import State
from eigenscope.arrays import Floats
from eigenscope.extraction import ExtractionRule
from eigenscope.extraction.quasi_newton import NewtonRule
from eigenscope_app.experiments.results import Term

# For each stretch between live changes: its place, the rule's arguments, and the samples of the whole run.
Stretch = tuple[slice, dict[str, Any], Floats]


def update_terms(model: ExtractionRule, stretches: Iterable[Stretch], sample: int) -> list[Term]:
    """What a new `model` does on the sample of that index, once it has read all before it."""
    for span, arguments, samples in stretches:
        sample = min(max(sample, 1), len(samples) - 1)
        if span.start < sample:
            model.set_params(**arguments).partial_fit(samples[span.start : min(span.stop, sample)])
        if sample < span.stop:
            break
    w, past = model.weights_[0], model.recent_samples_
    model.set_params(**arguments).partial_fit(samples[sample : sample + 1])
    if model.status_.state == State.DIVERGED:
        raise ValueError(f"{model.status_}. Move the playhead before that.")
    x, following = model.recent_samples_[-1], model.weights_[0]
    if not x.any():
        return [Term("w waits through a gap", w)]
    if np.array_equal(w, following):
        return [Term("x", x), Term("w stays as it is on this sample", w)]
    lagged = past[-model.tau] if len(past) >= model.tau else np.zeros(len(x))
    terms = [Term("x", x), Term(f"x, {model.tau} earlier", lagged), Term("w", w)]
    if isinstance(model, NewtonRule):
        p, eigenvalue, q = model.newton_terms(w)
        factor = 3 * eigenvalue / (eigenvalue**2 + 2 * p @ q)
        # The end of the warm-up sets w afresh, which is no step of the rule.
        if np.allclose(factor * q, following, rtol=0, atol=1e-3 * np.abs(following).max()):
            return [
                *terms, Term(_product_label(model), p), Term("λ = w′p", eigenvalue), Term("q = R₀⁻¹p", q),
                Term("3λ / (λ² + 2 p′q)", factor), Term("next w", following),
            ]  # fmt: skip
    return [
        *terms, Term("y = w′x", w @ x), Term("R₀ w", model.covariance_ @ w),
        Term("Rτ w", model.lagged_covariance_ @ w), Term("change", following - w), Term("next w", following),
    ]  # fmt: skip


def _product_label(model: NewtonRule) -> str:
    if "as_printed" not in model.param:
        return "p = (Rτ + ρC + R₀) w"
    return "p = Rτ w" if model.get_params()["as_printed"] else "p = (Rτ + R₀) w"
