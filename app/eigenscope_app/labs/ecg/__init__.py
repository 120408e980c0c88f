"""The fetal ECG lab."""

from typing import Any

from eigenscope_app.core.lab import Lab
from eigenscope_app.labs.ecg.automatic import Automatic
from eigenscope_app.labs.ecg.by_hand import ByHand
from eigenscope_app.labs.ecg.definitions import DEFINITIONS
from eigenscope_app.labs.ecg.problem import is_for_raw_leads
from eigenscope_app.labs.ecg.rivals import Rivals
from eigenscope_app.labs.ecg.settings import SCORES
from eigenscope_app.labs.ecg.stages import Stages
from eigenscope_app.labs.ecg.stream import Stream


def _without(stage: str, leads: int, snr: float, fetal_strength: float, **more: Any) -> dict[str, Any]:
    """A simulation hard enough that the stage is missed."""
    scene = {"leads": leads, "snr": snr, "fetal_strength": fetal_strength}
    return {"view": "stages", "stage": stage, stage: False, **scene, **more}


def _scenario(name: str, **more: Any) -> dict[str, Any]:
    return {"view": "automatic", "scenario": name, **more}


def _opening(recording: Any) -> dict[str, Any]:
    return {} if is_for_raw_leads(recording) else {"view": "automatic"}


PRESETS: dict[str, dict[str, Any]] = {
    "A short memory": {"beta": 0.998},
    "Without the high-pass": {"high_pass": False, "cancel_first": False},
    "The mother cancelled first": {"cancel_first": True, "leads": 2, "fetal_strength": 0.1},
    "A lag that fits no heart": {"lag": 600.0},
    "Figures 11 and 12: the fetus": {"view": "rivals", "cancel_first": False},
    "Figure 13: the mother": {"view": "rivals", "heart": "maternal", "n_sources": 2, "cancel_first": False},
    "The fetus turns": _scenario("movement"),
    "A deceleration": _scenario("deceleration"),
    "Ectopic beats": _scenario("ectopic"),
    "Twins": _scenario("twins"),
    "The mother alone": _scenario("mother alone"),
    "The fetal heart pauses": _scenario("pause"),
    "The signal is lost": _scenario("signal loss"),
    "A racing fetus": _scenario("fast fetus"),
    "A very slow fetus": _scenario("slow fetus"),
    "Spikes, and no fetus": _scenario("spikes"),
    "A tense muscle, and no fetus": _scenario("motor units"),
    "Too faint to be sure": _scenario("movement", leads=4, snr=3.0, fetal_strength=0.12),
    "Without cancelling": _without("cancel", 2, 22.0, 0.03),
    "Without tracking": _without("track", 4, 8.0, 0.06),
    "Without the matched filter": _without("match", 4, 8.0, 0.06),
    "Without refining": {"view": "stages", "stage": "refine", "refine": False},
    # The matched filter makes up for these three, so it is off on both sides of the comparison.
    "Without filtering (no matched filter)": _without("filter", 2, 10.0, 0.1, match=False),
    "Without separating (no matched filter)": _without("separate", 5, 8.0, 0.08, match=False),
    "Without choosing (no matched filter)": _without("choose", 4, 8.0, 0.12, match=False, seed=1),
}

LAB = Lab(
    "ecg",
    "Fetal ECG",
    "A baby's heartbeat emerges from leads on the mother's abdomen, found by its period alone.",
    (ByHand, Rivals, Automatic, Stages, Stream),
    PRESETS,
    SCORES,
    DEFINITIONS,
    tune_axes=("beta", "lag"),
    plots=4,
    poster=1,
    opening=_opening,
    on_stream={"view": "stream"},
    families=("extraction",),
)
