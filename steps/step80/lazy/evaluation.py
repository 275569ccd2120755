"""Feeding a lazy graph, and running it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .. import cuda
from ..core import Array, Variable
from .executor import Plan
from .graph import Lazy, Placeholder, lift
from .nodes import nodes_behind


def _called(x: Variable) -> str:
    return f"placeholder {x.name!r}" if x.name else f"the unnamed placeholder of shape {x.shape}"


def _convert(value: Array, dtype: np.dtype) -> Array:
    """Change an array's dtype, unless that would lose more than a float's last digits."""
    both_whole = value.dtype.kind in "iu" and dtype.kind in "iu"
    if not (both_whole or np.can_cast(value.dtype, dtype, "same_kind")):
        raise TypeError(f"the value is {value.dtype}")
    converted = value.astype(dtype, copy=False)
    if both_whole and not np.can_cast(value.dtype, dtype) and (converted != value).any():
        raise ValueError("a number is out of range")
    return converted


def _read_feed(needed: Sequence[Variable], feed: Mapping[Variable, Any]) -> dict[Variable, Array]:
    """Check the value given for each placeholder that we need, and give it the right dtype."""
    if not isinstance(feed, Mapping) or not all(isinstance(key, Placeholder) for key in feed):
        raise TypeError("a feed maps placeholders to values, as in y.eval({x: 2.0})")
    if missing := [_called(x) for x in needed if x not in feed]:
        raise ValueError(f"no value was fed for {' or '.join(missing)}")

    values, batch = {}, None
    for x in needed:
        try:
            value = _convert(
                cuda.as_cupy(feed[x]) if cuda.is_on_gpu(x) else cuda.as_numpy(feed[x]), x.dtype
            )
        except (TypeError, ValueError) as error:
            raise TypeError(f"{_called(x)} needs an array of {x.dtype}: {error}") from None
        if batch is None and None in x.shape and value.ndim == x.ndim:
            batch = value.shape[x.shape.index(None)]  # every other open size must now agree
        shape = tuple(batch if size is None else size for size in x.shape)
        if value.shape != shape:
            raise ValueError(f"{_called(x)} needs shape {shape}, but was fed {value.shape}")
        values[x] = value
    return values


def evaluate(
    outputs: Sequence[Variable], feed: Mapping[Variable, Any] | None = None
) -> list[Array]:
    """Compute several nodes in one run, in which they share their work and their dropout masks.

    Leaves that have data, such as parameters, are read as they are now.
    """
    if not isinstance(outputs, (list, tuple)) or not all(isinstance(y, Variable) for y in outputs):
        raise TypeError("outputs must be a list of Variables, as in evaluate([y], feed)")
    outputs = [lift(y) for y in outputs]
    nodes = nodes_behind(outputs)
    used = dict.fromkeys([*(x for node in nodes for x in node.inputs), *outputs])
    values = _read_feed(
        [x for x in used if isinstance(x, Lazy) and x.node is None], {} if feed is None else feed
    )
    return [y.copy() for y in Plan(nodes, list(values), outputs)(*values.values())]
