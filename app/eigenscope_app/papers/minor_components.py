"""The weighted Möller rule: Figures 1 to 3, Tables 1 and 2, and Theorem 2."""

from typing import Any

import numpy as np

from eigenscope.arrays import Floats
from eigenscope_app.core.outcome import median
from eigenscope_app.core.race import DIVERGED, Column
from eigenscope_app.labs.minor import PRESETS
from eigenscope_app.labs.minor.outcome import GOAL_COSINE
from eigenscope_app.labs.minor.race import ARRIVED, STEPS, TIME
from eigenscope_app.labs.minor.rules import RACERS
from eigenscope_app.papers.claims import Check, Claim, Exhibit, Source
from eigenscope_app.papers.wording import by_name, in_order

TOLERANCE = 0.01
START = (
    "The rule is given the exact covariance, and starts from random orthogonal columns. The paper does not "
    "say how it draws its start."
)


def _ends(view: Any, name: str) -> Floats:
    return median([trial.curves[name][-1] for trial in view.result.first], higher_is_better=name == "cosines")


def _by_title(view: Any, column: Column) -> dict[str, float]:
    return {RACERS[name].title: value for name, value in view.result.values(column).items()}


def _near_theory(subject: str, found: Floats, true: Floats) -> Check:
    passed, measured = (
        np.allclose(found, true, rtol=TOLERANCE, atol=0),
        f"{in_order(found, 4)} against {in_order(true, 4)}",
    )
    return Check(f"{subject} end within {100 * TOLERANCE:g} % of theory", passed, measured)


def four_measures(view: Any) -> list[Check]:
    cosines, overlap, theory = _ends(view, "cosines"), _ends(view, "overlap"), view.result.first[0].detail
    return [
        Check(
            f"The median cosines end over {GOAL_COSINE}",
            bool(cosines.min() > GOAL_COSINE),
            in_order(cosines, 4),
        ),
        _near_theory("The lengths", _ends(view, "norms"), theory.resting_norms[-1]),
        _near_theory("The eigenvalues", _ends(view, "eigenvalues"), theory.true_eigenvalues[-1]),
        Check(
            f"The overlap with the principal subspace ends under {TOLERANCE}",
            bool(overlap < TOLERANCE),
            f"{overlap:.4f}",
        ),
    ]


def printed_order(view: Any) -> list[Check]:
    cosines, reverse = (_ends(each, "cosines") for each in (view, view.but(printed_order=False)))
    test = f"Column j ends with a cosine over {GOAL_COSINE} to the j-th smallest eigenvector"
    measured = f"{in_order(cosines, 3)}. Paired in the reverse order, the same run has {in_order(reverse, 3)}"
    return [Check(test, bool(cosines.min() > GOAL_COSINE), measured)]


def stable_parameters(view: Any) -> list[Check]:
    eta, limit, lost = view.settings.eta, view.step_limit("weighted-moller"), _by_title(view, DIVERGED)
    return [
        Check("η is under the weighted rule's local limit", eta < limit, f"{eta:g} against {limit:.5f}"),
        Check(
            "No run diverges", not any(lost.values()), f"diverged, of {view.settings.trials}: {by_name(lost)}"
        ),
    ]


def _weighted_rule_is_lower(test: str, values: dict[str, float], decimals: int, unit: str) -> Check:
    weighted, rival = np.nan_to_num([*values.values()], nan=np.inf, posinf=np.inf)
    return Check(test, bool(weighted < rival), by_name(values, decimals, unit, "not within this run"))


def fewer_steps(view: Any) -> list[Check]:
    test = f"In the median trial the weighted rule is first to keep every cosine over {GOAL_COSINE}"
    return [_weighted_rule_is_lower(test, _by_title(view, STEPS), 0, " steps")]


def less_time(view: Any) -> list[Check]:
    arrived, trials = _by_title(view, ARRIVED), view.settings.trials
    return [
        Check(
            "Both rules arrive in most trials",
            min(arrived.values()) > trials / 2,
            f"of {trials}: {by_name(arrived)}",
        ),
        _weighted_rule_is_lower("The weighted rule takes less time", _by_title(view, TIME), 2, " ms"),
    ]


SOURCE = Source(
    "Minor components",
    "“Multiple Minor Components Extraction in Parallel Based on Möller Algorithm”",
    [
        Exhibit(
            "Example 1, an AR series", "minor", PRESETS["Figure 1: Example 1"],
            [Claim("Figure 1", "One rule finds three minor eigenpairs of an AR(0.88) series at once.", four_measures)],
            START,
        ),
        Exhibit(
            "Example 2, a fixed matrix", "minor", PRESETS["Figure 2: Example 2"],
            [Claim("Figure 2", "It does the same on a given matrix whose eigenvalues all exceed 1.", four_measures)],
        ),
        Exhibit(
            "against the Douglas rule", "minor", PRESETS["Figure 3: against MDouglas"],
            [
                Claim("Table 1", "The two rules work with η = 0.02, D = (3, 2, 1) and α = −0.1.", stable_parameters),
                Claim("Figure 3", "From the same start, the weighted rule needs fewer steps than its rival.", fewer_steps),
            ],
        ),
        Exhibit(
            "time to converge", "minor", PRESETS["Table 2: time to converge"],
            [Claim("Table 2", "Both rules arrive, and the weighted one takes less time: 2.05 ms against 10.55.", less_time)],
            "Times are those of the machine that wrote this report, so only their order is judged.",
        ),
        Exhibit(
            "the order of the columns", "minor", PRESETS["The printed column order is reversed"],
            [Claim("Theorem 2", "With falling weights, the columns settle in rising order of eigenvalue.", printed_order)],
        ),
    ],
)  # fmt: skip
