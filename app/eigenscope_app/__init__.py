"""The Eigenscope dashboard and command line."""
