"""Functions that have not declared themselves. We assume nothing of them, and only run them."""

import contextlib
import copy
import random
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import cuda
from ..config import using_config
from ..core import Array, Function, Variable, as_array, as_tuple
from ..specs import Spec

TRIAL_BATCHES = (6, 12)  # a size of the result that differs between these two is open


def is_opaque(f: Function) -> bool:
    """Must we treat f as a sealed box, whose backward needs the very object that ran forward?"""
    return f.keeps_notes or not f.declares("describe")


def run_forward(f: Function, *xs: Array) -> list[Array]:
    """Compute f's outputs, as a list of arrays."""
    return [as_array(y) for y in as_tuple(f.forward(*xs))]


class Opaque:
    """Runs an opaque function, on a new copy each time, as Python would make a new object.

    The last result is that copy itself, in an array, for the backward pass to use.
    """

    def __init__(self, f: Function, train: bool | None = None) -> None:
        self.shared = _shared_parts(f)
        self.original = copy.deepcopy(f, dict(self.shared))
        self.train = train  # the mode to run in, or None for whichever is then in force

    def __call__(self, *xs: Array) -> list[Array]:
        f = copy.deepcopy(self.original, dict(self.shared))
        with contextlib.nullcontext() if self.train is None else using_config("train", self.train):
            return [*run_forward(f, *xs), np.array(f, dtype=object)]


def _shared_parts(holder: Any) -> dict[int, Any]:
    """Find, by id, what copies of `holder` must share: all but the containers that it alone has.

    So a dict in which forward leaves notes is copied, and a log that others read is not.
    """
    parts = holder if isinstance(holder, (dict, list)) else vars(holder)
    shared: dict[int, Any] = {}
    for key in parts.keys() if isinstance(parts, dict) else range(len(parts)):
        is_private = sys.getrefcount(parts[key]) == 2  # its holder, and getrefcount's argument
        part = parts[key]
        is_container = isinstance(part, (dict, list)) or hasattr(part, "__dict__")
        is_live = callable(part) or isinstance(part, (Variable, random.Random))
        if is_private and is_container and not is_live:
            shared |= _shared_parts(part)
        else:
            shared[id(part)] = part
    return shared


def try_out(f: Function, inputs: Sequence[Variable]) -> list[Spec]:
    """Learn the shapes of f's outputs when we have no values, by a run on made-up numbers."""
    is_open = any(None in x.shape for x in inputs)
    runs = [_trial(f, inputs, batch) for batch in TRIAL_BATCHES[: 1 + is_open]]
    return [
        Spec(tuple(m if m == n else None for m, n in zip(a.shape, b.shape)), a.dtype)
        for a, b in zip(runs[0], runs[-1])
    ]


def _trial(f: Function, inputs: Sequence[Variable], batch: int) -> list[Array]:
    """Run a deep copy of f, and leave NumPy's random numbers where they were."""
    xs = [x.data if x.intercept is None else _made_up(x, batch) for x in inputs]
    note = (
        f"{type(f).__name__} was being tried on made-up arrays of shape "
        f"{', '.join(str(x.shape) for x in xs)}. Give it a `describe` method, and it will not be."
    )
    with np.errstate(all="ignore"), contextlib.ExitStack() as afterwards:
        afterwards.callback(np.random.set_state, np.random.get_state())
        afterwards.push(lambda _, error, trace: error and error.add_note(note))
        return run_forward(copy.deepcopy(f), *xs)


def _made_up(x: Variable, batch: int) -> Array:
    """Make an input that most functions accept: fractions, or else zeros."""
    shape = [batch if size is None else size for size in x.shape]
    fractions = np.random.default_rng(0).uniform(0.25, 0.75, shape)
    return cuda.get_array_module(x).asarray(fractions.astype(x.dtype))
