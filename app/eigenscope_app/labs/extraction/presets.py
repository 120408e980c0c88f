"""The experiments of Zhang, Lou and Feng, and some that the paper leaves out."""

from typing import Any

_FOUR = ["quasi-newton", "liu", "liu-whitened", "cichocki"]
_SMALL = {"view": "race", "scene": "random", "methods": _FOUR, "trials": 500, "any_source": True}
_LARGE = {
    **_SMALL, "scene": "third", "sources": 60, "sensors": 60, "snr": 40.0, "samples": 10_000, "given": "random",
}  # fmt: skip
_ABIO = {"view": "turn", "scene": "abio", "given": "paper", "mu": 0.0002, "decay": 1.0}
_THREE = ["quasi-newton", "liu-whitened", "cichocki"]

PRESETS: dict[str, dict[str, Any]] = {
    "Figure 1: the two landscapes": {"view": "landscapes", "matrices": "figure-1", "as_printed": True},
    "Figure 2: four methods": {**_SMALL, "drop_failures": True},
    "Table I: time and success": {**_SMALL, "across": "time"},
    "Figure 3: success against SNR": {
        "view": "success",
        "methods": _FOUR,
        "sweep_trials": 500,
        "any_source": True,
    },
    "Figure 4: 60 sources, by time": {**_LARGE, "across": "time"},
    "Table II: success with 60 sources": _LARGE,
    "Figure 5: the ABio7 sources": _ABIO,
    "Figure 6: extracted in turn": {**_ABIO, "show": "outputs", "methods": _THREE},
    "Figure 7: learning each source": {**_ABIO, "show": "isr", "methods": _THREE},
    "Figure 8: cost against theory": {**_ABIO, "show": "cost", "methods": ["quasi-newton"]},
    "Figure 9: fit error": {**_ABIO, "show": "fit_error", "methods": ["quasi-newton"]},
    "Removing the noise floor": {
        "view": "success",
        "methods": ["quasi-newton", "debiased"],
        "sweep_trials": 200,
    },
    "Close coefficients": {"view": "lags", "ar2": 0.89},
    "A negative coefficient, as printed": {"ar1": 0.6, "ar2": 0.3, "ar3": -0.9, "as_printed": True},
    "Where J is undefined": {"view": "landscapes", "sensors": 3, "ar2": -0.5, "ar3": -0.7},
    "Forgetting follows a jump": {"motion": "jump", "beta": 0.997},
    "Forgetting follows a drift": {"motion": "drift", "beta": 0.997, "samples": 20_000},
}
