"""Tools for maintainers, described in docs/maintaining.md. Not public API."""
