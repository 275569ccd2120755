"""Matplotlib has no build for the browser. See `pyplot`."""
