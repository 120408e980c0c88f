"""The fetal heartbeat from abdominal leads, with nothing to tune. For teaching and research only."""

from eigenscope.ecg.beats import AverageBeat, average_beat, beat_f1, heart_rate, match_beats
from eigenscope.ecg.periodic import PeriodicComponents
from eigenscope.ecg.pipeline import STAGES, fetal_ecg
from eigenscope.ecg.result import NO_RHYTHM, FetalECG

__all__ = [
    "NO_RHYTHM",
    "STAGES",
    "AverageBeat",
    "FetalECG",
    "PeriodicComponents",
    "average_beat",
    "beat_f1",
    "fetal_ecg",
    "heart_rate",
    "match_beats",
]
