"""Passes: each turns a program into a simpler one that computes the same values."""

from __future__ import annotations

from collections.abc import Callable, Container, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .. import functions as F
from ..config import using_config
from ..core import Function, Literal, Variable
from .graph import Lazy, add_node, as_lazy, lift
from .nodes import Node, node_of, nodes_behind
from .opaque import is_opaque

Rule = Callable[[Function], Sequence[Variable] | None]


@dataclass
class Program:
    """Functions in an order in which they can run, and the variables that we want from them."""

    functions: list[Function]
    outputs: list[Variable]
    moved: dict[Variable, Variable] = field(default_factory=dict)  # where `patch` has put values

    @classmethod
    def of(cls, outputs: Sequence[Variable], given: Container[Variable] = ()) -> Program:
        """Write out the graph behind these variables, as far back as those that are `given`."""
        outputs = [lift(y) for y in outputs]
        return cls([node.f for node in nodes_behind(outputs, given)], outputs)

    @property
    def nodes(self) -> list[Node]:
        """The record of each function."""
        return [f.node for f in self.functions]

    def results(self) -> list[Variable]:
        """List all that the program computes, wanted or not."""
        return [y for node in self.nodes for y in node.outputs]


def is_pure(f: Function) -> bool:
    """Has f declared that it computes its results, and does nothing else?"""
    return f.repeatable and not is_opaque(f)


def passes_gradient(x: Variable) -> bool:
    """Would a gradient that reaches x go on to the inputs of the graph?"""
    return x.needs_grad and (x.creator is not None or node_of(x) is None)


def _copy(node: Node, inputs: list[Variable]) -> Node:
    """Make the same call on other inputs."""
    f, old_ys = node.f.unlinked(), node.outputs[: len(node.f.outputs)]
    with using_config("enable_backprop", True):
        ys = add_node(f, inputs, [Lazy(y._data) for y in old_ys], node.run)
    for y, old in zip(ys, old_ys):
        y.name, y.needs_grad = old.name, old.needs_grad
        if old.creator is None:
            y.creator = None
    return f.node


def rewrite(
    program: Program, rule: Rule, after_effect: Callable[[], None] = lambda: None
) -> Program:
    """Copy a program, one function at a time. `rule` may name variables to use in its place.

    It is offered only pure functions, and none whose result an opaque one might change in place.
    """
    exposed = {x for node in program.nodes if is_opaque(node.f) for x in node.inputs}
    new: dict[Variable, Variable] = {}
    functions = []
    for old in program.nodes:
        node = _copy(old, [new.get(x, x) for x in old.inputs])
        others = None
        if not is_pure(node.f):
            after_effect()
        elif exposed.isdisjoint(old.outputs):
            others = rule(node.f)
        # A result that blocks gradients must not be swapped for one that lets them through.
        if others is None or any(
            passes_gradient(other) > passes_gradient(y) for y, other in zip(node.outputs, others)
        ):
            others = node.outputs
            functions.append(node.f)
        new.update(zip(old.outputs, others))
    return Program(functions, [new.get(y, y) for y in program.outputs])


def fold_constants(program: Program) -> Program:
    """Work out now each single number that comes from fixed numbers alone."""

    def fold(f: Function) -> list[Variable] | None:
        if all(isinstance(x, Literal) for x in f.inputs) and all(
            y.shape == () for y in f.node.outputs
        ):
            return [Literal(y) for y in f.node.run(*[x.data for x in f.inputs])]
        return None

    return rewrite(program, fold)


def _is_number(x: Variable, number: float) -> bool:
    return isinstance(x, Literal) and float(x) == number


def drop_identities(program: Program) -> Program:
    """Skip functions that change nothing. We may not do as much for x * 0, as x may be nan."""
    negated: dict[Variable, Variable] = {}  # for each -x so far, that x
    has_effects = not all(map(is_pure, program.functions))

    def skip(f: Function) -> list[Variable] | None:
        x, last, y = f.inputs[0], f.inputs[-1], f.node.outputs[0]
        if type(f) is F.Mul and _is_number(x, 1):
            x = last
        elif type(f) is F.Neg and x in negated and passes_gradient(x):
            x = negated[x]
        elif type(f) is F.Neg:
            negated[y] = x
            return None
        elif not (
            type(f) in (F.Copy, F.Identity)
            or (type(f) is F.Pow and f.c == 1)
            or (type(f) in (F.Mul, F.Div) and _is_number(last, 1))
        ):
            return None
        if has_effects and not isinstance(x, Lazy):  # a parameter might change before y is used
            return None
        return [x] if (x.shape, x.dtype) == (y.shape, y.dtype) else None

    return rewrite(program, skip, after_effect=negated.clear)


def _key(value: Any) -> Hashable:
    """Give things that are surely the same the same key."""
    if isinstance(value, Literal):
        return f"{float(value)!r} {value.dtype}" if value.dtype.kind == "f" else str(id(value))
    if isinstance(value, (tuple, list)):
        return (type(value), *map(_key, value))
    is_plain = value is None or isinstance(value, (int, float, str, slice, np.dtype))
    return repr(value) if is_plain else f"object {id(value)}"


def share_subexpressions(program: Program) -> Program:
    """Compute once what the same function, with the same settings and inputs, computes again."""
    seen: dict[tuple, Function] = {}

    def share(f: Function) -> Sequence[Variable] | None:
        inputs = [_key(x) for x in f.inputs]
        if type(f) in (F.Add, F.Mul):  # a + b is b + a
            inputs.sort(key=str)
        settings = _key(sorted(vars(f.unlinked()).items()))
        key: tuple = (type(f), settings, *map(passes_gradient, f.node.outputs), *inputs)
        first = seen.setdefault(key, f)
        return None if first is f else first.node.outputs

    return rewrite(program, share, after_effect=seen.clear)  # an effect may change any input


def remove_dead_code(program: Program) -> Program:
    """Drop the functions that no output depends on."""
    needed, functions = set(program.outputs), []
    for node in reversed(program.nodes):
        if not needed.isdisjoint(node.outputs):
            needed.update(node.inputs)
            functions.append(node.f)
    return Program(functions[::-1], program.outputs)


def run_passes(program: Program) -> Program:
    """Apply every pass, in an order in which each opens the way for the next."""
    return remove_dead_code(share_subexpressions(drop_identities(fold_constants(program))))


def simplify(ys: Sequence[Variable]) -> list[Variable]:
    """Return nodes with the same values as `ys`, in a graph that does less work."""
    if not isinstance(ys, (list, tuple)) or not all(isinstance(y, Variable) for y in ys):
        raise TypeError("ys must be a list of Variables, as in simplify([y])")
    return [as_lazy(y) for y in run_passes(Program.of(ys)).outputs]
