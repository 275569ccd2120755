"""Derivatives found by nudging, as an independent check on those found by `backward`."""

from collections.abc import Callable

import numpy as np

from ..core import Array, Variable, as_array


def numerical_diff(f: Callable[[Variable], Variable], x: Variable, eps: float = 1e-4) -> Array:
    """Estimate the slope of an elementwise function at x, from its values just either side."""
    data = np.asarray(x.data, dtype=np.float64)  # float32 has too few digits for so small a nudge
    y0 = f(Variable(as_array(data - eps)))
    y1 = f(Variable(as_array(data + eps)))
    return (y1.data - y0.data) / (2 * eps)


def gradient_check(
    f: Callable[[Variable], Variable], x: Variable, *, rtol: float = 1e-4, atol: float = 1e-5
) -> bool:
    """Do `backward` and `numerical_diff` agree on the slope of an elementwise function at x?"""
    x = Variable(np.array(x.data, dtype=np.float64))  # a copy: the caller's x stays as it was
    y = f(x)
    # Starting from ones would hide a backward that forgets to multiply by gy.
    gy = np.random.default_rng(0).uniform(2, 3, size=y.data.shape)
    y.grad = gy
    y.backward()
    gx = 0.0 if x.grad is None else x.grad
    return bool(np.allclose(gx, gy * numerical_diff(f, x), rtol=rtol, atol=atol))
