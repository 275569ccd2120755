"""The gradient of a lazy graph is another: we run each `backward` method on lazy variables."""

import weakref
from collections.abc import Iterable, Sequence

import numpy as np

from .. import cuda
from .. import functions as F
from ..config import using_config
from ..core import Array, Constant, Function, Literal, Variable, as_tuple
from ..gradients import backpropagate, grad
from .graph import Lazy, as_node, veil
from .rehearsal import fresh, rehearse
from .unknown import describe


class FilledLike(F.NoGradient):
    def __init__(self, value: float) -> None:
        self.value = value

    def forward(self, x: Array) -> Array:
        return np.full_like(x, self.value, dtype=np.result_type(x.dtype, 1.0))


def filled(x: Variable, value: float) -> Variable:
    """Make a node of x's shape that holds `value`. It depends on x only if a size is open."""
    if None in x.shape:
        return FilledLike(value)(x)
    number = Literal(cuda.get_array_module(x).asarray(value, np.result_type(x.dtype, 1.0)))
    return F.broadcast_to(veil(number), x.shape)


class Backward(Function):
    """Another function's backward, put off until there are values. It runs that forward again."""

    def __init__(self, f: Function) -> None:
        self.f = fresh(f)
        self.needed = [x.needs_grad for x in f.inputs]

    def compute(self, *variables: Variable) -> list[Variable]:
        """Take f's inputs and then its outputs' gradients, and return the gradients needed."""
        xs, gys = variables[: len(self.needed)], variables[len(self.needed) :]
        ys = self.f.compute(*xs) if isinstance(self.f, Backward) else fresh(self.f)(*xs)
        wanted = [x for x, needed in zip(xs, self.needed) if needed]
        return grad(ys if isinstance(ys, list) else [ys], wanted, create_graph=True, gys=gys)

    def forward(self, *arrays: Array) -> tuple[Array, ...]:
        needed = self.needed + [False] * (len(arrays) - len(self.needed))
        variables = [Variable(a) if need else Constant(a) for a, need in zip(arrays, needed)]
        with using_config("enable_backprop", True):
            return tuple(gx.data for gx in self.compute(*variables))

    def backward(self, *gys: Variable) -> tuple[Variable | None, ...]:
        return put_off(self, gys)


def put_off(f: Function, gys: Sequence[Variable]) -> tuple[Variable | None, ...]:
    """Return the gradients of f's inputs as the outputs of one `Backward` node."""
    if not f.repeatable:
        raise TypeError(
            f"{type(f).__name__} is random, so its backward cannot run its forward again: "
            "draw the random numbers in a NoGradient function of their own"
        )
    result = Backward(f)(*f.inputs, *gys)
    gxs = iter(result if isinstance(result, list) else [result])
    return tuple(next(gxs) if x.needs_grad else None for x in f.inputs)


def pull_back_lazily(
    f: Function, gys: list[Variable | None]
) -> Iterable[tuple[Variable, Variable]]:
    """Add one function's backward to the graph: spelled out if we can, and as one node if not."""
    if not any(x.needs_grad for x in f.inputs):
        return []
    # Work on a copy that sees no values, so that no parameter's present value is built in.
    twin = fresh(f)
    twin.inputs = [veil(x) for x in f.inputs]
    ys = outputs_of(f)
    twin.outputs = [weakref.ref(y) for y in ys]
    gys = [filled(y, 0) if gy is None else gy for y, gy in zip(ys, gys)]
    try:
        if not f.keeps_notes:
            pairs = [(x, veil(gx)) for x, gx in f.pair_with_inputs(as_tuple(twin.backward(*gys)))]
            if all(describe(x).trial_shapes == gx.data.trial_shapes for x, gx in pairs):
                return pairs
    except Exception:  # it wanted a value, or an open size. A real fault will show again below.
        pass
    return [(x, veil(gx)) for x, gx in f.pair_with_inputs(put_off(f, gys))]


def outputs_of(f: Function) -> list[Lazy]:
    """Return f's outputs as lazy variables, even if it has run because it met no placeholder."""
    if hasattr(f, "results"):
        return f.results
    unknowns = rehearse(f, f.inputs)
    return [Lazy(u) if ref() is None else veil(ref()) for ref, u in zip(f.outputs, unknowns)]


def grad_graph(
    ys: Sequence[Variable], xs: Sequence[Variable], gys: Sequence[Variable] | None
) -> list[Variable]:
    """What `grad` returns for a lazy graph."""
    with using_config("enable_backprop", True):
        starts = [filled(y, 1) for y in ys] if gys is None else [veil(gy) for gy in gys]
        seeds = [(y, gy) for y, gy in zip(ys, starts) if y.needs_grad]  # not so under no_grad
        grads = backpropagate(seeds, xs, pull_back_lazily)
        return [as_node(grads[x] if x in grads else filled(x, 0)) for x in xs]
