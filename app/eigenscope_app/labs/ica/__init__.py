"""The ICA lab."""

from typing import Any

from eigenscope_app.core.lab import Lab
from eigenscope_app.labs.ica.blocks import Blocks
from eigenscope_app.labs.ica.contrast import Contrast
from eigenscope_app.labs.ica.definitions import DEFINITIONS
from eigenscope_app.labs.ica.matrices import Matrices
from eigenscope_app.labs.ica.online import Online
from eigenscope_app.labs.ica.outcome import SCORES
from eigenscope_app.labs.ica.race import MethodRace
from eigenscope_app.labs.ica.rebuild import Rebuild
from eigenscope_app.labs.ica.settings import StreamingSettings
from eigenscope_app.labs.ica.stages import Stages
from eigenscope_app.labs.ica.stream import Stream
from eigenscope_app.labs.ica.waves import Waves

PRESETS: dict[str, dict[str, Any]] = {
    "Constellations come into focus": {"scene": "radio", "snr": 24.0},
    "The printed rule fails on real sources": {"as_printed": True, "contrast": "sqrt"},
    "The printed rule fails on two BPSK": {
        "scene": "radio",
        "n_sources": 4,
        "as_printed": True,
        "max_iter": 12,
    },
    "Climb the contrast": {"view": "contrast", "scene": "white", "climb": True},
    "FastICA is blind to Gaussian sources": {"view": "waves", "scene": "ar", "seed": 1},
    "Lags separate Gaussian sources": {"view": "matrices", "scene": "ar", "tau": 1, "n_lags": 5},
    "Windows separate changing power": {"view": "matrices", "scene": "power", "family": "windows"},
    "Nothing separates white Gaussians": {"scene": "gaussian", "max_iter": 12},
    "A long window lags behind": {"view": "blocks", "n_blocks": 20, "speed": 10.0},
    "A short window is noisy": {"view": "blocks", "block_length": 25, "n_blocks": 1},
    "Sample by sample, against blocks": {"view": "online", "speed": 15.0, "trials": 20},
    "A cocktail party": {"view": "waves", "scene": "sounds", "snr": 50.0},
    "Take out the drums": {"view": "rebuild", "scene": "sounds", "snr": 50.0, "removed": "3"},
    "Race on radio symbols": {"view": "race", "scene": "radio", "trials": 30, "max_iter": 15},
}

LAB = Lab(
    "ica",
    "Independent components",
    "Mixed signals are whitened, and then turned until each output holds one source.",
    (Stages, Waves, Contrast, Matrices, Blocks, Online, MethodRace, Rebuild, Stream),
    PRESETS,
    SCORES,
    DEFINITIONS,
    tune_axes=("samples", "snr"),
    plots=6,
    poster=4,
    on_stream={"view": "stream"},
    families=("ica",),
    make_settings=StreamingSettings,
)
