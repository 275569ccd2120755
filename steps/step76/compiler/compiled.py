"""A traced function, compiled: one plan computes its values, and the results join the graph."""

from collections.abc import Sequence
from typing import Any

from ..config import Config
from ..core import Array, Variable, is_frozen
from ..lazy.executor import Plan
from ..lazy.nodes import node_of
from ..lazy.passes import Program, is_pure, remove_dead_code, run_passes
from ..pushing import depends_on
from .pieces import Compiled, cut_into_pieces
from .plan import make_steps
from .tracing import Tracer


def kind_of(x: Variable) -> tuple:
    """What compiled code takes for granted about a variable."""
    return x._data.shape, x._data.dtype, type(x._data), x.needs_grad


class Trace:
    """The plans for one traced graph."""

    def __init__(self, tracer: Tracer, doubts: int) -> None:
        self.tracer, self.doubts = tracer, doubts
        self.owners: list[Any] = []
        self.kinds = [kind_of(x) for x in tracer.captured]
        self.records = Config.enable_backprop
        self.position: dict[Variable, int] = {}  # where each value that a call saves is kept
        self.pieces = cut_into_pieces(tracer.outputs, self.position) if self.records else []
        # These get variables of their own in each call: what f returns, and where pieces meet.
        shown = [*tracer.outputs, *(y for piece in self.pieces for y in piece.outputs)]
        self.shown = [y for y in dict.fromkeys(shown) if node_of(y) is not None]
        if not doubts or tracer.done:  # or else it is traced again before it is used
            self.forward = self.plan_forward()

    def plan_forward(self) -> Plan:
        """Simplify and fuse. The graph as traced stays, for it shows where gradients go."""
        traced = Program([node.f for node in self.tracer.nodes], [])
        traced.outputs = traced.results()
        simple = run_passes(traced)
        same = dict(zip(traced.outputs, simple.outputs))  # where each value is in the simple one
        effects = [y for node in simple.nodes if not is_pure(node.f) for y in node.outputs]
        wanted = [same[y] for y in self.shown] + effects
        steps = make_steps(remove_dead_code(Program(simple.functions, wanted)))

        # Backward may use what forward writes to memory anyway. The rest it computes again.
        stored = {y for node in steps for y in node.outputs} if self.records else set()
        saved = dict.fromkeys([*self.shown, *(y for y in same if same[y] in stored)])
        self.position.update((x, i) for i, x in enumerate([*self.tracer.arguments, *saved]))

        # Only a kernel is sure to give a new array. Simplifying may leave others sharing memory.
        writer = {y for node in steps if node.f is None for y in node.outputs}
        first = {same[y]: y for y in self.shown if same[y] in writer}
        self.to_copy = set(self.tracer.outputs) - set(first.values())
        return Plan(steps, self.tracer.arguments, [same[y] for y in saved])

    @property
    def backward(self) -> Plan:
        """The steps of the whole backward pass, to read."""
        return Plan(
            [node for piece in self.pieces[::-1] for node in piece.backward[0].steps], [], []
        )

    def is_stale(self) -> bool:
        """Has a parameter changed its shape, its dtype or its device?"""
        return self.kinds != [kind_of(x) for x in self.tracer.captured]

    def check_pasts(self, real: dict[Variable, Variable]) -> None:
        """A stand-in has no past. Refuse a call in which f would reach into its argument's."""
        for stand_in, x in real.items():
            if stand_in in self.tracer.unchained and x.creator is not None:
                raise ValueError("a function under jit cannot unchain its arguments: do it outside")
            others = [real.get(y, y) for y in self.tracer.differentiated if y is not stand_in]
            if others and depends_on(x, others):
                raise ValueError(
                    "grad under jit cannot see that an argument comes from one of its xs: "
                    "compute that argument inside the function"
                )

    def call(self, arguments: Sequence[Variable], arrays: dict[Variable, Array] | None) -> Any:
        """Compute the results, unless tracing has left us their `arrays`, and record them."""
        real = dict(zip(self.tracer.arguments, arguments))
        if self.tracer.unchained or self.tracer.differentiated:
            self.check_pasts(real)
        if arrays is None:
            saved = [x.data for x in arguments]
            saved += self.forward(*saved)
        else:
            saved = [arrays[x] for x in self.position]

        for y in self.shown:
            array = saved[self.position[y]]
            real[y] = Variable(array.copy() if y in self.to_copy else array, y.name)
            real[y].needs_grad, real[y].is_result = y.needs_grad, True
        for piece in filter(lambda piece: piece.inputs, self.pieces):
            inputs = [real.get(x, x) for x in piece.inputs]
            outputs = [real[y] for y in piece.outputs]
            if is_frozen(inputs):
                for output in outputs:
                    output.needs_grad, output.freezes, output.is_result = False, True, False
                continue
            Compiled(piece, saved).record(inputs, outputs)
            for y, output in zip(piece.outputs, outputs):
                if y.creator is None:
                    output.creator = None
        return self.tracer.packed([real[y] for y in self.tracer.outputs])
