"""Our version of each figure and table of the three sources, and a measured verdict on what it claims."""

from eigenscope_app.papers import blind_separation, minor_components, quasi_newton

SOURCES = (minor_components.SOURCE, quasi_newton.SOURCE, blind_separation.SOURCE)
