"""A traced graph as one function, with a compiled forward and a compiled backward."""

import functools
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from .. import cuda
from .. import functions as F
from ..config import Config, using_config
from ..core import Array, Function, Literal, Variable
from ..gradients import backpropagate
from ..lazy.derivatives import outputs_of, pull_back_lazily
from ..lazy.graph import Placeholder, as_node, placeholder
from ..lazy.passes import Program, run_passes
from ..lazy.rehearsal import fresh
from .plan import Plan, make_steps


class Trace:
    """The plans for one traced graph. Their inputs are its placeholders, then what it captured."""

    def __init__(self, placeholders: Sequence[Variable], outputs: Sequence[Variable]) -> None:
        self.program = run_passes(Program.of(outputs))
        used = dict.fromkeys(
            [*(x for f in self.program.functions for x in f.inputs), *self.program.outputs]
        )
        own = set(placeholders)
        leaves = [x for x in used if x.creator is None and x not in own]
        if any(isinstance(x, Placeholder) for x in leaves):
            raise ValueError(
                "the function uses a value left over from another trace: "
                "pass its state in as an argument, or call reset_state inside it"
            )
        self.captured = [x for x in leaves if not isinstance(x, Literal)]  # parameters, mostly
        self.inputs = [*placeholders, *self.captured]
        self.reached: list[Variable] = []  # the inputs that get a gradient, which backward finds

        steps = make_steps(self.program)
        # Backward may use what forward writes to memory anyway. The rest it computes again.
        self.saved = [y for step in steps for y in step.outputs] if Config.enable_backprop else []
        self.forward = Plan(steps, self.inputs, [*self.program.outputs, *self.saved])

    def __deepcopy__(self, memo: dict) -> Self:
        return self  # it never changes, and compiled code cannot be copied

    @functools.cached_property
    def backward(self) -> Plan:
        """Takes the inputs, the saved arrays and each gy. Gives the gradients of `self.reached`."""
        ys = self.program.outputs
        gys = [
            placeholder(y.shape, np.result_type(y.dtype, 1.0), gpu=cuda.is_on_gpu(y)) for y in ys
        ]
        with using_config("enable_backprop", True):
            seeds = [(y, gy) for y, gy in zip(ys, gys) if y.needs_grad]
            grads = backpropagate(seeds, [x for x in self.inputs if x.needs_grad], pull_back_lazily)
        self.reached = list(grads)
        gxs = [as_node(gx) for gx in grads.values()]
        program = run_passes(Program.of(gxs, given=set(self.saved)))
        return Plan(make_steps(program), [*self.inputs, *self.saved, *gys], program.outputs)

    def replay(self, inputs: Sequence[Variable], saved: Sequence[Array]) -> list[Variable]:
        """Run the graph one function at a time, as if there were no compiler."""
        values, arrays = dict(zip(self.inputs, inputs)), dict(zip(self.saved, saved))
        for f in self.program.functions:
            twin: Any = fresh(f)
            if not f.repeatable:  # a dropout mask, say, must be the one that forward drew
                twin.forward = lambda *xs, f=f: tuple(arrays[y] for y in outputs_of(f))
            result = twin(*[values.get(x, x) for x in f.inputs])
            for node, y in zip(outputs_of(f), result if isinstance(result, list) else [result]):
                y.needs_grad = node.needs_grad
                values[node] = y
        return [values.get(y, y) for y in self.program.outputs]


class Compiled(Function):
    """One call of a traced graph. To the graph around it, it is a function like any other."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace

    def forward(self, *xs: Array) -> tuple[Array, ...]:
        results, nodes = self.trace.forward(*xs), self.trace.program.outputs
        self.saved = results[len(nodes) :]
        for i, node in enumerate(nodes):
            if node.creator is None or node in nodes[:i]:  # simplifying has left it no array
                results[i] = results[i].copy()
        return tuple(results[: len(nodes)])

    def backward(self, *gys: Variable) -> tuple:
        trace = self.trace
        if Config.enable_backprop:  # create_graph wants a record of the pass, which C cannot keep
            # Copies keep the inputs distinct, even in f(x, x).
            xs = [F.copy(x) if x.needs_grad else x for x in self.inputs]
            grads = backpropagate(zip(trace.replay(xs, self.saved), gys), xs)
            return tuple(grads.get(x) for x in xs)

        arrays = [x.data for x in self.inputs] + self.saved
        for gy, (_, dtype) in zip(gys, self.output_types):  # each in the dtype that was compiled
            arrays.append(gy.data.astype(np.result_type(dtype, 1.0), copy=False))
        results = trace.backward(*arrays)
        gxs = dict(zip(trace.reached, results))
        return tuple([gxs.get(x) for x in trace.inputs])
