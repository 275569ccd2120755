"""What can be said of an array without its values. Functions describe their results this way."""

import math
from dataclasses import dataclass

import numpy as np

Shape = tuple[int | None, ...]  # None is a size that is open until the graph runs


@dataclass(frozen=True)
class Spec:
    """The shape and the dtype of a result."""

    shape: Shape
    dtype: np.dtype


def count(shape: Shape) -> int | None:
    """The number of elements, which is open if any size is."""
    return None if None in shape else math.prod(shape)


def broadcast(*shapes: Shape) -> Shape:
    """NumPy's rule of broadcasting. An open size is taken to suit whatever it meets."""
    result = []
    for axis in range(-max(map(len, shapes)), 0):
        sizes = {shape[axis] for shape in shapes if len(shape) >= -axis}
        fixed = sizes - {1, None}
        if len(fixed) > 1:
            raise ValueError(f"shapes {' and '.join(map(str, shapes))} do not broadcast")
        result.append(fixed.pop() if fixed else None if None in sizes else 1)
    return tuple(result)


def sum_type(dtype: np.dtype) -> np.dtype:
    """The dtype of a sum. NumPy adds up small integers in large ones."""
    return np.dtype({"b": np.int_, "i": np.int_, "u": np.uint}.get(dtype.kind, dtype))
