"""Forward mode: each value has its own rate of change, its tangent, worked out along with it."""

from collections.abc import Callable, Container, Sequence
from typing import Any
from weakref import WeakKeyDictionary

from . import cuda
from . import functions as F
from .config import Config, using_config
from .core import Function, Operand, Variable, as_input
from .gradients import as_gradient, filled_like
from .levels import Level
from .pushing import attach, push_forward


class NeedsGraph(Exception):
    """A backward pass has begun inside a call of `jvp` that keeps no graph."""


class Forward(Level):
    """One call of `jvp`. Its tangents are in a table of its own, where no other call looks.

    Unless it `keeps_graph`, what comes from constants alone is a constant, and is not recorded.
    """

    def __init__(self, keeps_graph: bool, stale: Container[Variable] = ()) -> None:
        super().__init__(Config.level)
        self.keeps_graph = keeps_graph
        self.stale = stale  # values from a run that was given up
        self.primals: set[Variable] = set()
        self.tangents: WeakKeyDictionary[Variable, Variable] = WeakKeyDictionary()
        self.can_restart = True

    def intercept(self, f: Function, inputs: list[Variable]) -> Any:
        """Hand the call outwards. Do the same with the work on the tangents, so that calls nest."""
        if any(x in self.stale for x in inputs):
            raise ValueError("f keeps state and calls grad, so give jvp its primals as Variables")
        self.can_restart &= f.repeatable
        tangents = [self.tangents.get(x) for x in inputs]
        moving = [t for t in tangents if t is not None]
        wanted = self.keeps_graph or any(x.needs_grad for x in inputs + moving)
        with (
            using_config("level", self.outer),
            using_config("enable_backprop", Config.enable_backprop and wanted),
        ):
            result = f(*inputs)
            outputs = result if isinstance(result, list) else [result]
            new: dict[Variable, Variable] = {}
            if moving and not isinstance(f, F.NoGradient):
                if not f.inputs:  # it was not recorded
                    attach(f, inputs, outputs)
                pushed = push_forward(f, outputs, tangents)
                new = {y: t for y, t in zip(outputs, pushed) if t is not None}
        self.tangents.update(new)
        if not wanted:
            for y in [*outputs, *new.values()]:
                y.needs_grad = False
        return result

    def before_backward(self, xs: Sequence[Variable] = ()) -> None:
        super().before_backward(xs)
        if not self.keeps_graph and not self.can_restart:
            raise ValueError("f has effects and calls grad, so give jvp its primals as Variables")
        if not self.keeps_graph:
            raise NeedsGraph(self)

    def on_unchain(self, x: Variable) -> None:
        super().on_unchain(x)
        if x not in self.primals:
            self.tangents.pop(x, None)

    def run(self, f: Callable[..., Any], xs: list[Variable], ts: list[Variable]) -> Any:
        """Call f on new variables, since f may also use one of `xs` as something that is still."""
        primals = [relay(F.Identity(), x) for x in xs]
        for x, t in zip(primals, ts):
            x.needs_grad = self.keeps_graph
            self.tangents[x] = as_gradient(t, x)
        self.primals.update(primals)
        with using_config("level", self):
            return f(*primals)


def relay(f: Function, x: Variable) -> Variable:
    """Call f on x, and record the call only if a gradient could be wanted through it."""
    with using_config("enable_backprop", Config.enable_backprop and x.needs_grad):
        return f(x)


def jvp(
    f: Callable[..., Any], primals: Sequence[Operand], tangents: Sequence[Operand]
) -> tuple[Any, Any]:
    """Return f(*primals), and how fast it changes as the primals move along `tangents`.

    If f returns several variables, both results are lists. They can be differentiated in any
    variable that they come from. On arrays alone, or under `no_grad`, no graph is kept.
    """
    if not all(isinstance(given, (list, tuple)) for given in (primals, tangents)):
        raise TypeError("primals and tangents must be lists, as in jvp(f, [x], [v])")
    xs = [as_input(x) for x in primals]
    xp = cuda.get_array_module(*xs)
    ts = [t if isinstance(t, Variable) else as_input(xp.asarray(t)) for t in tangents]
    if [x.shape for x in xs] != [t.shape for t in ts]:
        raise ValueError(
            f"tangents have shapes {[t.shape for t in ts]}, not {[x.shape for x in xs]}"
        )

    level = Forward(keeps_graph=Config.enable_backprop and any(x.needs_grad for x in xs))
    try:
        result = level.run(f, xs, ts)
    except NeedsGraph as signal:  # f calls grad, so we begin again, and this time record it all
        if signal.args[0] is not level:
            raise
        level = Forward(keeps_graph=True, stale=level.tangents)
        with using_config("enable_backprop", True):
            result = level.run(f, xs, ts)

    several = isinstance(result, (list, tuple))
    if result is None:
        raise TypeError("f returned None. For a gradient inside jvp, use grad and not .grad")
    ys = [as_input(y) for y in (result if several else [result])]
    values = [relay(F.Identity(), y) for y in ys]
    slopes = [
        relay(F.Copy(), level.tangents[y]) if y in level.tangents else filled_like(y, 0) for y in ys
    ]
    return (values, slopes) if several else (values[0], slopes[0])
