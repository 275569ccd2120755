"""Calculations on plain arrays that NumPy lacks."""

from collections.abc import Sequence

from ..core import Array


def sum_to(x: Array, shape: Sequence[int]) -> Array:
    """Sum over each axis that broadcasting from `shape` to x's shape would add or stretch."""
    added = x.ndim - len(shape)
    if added < 0 or any(size not in (1, full) for size, full in zip(shape, x.shape[added:])):
        raise ValueError(f"cannot sum an array of shape {x.shape} to shape {tuple(shape)}")
    stretched = [added + axis for axis, size in enumerate(shape) if size == 1]
    return x.sum(axis=(*range(added), *stretched), keepdims=True).reshape(shape)
