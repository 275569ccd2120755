"""The level that turns each call on one example into a call on them all."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from .. import functions as F
from ..config import Config, using_config
from ..core import Function, Variable, as_input
from ..functions.shapes import move_axis
from ..gradients import linked_outputs
from ..lazy.opaque import is_opaque
from ..levels import Level
from ..rows import Rows
from .examples import Example
from .looping import Pullback, Turn, loop


class Batching(Level):
    """One call of `vmap`. It builds two graphs.

    The inner one links the examples, for a `grad` inside the function. The outer one links the
    wholes that they stand for, for a backward pass from the result.
    """

    def __init__(self, count: int) -> None:
        super().__init__(Config.level)
        self.count = count
        self.loops: dict[Function, list[Turn]] = {}

    def owns(self, x: Any) -> bool:
        """Is x an `Example` of this very call of `vmap`, or a `Pullback` of one of its loops?"""
        return getattr(x, "home", None) is self

    def rows(self, x: Any) -> Rows:
        return Rows(x.shape, x.dtype, x.whole if self.owns(x) else x, self.owns(x), self.count)

    def intercept(self, f: Function, inputs: list[Variable]) -> Any:
        with using_config("level", self.outer):
            if f.repeatable and not any(map(self.owns, [f, *inputs])):
                return f(*inputs)  # the same for every example, so once will do
            wholes = self.run(f, [self.rows(x) for x in inputs])
        outputs = [Example(whole, self) for whole in wholes]
        if Config.enable_backprop:
            f.record(inputs, outputs)
        return outputs[0] if len(outputs) == 1 else outputs

    def run(self, f: Any, xs: list[Rows]) -> list[Variable]:
        """Do the work of all the calls: by f's own rule if it has one, or else in a loop."""
        if f.declares("batch") and not is_opaque(f):
            result = f.batch(*xs)
            ys = result if isinstance(result, list) else [result]
            # A rule may hand an input straight back, but `unchain` needs a variable to itself.
            return [F.Identity()(y) if any(y is x.value for x in xs) else y for y in ys]
        turns = self.loops[f] = f.loop(xs) if self.owns(f) else loop(f, xs)
        return [F.stack(column) for column in zip(*[turn.outputs for turn in turns])]

    def run_backward(self, f: Function, gys: Sequence[Variable]) -> Any:
        turns = self.loops.get(f)
        if turns is None and is_opaque(f) and any(map(self.owns, gys)):
            turns = [Turn(f.inputs, linked_outputs(f))] * self.count  # one call, and many gradients
        if turns is None:
            return super().run_backward(f, gys)
        if isinstance(f, Pullback):
            f.check_differentiable(turns)
        gxs = Pullback(f, turns, self)(*f.inputs, *gys)
        return tuple(gxs) if isinstance(gxs, list) else gxs

    def on_unchain(self, x: Any) -> None:
        if self.owns(x):
            with using_config("level", self.outer):
                x.whole.unchain()
        else:
            super().on_unchain(x)

    def stacked(self, y: Any, axis: int) -> Any:
        """Return every example's value of a result, even of one that is the same for them all."""
        if isinstance(y, (list, tuple)):
            ys = [self.stacked(each, axis) for each in y]
            return ys if isinstance(y, list) else tuple(ys)
        if y is None or isinstance(y, (dict, str)):
            raise TypeError(
                "a function under vmap must return variables, or lists or tuples of them"
            )
        whole = y.whole if self.owns(y) else F.copy(self.rows(as_input(y)).full())
        return move_axis(whole, 0, axis)


def _with_axis_first(args: Sequence[Any], in_axes: Any) -> dict[int, Variable]:
    """Find the arguments to map over, by position, and bring their mapped axis to the front."""
    axes = list(in_axes) if isinstance(in_axes, (list, tuple)) else [in_axes] * len(args)
    if len(axes) != len(args):
        raise ValueError(f"in_axes has {len(axes)} entries, but there are {len(args)} arguments")
    wholes = {}
    for i, (arg, axis) in enumerate(zip(args, axes)):
        if axis is not None:
            if getattr(arg, "ndim", 0) == 0:
                raise TypeError(f"argument {i} is no array with an axis: give it None in in_axes")
            if None in arg.shape:
                raise ValueError(f"vmap needs every size, but argument {i} has shape {arg.shape}")
            wholes[i] = F.Identity()(move_axis(as_input(arg), axis, 0))
    sizes = [x.shape[0] for x in wholes.values()]
    if len(set(sizes)) != 1:
        raise ValueError(f"vmap needs one number of examples, but the mapped axes have {sizes}")
    return wholes


def vmap(f: Callable[..., Any], in_axes: Any = 0, out_axes: int = 0) -> Callable[..., Any]:
    """Return a function that stacks f's results for every example, with no loop in Python.

    `in_axes` says which axis of each argument runs over the examples. None shares an argument among
    them, as keyword arguments and parameters are. f returns variables, or lists or tuples of them.
    `out_axes` says where the examples' axis goes in each.
    """
    if out_axes is None or isinstance(out_axes, (list, tuple)):
        raise TypeError(f"out_axes is one axis for all the results, and cannot be {out_axes}")

    @functools.wraps(f, updated=())
    def mapped(*args: Any, **named: Any) -> Any:
        wholes = _with_axis_first(args, in_axes)
        level = Batching(len(next(iter(wholes.values()))))
        examples = [Example(wholes[i], level) if i in wholes else x for i, x in enumerate(args)]
        with using_config("level", level):
            result = f(*examples, **named)
        level.loops.clear()
        return level.stacked(result, out_axes)

    return mapped
