"""Gradients as the result of a function, with no `.grad` to set or to clear."""

from collections.abc import Callable, Container, Iterable, Sequence
from weakref import WeakSet

import numpy as np

from . import cuda
from . import functions as F
from .config import Config, no_grad, using_config
from .core import Constant, Function, Operand, Unused, Variable, as_input, as_tuple, float_type
from .guards.reports import check_has_graph, warn

Grads = dict[Variable, Variable]


def ancestors(ys: Iterable[Variable], given: Container[Variable] = ()) -> list[Function]:
    """List the functions that compute `ys` from `given`, each after those that it takes from."""
    found: dict[Function, None] = {}  # a set that remembers its order
    variables = list(ys)
    while variables:
        x = variables.pop()
        f = None if x in given else x.creator
        if f is not None and f not in found:
            found[f] = None
            variables.extend(f.inputs)
    return sorted(found, key=lambda f: f.generation)


def filled_like(x: Variable, value: float) -> Variable:
    """Make a constant that could be the gradient of x."""
    if hasattr(x, "filled"):  # a lazy variable has no array to take as a pattern
        return x.filled(value)
    return Constant(np.full_like(x.data, value, dtype=float_type(x.dtype)))


def as_gradient(gy: Variable, y: Variable) -> Variable:
    """Give gy the dtype that a gradient of y has."""
    dtype = float_type(y.dtype)
    return gy if gy.dtype == dtype else F.astype(gy, dtype)


def pull_back(f: Function, gys: list[Variable | None]) -> Iterable[tuple[Variable, Variable]]:
    """Run one function's backward, with zeros for the gradients that are None."""
    if f.node is not None:
        return f.pair_with_inputs(f.node.backward(gys))
    xp = cuda.get_array_module(*f.inputs)
    gys = [Unused(xp.zeros(*kind)) if gy is None else gy for gy, kind in zip(gys, f.output_types)]
    return f.pair_with_inputs(as_tuple(Config.level.run_backward(f, gys)))


def backpropagate(
    seeds: Iterable[tuple[Variable, Variable]],
    xs: Iterable[Variable],
    pull: Callable = pull_back,
    given: Container[Variable] = (),
) -> Grads:
    """Carry the gradient in each pair (y, gy) back to those of `xs` that it reaches.

    It goes no further back than the variables that are `given`.
    """
    grads: Grads = {}

    def receive(pairs: Iterable[tuple[Variable, Variable]]) -> None:
        for x, gx in pairs:
            grads[x] = grads[x] + gx if x in grads else gx

    receive(seeds)
    # Since we know what is wanted, we can skip each function that does not depend on it.
    wanted = set(xs)
    affected, funcs = set(wanted), []
    for f in ancestors(grads, given):
        if not affected.isdisjoint(f.inputs):
            affected.update(linked_outputs(f))
            funcs.append(f)

    for f in reversed(funcs):
        gys = [grads.get(y) if y in wanted else grads.pop(y, None) for y in linked_outputs(f)]
        if any(gy is not None for gy in gys):
            receive((x, gx) for x, gx in pull(f, gys) if x in affected)
    return {x: gx for x, gx in grads.items() if x in wanted}


def linked_outputs(f: Function) -> list[Variable | None]:
    """List f's outputs, with None for each that has been freed or unchained."""
    ys = [ref() for ref in f.outputs]
    return [None if y is None or y.creator is None else y for y in ys]


