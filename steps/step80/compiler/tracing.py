"""Tracing: running a function once on stand-ins, and noting every call that it makes."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .. import cuda
from .. import functions as F
from ..config import Config, using_config
from ..core import Array, Function, Literal, Parameter, Variable, as_tuple
from ..lazy.executor import Plan
from ..lazy.graph import Lazy, add_node, lazy_results
from ..lazy.nodes import Node, node_of, nodes_behind
from ..lazy.opaque import Opaque, is_opaque
from ..levels import Level
from ..specs import Spec
from .arguments import kind_of_result, settle_numbers, stand_in
from .toolchain import has_compiler


class Tracer(Level):
    """One run of f, in which every call becomes a node, even a call on parameters alone."""

    def __init__(self, f: Callable[..., Any], values: list[Any], names: tuple[str, ...]) -> None:
        super().__init__(Config.level)
        self.is_tracing, self.can_compile = True, has_compiler()
        stand_ins = {x: stand_in(x) for x in values if isinstance(x, Variable)}
        self.arguments: list[Variable] = list(stand_ins.values())
        self.nodes: list[Node] = []
        self.own = set(self.arguments)
        self.captured: dict[Variable, None] = {}  # parameters, mostly
        self.unchained: set[Variable] = set()
        self.differentiated: set[Variable] = set()  # what f has asked `grad` for gradients in
        self.arrays: dict[Variable, Array] = {y: x.data for x, y in stand_ins.items()}
        self.done = 0  # how many of the nodes have run
        self.drew, self.random_state = False, _random_state()

        args = [stand_ins[x] if isinstance(x, Variable) else x for x in values]
        count = len(args) - len(names)
        with using_config("level", self), using_config("enable_backprop", True):
            result = f(*args[:count], **dict(zip(names, args[count:])))
            self.container = next(
                (kind for kind in (list, tuple) if isinstance(result, kind)), None
            )
            outputs = list(result) if self.container else [result]
            if not outputs or not all(isinstance(y, Variable) for y in outputs):
                raise TypeError(
                    "a function under jit must return a Variable, or a list or tuple of them"
                )
            self.outputs = [y if y in self.own else F.copy(y) for y in outputs]
        self.drew |= self.random_state != _random_state()
        if self.done:  # what has run must not run twice, so this first call goes on as it began
            self.catch_up()

    def packed(self, outputs: list[Variable]) -> Any:
        """Put results in the form in which f returned its own."""
        return self.container(outputs) if self.container else outputs[0]

    def intercept(self, f: Function, inputs: list[Variable]) -> Any:
        for x in inputs:
            if x not in self.own and not isinstance(x, Literal):
                self.capture(x)
        if type(f) is F.Linear and len(inputs) == 3 and not inputs[0].on_gpu and self.can_compile:
            return F.Linear()(*inputs[:2]) + inputs[2]  # so that the bias can join the next loop
        kind, inputs = kind_of_result(f, inputs), settle_numbers(f, inputs)
        for node in nodes_behind(inputs, given=self.own):  # the upload of a number
            self.note(node)
        cuda.check_same_device(type(f).__name__, inputs)
        run = Opaque(f, Config.train) if is_opaque(f) else None
        if f.declares("describe"):
            outputs = add_node(
                f, inputs, lazy_results(as_tuple(f.describe(*inputs)), inputs, kind), run
            )
            self.note(f.node)
        else:
            outputs = self.run_now(f, inputs, run)
        return outputs[0] if len(outputs) == 1 else outputs

    def note(self, node: Node) -> None:
        self.nodes.append(node)
        self.own.update(node.outputs)

    def capture(self, x: Variable) -> None:
        """Take in a variable that f found for itself. Each run will read its data afresh."""
        if isinstance(x, Lazy):
            raise ValueError(
                "the function uses a value left over from another trace: "
                "pass its state in as an argument, or call reset_state inside it"
            )
        if x.creator is not None:
            raise ValueError(
                "the function uses a result that was computed outside it: "
                "pass that in as an argument, or call reset_state inside it"
            )
        self.captured[x] = None

    def before_backward(self, xs: Sequence[Variable] = ()) -> None:
        self.differentiated.update(x for x in xs if node_of(x) is None)

    def on_unchain(self, x: Variable) -> None:
        self.unchained.add(x)

    def run_now(self, f: Function, inputs: list[Variable], run: Opaque) -> list[Lazy]:
        """Only running f shows what it gives. We have real arguments, so the run counts."""
        self.drew |= self.random_state != _random_state()
        self.catch_up()
        with using_config("level", self.outer):
            arrays = run(*[self.arrays.get(x, x.data) for x in inputs])
        self.random_state = _random_state()  # a node that draws will draw again in every run
        specs = [Spec(y.shape, y.dtype) for y in arrays[:-1]]
        outputs = add_node(f, inputs, lazy_results(specs, inputs), run)
        self.note(f.node)
        self.arrays.update(zip(f.node.outputs, arrays))
        self.done += 1
        return outputs

    def catch_up(self) -> None:
        """Run the nodes that have not run yet, and keep all their results."""
        nodes, self.done = self.nodes[self.done :], len(self.nodes)
        known = list({x: None for node in nodes for x in node.inputs if x in self.arrays})
        results = [y for node in nodes for y in node.outputs]
        with using_config("level", self.outer):
            arrays = Plan(nodes, known, results)(*[self.arrays[x] for x in known])
        self.arrays.update(zip(results, arrays))

    def fingerprint(self) -> str:
        """Describe every call, with the numbers that are built into it."""
        calls = [
            (
                node.name,
                vars(node.f.unlinked()),
                [x.data for x in node.inputs if not isinstance(x, Parameter)],
            )
            for node in self.nodes
        ]
        return re.sub("0x[0-9a-fA-F]+", "", repr(calls))  # without the addresses of objects


def _random_state() -> str:
    """Something that changes whenever anyone, in any thread, draws from `np.random`."""
    with np.printoptions(threshold=10):
        return repr(np.random.get_state(legacy=False))
