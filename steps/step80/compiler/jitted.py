"""`jit`: trace a function once for each kind of argument, and from then on run compiled code."""

import functools
import weakref
from collections.abc import Callable
from types import MethodType
from typing import Any

import numpy as np

from .. import cuda
from ..config import Config
from ..core import Variable
from .arguments import as_argument
from .compiled import Trace, kind_of
from .tracing import Tracer

RETRACES = 8  # traces that must agree, before we believe that another thread was drawing numbers


class Jitted:
    """A function that `jit` has wrapped."""

    def __init__(self, f: Callable[..., Any]) -> None:
        functools.update_wrapper(self, f, updated=())
        self.f = f
        self.traces: dict[tuple, Trace] = {}

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        """Let `@jit` decorate a method. Each object gets its own traces."""
        return self if instance is None else MethodType(self, instance)

    def __getstate__(self) -> dict[str, Any]:
        """A copy starts with no traces, since ours point at our own parameters."""
        return vars(self) | {"traces": {}}

    def __getattr__(self, name: str) -> Any:
        """Let `jit(model)` stand wherever the model could."""
        if name.startswith("_") or name == "f":
            raise AttributeError(name)
        return getattr(self.f, name)

    def __call__(self, *args: Any, **named: Any) -> Any:
        values = [as_argument(x) for x in (*args, *named.values())]
        arguments = list({x: None for x in values if isinstance(x, Variable)})
        if Config.level.needs_each_call or any(x.intercept is not None for x in arguments):
            return self.f(*args, **named)  # another transformation wants to see each function
        trace, arrays = self.look_up(values, tuple(named))
        return trace.call(arguments, arrays)

    def trace(self, *args: Any, **named: Any) -> Trace:
        """Return the trace for such arguments. Print its `forward`, or its `forward.source`."""
        return self.look_up([as_argument(x) for x in (*args, *named.values())], tuple(named))[0]

    def look_up(self, values: list[Any], names: tuple[str, ...]) -> tuple[Trace, dict | None]:
        """Find or make the trace for these arguments. If tracing had to run it, add its values."""
        first: dict[Variable, int] = {}  # f(x, x) is traced apart from f(x, y)
        pattern = [first.setdefault(x, len(first)) for x in values if isinstance(x, Variable)]
        key = (Config.train, Config.enable_backprop, names, *map(_key, values), *pattern)
        trace = self.traces.get(key)
        while trace is None or trace.doubts or trace.is_stale():
            tracer = Tracer(self.f, values, names)
            arrays, tracer.arrays = tracer.arrays, {}  # a trace must not keep one call's values
            trace = self.traces[key] = Trace(tracer, _doubts(tracer, trace))
            forget = functools.partial(self.traces.pop, key)
            trace.owners = [weakref.ref(x, forget) for x in values if _is_object(x)]
            if tracer.done:
                return trace, arrays
        return trace, None


def _is_array(x: Any) -> bool:
    return isinstance(x, (Variable, np.ndarray)) or cuda.is_on_gpu(x)


def _is_object(x: Any) -> bool:
    """Is this something like a model, whose traces should go when it does?"""
    return hasattr(x, "__weakref__") and type(x).__eq__ is object.__eq__


def _key(x: Any) -> Any:
    """What compiled code takes for granted about an argument. If that changes, we trace again."""
    if isinstance(x, Variable):
        return kind_of(x), getattr(x, "stand_in", None)
    has_arrays = isinstance(x, tuple) and any(map(_is_array, x))
    if has_arrays or isinstance(x, (list, dict, set)):
        raise TypeError(f"jit takes arrays one to an argument, not in a {type(x).__name__}")
    return weakref.ref(x) if _is_object(x) else (type(x), x)


def _doubts(tracer: Tracer, earlier: Trace | None) -> int:
    """Count the traces to make before we trust this one, if `np.random` moved while it was made.

    A new layer draws its weights only once, and another thread's numbers never reach the graph.
    """
    if not tracer.drew:
        return 0
    if earlier is None or not earlier.doubts:
        return RETRACES
    if tracer.fingerprint() != earlier.tracer.fingerprint():
        raise ValueError(
            "the function draws from np.random, and jit would freeze those numbers: "
            "pass them in as an argument"
        )
    return earlier.doubts - 1


def jit(f: Callable[..., Any]) -> Jitted:
    """Compile f, once for each combination of shapes and dtypes that it is called with.

    The result can be differentiated, and sees the current values of parameters. Whatever else f
    does in Python, such as printing or keeping state, happens only while it is traced.
    """
    return Jitted(f)
