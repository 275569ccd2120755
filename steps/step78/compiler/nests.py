"""Nested loops that use arrays where they lie, so that a slice or a transpose is free."""

import math
import re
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


def steps_of(array: Array, shape: tuple[int, ...]) -> list[int]:
    """The array's strides, in elements, once it is broadcast to this shape."""
    return [stride // array.itemsize for stride in np.broadcast_to(array, shape).strides]


def axes_for(shape: tuple[int, ...], arrays: Sequence[Array]) -> list[Axis]:
    """List the loops, outermost first. Two become one wherever every array runs straight on."""
    steps = zip(*[steps_of(array, shape) for array in arrays])
    axes: list[Axis] = []
    for axis in [Axis(size, moves) for size, moves in zip(shape, steps) if size > 1]:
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

    def prepare(self, xs: Sequence[Array], ys: Sequence[Array]) -> Call:
        """Return a call that computes the arrays `ys` from `xs`."""
        arrays = [*xs, *ys]
        key = tuple([array.strides for array in arrays])
        if key not in self.kernels:
            axes = axes_for(self.loop.shape, arrays)
            self.kernels[key] = self.write(axes), axes[0].size, math.prod(self.loop.shape)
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
        writes = [
            f"out{i}[{place(axes, len(reads) + i)}] = {p.name};" for i, p in enumerate(loop.outputs)
        ]
        lines = [*fors[:-1], "#pragma omp simd", fors[-1], *reads, *loop.body, *writes]
        return kernel_source(loop.parameters(), lines + ["}"] * len(fors))

    @property
    def source(self) -> str:
        """The code as it last ran, or before that, as it would be for arrays in plain order."""
        if self.kernels:
            return list(self.kernels.values())[-1][0]
        ports = (*self.loop.inputs, *self.loop.outputs)
        return self.write(axes_for(self.loop.shape, [np.empty(p.shape, p.dtype) for p in ports]))
