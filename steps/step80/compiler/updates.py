"""Fusing an optimiser's update into one loop, by watching what it does to its arrays."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from .. import cuda
from .. import functions as F
from ..core import Array, Parameter
from ..optimizers import Optimizer
from .loops import C_TYPES, Loop, Port
from .plan import kernel_for

UFUNCS: dict = {np.add: F.Add, np.subtract: F.Sub, np.multiply: F.Mul, np.divide: F.Div}
UFUNCS |= {np.negative: F.Neg, np.square: F.Square, np.sqrt: F.Sqrt, np.abs: F.Abs}
WORTH_A_LOOP = 2**14  # elements. NumPy updates fewer in less time than we take to write the loop
ADVICE = "fuse_updates needs elementwise arithmetic on the parameter, its gradient and `memory`"


class Recorder:
    """Collects the inputs and the lines of a loop."""

    def __init__(self, like: Array) -> None:
        self.dtype, self.xp = like.dtype, cuda.get_array_module(like)
        self.arrays: list[Array] = []
        self.body: list[str] = []

    def read(self, value: Any) -> Element:
        """Numbers become inputs too, so that a new learning rate needs no new kernel."""
        self.arrays.append(self.xp.asarray(value, self.dtype))
        return Element(self, f"x{len(self.arrays) - 1}")

    def compute(self, formula: str) -> str:
        self.body.append(f"{C_TYPES[self.dtype]} t{len(self.body)} = {formula};")
        return f"t{len(self.body) - 1}"


class Element(np.lib.mixins.NDArrayOperatorsMixin):
    """Passes for an array, and writes a line of C for each operation that NumPy hands it."""

    def __init__(self, recorder: Recorder, name: str) -> None:
        self.recorder = recorder
        self.name = name  # of the C variable that holds its present value

    def __array_ufunc__(
        self, ufunc: Any, method: str, *args: Any, out: tuple = (), **options: Any
    ) -> Element:
        known = all(isinstance(x, (Element, float, int, np.number)) for x in (*args, *out))
        if ufunc not in UFUNCS or method != "__call__" or options or not known:
            raise TypeError(f"{ADVICE}, and cannot follow this call of np.{ufunc.__name__}")
        names = [(x if isinstance(x, Element) else self.recorder.read(x)).name for x in args]
        result = out[0] if out else Element(self.recorder, "")
        result.name = self.recorder.compute(UFUNCS[ufunc].formula.format(*names))
        return result

    def __array_function__(self, function: Callable, *details: Any) -> Element:
        if function is not np.empty_like:
            raise TypeError(f"{ADVICE}, and cannot follow np.{function.__name__}")
        return Element(self.recorder, "0")  # scratch space, which the loop keeps in a register

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"{ADVICE}, and cannot follow .{name}")


def _update_in_one_loop(optimizer: Optimizer, param: Parameter) -> None:
    data, gradient, memory = param.data, param.grad.data, optimizer.memories.get(param)
    recorder = Recorder(data)
    targets = [data, *(memory or [])]
    elements: list[Any] = [recorder.read(array) for array in (*targets, gradient)]
    try:
        param._data, *optimizer.memories[param], param.grad._data = elements
        type(optimizer).update_one(optimizer, param)  # the optimiser's own rule
        results: list[Any] = [param.data, *optimizer.memories[param]]
    finally:
        param._data, param.grad._data, optimizer.memories[param] = data, gradient, memory

    inputs = tuple(
        Port(f"x{i}", data.dtype, array.shape) for i, array in enumerate(recorder.arrays)
    )
    outputs = tuple(Port(result.name, data.dtype, data.shape) for result in results)
    loop = Loop(data.shape, inputs, tuple(recorder.body), outputs)
    kernel_for(loop, cuda.is_on_gpu(data))(*recorder.arrays, out=targets)
    param.mark_changed()


def _update_one(optimizer: Optimizer, param: Parameter) -> None:
    memory = optimizer.memories.get(param)
    arrays = [param.data, param.grad.data, *(memory or [])]
    alike = len({(type(a), a.shape, a.dtype) for a in arrays}) == 1 and param.dtype in C_TYPES
    flags = [a.flags for a in (param.data, *(memory or []))]
    in_place = all(f.c_contiguous and getattr(f, "writeable", True) for f in flags)
    pays = param.on_gpu or param.size >= WORTH_A_LOOP
    if memory is not None and alike and in_place and pays:
        _update_in_one_loop(optimizer, param)
    else:  # as on the first update, which sets up the optimiser's memory
        type(optimizer).update_one(optimizer, param)
        optimizer.memories.setdefault(param, [])


def fuse_updates(optimizer: Optimizer) -> Optimizer:
    """Make an optimiser update each parameter in one pass over its memory, and return it."""
    optimizer.update_one = functools.partial(_update_one, optimizer)  # type: ignore[method-assign]
    return optimizer
