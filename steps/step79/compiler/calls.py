"""One node as a call that takes no arguments, and writes into arrays that are there already."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from .. import functions as F
from ..core import Array
from ..lazy.nodes import Node
from .loops import C_TYPES
from .nests import kernel_source, order_of
from .products import is_matmul
from .threads import Call, bind


def as_view(node: Node, xs: Sequence[Array]) -> Array | None:
    """Return the node's result as a view of its input, if it can be one. It then needs no call."""
    if node.f is None or not node.f.declares("is_view"):
        return None
    (y,) = node.run(*xs)
    return y if np.may_share_memory(y, xs[0]) else None


def order_for(node: Node, xs: Sequence[Array], i: int) -> Sequence[int] | None:
    """Choose how output i is to lie in memory. None is NumPy's plain order."""
    if hasattr(node.run, "order"):
        return node.run.order(xs, i)
    is_alike = type(node.f) in (F.Concat, F.TrackStatistics)
    return order_of(xs[0].shape, xs[:1]) if is_alike else None


def prepare(node: Node, xs: Sequence[Array], ys: Sequence[Array]) -> Call:
    """Do all that can be done ahead of time, and return what is left."""
    if hasattr(node.run, "prepare"):
        return node.run.prepare(xs, ys)
    if is_matmul(node):
        return partial(np.matmul, *xs, out=ys[0])
    if type(node.f) is F.Concat:
        return partial(np.concatenate, xs, node.f.axis, out=ys[0])
    if type(node.f) in (F.Reshape, F.Flatten):  # of an array that lies in another order
        return partial(np.copyto, ys[0].reshape(xs[0].shape), xs[0])
    if type(node.f) is F.GetItemGrad and not any(hasattr(part, "shape") for part in node.f.slices):
        return partial(_put_among_zeros, xs[0], node.f.slices, ys[0])
    if type(node.f) is F.ScatterAdd and node.f.axis == 0 and _suits_c(*xs):
        return _add_rows(*xs, *ys)
    return partial(_run_and_copy, node, xs, ys)


def _suits_c(gy: Array, indices: Array) -> bool:
    is_plain = gy.flags.c_contiguous and indices.flags.c_contiguous
    return is_plain and gy.dtype in (np.float32, np.float64) and indices.dtype == np.int64


def _add_rows(gy: Array, indices: Array, gx: Array) -> Call:
    """The backward of a table's lookup. `np.add.at` is slow."""
    kind, rows, size = C_TYPES[gx.dtype], len(gx), gx[0].size
    lines = [
        f"for (long j = 0; j < {gx.size}; j++) gx[j] = 0;",
        "for (long i = start; i < stop; i++) {",
        f"long row = (indices[i] % {rows} + {rows}) % {rows};  // -1 is the last",
        f"for (long j = 0; j < {size}; j++) gx[row * {size} + j] += gy[i * {size} + j];",
        "}",
    ]
    pointers = [f"const {kind} *gy", "const long long *indices", f"{kind} *restrict gx"]
    return bind(kernel_source(pointers, lines), [gy, indices, gx], indices.size, work=0)


def _put_among_zeros(gy: Array, slices: tuple, gx: Array) -> None:
    gx.fill(0)
    gx[slices] = gy


def _run_and_copy(node: Node, xs: Sequence[Array], ys: Sequence[Array]) -> None:
    for y, result in zip(ys, node.run(*xs), strict=True):
        if result.shape != y.shape:
            refuse_kind(node.name, result, y)
        y[...] = result


def refuse_kind(source: str, array: Array, expected: Any) -> None:
    """C would read past the end of an array that is smaller than it was told."""
    raise ValueError(
        f"code compiled for {expected.dtype} {expected.shape} got {array.dtype} {array.shape} "
        f"from {source}: under jit, shapes must not depend on values"
    )
