"""Names that programs may rely on, and that the framework itself has no use for. Skip this file."""

from typing import Any, NoReturn

import numpy as np

from . import forward_mode, lazy
from . import functions as F
from .compiler import Jitted
from .compiler.tracing import Tracer
from .config import no_grad
from .core import Array, Function, Variable
from .lazy.unknown import UnknownArray
from .pushing import depends_on
from .utils import Window, arrays


class Dual(Variable):
    """A value that carries its tangent, as an array, through the functions called on it."""

    def __init__(self, data: Array, tangent: Array, call: object) -> None:
        super().__init__(data)
        self.tangent, self.call = tangent, call

    def intercept(self, f: Function, inputs: list[Variable]) -> Any:
        if any(isinstance(x, Dual) and x.call is not self.call for x in inputs):
            raise ValueError("values from two calls have met: use jvp, which nests")
        duals: dict = {x: x.tangent for x in inputs if isinstance(x, Dual) and x.needs_grad}

        def call(*moving: Variable) -> list[Variable]:
            values = dict(zip(duals, moving))
            result = f(*[values.get(x, x.data) for x in inputs])
            return result if isinstance(result, list) else [result]

        with no_grad():
            ys, ts = forward_mode.jvp(call, [x.data for x in duals], list(duals.values()))
        outputs = [Dual(y.data, t.data, self.call) for y, t in zip(ys, ts)]
        return outputs[0] if len(outputs) == 1 else outputs

    def backward(self, *args: Any, **options: Any) -> NoReturn:
        raise TypeError("a Dual has no graph to go back through: use jvp")

    intercept_grad = backward


class Unknown(UnknownArray):
    """An unknown array, given by its shapes at two batch sizes."""

    def __init__(self, trial_shapes: tuple, dtype: np.dtype, on_gpu: bool) -> None:
        shape = tuple(a if a == b else None for a, b in zip(*trial_shapes))
        super().__init__(shape, dtype, on_gpu)
        self.trial_shapes = trial_shapes


class ToWinners(Function):
    """Hands each gradient to the pixel that won its patch. `winners` has a mask for each cell."""

    def __init__(self, window: Window, winners: list[Array], shape: tuple[int, ...]) -> None:
        self.window, self.winners, self.shape = window, winners, shape

    def forward(self, gy: Array) -> Array:
        whole, inside = self.window.canvas(gy, self.shape)
        for won, (_, _, pixels) in zip(self.winners, self.window.views(whole)):
            pixels += arrays.keep(gy, won)
        return inside

    def backward(self, ggx: Variable) -> Variable:
        patches = F.Im2col(self.window)(ggx)
        won = np.stack(self.winners).transpose(1, 3, 4, 0, 2).reshape(patches.shape)
        return F.keep(patches, won).sum(axis=(3, 4)).transpose(0, 3, 1, 2)


def run_lazily(self: Jitted, values: list[Any], names: tuple[str, ...]) -> tuple[list, Any]:
    """Trace the function. Return the stand-ins for its arguments, and its result."""
    tracer = Tracer(self.f, values, names)
    return list(tracer.arguments), tracer.packed(tracer.outputs)


def _set_state(self: Variable, state: dict[str, Any]) -> None:
    """Unpickle a variable, even one from before `data` was a property."""
    vars(self).update({"_data" if name == "data" else name: x for name, x in state.items()})


Variable.__setstate__ = _set_state  # type: ignore[attr-defined]
vars(forward_mode).update(Dual=Dual, depends_on=depends_on)
vars(lazy).update(Unknown=Unknown)
vars(F).update(ToWinners=ToWinners)
vars(F.pools).update(ToWinners=ToWinners)
Jitted.run_lazily = run_lazily  # type: ignore[attr-defined]
