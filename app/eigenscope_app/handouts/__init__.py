"""Handouts: single HTML files that hold computed pictures, so that sliders work with no server."""
