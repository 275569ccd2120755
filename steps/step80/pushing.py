"""The tangents of one function's outputs, found from those of its inputs."""

import contextlib
import weakref
from collections.abc import Container, Iterable, Iterator, Sequence

from .config import using_config
from .core import Function, Variable
from .gradients import ancestors, as_gradient, backpropagate, filled_like, pull_back


def push_forward(
    f: Function, outputs: Sequence[Variable], tangents: Sequence[Variable | None]
) -> list[Variable | None]:
    """Return J t for each output. None stands for the tangent of something that does not move."""
    if f.declares("push"):
        parts = [f.push(i, t) for i, t in enumerate(tangents) if t is not None]
    elif f.declares("elementwise") and len(f.inputs) == 1:
        parts = [f.backward(tangents[0])]  # J is diagonal, and so its own transpose
    elif f.declares("is_linear"):
        parts = [f.unlinked()(tangents[0])]  # J is the function itself
    else:
        return by_double_backward(f, outputs, tangents)
    if parts[0] is None:
        return [None]
    (y,), total = outputs, sum(parts[1:], start=parts[0])
    return [as_gradient(total if total.shape == y.shape else total + filled_like(y, 0), y)]


def by_double_backward(
    f: Function, outputs: Sequence[Variable], tangents: Sequence[Variable | None]
) -> list[Variable | None]:
    """`backward` maps v to Jᵀv. That is linear in v, so its own backward maps t to J t."""
    moving = {x: t for x, t in zip(f.inputs, tangents) if t is not None}
    vs = [filled_like(y, 1) for y in outputs]  # any value would do
    given = {*f.inputs, *outputs, *vs}
    with needing_grad([*moving, *vs]):
        with using_config("enable_backprop", True):
            pairs = [(x, gx) for x, gx in pull_back(f, list(vs)) if x in moving]
        check_computed_from(vs, [gx for _, gx in pairs], f, given)
        grads = backpropagate(
            [(gx, as_gradient(moving[x], gx)) for x, gx in pairs], vs, given=given
        )
    return [grads.get(v) for v in vs]


@contextlib.contextmanager
def needing_grad(xs: Sequence[Variable]) -> Iterator[None]:
    """Have `backward` methods work out the gradients of these variables, even of constants."""
    constants = [x for x in xs if not x.needs_grad]
    for x in constants:
        x.needs_grad = True
    try:
        yield
    finally:
        for x in constants:
            x.needs_grad = False


def depends_on(y: Variable, xs: list[Variable], given: Container[Variable] = ()) -> bool:
    """Is y one of `xs`, or computed from one?"""
    return not set(xs).isdisjoint([y, *(x for f in ancestors([y], given) for x in f.inputs)])


def check_computed_from(
    gys: list[Variable], gxs: Iterable[Variable], f: Function, given: Container[Variable]
) -> None:
    """Refuse a backward that has left the graph, since differentiating it would give zeros."""
    for gx in gxs:
        if gx.intercept is None and not depends_on(gx, gys, given) and gx.data.any():
            raise TypeError(
                f"{type(f).__name__}.backward must compute with gy, not gy.data, "
                "or it cannot be differentiated, as jvp and second derivatives need"
            )


def attach(f: Function, inputs: Sequence[Variable], outputs: Sequence[Variable]) -> None:
    """Show f its inputs and outputs, for its backward to read, and leave the graph as it is."""
    f.inputs = inputs
    f.outputs = [weakref.ref(y) for y in outputs]
    f.output_types = [(y.shape, y.dtype) for y in outputs]
