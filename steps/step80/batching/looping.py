"""A function with no `batch` rule is called once for each example, and so is its backward."""

import copy
from collections.abc import Sequence
from typing import Any, NamedTuple

from .. import functions as F
from ..config import Config, using_config
from ..core import Function, Variable
from ..gradients import backpropagate, filled_like
from ..lazy.opaque import _shared_parts
from ..pushing import check_computed_from
from ..rows import Rows


class Turn(NamedTuple):
    """One turn of a loop: the variables that went in, and those that came out."""

    inputs: Sequence[Variable]
    outputs: Sequence[Variable | None]


def each_turn(xs: Sequence[Rows]) -> list[Sequence[Variable]]:
    """List the inputs of each turn. They are new variables, in which we can ask for gradients."""
    if xs[0].count == 0:
        raise ValueError("vmap has no examples on which to call a function that has no batch rule")
    columns = [F.unstack(x.value) if x.mapped else [F.Identity()(x.value)] * x.count for x in xs]
    return list(zip(*columns))


def loop(f: Function, xs: Sequence[Rows]) -> list[Turn]:
    """Call a new copy of f in each turn, so that each keeps its own notes for its backward."""
    shared, turns = _shared_parts(f), []
    for inputs in each_turn(xs):
        twin = copy.deepcopy(f, dict(shared))
        with using_config("enable_backprop", True):  # `jvp` may want a backward, even if we don't
            result = twin(*inputs)
        turns.append(Turn(inputs, result if isinstance(result, list) else [result]))
    return turns


class Pullback(Function):
    """The backward of a loop, as a function of the loop's inputs and then its outputs' gradients.

    It is a loop too. So it can be differentiated in its turn, by another `Pullback`.
    """

    def __init__(self, f: Function, turns: Sequence[Turn], home: Any) -> None:
        self.f, self.turns, self.home = f, turns, home

    def loop(self, xs: Sequence[Rows]) -> list[Turn]:
        """Go back through the graph that each turn left."""
        Config.level.before_backward()
        turns = []
        for (inputs, outputs), gys in zip(self.turns, each_turn(xs[len(self.f.inputs) :])):
            seeds = [(y, gy) for y, gy in zip(outputs, gys) if y is not None and y.needs_grad]
            with using_config("enable_backprop", True):
                grads = backpropagate(seeds, inputs, given=set(inputs))
                gxs = [
                    F.Identity()(grads.pop(x)) if x in grads else filled_like(x, 0) for x in inputs
                ]
            turns.append(Turn([*inputs, *gys], gxs))
        return turns

    def check_differentiable(self, turns: Sequence[Turn]) -> None:
        """Refuse to go back through our own turns, if f's backward left the graph in them."""
        for inputs, gxs in turns:
            gys, tracked = list(inputs[len(self.f.inputs) :]), [gx for gx in gxs if gx.needs_grad]
            check_computed_from(gys, tracked, self.f, set(inputs))
