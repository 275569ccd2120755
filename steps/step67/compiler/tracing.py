"""`jit`: run a function once on placeholders, and from then on run the compiled graph."""

import functools
import pickle
from collections.abc import Callable
from types import MethodType
from typing import Any

import numpy as np

from .. import cuda
from ..config import Config, using_config
from ..core import Constant, Variable, as_constant
from ..gradients import ancestors
from ..lazy.graph import placeholder
from .compiled import Compiled, Trace


def _is_array(x: Any) -> bool:
    return isinstance(x, (Variable, np.ndarray)) or cuda.is_on_gpu(x)


def _kind(x: Any) -> tuple:
    """What compiled code takes for granted about an argument. If that changes, we trace again."""
    if isinstance(x, Variable):
        return x.data.shape, x.data.dtype, type(x.data), x.needs_grad
    has_arrays = isinstance(x, tuple) and any(map(_is_array, x))
    if has_arrays or isinstance(x, (list, dict, set)):
        raise TypeError(f"jit takes arrays one to an argument, not in a {type(x).__name__}")
    return type(x), x


def _wrap(args: tuple) -> list[Any]:
    """Make constants of arrays and floats. All else, such as ints, is fixed in the trace."""
    values = list(args)
    for i, x in enumerate(args):
        if isinstance(x, (float, np.floating)):
            # Among arrays of two float dtypes a float could take either, so we leave it a number.
            if len({a.dtype for a in args if _is_array(a) and a.dtype.kind == "f"}) < 2:
                values[i] = as_constant(x, args)
        elif not isinstance(x, Variable) and _is_array(x):
            values[i] = Constant(x)
    return values


class Jitted:
    """A function that `jit` has wrapped."""

    def __init__(self, f: Callable[..., Any]) -> None:
        functools.update_wrapper(self, f, updated=())
        self.f = f
        self.traces: dict[tuple, tuple[Trace, list[tuple], type | None]] = {}

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        """Let `@jit` decorate a method. Each object gets its own traces."""
        return self if instance is None else MethodType(self, instance)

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
        """Find the trace that suits these arguments, or make it."""
        key = (Config.train, Config.enable_backprop, names, *map(_kind, values))
        entry = self.traces.get(key)
        if entry is None or entry[1] != [_kind(x) for x in entry[0].captured]:
            placeholders, result = self.run_lazily(values, names)
            container = next((kind for kind in (list, tuple) if isinstance(result, kind)), None)
            trace = Trace(placeholders, _outputs(result))
            entry = self.traces[key] = trace, [_kind(x) for x in trace.captured], container
        return entry

    def run_lazily(self, values: list[Any], names: tuple[str, ...]) -> tuple[list[Variable], Any]:
        """Call the function with a placeholder for each variable. Return those, and its result."""
        count, earlier = len(values) - len(names), None
        while True:
            args = [_placeholder_for(x) if isinstance(x, Variable) else x for x in values]
            random_state = pickle.dumps(np.random.get_state())
            with using_config("enable_backprop", True):
                result = self.f(*args[:count], **dict(zip(names, args[count:])))
            drew = random_state != pickle.dumps(np.random.get_state())
            eager = {f for f in ancestors(_outputs(result)) if not hasattr(f, "results")}
            if earlier is not None or not (drew or eager):
                break
            # Drawing a new layer's weights is harmless, as is `W.T`. A second run will tell.
            earlier = eager
        if drew:
            raise ValueError(
                "the function draws from np.random, and jit would freeze those numbers: "
                "pass them in, or use dropout on a value that comes from an argument"
            )
        if earlier and not earlier.isdisjoint(eager):
            raise ValueError(
                "the function uses a result that was computed outside it: "
                "pass that in as an argument, or call reset_state inside it"
            )
        return [x for x in args if isinstance(x, Variable)], result


def _outputs(result: Any) -> list[Variable]:
    outputs = list(result) if isinstance(result, (list, tuple)) else [result]
    if not outputs or not all(isinstance(y, Variable) for y in outputs):
        raise TypeError("a function under jit must return a Variable, or a list or tuple of them")
    return outputs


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
