"""Minor component experiments."""
