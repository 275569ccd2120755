"""Finding the line on which a nan began."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

import numpy as np

from ..config import Config, using_config
from ..core import Array, Function, Variable, as_input, as_tuple
from ..levels import Level
from .reports import Line, user_line
from .versions import change_since, is_array, note_change


class AnomalyError(RuntimeError):
    """Inside `detect_anomaly`, a nan or an infinity has reached a result or a gradient."""


def is_bad(x: Any) -> bool:
    """Does this variable hold a nan or an infinity?"""
    array = None if x is None else as_input(x)._data
    return is_array(array) and array.dtype.kind == "f" and not np.isfinite(array).all()


class Detective(Level):
    """Follows each bad value, and remembers the call that is to blame for it.

    A bad value may yet be masked, as `where` does. So we speak only once one has done harm.
    """

    def __init__(self) -> None:
        super().__init__(Config.level)
        self.lines: WeakKeyDictionary[Function, Line] = WeakKeyDictionary()
        self.copies: WeakKeyDictionary[Function, list[Array]] = WeakKeyDictionary()
        self.bad_values: WeakKeyDictionary[Variable, str] = WeakKeyDictionary()
        self.bad_grads: WeakKeyDictionary[Variable, str] = WeakKeyDictionary()
        self.verdict: str | None = None  # on the latest result, if no backward pass has begun
        self.has_gone_back = False
        self.wanted: WeakSet[Variable] = WeakSet()  # those whose gradients `grad` will return

    def called(self, f: Function) -> str:
        line = self.lines.get(f)
        return f"{type(f).__name__}, called " + (f"on {line}" if line else "before detect_anomaly")

    def intercept(self, f: Function, inputs: list[Variable]) -> Any:
        with using_config("level", self.outer):
            result = f(*inputs)
        self.lines[f], self.verdict = user_line(), None
        if f.inputs:
            self.copies[f] = [x._data.copy() if is_array(x._data) else None for x in inputs]
        for y in filter(is_bad, result if isinstance(result, list) else [result]):
            blames = [self.bad_values[x] for x in inputs if x in self.bad_values]
            verb = "was given to" if any(map(is_bad, inputs)) else "was made by"
            blames.append(f"a nan or an infinity {verb} {self.called(f)}")
            self.verdict = self.bad_values[y] = blames[0]
        return result

    def before_backward(self, xs: Sequence[Variable] = ()) -> None:
        self.wanted = WeakSet(xs)
        super().before_backward(xs)

    def run_backward(self, f: Function, gys: Sequence[Variable]) -> Any:
        self.has_gone_back = True
        self.compare_with_copies(f)
        ys = [ref() for ref in f.outputs]
        for y, gy in zip(ys, gys):
            if y is not None and y in self.bad_values and is_array(gy._data):
                if (~np.isfinite(y._data) & (gy._data != 0)).any():
                    raise AnomalyError(f"{self.bad_values[y]}, and it has reached the result")

        with np.errstate(all="ignore"):  # we shall say it better
            gxs = super().run_backward(f, gys)
        for x, gx in zip(f.inputs, as_tuple(gxs)):
            if x.needs_grad and is_bad(gx):
                blames = [
                    self.bad_grads.get(y) for y, gy in zip(ys, gys) if y is not None and is_bad(gy)
                ]
                self.bad_grads[x] = next(filter(None, blames), None) or self.accuse(f, ys)
                if x.creator is None or x in self.wanted:
                    raise AnomalyError(self.bad_grads[x])
        return gxs

    def accuse(self, f: Function, ys: list[Variable]) -> str:
        """Say that f's backward has made the first bad gradient, and what usually causes that."""
        cause = "Its slope is not finite there, as that of sqrt is at 0: keep its input away"
        if any(map(is_bad, ys)):
            cause = (
                "Its result was not finite either. A branch that `where` does not choose still "
                "gets a gradient of 0, and 0 times nan is nan: give that branch a harmless input"
            )
        return f"a gradient became nan or infinite in the backward of {self.called(f)}. {cause}"

    def compare_with_copies(self, f: Function) -> None:
        """Find the changes that no counter can see, such as `x.data[0] = 1`."""
        for x, before in zip(f.inputs, self.copies.get(f, ())):
            if before is not None and before.shape == x.shape and not change_since(f, x):
                if ((x._data != before) & (before == before)).any():  # nan differs from itself
                    note_change(x, in_place=False, seen=False)


@contextlib.contextmanager
def detect_anomaly() -> Iterator[None]:
    """Run the forward and backward passes of a `with` block slowly, and trace any nan to its line.

    It raises `AnomalyError` when a nan or an infinity reaches a result or a leaf's gradient. It
    also warns of any change to an array that a backward then reads, however that was made.
    """
    detective = Detective()
    with using_config("level", detective):
        yield
    if detective.verdict is not None and not detective.has_gone_back:
        raise AnomalyError(f"{detective.verdict}, and it has reached the last result")
