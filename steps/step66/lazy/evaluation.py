"""Running a lazy graph."""

from collections.abc import Mapping, Sequence
from typing import Any

from .. import cuda
from ..core import Array, Variable, as_array, as_tuple
from ..gradients import ancestors
from .graph import Placeholder
from .rehearsal import fresh


def _called(x: Variable) -> str:
    return f"placeholder {x.name!r}" if x.name else f"the unnamed placeholder of shape {x.shape}"


def _read_feed(needed: Sequence[Variable], feed: Mapping[Variable, Any]) -> dict[Variable, Array]:
    """Check the value given for each placeholder that we need, and give it the right dtype."""
    if not all(isinstance(key, Placeholder) for key in feed):
        raise TypeError("the keys of a feed must be placeholders, as in y.eval({x: 2.0})")
    if missing := [_called(x) for x in needed if x not in feed]:
        raise ValueError(f"no value was fed for {' or '.join(missing)}")

    values, batch = {}, None
    for x in needed:
        try:
            value = cuda.as_numpy(feed[x]).astype(x.dtype, casting="same_kind", copy=False)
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
    funcs = ancestors(outputs)
    last_user = {x: f for f in funcs for x in f.inputs} | dict.fromkeys(outputs)
    values = _read_feed([x for x in last_user if isinstance(x, Placeholder)], feed or {})
    for f in funcs:
        ys = as_tuple(fresh(f).forward(*[values.get(x, x.data) for x in f.inputs]))
        values.update((ref(), as_array(y)) for ref, y in zip(f.outputs, ys))
        for x in f.inputs:
            if last_user[x] is f:
                values.pop(x, None)
    return [values.get(y, y.data).copy() for y in outputs]
