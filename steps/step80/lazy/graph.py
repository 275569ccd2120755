"""Variables without values. A function that is called on one joins the graph, and does not run."""

import functools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NoReturn
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import DTypeLike

from .. import cuda
from .. import functions as F
from ..config import Config, using_config
from ..core import Array, Function, Variable, as_constant, as_tuple, float_type
from ..gradients import ancestors, backpropagate, linked_outputs, pull_back, seeds_for
from ..specs import Spec
from .nodes import Node
from .opaque import Opaque, is_opaque, run_forward, try_out
from .unknown import UnknownArray


class Lazy(Variable):
    """A node whose value will be computed by `eval`."""

    node: Node | None = None

    def __init__(self, unknown: UnknownArray, name: str | None = None) -> None:
        super().__init__(None, name)
        self._data = unknown

    @property
    def on_gpu(self) -> bool:
        return self._data.on_gpu

    def intercept(self, f: Function, inputs: list[Variable]) -> Any:
        cuda.check_same_device(type(f).__name__, inputs)
        specs = as_tuple(f.describe(*inputs)) if f.declares("describe") else try_out(f, inputs)
        outputs = add_node(f, inputs, lazy_results(specs, inputs))
        return outputs[0] if len(outputs) == 1 else outputs

    def intercept_grad(
        self, ys: Sequence[Variable], xs: Sequence[Variable], gys: Any
    ) -> list[Variable]:
        """Answer a call of `grad` with more graph, which can always be differentiated again."""
        with using_config("enable_backprop", True):
            grads = backpropagate(seeds_for(ys, gys), xs, pull_back_lazily)
            return [as_lazy(grads[x] if x in grads else Lazy.filled(x, 0)) for x in xs]

    def filled(self: Variable, value: float) -> Variable:
        """Make a constant of this shape. It depends on this variable only if a size is open."""
        if None in self.shape:
            return FilledLike(value)(self)
        return F.broadcast_to(as_constant(float(value), [self]), self.shape)

    def eval(self, feed: Mapping[Variable, Any] | None = None) -> Array:
        """Compute this node, given a value for each placeholder that it depends on."""
        from .evaluation import evaluate  # which needs this module

        return evaluate([self], feed)[0]

    def __iter__(self) -> Iterator[Variable]:
        return (self[i] for i in range(len(self)))  # len refuses an open size

    def backward(self, *args: Any, **options: Any) -> NoReturn:
        raise TypeError("a lazy graph has no values to go back through: use grad([y], [x])")


class Placeholder(Lazy):
    """An input of a lazy graph."""


class FilledLike(F.NoGradient):
    def __init__(self, value: float) -> None:
        self.value = value

    def forward(self, x: Array) -> Array:
        return np.full_like(x, self.value, dtype=float_type(x.dtype))

    def describe(self, x: Variable) -> Spec:
        return Spec(x.shape, float_type(x.dtype))


def placeholder(
    shape: Sequence[int | None] = (),
    dtype: DTypeLike = np.float64,
    name: str | None = None,
    gpu: bool = False,
) -> Placeholder:
    """Make an input whose value is given later. None in the shape stands for the batch size."""
    if not isinstance(shape, (tuple, list)) or not all(
        size is None or (isinstance(size, (int, np.integer)) and size >= 0) for size in shape
    ):
        raise ValueError(
            f"shape must be a tuple of sizes or None, such as (None, 3), not {shape!r}"
        )
    if gpu:
        cuda.load_cupy()
    return Placeholder(UnknownArray(tuple(shape), np.dtype(dtype), gpu), name)


def lazy_results(
    specs: Iterable[Spec], inputs: Sequence[Variable], kind: type = Lazy
) -> list[Lazy]:
    """Make a lazy variable for each result of a function on these inputs."""
    on_gpu = cuda.is_on_gpu(inputs[0])
    return [kind(UnknownArray(spec.shape, spec.dtype, on_gpu)) for spec in specs]


def add_node(
    f: Function, inputs: Sequence[Variable], outputs: list[Lazy], run: Callable | None = None
) -> list[Lazy]:
    """Put f into the graph without running it, and return its outputs."""
    run = run or (Opaque(f) if is_opaque(f) else functools.partial(run_forward, f))
    ran = lazy_results([Spec((), np.dtype(object))] if is_opaque(f) else [], inputs)
    f.record(inputs, outputs)
    f.node = Node(type(f).__name__, run, tuple(map(lift, inputs)), (*outputs, *ran), f)
    for y in outputs + ran:
        y.node = f.node
        if not Config.enable_backprop:
            y.creator = None
    for y in ran:
        y.needs_grad = False
    return outputs


_twins: WeakKeyDictionary[Variable, Lazy] = WeakKeyDictionary()


def lift(x: Variable) -> Variable:
    """Give a result that is already computed, such as `W.T`, a lazy twin that each run renews."""
    if isinstance(x, Lazy) or x.creator is None:
        return x
    for f in ancestors([x], given=_twins):
        run = Opaque(f) if is_opaque(f) else None
        twins = lazy_results([Spec(*kind) for kind in f.output_types], f.inputs)
        with using_config("enable_backprop", True):
            add_node(f.unlinked(), f.inputs, twins, run)
        for y, twin in zip(linked_outputs(f), twins):
            if y is not None:
                twin.name, twin.needs_grad, _twins[y] = y.name, y.needs_grad, twin
    return _twins[x]


def as_lazy(x: Variable) -> Lazy:
    """Return a variable that has the value of x, and can be evaluated."""
    twin = lift(x)
    if isinstance(twin, Lazy):
        return twin
    return add_node(F.Copy(), [x], lazy_results([Spec(x.shape, x.dtype)], [x]))[0]


def pull_back_lazily(
    f: Function, gys: list[Variable | None]
) -> Iterable[tuple[Variable, Variable]]:
    """An opaque function that has already run holds today's values, so we ask its lazy twin."""
    if f.node is None and is_opaque(f):
        f = lift(next(y for y in linked_outputs(f) if y is not None)).creator
    return pull_back(f, gys)
