"""Calculations on plain arrays that NumPy lacks."""

from collections.abc import Sequence

import numpy as np

from ..core import Array, Axes


def sum_to(x: Array, shape: Sequence[int]) -> Array:
    """Sum over each axis that broadcasting from `shape` to x's shape would add or stretch."""
    added = x.ndim - len(shape)
    if added < 0 or any(size not in (1, full) for size, full in zip(shape, x.shape[added:])):
        raise ValueError(f"cannot sum an array of shape {x.shape} to shape {tuple(shape)}")
    stretched = [added + axis for axis, size in enumerate(shape) if size == 1]
    return x.sum(axis=(*range(added), *stretched), keepdims=True).reshape(shape)


def as_float(x: Array) -> Array:
    """Convert whole numbers to floats, in which a subtraction cannot wrap round."""
    return x if x.dtype.kind == "f" else x.astype(np.float64)


def shift_to_zero(x: Array, axis: Axes = 1) -> Array:
    """Subtract the largest value along an axis. Softmax stays the same, and exp cannot overflow."""
    return as_float(x) - x.max(axis=axis, keepdims=True)


def logsumexp(x: Array, axis: Axes = 1) -> Array:
    """Return log(sum(exp(x))) along an axis, which stays with size 1. It does not overflow."""
    top = x.max(axis=axis, keepdims=True)
    top = np.where(np.isfinite(top), top, 0)  # since inf - inf would be nan
    return top + np.log(np.exp(as_float(x) - top).sum(axis=axis, keepdims=True))


def keep(x: Array, mask: Array) -> Array:
    """Return x where a mask of booleans is true, and 0 elsewhere, even in place of inf or nan."""
    if x.dtype.itemsize > 8:  # no integer has so many bits
        return np.where(mask, x, 0)
    # The same, several times faster: read as an integer, any bit pattern times 0 is 0.
    return (x.view(f"i{x.dtype.itemsize}") * mask).view(x.dtype)
