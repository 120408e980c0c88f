"""The experiments of the ICA lab."""
