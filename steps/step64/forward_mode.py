"""Forward mode: each value carries its own rate of change, so that no graph has to be kept."""

from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import numpy as np

from . import cuda
from .config import using_config
from .core import Array, Constant, Function, Operand, Variable, as_variable
from .gradients import ancestors, filled_like, grad, pull_back


def depends_on(y: Variable, xs: list[Variable]) -> bool:
    """Is y one of `xs`, or computed from one?"""
    return y in xs or any(x in xs for f in ancestors([y]) for x in f.inputs)


class Dual(Variable):
    """A value, and its tangent: how fast it changes as the inputs move in the chosen direction."""

    def __init__(self, data: Array, tangent: Array, call: object) -> None:
        super().__init__(data)
        self.tangent = tangent
        self.call = call  # which call of `jvp` it belongs to

    def intercept(self, f: Function, inputs: list[Variable]) -> Any:
        """Compute f's outputs and their tangents, on a graph that holds this one function.

        `backward` maps v to Jᵀv. That is linear in v, so its own backward maps t to Jt.
        """
        if any(isinstance(x, Dual) and x.call is not self.call for x in inputs):
            raise ValueError("values from two calls of jvp have met: calls cannot be nested")
        tangents = [x.tangent if isinstance(x, Dual) and x.needs_grad else None for x in inputs]
        xs = [Constant(x.data) if t is None else Variable(x.data) for x, t in zip(inputs, tangents)]
        with using_config("enable_backprop", True):
            result = f(*xs)
            ys = result if isinstance(result, list) else [result]
            vs = [Variable(filled_like(y, 1).data) for y in ys]
            gxs = dict(pull_back(f, list(vs)))
        if any(not depends_on(gx, vs) and gx.data.any() for gx in gxs.values()):
            raise TypeError(
                f"jvp needs {type(f).__name__}.backward to compute with gy, not gy.data"
            )

        tangent_of = dict(zip(xs, tangents))
        new = grad(list(gxs.values()), vs, gys=[tangent_of[x] for x in gxs])
        outputs = [Dual(y.data, t.data, self.call) for y, t in zip(ys, new)]
        return outputs[0] if len(outputs) == 1 else outputs

    def backward(self, *args: Any, **options: Any) -> NoReturn:
        raise TypeError("inside jvp there is no graph to go back through: see hvp")

    intercept_grad = backward


def jvp(
    f: Callable[..., Any], primals: Sequence[Operand], tangents: Sequence[Operand]
) -> tuple[Any, Any]:
    """Return f(*primals), and how fast it changes as the primals move along `tangents`.

    If f returns several variables, both results are lists. Neither has a graph.
    """
    if not all(isinstance(given, (list, tuple)) for given in (primals, tangents)):
        raise TypeError("primals and tangents must be lists, as in jvp(f, [x], [v])")
    xs, ts = [as_variable(x) for x in primals], [as_variable(t) for t in tangents]
    if [x.shape for x in xs] != [t.shape for t in ts]:
        raise ValueError(
            f"tangents have shapes {[t.shape for t in ts]}, not {[x.shape for x in xs]}"
        )
    if any(x.intercept is not None for x in xs + ts):
        raise ValueError("jvp needs plain values: calls cannot be nested")

    call = object()
    duals = [
        Dual(x.data, cuda.get_array_module(x).asarray(t.data, np.result_type(x.dtype, 1.0)), call)
        for x, t in zip(xs, ts)
    ]
    result = f(*duals)

    several = isinstance(result, (list, tuple))
    ys = [as_variable(y) for y in (result if several else [result])]
    if any(isinstance(y, Dual) and y.call is not call for y in ys):
        raise ValueError("f returned a value from another call of jvp: calls cannot be nested")
    values = [Variable(y.data) for y in ys]
    slopes = [Variable(y.tangent) if isinstance(y, Dual) else filled_like(y, 0) for y in ys]
    return (values, slopes) if several else (values[0], slopes[0])
