"""Trading time for memory: forget the values inside a stretch of the graph, and make them again."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from . import cuda
from .config import Config, no_grad, using_config
from .core import Array, Function, Unused, Variable
from .gradients import ancestors, backpropagate, linked_outputs
from .guards import versions
from .lazy.passes import is_pure
from .levels import Level


class Witness(Level):
    """Notes which functions are called, so that we can tell the stretch from what came before."""

    def __init__(self) -> None:
        super().__init__(Config.level)
        self.called: set[Function] = set()

    def intercept(self, f: Function, inputs: list[Variable]) -> Any:
        self.called.add(f)
        with using_config("level", self.outer):
            return f(*inputs)

    def __contains__(self, x: Any) -> bool:
        """Does x come from outside the stretch, as an argument, a parameter or a constant does?"""
        return x.creator not in self.called


class Entry(NamedTuple):
    """One call on a tape. It holds no variables, only their positions in the list of values."""

    f: Function
    inputs: list[int]
    needs_grad: list[bool]  # for each output
    kept: list[Array] | None  # the outputs, if f must not run twice


def entry_for(f: Function, positions: dict[Variable, int]) -> Entry:
    """Write down a call, in a form that gives the same values again and has no effects."""
    ys, xp = [ref() for ref in f.outputs], cuda.get_array_module(*f.inputs)
    arrays = [xp.zeros(*kind) if y is None else y.data for y, kind in zip(ys, f.output_types)]
    twin, kept = f.unlinked(), None
    if f.declares("encore"):
        twin = f.encore(*arrays)
    elif not is_pure(f):
        kept = arrays
    return Entry(
        twin, [positions[x] for x in f.inputs], [y is None or y.needs_grad for y in ys], kept
    )


def replay(tape: Sequence[Entry], inputs: Sequence[Variable]) -> list[Variable]:
    """Make the calls again. Return every value: the inputs, and then each call's outputs."""
    values = list(inputs)
    for entry in tape:
        f, xs = entry.f.unlinked(), [values[i] for i in entry.inputs]
        if entry.kept is None:
            result = f(*xs)
            ys = result if isinstance(result, list) else [result]
        else:  # the copy has the notes that forward left, so its backward can run
            ys = [Variable(array) for array in entry.kept]
            f.record(xs, ys)
        for y, needs_grad in zip(ys, entry.needs_grad):
            y.needs_grad = needs_grad
        values += ys
    return values


class Checkpoint(Function):
    """Stands in the graph for a whole stretch. `results` are the positions of its outputs."""

    def __init__(self, tape: list[Entry], results: list[int]) -> None:
        self.tape, self.results = tape, results

    def forward(self, *xs: Array) -> tuple[Array, ...]:
        with no_grad():
            values = replay(self.tape, [Variable(x) for x in xs])
        return tuple(values[i].data for i in self.results)

    def backward(self, *gys: Variable) -> tuple[Variable | None, ...]:
        with using_config("enable_backprop", True):
            values = replay(self.tape, self.inputs)
        seeds = [(values[i], gy) for i, gy in zip(self.results, gys) if not isinstance(gy, Unused)]
        grads = backpropagate(seeds, self.inputs, given=set(self.inputs))
        return tuple(grads.get(x) for x in self.inputs)


def condense(ys: Sequence[Variable], outside: Witness) -> dict[Variable, Variable]:
    """Give each y a twin with the same array, whose creator is one `Checkpoint`."""
    functions = ancestors(ys, given=outside)
    inputs = list({x: None for f in functions for x in f.inputs if x in outside})
    values = [*inputs, *(y for f in functions for y in linked_outputs(f))]
    positions = {x: i for i, x in enumerate(values)}
    twins = {y: Variable(y.data, y.name) for y in ys}
    for y, twin in twins.items():
        twin.needs_grad = y.needs_grad
    tape = [entry_for(f, positions) for f in functions]
    Checkpoint(tape, [positions[y] for y in twins]).record(inputs, list(twins.values()))
    return twins


def was_disturbed(f: Function) -> bool:
    """Has the data of an input or an output been changed since f ran? No tape shows that."""
    return f.recorded_at < versions.counter.version and any(
        x is not None and versions.change_since(f, x) for x in (*f.inputs, *linked_outputs(f))
    )


def checkpoint(f: Callable[..., Any], *xs: Any, **named: Any) -> Any:
    """Return f(*xs), a variable or a list or tuple of them, but keep none of the values in between.

    The backward pass computes them again, from a record of the calls, so f itself runs only once.
    Under `no_grad` or a transformation, or if f changes an array that it uses, it is a plain call.
    """
    if not Config.enable_backprop or Config.level.needs_each_call:
        return f(*xs, **named)
    witness = Witness()
    with using_config("level", witness):
        result = f(*xs, **named)

    several = type(result) in (list, tuple)
    results = result if several else [result]
    ys = [y for y in results if isinstance(y, Variable) and y not in witness]
    if not ys or any(y.intercept is not None for y in ys):  # a lazy graph holds no values
        return result
    if any(map(was_disturbed, witness.called)):
        return result
    twins = condense(ys, witness)
    swapped = [twins.get(y, y) if isinstance(y, Variable) else y for y in results]
    return type(result)(swapped) if several else swapped[0]
