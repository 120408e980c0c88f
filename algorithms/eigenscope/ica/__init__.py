"""Independent components and joint diagonalisation, for real and complex data."""

from eigenscope.estimator import Estimator
from eigenscope.ica.fastica import FastICA
from eigenscope.ica.scores import amari_index, isr, match_sources

METHODS: dict[str, type[Estimator]] = {"fastica": FastICA}

__all__ = ["METHODS", "FastICA", "amari_index", "isr", "match_sources"]
