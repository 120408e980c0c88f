"""Scenes with known truth, file readers and public recordings."""

from eigenscope_data.readers.opening import pick_file, read
from eigenscope_data.readers.request import Ambiguous, Limits
from eigenscope_data.recording import Recording

__all__ = ["Ambiguous", "Limits", "Recording", "pick_file", "read"]
