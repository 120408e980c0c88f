"""The quasi-Newton paper: Figures 1 to 13, and Tables I and II."""

from eigenscope_app.papers.claims import Source
from eigenscope_app.papers.quasi_newton import all_sources, heartbeats, one_source

SOURCE = Source(
    "Source extraction",
    "Zhang, Lou and Feng, “Adaptive Quasi-Newton Algorithm for Source Extraction via CCA Approach”. It only "
    "cites its rivals, so ours are reconstructions, which may be a cause wherever we disagree about them",
    [*one_source.EXHIBITS, *all_sources.EXHIBITS, *heartbeats.EXHIBITS],
)
