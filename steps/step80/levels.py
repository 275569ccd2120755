"""Transformations at work. They stack up, and the innermost sees each call of a function first."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .guards import versions


class Level:
    """One transformation, inside an `outer` one. A plain `Level` is the ground, and does nothing.

    A subclass defines `intercept(f, inputs)`, which takes over every call. To hand a call outwards,
    it makes that call while `Config.level` is its `outer`.
    """

    intercept: Any = None

    def __init__(self, outer: Level | None = None) -> None:
        self.outer = outer
        self.is_tracing: bool = outer is not None and outer.is_tracing  # is jit at work?
        self.profile: Any = None if outer is None else outer.profile  # who keeps time, if anyone

    @property
    def needs_each_call(self) -> bool:
        """Must a compiled function unfold, so that this level can see the calls inside it?"""
        return self.intercept is not None

    def before_backward(self, xs: Sequence[Any] = ()) -> None:
        """Hear that a backward pass is about to begin, towards `xs` if it names them."""
        if self.outer is not None:
            self.outer.before_backward(xs)

    def run_backward(self, f: Any, gys: Sequence[Any]) -> Any:
        """Have f's backward run. The ground does that, and keeps watch if any array has changed."""
        if self.outer is not None:
            return self.outer.run_backward(f, gys)
        if f.recorded_at >= versions.counter.version:  # nothing has, as in ordinary training
            return f.backward(*gys)
        outputs = [y for ref in f.outputs if (y := ref()) is not None]
        versions.check_arrays(f, vars(f).values())
        with versions.watching(f, [*f.inputs, *outputs]):
            return f.backward(*gys)

    def on_unchain(self, x: Any) -> None:
        """Hear that a variable is being cut from its past."""
        if self.outer is not None:
            self.outer.on_unchain(x)
