"""Settings in, plain arrays out. The page, the command line and scripts all run these."""
