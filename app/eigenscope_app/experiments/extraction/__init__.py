"""Extracting sources from their mixtures by lagged correlation."""
