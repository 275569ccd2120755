"""Matrix products."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from ..core import Array, Function, Operand, Variable, as_input
from ..rows import Rows
from ..specs import Spec, broadcast
from .reductions import sum_to
from .shapes import expand_dims, reshape, transpose


def transpose_matrices(x: Variable) -> Variable:
    """Swap the last two axes, and so transpose each matrix of a batch."""
    return transpose(x, (*range(x.ndim - 2), -1, -2))


class MatMul(Function):
    def forward(self, x: Array, W: Array) -> Array:
        return x @ W

    def backward(self, gy: Variable) -> tuple[Variable, Variable]:
        x, W = self.inputs[:2]
        if W.ndim == 2 and (x.ndim == 2 or not W.needs_grad):  # the rule for gx suits any x
            gx = gy @ W.T if x.needs_grad else None
            gW = x.T @ gy if W.needs_grad else None
            return gx, gW

        # The same rule serves vectors, once W is made a column and x a row...
        a, b = x, W
        if W.ndim == 1:
            b, gy = expand_dims(W, -1), expand_dims(gy, -1)
        if x.ndim == 1:
            a, gy = expand_dims(x, 0), expand_dims(gy, -2)
        # ...and batches, once we sum over the copies that broadcasting made.
        gx = gW = None
        if x.needs_grad:
            gx = reshape(sum_to(gy @ transpose_matrices(b), a.shape), x.shape)
        if W.needs_grad:
            gW = reshape(sum_to(transpose_matrices(a) @ gy, b.shape), W.shape)
        return gx, gW

    def push(self, i: int, t: Variable) -> Variable:
        return t @ self.inputs[1] if i == 0 else self.inputs[0] @ t

    def describe(self, x: Variable, W: Variable) -> Spec:
        inner = {*x.shape[-1:], *W.shape[-2:][:1]} - {None}
        if x.ndim == 0 or W.ndim == 0 or len(inner) > 1:
            raise ValueError(f"cannot multiply matrices of shapes {x.shape} and {W.shape}")
        rows, columns = x.shape[-2:-1], W.shape[-2:][1:]  # a vector has none
        batch = broadcast(x.shape[:-2], W.shape[:-2])
        return Spec(batch + rows + columns, np.result_type(x.dtype, W.dtype))

    def batch(self, x: Rows, W: Rows) -> Variable:
        shape = (x.count, *MatMul.describe(self, x, W).shape)  # type: ignore[arg-type]
        if not W.mapped and W.ndim == 2 and 0 not in shape:  # all the rows go into one product
            return linear(x.value, W.value)
        # Or else make matrices of any vectors, and let NumPy multiply two batches of them.
        a = x if x.ndim > 1 else replace(x, shape=(1, *x.shape), value=expand_dims(x.value, -2))
        b = W if W.ndim > 1 else replace(W, shape=(*W.shape, 1), value=expand_dims(W.value, -1))
        left, right = (rows.aligned(max(a.ndim, b.ndim)) for rows in (a, b))
        is_outer = a.shape[-1] == 1  # as in each example's gradient of W. Nothing is summed
        return reshape(left * right if is_outer else left @ right, shape)


def matmul(x: Operand, W: Operand) -> Variable:
    """Return x @ W, by NumPy's rules for matrices, vectors and batches of matrices."""
    return MatMul()(x, W)


def linear_simple(x: Operand, W: Operand, b: Operand | None = None) -> Variable:
    """Return x @ W + b, in two nodes. The graph keeps the product between them alive."""
    return matmul(x, W) if b is None else matmul(x, W) + b


class Linear(MatMul):
    def forward(self, x: Array, W: Array, b: Array | None = None) -> Array:
        return x @ W if b is None else x @ W + b

    def backward(self, gy: Variable) -> tuple[Variable, ...]:
        gx, gW = super().backward(gy)
        if len(self.inputs) == 2:
            return gx, gW
        b = self.inputs[2]
        return gx, gW, sum_to(gy, b.shape) if b.needs_grad else None

    def push(self, i: int, t: Variable) -> Variable:
        return t if i == 2 else super().push(i, t)

    def describe(self, x: Variable, W: Variable, b: Variable | None = None) -> Spec:
        y = super().describe(x, W)
        return (
            y if b is None else Spec(broadcast(y.shape, b.shape), np.result_type(y.dtype, b.dtype))
        )

    def batch(self, x: Rows, W: Rows, b: Rows | None = None) -> Variable:
        mapped = x.mapped or W.mapped
        product = super().batch(x, W) if mapped else x.value @ W.value
        if b is None:
            return product
        shape = super().describe(x, W).shape  # type: ignore[arg-type]
        y = Rows(shape, product.dtype, product, mapped, x.count)
        return y.aligned(max(y.ndim, b.ndim)) + b.aligned(max(y.ndim, b.ndim))


def linear(x: Operand, W: Operand, b: Operand | None = None) -> Variable:
    """Return x @ W + b, in one node. The bias b is optional."""
    x, W = as_input(x), as_input(W)
    if x.ndim > 2 and W.ndim == 2 and (b is None or as_input(b).ndim < 2) and 0 not in x.shape:
        y = linear(reshape(x, (-1, x.shape[-1])), W, b)  # one big product beats many small ones
        return reshape(y, (-1, *x.shape[1:-1], W.shape[1]))
    return Linear()(x, W) if b is None else Linear()(x, W, b)


def tensordot(a: Operand, b: Operand, axes: int | Sequence = 2) -> Variable:
    """Multiply, and sum over pairs of axes, as `np.tensordot` does.

    `axes` is a count (so many from a's end and from b's start), or a's axes and then b's.
    """
    a, b = as_input(a), as_input(b)
    if isinstance(axes, (int, np.integer)):
        axes = range(-axes, 0), range(axes)
    paired_a, paired_b = (
        normalize_axis_tuple(axes[0], a.ndim),
        normalize_axis_tuple(axes[1], b.ndim),
    )
    sizes = [a.shape[i] for i in paired_a]
    if sizes != [b.shape[i] for i in paired_b]:
        raise ValueError(f"tensordot cannot pair axes {axes} of shapes {a.shape} and {b.shape}")

    # Move the paired axes to where the two arrays meet, and what remains is a matrix product.
    free_a = [i for i in range(a.ndim) if i not in paired_a]
    free_b = [i for i in range(b.ndim) if i not in paired_b]
    rows, columns = [a.shape[i] for i in free_a], [b.shape[i] for i in free_b]
    a = a.transpose([*free_a, *paired_a]).reshape(math.prod(rows), math.prod(sizes))
    b = b.transpose([*paired_b, *free_b]).reshape(math.prod(sizes), math.prod(columns))
    return reshape(a @ b, (*rows, *columns))
