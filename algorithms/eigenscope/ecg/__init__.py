"""The fetal heartbeat from abdominal leads, with nothing to tune. For teaching and research only."""

from eigenscope.ecg.beats import (
    FETAL_HEART,
    MATERNAL_HEART,
    AverageBeat,
    average_beat,
    beat_f1,
    heart_rate,
    match_beats,
)
from eigenscope.ecg.cancelled import cancel_mother, fetal_lag
from eigenscope.ecg.monitor import FetalMonitor, MonitorState
from eigenscope.ecg.periodic import PeriodicComponents
from eigenscope.ecg.pipeline import STAGES, fetal_ecg
from eigenscope.ecg.result import NO_RHYTHM, FetalECG
from eigenscope.ecg.sampling import RateDoubt
from eigenscope.ecg.scoring import BeatScore, score_beats
from eigenscope.ecg.stretches import NO_FETAL_BEAT, SIGNAL_LOST, UNDER_HERS, Stretch
from eigenscope.ecg.summary import summarise
from eigenscope.ecg.trace import NO_HEART, TraceVerdict, judge_trace

__all__ = [
    "FETAL_HEART",
    "MATERNAL_HEART",
    "NO_FETAL_BEAT",
    "NO_HEART",
    "NO_RHYTHM",
    "SIGNAL_LOST",
    "STAGES",
    "UNDER_HERS",
    "AverageBeat",
    "BeatScore",
    "FetalECG",
    "FetalMonitor",
    "MonitorState",
    "PeriodicComponents",
    "RateDoubt",
    "Stretch",
    "TraceVerdict",
    "average_beat",
    "beat_f1",
    "cancel_mother",
    "fetal_ecg",
    "fetal_lag",
    "heart_rate",
    "judge_trace",
    "match_beats",
    "score_beats",
    "summarise",
]
