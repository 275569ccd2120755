"""One loop over an array, described apart from any graph and any device."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .. import functions as F
from ..core import Function, Literal, Variable

C_TYPES = {np.dtype(np.float32): "float", np.dtype(np.float64): "double", np.dtype(bool): "bool"}

# What each function does to one element, in C. A comparison with nan is false, so nan gets through.
FORMULAS = {
    F.Add: "{0} + {1}",
    F.Sub: "{0} - {1}",
    F.Mul: "{0} * {1}",
    F.Div: "{0} / {1}",
    F.Neg: "-{0}",
    F.Square: "{0} * {0}",
    F.Pow: "pow({0}, {c})",
    F.Sqrt: "sqrt({0})",
    F.Abs: "fabs({0})",
    F.Exp: "exp({0})",
    F.Log: "log({0})",
    F.Sin: "sin({0})",
    F.Cos: "cos({0})",
    F.Tanh: "tanh({0})",
    F.Sigmoid: "1 / (1 + exp(-{0}))",
    F.ReLU: "{0} < 0 ? 0 : {0}",
    F.LeakyReLU: "{0} > 0 ? {0} : {0} * {slope}",
    F.Greater: "{0} > {1}",
    F.Where: "{0} ? {1} : {2}",
    **dict.fromkeys([F.Copy, F.AsType, F.StopGradient, F.BroadcastTo], "{0}"),
}
POWERS = {2: "{0} * {0}", 3: "{0} * {0} * {0}", 0.5: "sqrt({0})", -1: "1 / {0}"}  # pow is slow
OVER_ZERO = {"inf": "1.0", "-inf": "-1.0", "nan": "0.0"}  # C can write these only as quotients


class Port(NamedTuple):
    """An array that a loop reads or writes, and what the body calls one element of it."""

    name: str
    dtype: np.dtype
    shape: tuple[int, ...]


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


def can_fuse(f: Function) -> bool:
    """Is there a formula for this function, and are its values of types that we handle?"""
    if type(f) not in FORMULAS:  # not isinstance, since a subclass may compute something else
        return False
    y = f.outputs[0]()
    is_float = y.dtype.kind == "f" or type(f) is F.Greater
    return is_float and all(x.dtype in C_TYPES for x in (*f.inputs, y))


def c_number(value: float, dtype: np.dtype) -> str:
    """Write a number in C, so that it has this float dtype."""
    text, suffix = str(dtype.type(value)), "f" if dtype == np.float32 else ""
    if text in OVER_ZERO:
        return f"({OVER_ZERO[text]}{suffix} / 0)"
    return f"({text}{suffix})" if text.startswith("-") else text + suffix


def describe_loop(group: list[Function], outputs: list[Variable]) -> tuple[Loop, list[Variable]]:
    """Turn a group of functions into a loop. Return it with the variables that it must be given."""
    names: dict[Variable, str] = {}
    inputs: list[Variable] = []

    def operand(x: Variable, dtype: np.dtype) -> str:
        if isinstance(x, Literal):
            return c_number(float(x), dtype)
        if x not in names:
            names[x] = f"x{len(inputs)}"
            inputs.append(x)
        return names[x] if x.dtype == dtype else f"({C_TYPES[dtype]}){names[x]}"

    body = []
    for i, f in enumerate(group):
        y = f.outputs[0]()
        dtype = np.result_type(np.float32, y.dtype, *[x.dtype for x in f.inputs])  # to compute in
        formula = POWERS.get(f.c, FORMULAS[F.Pow]) if type(f) is F.Pow else FORMULAS[type(f)]
        settings = {k: c_number(getattr(f, k), dtype) for k in ("c", "slope") if hasattr(f, k)}
        value = formula.format(*[operand(x, dtype) for x in f.inputs], **settings)
        names[y] = f"t{i}"
        body.append(f"{C_TYPES[y.dtype]} t{i} = {value};")

    reads, writes = (
        tuple(Port(names[v], v.dtype, v.shape) for v in side) for side in (inputs, outputs)
    )
    return Loop(y.shape, reads, tuple(body), writes), inputs