def grad(
    ys: Sequence[Variable],
    xs: Sequence[Variable],
    create_graph: bool = False,
    gys: Sequence[Operand] | None = None,
) -> list[Variable]:
    """Return the gradient of the sum of `ys` in each of `xs`: zeros, if they don't depend on it.

    `gys` gives each y a starting gradient other than ones. With `create_graph`, the results can
    be differentiated in their turn.
    """
    starts = None if gys is None else [as_input(gy) for gy in gys]
    _check_arguments(ys, xs, starts)
    Config.level.before_backward(xs)
    if not all(x.needs_grad for x in xs):
        raise ValueError("one of xs is a constant, and has no gradient: use Variable(x.data)")
    check_has_graph(ys, xs)
    _check_used(ys, xs)
    for y in ys:
        if y.intercept is not None and not Config.level.is_tracing:
            return y.intercept_grad(ys, xs, starts)  # type: ignore[attr-defined]

    with using_config("enable_backprop", create_graph), using_config("in_backward", True):
        grads = backpropagate(seeds_for(ys, starts), xs)
        return [F.copy(grads[x]) if x in grads else filled_like(x, 0) for x in xs]


def seeds_for(
    ys: Sequence[Variable], gys: Sequence[Variable] | None
) -> list[tuple[Variable, Variable]]:
    """Pair each y with the gradient that it starts from: ones, unless `gys` are given."""
    return [(y, as_gradient(gy, y)) for y, gy in zip(ys, gys or [filled_like(y, 1) for y in ys])]


def _check_arguments(
    ys: Sequence[Variable], xs: Sequence[Variable], gys: Sequence[Variable] | None
) -> None:
    for name, variables in (("ys", ys), ("xs", xs)):
        if not isinstance(variables, (list, tuple)) or not all(
            isinstance(v, Variable) for v in variables
        ):
            raise TypeError(f"{name} must be a list of Variables, as in grad([y], [x])")
    if gys is not None and [gy.shape for gy in gys] != [y.shape for y in ys]:
        raise ValueError(
            f"gys have shapes {[gy.shape for gy in gys]}, but ys have {[y.shape for y in ys]}"
        )


_once_used: WeakSet[Variable] = WeakSet()  # a higher derivative may rightly not depend on these


def _check_used(ys: Sequence[Variable], xs: Sequence[Variable]) -> None:
    """Warn of an x that only branches off the way to `ys`, as in grad([u], [x[:, 0]])."""
    computed = [x for x in xs if x.creator is not None and x not in _once_used]
    if not computed:
        return
    used = {*ys, *(x for f in ancestors(ys) for x in f.inputs)}
    _once_used.update(x for x in computed if x in used)
    for x in computed:
        if x not in used and any(
            s in used and s.needs_grad for f in ancestors([x]) for s in f.inputs
        ):
            warn(
                f"one of xs, a result of {type(x.creator).__name__}, was not used to compute ys, "
                "so its gradient is zeros. Ask for the gradient in the variable that it came "
                "from, as in grad([u], [x])[0][:, 0]"
            )


def as_leaf(x: Operand) -> Variable:
    """Put the value of x in a new variable, with no past."""
    with no_grad():
        leaf = F.Identity()(x)  # a function, so that a transformation can follow the value
    leaf.needs_grad = True
    return leaf


def hvp(f: Callable[[Variable], Variable], x: Operand, v: Operand) -> Variable:
    """Multiply the Hessian of f at x by v, without building it. The result has no graph."""
    x = as_leaf(x)
    with using_config("enable_backprop", True):
        (gx,) = grad([f(x)], [x], create_graph=True)
    return grad([gx], [x], gys=[v])[0]


def jacobian(f: Callable[[Variable], Variable], x: Operand) -> Variable:
    """Return the slope of each element of y = f(x) in each of x, shaped y.shape + x.shape.

    The result has no graph, so it cannot be differentiated again.
    """
    x = as_leaf(x)
    with using_config("enable_backprop", True):
        y = f(x)
    xp, rows = cuda.get_array_module(x), []
    with no_grad():
        for index in np.ndindex(y.shape):  # one backward pass for each element of y
            gy = xp.zeros(y.shape, float_type(y.dtype))
            gy[index] = 1
            rows.append(F.reshape(grad([y], [x], gys=[gy])[0], (x.size,)))
        flat = rows[0] if len(rows) == 1 else F.concat(rows or [xp.zeros(0, float_type(x.dtype))])
        return F.reshape(flat, y.shape + x.shape)
