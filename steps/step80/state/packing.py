"""Nested values as JSON and a table of arrays. Unlike a pickle, such a file cannot run code."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .. import cuda
from ..core import Array
from ..guards.versions import is_array

MAX_DEPTH = 32


def pack(value: Any, arrays: dict[str, Array], name: str, depth: int = 0) -> Any:
    """Return JSON for the value, whose arrays go into `arrays`. `name` is for error messages."""
    if depth > MAX_DEPTH:
        raise ValueError(f"cannot save {name}: it is nested more than {MAX_DEPTH} deep")
    if (is_array(value) or isinstance(value, np.generic)) and value.dtype.kind in "biufU":
        arrays[key := f"array/{len(arrays)}"] = cuda.as_numpy(value)
        return {"scalar" if isinstance(value, np.generic) else "array": key}
    if value is None or isinstance(value, (bool, int, float, str)):
        return value
    if isinstance(value, (list, tuple, dict)):
        kind = next(kind for kind in (list, tuple, dict) if isinstance(value, kind))
        items = value.items() if isinstance(value, dict) else value
        return {kind.__name__: [pack(item, arrays, name, depth + 1) for item in items]}
    raise TypeError(
        f"cannot save {name}, which holds a {type(value).__name__}: "
        "only numbers, text, arrays, and lists, tuples and dicts of those can be saved"
    )


def unpack(packed: Any, arrays: Mapping[str, Array]) -> Any:
    """Undo `pack`."""
    if not isinstance(packed, dict):
        return packed
    ((kind, content),) = packed.items()
    if kind in ("array", "scalar"):
        return arrays[content] if kind == "array" else arrays[content][()]
    container: Any = {"list": list, "tuple": tuple, "dict": dict}[kind]
    return container(unpack(item, arrays) for item in content)
