"""Data to learn from."""

from .base import Dataset
from .toys import Spiral, get_spiral
