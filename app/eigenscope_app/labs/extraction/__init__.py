"""The extraction lab: sources come out of a noisy mixture, one at a time."""

from eigenscope_app.core.lab import Lab
from eigenscope_app.labs.extraction.definitions import DEFINITIONS
from eigenscope_app.labs.extraction.in_turn import InTurn
from eigenscope_app.labs.extraction.lags import Lags
from eigenscope_app.labs.extraction.landscapes import Landscapes
from eigenscope_app.labs.extraction.noise import Noise
from eigenscope_app.labs.extraction.outcome import SCORES
from eigenscope_app.labs.extraction.presets import PRESETS
from eigenscope_app.labs.extraction.race import RuleRace
from eigenscope_app.labs.extraction.stream import Stream
from eigenscope_app.labs.extraction.watch import Watch

LAB = Lab(
    "extraction",
    "Source extraction",
    "One source is pulled out of a noisy mixture, because it resembles its own past the most.",
    (Watch, RuleRace, Noise, Landscapes, Lags, InTurn, Stream),
    PRESETS,
    SCORES,
    DEFINITIONS,
    tune_axes=("beta", "snr"),
    plots=6,
    poster=3,
    on_stream={"view": "stream"},
    families=("extraction",),
)
