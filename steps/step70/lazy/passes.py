"""Passes: each turns a program into a simpler one that computes the same values."""

from __future__ import annotations

from collections.abc import Callable, Container, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import functions as F
from ..core import Function, Literal, Variable, as_array, as_tuple
from ..gradients import ancestors
from .derivatives import outputs_of
from .graph import as_node, link
from .rehearsal import fresh

Rule = Callable[[Function], Sequence[Variable] | None]


@dataclass
class Program:
    """Functions in an order in which they can run, and the variables that we want from them."""

    functions: list[Function]
    outputs: list[Variable]

    @classmethod
    def of(cls, outputs: Sequence[Variable], given: Container[Variable] = ()) -> Program:
        """Write out the graph behind these variables, as far back as those that are `given`."""
        return cls(ancestors(outputs, given), list(outputs))

    def results(self) -> list[Variable]:
        """List all that the program computes, wanted or not."""
        return [y for f in self.functions for ref in f.outputs if (y := ref()) is not None]


def rewrite(program: Program, rule: Rule) -> Program:
    """Copy a program, one function at a time. `rule` may name variables to use in its place."""
    new: dict[Variable, Variable] = {}
    functions = []
    for old in program.functions:
        old_ys, f = outputs_of(old), fresh(old)
        ys: Sequence[Variable] = link(
            f, [new.get(x, x) for x in old.inputs], [y.data for y in old_ys]
        )
        for y, old_y in zip(ys, old_ys):
            y.name, y.needs_grad = getattr(old_y, "original", old_y).name, old_y.needs_grad

        others = rule(f) if f.repeatable else None
        # A result that blocks gradients must not be swapped for one that lets them through.
        if others is not None and all(y.needs_grad or not o.needs_grad for y, o in zip(ys, others)):
            ys = others
        else:
            functions.append(f)
        new.update((ref(), y) for ref, y in zip(old.outputs, ys))
    return Program(functions, [new.get(y, y) for y in program.outputs])


def fold_constants(program: Program) -> Program:
    """Work out now each single number that comes from fixed numbers alone."""

    def fold(f: Function) -> list[Variable] | None:
        if all(isinstance(x, Literal) for x in f.inputs) and all(
            y.shape == () for y in outputs_of(f)
        ):
            ys = as_tuple(fresh(f).forward(*[x.data for x in f.inputs]))
            return [Literal(as_array(y)) for y in ys]
        return None

    return rewrite(program, fold)


def _is_number(x: Variable, number: float) -> bool:
    return isinstance(x, Literal) and float(x) == number


def drop_identities(program: Program) -> Program:
    """Skip functions that change nothing. We may not do as much for x * 0, as x may be nan."""

    def skip(f: Function) -> list[Variable] | None:
        x, last, (y, *_) = f.inputs[0], f.inputs[-1], outputs_of(f)
        if type(f) is F.Mul and _is_number(x, 1):
            x = last
        elif type(f) is F.Neg and type(x.creator) is F.Neg and x.needs_grad:
            x = x.creator.inputs[0]
        elif not (
            type(f) is F.Copy
            or (type(f) is F.Pow and f.c == 1)
            or (type(f) in (F.Mul, F.Div) and _is_number(last, 1))
        ):
            return None
        return [x] if (x.shape, x.dtype) == (y.shape, y.dtype) else None

    return rewrite(program, skip)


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
        settings, flags = (
            _key(sorted(vars(fresh(f)).items())),
            [y.needs_grad for y in outputs_of(f)],
        )
        key: tuple = (type(f), settings, *flags, *inputs)
        first = seen.setdefault(key, f)
        return None if first is f else outputs_of(first)

    return rewrite(program, share)


def remove_dead_code(program: Program) -> Program:
    """Drop the functions that no output depends on."""
    needed, functions = set(program.outputs), []
    for f in reversed(program.functions):
        if any(ref() in needed for ref in f.outputs):
            needed.update(f.inputs)
            functions.append(f)
    return Program(functions[::-1], program.outputs)


def run_passes(program: Program) -> Program:
    """Apply every pass, in an order in which each opens the way for the next."""
    return remove_dead_code(share_subexpressions(drop_identities(fold_constants(program))))


def simplify(ys: Sequence[Variable]) -> list[Variable]:
    """Return nodes with the same values as `ys`, in a graph that does less work."""
    if not isinstance(ys, (list, tuple)) or not all(isinstance(y, Variable) for y in ys):
        raise TypeError("ys must be a list of Variables, as in simplify([y])")
    return [as_node(y) for y in run_passes(Program.of(ys)).outputs]
