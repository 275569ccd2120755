"""Data to learn from."""

from .toys import get_spiral
