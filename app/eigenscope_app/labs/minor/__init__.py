"""The minor components lab."""

from typing import Any

from eigenscope_app.core.lab import Lab
from eigenscope_app.labs.minor.curves import Curves
from eigenscope_app.labs.minor.definitions import DEFINITIONS
from eigenscope_app.labs.minor.fit import Fit
from eigenscope_app.labs.minor.geometry import Geometry
from eigenscope_app.labs.minor.modes import Modes
from eigenscope_app.labs.minor.outcome import SCORES
from eigenscope_app.labs.minor.race import RuleRace
from eigenscope_app.labs.minor.rules import MINOR, PRINCIPAL, EndSettings
from eigenscope_app.labs.minor.spectrum import Spectrum
from eigenscope_app.labs.minor.step_limits import StepLimits
from eigenscope_app.labs.minor.stream import Stream

_AGAINST_DOUGLAS = {"view": "race", "covariance": "exact", "methods": ["weighted-moller", "mdouglas"]}
PRESETS: dict[str, dict[str, Any]] = {
    "Figure 1: Example 1": {"covariance": "exact", "trials": 100, "steps": 6000},
    "Figure 2: Example 2": {"scene": "example-2", "covariance": "exact", "trials": 100, "steps": 1500},
    "Figure 3: against MDouglas": {**_AGAINST_DOUGLAS, "trials": 100, "steps": 8000},
    "Table 2: time to converge": {**_AGAINST_DOUGLAS, "trials": 20, "steps": 100_000},
    "The printed column order is reversed": {
        "scene": "example-2",
        "covariance": "exact",
        "steps": 1500,
        "printed_order": True,
    },
    "Just past the step limit": {"scene": "example-2", "covariance": "exact", "steps": 300, "eta": 0.204},
    "Equal weights find only the subspace": {"view": "geometry", "covariance": "exact", "d1": 1.0, "d2": 1.0},
    "Oja's unstable norm": {"method": "oja", "scene": "example-2", "eta": 0.002},
    "Principal components: Sanger's rule": {"method": "gha", "scene": "example-2"},
    "Principal rules follow a turning": {
        "view": "race",
        "end": PRINCIPAL,
        "scene": "rotating",
        "r": 1,
        "beta": 0.995,
    },
    "A mode leaves the unit circle": {
        "view": "modes",
        "scene": "example-2",
        "covariance": "exact",
        "steps": 300,
        "eta": 0.204,
    },
    "Forgetting follows a jump": {"scene": "jumping", "beta": 0.995},
    "One sample at a time": {"scene": "spectrum", "covariance": "sample", "eta": 0.001, "steps": 20_000},
}


def _opening(recording: Any) -> dict[str, Any]:
    """A fixed step crawls on the wide spectrum of real leads."""
    return {"method": "guarded-moller"} if recording else {}


LAB = Lab(
    "minor",
    "Minor components",
    "Weight vectors turn towards the directions in which the data varies least, until the step is too long.",
    (Curves, RuleRace, Modes, StepLimits, Geometry, Fit, Spectrum, Stream),
    PRESETS,
    SCORES,
    DEFINITIONS,
    tune_axes=("eta", "ar"),
    opening=_opening,
    on_stream={"view": "stream", "method": "guarded-moller"},
    families=(MINOR, PRINCIPAL),
    make_settings=EndSettings,
)
