"""Equations as SVG. Typesetting here spares each page 2 MB of MathJax, which also clashes with JupyterLab's."""

import functools
import re
import threading

import ziamath

SLIDER_SYMBOLS = re.compile(r"\\(?:eta|beta|tau|mu|alpha)(?![a-zA-Z])|(?<![a-zA-Z\\])D(?![a-zA-Z])")
# The last digit of a symbol's colour is its place here, which tells the page what is pointed at.
SYMBOLS = (r"\eta", r"\beta", r"\tau", r"\mu", r"\alpha", "D")
FONT = threading.Lock()  # glyphs are read through one file position

ziamath.config.precision = 2


@functools.lru_cache(maxsize=1024)
def typeset(latex: str) -> bytes:
    """The symbols that sliders carry are coloured. Empty if it is no LaTeX that can be set."""
    if not latex:
        return b""
    coloured = SLIDER_SYMBOLS.sub(
        lambda symbol: rf"{{\color{{#c76f0{SYMBOLS.index(symbol[0])}}}{symbol[0]}}}", latex.replace(r"\!", "")
    )
    with FONT:
        try:
            return ziamath.Latex(coloured, size=16, color="currentColor").svg().encode()
        except Exception:  # the converter's errors share no base
            return b""
