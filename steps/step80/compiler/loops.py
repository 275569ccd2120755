"""One loop over an array, described apart from any graph and any device."""

import math
from dataclasses import dataclass
from string import Formatter
from typing import NamedTuple

import numpy as np

from .. import functions as F
from ..core import Literal, Variable
from ..lazy.nodes import Node

C_TYPES = {np.dtype(np.float32): "float", np.dtype(np.float64): "double", np.dtype(bool): "bool"}
OVER_ZERO = {"inf": "1.0", "-inf": "-1.0", "nan": "0.0"}  # C can write these only as quotients


class Port(NamedTuple):
    """An array that a loop reads or writes, and what the body calls one element of it."""

    name: str
    dtype: np.dtype
    shape: tuple[int, ...]
    fold: str | None = None  # for an output that many elements go into: "+" or "max"


@dataclass(frozen=True)
class Loop:
    """For each element of `shape`: read the inputs, run the lines of `body`, write the outputs."""

    shape: tuple[int, ...]
    inputs: tuple[Port, ...]
    body: tuple[str, ...]
    outputs: tuple[Port, ...]

    def sizes(self) -> tuple[int, ...]:
        """The ranges of the indices i0, i1, ... One will do, unless an input is part broadcast."""
        size = math.prod(self.shape)
        is_flat = all(math.prod(port.shape) in (1, size) for port in self.inputs)
        return (size,) if is_flat else self.shape

    def position(self, port: Port) -> str:
        """Say where the current element is in the port's array. A broadcast axis adds nothing."""
        if len(self.sizes()) == 1:
            return "0" if math.prod(port.shape) == 1 else "i0"
        skipped = len(self.shape) - len(port.shape)
        terms = [
            f"i{skipped + axis} * {math.prod(port.shape[axis + 1 :])}".removesuffix(" * 1")
            for axis, size in enumerate(port.shape)
            if size != 1
        ]
        return " + ".join(terms) or "0"

    def parameters(self) -> list[str]:
        """Declare a pointer for each array."""
        reads = [f"const {C_TYPES[p.dtype]} *in_{p.name}" for p in self.inputs]
        return reads + [f"{C_TYPES[p.dtype]} *out{i}" for i, p in enumerate(self.outputs)]

    def statements(self) -> list[str]:
        """All that is done for one element."""
        reads = [
            f"{C_TYPES[p.dtype]} {p.name} = in_{p.name}[{self.position(p)}];" for p in self.inputs
        ]
        writes = [f"out{i}[{self.position(p)}] = {p.name};" for i, p in enumerate(self.outputs)]
        return [*reads, *self.body, *writes]


def can_fuse(node: Node) -> bool:
    """Has this function a formula, and are its values of types that we handle?"""
    y = node.outputs[0]
    is_float = y.dtype.kind == "f" or isinstance(node.f, F.Comparison)
    in_c = all(x.dtype in C_TYPES for x in (*node.inputs, y))
    return node.f.declares("formula") and is_float and in_c


def can_fold(node: Node) -> bool:
    """Is this a sum, or the like, that a loop can keep as it goes?"""
    x, y = node.inputs[0], node.outputs[0]
    return node.f.declares("fold") and x.dtype in C_TYPES and y.dtype.kind == "f"


def loop_shape(node: Node) -> tuple[int, ...]:
    """What the node's loop runs over. A sum visits each element of its input."""
    return (node.inputs if can_fold(node) else node.outputs)[0].shape


def c_number(value: float, dtype: np.dtype) -> str:
    """Write a number in C, so that it has this float dtype."""
    text, suffix = str(dtype.type(value)), "f" if dtype == np.float32 else ""
    if text in OVER_ZERO:
        return f"({OVER_ZERO[text]}{suffix} / 0)"
    return f"({text}{suffix})" if text.startswith("-") else text + suffix


def describe_loop(
    group: list[Node], outputs: list[Variable], write_numbers: bool = True
) -> tuple[Loop, list[Variable]]:
    """Turn a group of nodes into a loop. Return it with the variables that it must be given."""
    names: dict[Variable, str] = {}
    inputs: list[Variable] = []

    def operand(x: Variable, dtype: np.dtype) -> str:
        if isinstance(x, Literal) and write_numbers:
            return c_number(float(x), dtype)
        if x not in names:
            names[x] = f"x{len(inputs)}"
            inputs.append(x)
        return names[x] if x.dtype == dtype else f"({C_TYPES[dtype]}){names[x]}"

    body, folds = [], {}
    for i, node in enumerate(group):
        f, (y,) = node.f, node.outputs
        if can_fold(node):
            (x,) = node.inputs
            folds[y] = Port(operand(x, y.dtype), y.dtype, f.folded(x), f.fold)
            continue
        dtype = np.result_type(np.float32, y.dtype, *[x.dtype for x in node.inputs])  # to work in
        fields = [name for _, name, _, _ in Formatter().parse(f.formula) if name]
        settings = {k: c_number(getattr(f, k), dtype) for k in fields if k.isidentifier()}
        value = f.formula.format(*[operand(x, dtype) for x in node.inputs], **settings)
        names[y] = f"t{i}"
        body.append(f"{C_TYPES[y.dtype]} t{i} = {value};")

    reads, writes = (
        tuple(folds.get(v) or Port(names[v], v.dtype, v.shape) for v in side)
        for side in (inputs, outputs)
    )
    return Loop(loop_shape(node), reads, tuple(body), writes), inputs
