"""Samples as they arrive: from a device, a replayed recording, an iterator or an endless simulation."""

from eigenscope_data.live.endless import RATE as SIMULATED_RATE
from eigenscope_data.live.lab_streaming import lsl
from eigenscope_data.live.paced import from_chunks, replay
from eigenscope_data.live.simulated import KINDS, UNDOING, simulation
from eigenscope_data.live.stream import Stream

__all__ = ["KINDS", "SIMULATED_RATE", "UNDOING", "Stream", "from_chunks", "lsl", "replay", "simulation"]
