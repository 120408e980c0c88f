"""Files in, recordings out. `opening` picks a reader; `signals` turns what it found into a recording."""
