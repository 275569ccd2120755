"""`jit`: run a function once on placeholders, and from then on run the compiled graph."""

import functools
import pickle
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import cuda
from ..config import Config, using_config
from ..core import Variable, as_constant
from ..lazy.graph import placeholder
from .compiled import Compiled, Trace


def _kind(x: Any) -> tuple:
    """What compiled code takes for granted about an argument. If that changes, we trace again."""
    if isinstance(x, Variable):
        return x.data.shape, x.data.dtype, type(x.data), x.needs_grad
    if isinstance(x, (list, dict, set)):
        raise TypeError(f"jit takes arrays one to an argument, not in a {type(x).__name__}")
    return type(x), x


def _wrap(args: tuple) -> list[Any]:
    """Make constants of arrays and floats. All else, such as ints, is fixed in the trace."""
    return [
        as_constant(x, args)
        if isinstance(x, (float, np.floating, np.ndarray))
        or (not isinstance(x, Variable) and cuda.is_on_gpu(x))
        else x
        for x in args
    ]


class Jitted:
    """A function that `jit` has wrapped."""

    def __init__(self, f: Callable[..., Any]) -> None:
        functools.update_wrapper(self, f, updated=())
        self.f = f
        self.traces: dict[tuple, tuple[Trace, list[tuple], type | None]] = {}

    def __call__(self, *args: Any, **named: Any) -> Any:
        values = _wrap((*args, *named.values()))
        inputs = [x for x in values if isinstance(x, Variable)]
        if any([x.intercept for x in inputs]):  # inside jvp or another trace, we stand aside
            return self.f(*args, **named)
        trace, _, container = self.look_up(values, tuple(named))
        result = Compiled(trace)(*inputs, *trace.captured)
        return container(result if isinstance(result, list) else [result]) if container else result

    def trace(self, *args: Any, **named: Any) -> Trace:
        """Return the trace for such arguments. Print its `forward`, or its `forward.source`."""
        return self.look_up(_wrap((*args, *named.values())), tuple(named))[0]

    def look_up(self, values: list[Any], names: tuple[str, ...]) -> tuple[Trace, list, type | None]:
        key = (Config.train, Config.enable_backprop, names, *map(_kind, values))
        entry = self.traces.get(key)
        if entry is None or entry[1] != [_kind(x) for x in entry[0].captured]:
            placeholders, result = self.run_lazily(values, names)
            container = (
                list if isinstance(result, list) else tuple if isinstance(result, tuple) else None
            )
            outputs = list(result) if container else [result]
            if not outputs or not all(isinstance(y, Variable) for y in outputs):
                raise TypeError(
                    "a function under jit must return a Variable, or a list or tuple of them"
                )
            trace = Trace(placeholders, outputs)
            entry = self.traces[key] = trace, [_kind(x) for x in trace.captured], container
        return entry

    def run_lazily(self, values: list[Any], names: tuple[str, ...]) -> tuple[list[Variable], Any]:
        """Call the function with a placeholder for each variable. Return those, and its result."""
        args = [_placeholder_for(x) if isinstance(x, Variable) else x for x in values]
        count = len(args) - len(names)
        for _ in range(2):  # the first run may draw the weights of a new layer
            random_state = pickle.dumps(np.random.get_state())
            with using_config("enable_backprop", True):
                result = self.f(*args[:count], **dict(zip(names, args[count:])))
            if random_state == pickle.dumps(np.random.get_state()):
                return [x for x in args if isinstance(x, Variable)], result
        raise ValueError(
            "the function draws from np.random, and jit would freeze those numbers: "
            "use dropout, or pass them in as an argument"
        )


def _placeholder_for(x: Variable) -> Variable:
    stand_in = placeholder(x.shape, x.dtype, x.name, gpu=cuda.is_on_gpu(x))
    stand_in.needs_grad = x.needs_grad
    return stand_in


def jit(f: Callable[..., Any]) -> Jitted:
    """Compile f, once for each combination of shapes and dtypes that it is called with.

    The result can be differentiated, and sees the current values of parameters. Whatever else f
    does in Python, such as printing or keeping state, happens only while it is traced.
    """
    return Jitted(f)
