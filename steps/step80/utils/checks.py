"""Derivatives found by nudging, as an independent check on those found by `backward`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .. import cuda
from ..config import no_grad, using_config
from ..core import Array, Operand, Variable, as_array, as_variable


def numerical_diff(f: Callable[[Variable], Variable], x: Variable, eps: float = 1e-4) -> Array:
    """Estimate the slope of an elementwise function at x, from its values just either side."""
    xp = cuda.get_array_module(x)
    data = xp.asarray(x.data, dtype=np.float64)  # float32 has too few digits for so small a nudge
    y0 = f(Variable(as_array(data - eps)))
    y1 = f(Variable(as_array(data + eps)))
    return (y1.data - y0.data) / (2 * eps)


def _float64_copy(x: Operand) -> Variable:
    """A copy that we may nudge and differentiate, while the caller's x stays as it was."""
    return Variable(as_variable(x).data.astype(np.float64))


def numerical_grad(f: Callable[..., Any], x: Operand, *args: Any, **kwargs: Any) -> Array:
    """Estimate the gradient of the sum of f(x, *args, **kwargs), nudging one element at a time."""
    eps = 1e-4
    data = _float64_copy(x).data

    def total(index: tuple[int, ...], nudge: float) -> Array:
        nudged = data.copy()
        nudged[index] += nudge
        with no_grad():
            return as_variable(f(Variable(nudged), *args, **kwargs)).data.sum()

    grad = np.zeros_like(data)
    for index in np.ndindex(data.shape):
        grad[index] = (total(index, eps) - total(index, -eps)) / (2 * eps)
    return grad


def gradient_check(
    f: Callable[..., Variable],
    x: Operand,
    *args: Any,
    rtol: float = 1e-4,
    atol: float = 1e-5,
    **kwargs: Any,
) -> bool:
    """Do `backward` and `numerical_grad` agree on the gradient of f(x, *args, **kwargs) in x?"""
    x = _float64_copy(x)
    args = tuple(Variable(a.data) if isinstance(a, Variable) else a for a in args)
    with using_config("enable_backprop", True):
        y = f(x, *args, **kwargs)
    # Starting from ones would hide a backward that forgets to multiply by gy.
    gy = np.random.default_rng(0).uniform(2, 3, size=y.data.shape)
    gy = cuda.get_array_module(y).asarray(gy)
    y.grad = Variable(gy)
    y.backward()
    gx = np.zeros_like(x.data) if x.grad is None else x.grad
    return array_allclose(gx, numerical_grad(lambda x: f(x, *args, **kwargs) * gy, x), rtol, atol)


def array_allclose(a: Operand, b: Operand, rtol: float = 1e-4, atol: float = 1e-5) -> bool:
    """Are two arrays or variables equal, to within the tolerances?"""
    return bool(np.allclose(cuda.as_numpy(a), cuda.as_numpy(b), rtol=rtol, atol=atol))


def array_equal(a: Operand, b: Operand) -> bool:
    """Do two arrays or variables have the same shape and the same elements?"""
    return bool(np.array_equal(cuda.as_numpy(a), cuda.as_numpy(b)))
