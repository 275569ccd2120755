"""The backward pass of a traced graph, in pieces that the eager engine sees as functions.

A function with one result is one piece. With several, each result has its own, and so has any work
that they share. The graph then has its eager shape, so `unchain` and `grad` do what they would.
"""

import copy
import functools
from collections import defaultdict
from collections.abc import Sequence
from typing import Self

from ..config import Config, using_config
from ..core import Array, Function, Literal, Variable, as_result, float_type
from ..gradients import ancestors, as_gradient, backpropagate
from ..guards import versions
from ..lazy.executor import Plan
from ..lazy.graph import Lazy, Placeholder, lazy_results
from ..lazy.nodes import node_of, nodes_behind
from ..lazy.passes import Program, run_passes
from ..levels import Level
from ..specs import Spec
from .plan import can_schedule, make_steps, speed_up
from .schedule import Loan, Schedule


class Piece:
    """Functions that lead to the outputs of the last of them, and to nothing else."""

    def __init__(
        self, functions: list[Function], results: set[Variable], position: dict[Variable, int]
    ) -> None:
        self.functions, self.position = functions, position
        self.outputs = [ref() for ref in functions[-1].outputs]
        self.is_alone = len(results) == 1
        inside = set(functions)
        used = dict.fromkeys(x for f in functions for x in f.inputs if x.creator not in inside)
        # A value that was computed without a creator is a constant, unless the caller gets it too.
        self.inputs = [
            x
            for x in used
            if not isinstance(x, Literal) and (x.creator or node_of(x) is None or x in results)
        ]

    def __deepcopy__(self, memo: dict) -> Self:
        return self  # it never changes, and compiled code cannot be copied

    def reads(self, program: Program) -> list[Variable]:
        """List the saved values that a program needs."""
        used = [*(x for node in program.nodes for x in node.inputs), *program.outputs]
        return [x for x in dict.fromkeys(used) if x in self.position]

    @functools.cached_property
    def backward(self) -> tuple[Plan, list[int], list[Variable]]:
        """A plan, the saved arrays that it takes before each gy, and whose gradients it gives."""
        specs = [Spec(y.shape, float_type(y.dtype)) for y in self.outputs]
        gys = lazy_results(specs, self.outputs, Placeholder)
        with using_config("enable_backprop", True):
            grads = backpropagate(zip(self.outputs, gys), self.inputs, given=set(self.inputs))
        reached = [x for x in self.inputs if x in grads]
        program = run_passes(Program.of([grads[x] for x in reached], given=self.position))
        if planned := can_schedule(program) and not gys[0].on_gpu:
            program = speed_up(program, is_backward=True)
        reads = self.reads(program)
        # Pieces often differ only in their numbers, and can share kernels that leave those out.
        steps = make_steps(program, self.is_alone, planned)
        plan = (Schedule if planned else Plan)(steps, [*reads, *gys], program.outputs)
        return plan, [self.position[x] for x in reads], reached

    def values(self, known: dict[Variable, Array]) -> dict[Variable, Array]:
        """Add to the `known` values all the others that the functions take or give."""
        nodes = [f.node for f in self.functions]
        wanted = [x for node in nodes for x in (*node.inputs, *node.outputs) if isinstance(x, Lazy)]
        with using_config("level", Level()):
            arrays = Plan(nodes_behind(wanted, known), list(known), wanted)(*known.values())
        return dict(zip(wanted, arrays))


def cut_into_pieces(outputs: Sequence[Variable], position: dict[Variable, int]) -> list[Piece]:
    """Group the functions behind `outputs`. Each piece comes after those that it takes from."""
    results = set(outputs)
    makers = {y.creator for y in outputs}
    served: dict[Function, set[Function]] = defaultdict(set)  # the pieces, by their last function
    members: dict[Function, list[Function]] = defaultdict(list)
    for f in reversed(ancestors(outputs)):
        last = f if f in makers or len(served[f]) > 1 else served[f].pop()
        members[last].append(f)
        for x in f.inputs:
            served[x.creator].add(last)
    return [Piece(functions[::-1], results, position) for functions in reversed(members.values())]


class Compiled(Function):
    """One piece of one call. To the graph around it, it is a function like any other."""

    def __init__(self, piece: Piece, saved: list[Array]) -> None:
        self.piece, self.saved = piece, saved

    def own_saved(self) -> list[Array]:
        """The saved values, for a use that may outlast us, and so outlast a loan."""
        return copy.deepcopy(self.saved) if isinstance(self.saved, Loan) else self.saved

    def forward(self, *xs: Array) -> tuple[Array, ...]:
        """The trace has computed our values. But a lazy graph that holds us may want new ones."""
        known = dict(zip(self.piece.position, self.own_saved()))
        own = {y for f in self.piece.functions for y in f.node.outputs}
        given = {x: array for x, array in known.items() if x not in own}
        known |= self.piece.values(given | dict(zip(self.piece.inputs, xs)))
        self.saved = [known[x] for x in self.piece.position]
        return tuple(known[y] for y in self.piece.outputs)

    def backward(self, *gys: Variable) -> tuple:
        self.gives_new_arrays = False
        if Config.enable_backprop or Config.level.needs_each_call:  # each function must be seen
            grads = backpropagate(zip(self.replay(), gys), self.inputs, given=set(self.inputs))
            return tuple(grads.pop(x, None) for x in self.inputs)  # once, if an input is repeated

        plan, reads, reached = self.piece.backward
        starts = [as_gradient(gy, y).data for gy, y in zip(gys, self.piece.outputs)]
        arrays = [self.saved[i] for i in reads]
        versions.check_arrays(self, arrays)
        if isinstance(plan, Schedule):
            self.gives_new_arrays = True
            results: list[Array] = plan(*arrays, *starts, after=self.saved)
        else:
            saved = self.own_saved()
            results = plan(*[saved[i] for i in reads], *starts)
        gxs = dict(zip(reached, map(as_result, results)))
        return tuple([gxs.get(x) for x in self.piece.inputs])

    def replay(self) -> list[Variable]:
        """Build the graph that there would have been with no compiler, and return its outputs."""
        piece = self.piece
        arrays = piece.values(dict(zip(piece.position, self.own_saved())))
        real = {x: Variable(array) for x, array in arrays.items()}
        for x, variable in real.items():
            variable.needs_grad = x.needs_grad
        real.update(zip(piece.inputs, self.inputs))
        for f in piece.functions:
            ys, ran = f.node.outputs[: len(f.outputs)], f.node.outputs[len(f.outputs) :]
            twin = (arrays[ran[0]].item() if ran else f).unlinked()
            outputs = [real[y] if y.creator else Variable(arrays[y]) for y in ys]
            twin.record([real.get(x, x) for x in f.inputs], outputs)
        return [real[y] for y in piece.outputs]
