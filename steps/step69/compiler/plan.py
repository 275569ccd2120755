"""A program made ready to run: a list of kernels and ordinary functions, on numbered slots."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from .. import cuda
from ..core import Array, Function, Variable, as_array, as_tuple
from ..lazy.derivatives import outputs_of
from ..lazy.passes import Program
from ..lazy.rehearsal import fresh
from .c_kernel import CKernel
from .cuda_kernel import CudaKernel
from .fusion import group_functions
from .loops import Loop, describe_loop


@functools.lru_cache(maxsize=1024)
def kernel_for(loop: Loop, on_gpu: bool) -> CKernel:
    """Equal loops, such as those of an RNN's time steps, share one kernel."""
    return CudaKernel(loop) if on_gpu else CKernel(loop)


class Step(NamedTuple):
    name: str
    run: Callable[..., Sequence[Array]]
    inputs: Sequence[Variable]
    outputs: Sequence[Variable]


def _plain_step(f: Function) -> Step:
    """Leave a function to its own forward. For a matrix product, that means BLAS."""
    twin = fresh(f)

    def run(*xs: Array) -> list[Array]:
        ys = (fresh(twin) if twin.keeps_notes else twin).forward(*xs)
        return [as_array(y) for y in as_tuple(ys)]

    return Step(type(f).__name__, run, f.inputs, outputs_of(f))


def _fused_step(group: list[Function], needed_outside: set[Variable]) -> Step:
    """Only what is needed outside the group is ever written to memory."""
    outputs: list[Variable] = [y for f in group for y in outputs_of(f) if y in needed_outside]
    loop, inputs = describe_loop(group, outputs)
    name = f"kernel[{' '.join(type(f).__name__ for f in group)}]"
    return Step(name, kernel_for(loop, cuda.is_on_gpu(outputs[0])), inputs, outputs)


def make_steps(program: Program) -> list[Step]:
    groups = group_functions(program.functions)
    needed_outside = set(program.outputs)
    for group in groups:
        needed_outside.update(x for f in group for x in f.inputs if x.creator not in group)
    return [_fused_step(g, needed_outside) if len(g) > 1 else _plain_step(g[0]) for g in groups]


class Plan:
    """Computes the arrays of `outputs` from those of `inputs`. It builds no graph as it runs."""

    def __init__(
        self, steps: list[Step], inputs: Sequence[Variable], outputs: Sequence[Variable]
    ) -> None:
        self.steps = steps
        last_use = {x: i for i, step in enumerate(steps) for x in (*step.outputs, *step.inputs)}
        last_use |= dict.fromkeys(outputs, len(steps))
        slot = {x: i for i, x in enumerate(dict.fromkeys([*inputs, *last_use]))}
        # Of the slots after the inputs, those that no step fills hold fixed numbers.
        self.blanks = [x.data for x in slot][len(inputs) :]
        self.outputs = [slot[y] for y in outputs]
        self.code = [
            (
                step.run,
                [slot[x] for x in step.inputs],
                [slot[y] for y in step.outputs],
                [slot[x] for x in (*step.inputs, *step.outputs) if last_use[x] == i],
            )
            for i, step in enumerate(steps)
        ]

    def __call__(self, *arrays: Array) -> list[Array]:
        slots: list[Any] = [*arrays, *self.blanks]
        for run, reads, writes, finished in self.code:
            for i, y in zip(writes, run(*[slots[i] for i in reads])):
                slots[i] = y
            for i in finished:
                slots[i] = None
        return [slots[i] for i in self.outputs]

    def __repr__(self) -> str:
        return "\n".join(step.name for step in self.steps)

    @property
    def source(self) -> str:
        """The generated code, each kernel once."""
        return "\n".join(
            dict.fromkeys(s.run.source for s in self.steps if isinstance(s.run, CKernel))
        )
