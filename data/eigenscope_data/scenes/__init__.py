"""Signals with a known truth. Each keeps its random draws while its other settings change."""
