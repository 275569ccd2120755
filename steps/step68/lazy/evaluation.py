"""Running a lazy graph."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .. import cuda
from ..core import Array, Variable, as_array, as_tuple
from ..gradients import ancestors
from .graph import Placeholder
from .rehearsal import fresh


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
    funcs = ancestors(outputs)
    last_user = {x: f for f in funcs for x in f.inputs} | dict.fromkeys(outputs)
    needed = [x for x in last_user if isinstance(x, Placeholder)]
    values = _read_feed(needed, {} if feed is None else feed)
    for f in funcs:
        ys = as_tuple(fresh(f).forward(*[values.get(x, x.data) for x in f.inputs]))
        for ref, y, (shape, _) in zip(f.outputs, map(as_array, ys), f.output_types):
            if y.shape != shape and any(size not in (None, n) for size, n in zip(shape, y.shape)):
                raise ValueError(
                    f"{type(f).__name__} gave shape {y.shape}, but the graph was built for {shape}"
                )
            values[ref()] = y
        for x in f.inputs:
            if last_user[x] is f:
                values.pop(x, None)
    return [values.get(y, y.data).copy() for y in outputs]
