"""Nested loops that use arrays where they lie, so that a slice or a transpose is free."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..core import Array
from .loops import C_TYPES, Loop
from .threads import Call, bind


class Axis(NamedTuple):
    """One `for`: its length, and how many elements each array moves on by in a round."""

    size: int
    steps: tuple[int, ...]


class Fold(NamedTuple):
    """How to gather values, in C: what to start from, and how {0} takes in {1}."""

    start: str
    step: str


FOLDS = {"+": Fold("0", "{0} += {1};"), "max": Fold("-INFINITY", "{0} = {1} > {0} ? {1} : {0};")}


def is_written_once(axes: Sequence[Axis], k: int) -> bool:
    """Does array k gather along the innermost loop, and along no other?"""
    return not axes[-1].steps[k] and all(axis.steps[k] for axis in axes[:-1])


def steps_of(array: Array, shape: tuple[int, ...]) -> list[int]:
    """The array's strides, in elements, once it is broadcast to this shape."""
    return [stride // array.itemsize for stride in np.broadcast_to(array, shape).strides]


def order_of(shape: tuple[int, ...], arrays: Sequence[Array]) -> list[int]:
    """The axes as they lie in memory, slowest first, in most of the arrays that fill this shape."""
    axes = range(len(shape))
    votes: Counter[tuple[int, ...]] = Counter()
    for array in arrays:
        jumps = [abs(step) if size > 1 else math.inf for step, size in zip(array.strides, shape)]
        if array.shape == shape and all(jumps):  # a broadcast array stands still along some axis
            votes[tuple(sorted(axes, key=jumps.__getitem__, reverse=True))] += 1
    return list(max(votes, key=votes.__getitem__, default=axes))


def axes_for(shape: tuple[int, ...], arrays: Sequence[Array]) -> list[Axis]:
    """List the loops, outermost first. Two become one wherever every array runs straight on."""
    steps = list(zip(*[steps_of(array, shape) for array in arrays]))
    axes: list[Axis] = []
    for axis in [Axis(shape[i], steps[i]) for i in order_of(shape, arrays) if shape[i] > 1]:
        if axes and axes[-1].steps == tuple(step * axis.size for step in axis.steps):
            axis = Axis(axes.pop().size * axis.size, axis.steps)
        axes.append(axis)
    return axes or [Axis(1, (0,) * len(arrays))]


def place(axes: Sequence[Axis], k: int) -> str:
    """Say in C where the current element of array k is."""
    terms = [f"i{i} * {axis.steps[k]}" for i, axis in enumerate(axes) if axis.steps[k]]
    return " + ".join(term.removesuffix(" * 1") for term in terms) or "0"


def kernel_source(pointers: Sequence[str], lines: Sequence[str]) -> str:
    """Wrap lines in a function that first takes these pointers out of its table of addresses."""
    heads = [f"{pointer} = arrays[{k}];" for k, pointer in enumerate(pointers)]
    body, depth = "", 1
    for line in [*heads, *lines]:
        depth -= line.startswith("}")
        body += "    " * depth + line + "\n"
        depth += line.endswith("{")
    source = f"void kernel(long start, long stop, void **arrays) {{\n{body}}}\n"
    # C compilers will not put `bool` in vectors. Ours are only ever 0 or 1, so a byte will do.
    return re.sub(r"\bbool\b", "int", source.replace("bool *", "char *"))


class Nest:
    """Runs a `Loop` on the CPU. It has a kernel for each way in which its arrays have lain."""

    def __init__(self, loop: Loop) -> None:
        self.loop = loop
        self.kernels: dict[tuple, tuple[str, int, int]] = {}

    def order(self, xs: Sequence[Array], i: int) -> list[int] | None:
        """Lay output i out as the inputs are, so that the loop runs straight through them all."""
        return None if self.loop.outputs[i].fold else order_of(self.loop.shape, xs)

    def prepare(self, xs: Sequence[Array], ys: Sequence[Array]) -> Call:
        """Return a call that computes the arrays `ys` from `xs`."""
        arrays = [*xs, *ys]
        key = tuple([array.strides for array in arrays])
        if key not in self.kernels:
            aligned = [y.reshape(port.shape) for y, port in zip(ys, self.loop.outputs)]
            axes = axes_for(self.loop.shape, [*xs, *aligned])
            # Threads must not add into the same element, nor clear what another has added.
            is_shared = len(axes) > 1 or not any(port.fold for port in self.loop.outputs)
            is_shared &= not self.clearing(axes)
            work = math.prod(self.loop.shape) if is_shared else 0
            self.kernels[key] = self.write(axes), axes[0].size, work
        source, rounds, work = self.kernels[key]
        return bind(source, arrays, rounds, work)

    def write(self, axes: Sequence[Axis]) -> str:
        loop = self.loop
        fors = [
            f"for (long i{i} = 0; i{i} < {axis.size}; i{i}++) {{" for i, axis in enumerate(axes)
        ]
        fors[0] = "for (long i0 = start; i0 < stop; i0++) {"
        reads = [
            f"{C_TYPES[p.dtype]} {p.name} = in_{p.name}[{place(axes, k)}];"
            for k, p in enumerate(loop.inputs)
        ]
        pragma, before, writes, after = "#pragma omp simd", [], [], []
        for i, p in enumerate(loop.outputs):
            k = len(reads) + i
            target = f"out{i}[{place(axes, k)}]"
            if p.fold is None:
                writes.append(f"{target} = {p.name};")
            elif axes[-1].steps[k]:  # each round of the innermost loop has a total of its own
                writes.append(FOLDS[p.fold].step.format(target, p.name))
            else:  # they all share one, which stays in a register. Doubles lose fewer digits
                kind = "double" if p.fold == "+" else C_TYPES[p.dtype]
                pragma += f" reduction({p.fold}:total{i})"
                before.append(f"{kind} total{i} = {FOLDS[p.fold].start};")
                writes.append(FOLDS[p.fold].step.format(f"total{i}", p.name))
                store = "{0} = {1};" if is_written_once(axes, k) else FOLDS[p.fold].step
                after.append(store.format(target, f"total{i}"))
        inner = [*before, pragma, fors[-1], *reads, *loop.body, *writes, "}", *after]
        lines = [*self.clearing(axes), *fors[:-1], *inner, *["}"] * (len(fors) - 1)]
        return kernel_source(loop.parameters(), lines)

    def clearing(self, axes: Sequence[Axis]) -> list[str]:
        """Lines that give a starting value to each output that is gathered bit by bit."""
        return [
            f"for (long j = 0; j < {math.prod(p.shape)}; j++) out{i}[j] = {FOLDS[p.fold].start};"
            for i, p in enumerate(self.loop.outputs)
            if p.fold and not is_written_once(axes, len(self.loop.inputs) + i)
        ]

    @property
    def source(self) -> str:
        """The code as it last ran, or before that, as it would be for arrays in plain order."""
        if self.kernels:
            return list(self.kernels.values())[-1][0]
        ports = (*self.loop.inputs, *self.loop.outputs)
        return self.write(axes_for(self.loop.shape, [np.empty(p.shape, p.dtype) for p in ports]))
