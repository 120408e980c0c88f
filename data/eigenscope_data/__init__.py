"""Scenes with known truth, file readers and public recordings."""

from eigenscope_data.readers import read
from eigenscope_data.recording import Recording

__all__ = ["Recording", "read"]
