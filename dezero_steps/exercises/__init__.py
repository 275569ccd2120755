"""The lessons' exercises. `lessonNN.py` holds one lesson's checks, hints and solutions."""

from .checker import check, hint, solution
from .registry import Wrong, exercise

__all__ = ["Wrong", "check", "exercise", "hint", "solution"]
