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


def shape_of(value: Any) -> str:
    """Give the shape of an array, or of a variable of any step, and "" for a scalar."""
    data = getattr(value, "data", None) if not hasattr(value, "eval") else value
    return str(getattr(value if hasattr(value, "tobytes") else data, "shape", ()) or "")


def describe_gradient(value: Any) -> str:
    """As `describe`, for a sentence, in which a bare shape would be read as the value."""
    data = array_of(value)
    if getattr(data, "ndim", 0) > 1:
        return f"<{'×'.join(map(str, data.shape))} array>"
    if getattr(data, "size", 0) > MAX_ELEMENTS:
        return f"<array of {data.size}>"
    return describe(value)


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


def rough(size: float) -> str:
    """Two digits, in at most seven characters: 0.031, 4.2e-07."""
    return f"{size:.1e}" if 0 < size < 0.001 else f"{size:.2g}"


def byte_count(number: int) -> str:
    for unit, factor in (("GB", 10**9), ("MB", 10**6), ("kB", 10**3)):
        if number >= factor:
            size = f"{number / factor:.1f} {unit}"
            return f"{number:,} ({size})" if unit == "kB" else size
    return str(number)


def listing(items: Sequence[str]) -> str:
    """Join as in a sentence: "a, b and c"."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def ordinal(number: int) -> str:
    suffix = {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{'th' if 10 < number % 100 < 14 else suffix}"
