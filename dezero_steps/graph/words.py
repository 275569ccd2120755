"""Short, stable text for values, names and counts."""

from collections.abc import Sequence
from typing import Any

import numpy as np

MAX_NAME = 40
MAX_ELEMENTS = 4


def array_of(value: Any) -> Any:
    """Return the array in a gradient, which is an array in early steps and a Variable later."""
    return value.data if hasattr(value, "creator") else value


def describe(value: Any, dtype: bool = True) -> str:
    """Give a scalar or a short vector as numbers, and anything larger by its shape."""
    data = array_of(value)
    if data is None:
        return "None"
    if not hasattr(data, "shape"):
        return _number(data, 6)
    if data.ndim == 0:
        return _number(data.item(), 6)
    if data.ndim == 1 and data.size <= MAX_ELEMENTS:
        return f"[{', '.join(_number(element, 4) for element in data.tolist())}]"
    return f"{data.shape} {data.dtype}" if dtype else str(data.shape)


def _number(value: Any, digits: int) -> str:
    if isinstance(value, float | complex | np.inexact):
        return f"{value + 0.0:.{digits}g}"  # adding zero turns -0 into 0
    return one_line(value)


def one_line(name: Any, limit: int = MAX_NAME) -> str:
    """Spell out control characters, which SVG cannot hold, and cut what would not fit a node."""
    text = "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(name)[: limit + 1])
    return text if len(text) <= limit else text[: limit - 1] + "…"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listing(items: Sequence[str]) -> str:
    """Join as in a sentence: "a, b and c"."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def ordinal(number: int) -> str:
    suffix = {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{'th' if 10 < number % 100 < 14 else suffix}"
