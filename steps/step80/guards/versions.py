"""Version counters, which show that an array has changed since a function used it.

One counter goes up with every change. A function notes its reading as it joins the graph, and so
does each change. A change with a higher version than a function's came after that function.
"""

import contextlib
import functools
import weakref
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import cuda
from .reports import Line, user_line, warn


@dataclass
class Counter:
    """The number of changes so far."""

    version: int = 0


@dataclass(frozen=True)
class Change:
    """When, and on which line, a variable's data was changed."""

    version: int
    line: Line | None  # None if we only found out afterwards


counter = Counter()
_of_variable: weakref.WeakKeyDictionary[Any, Change] = weakref.WeakKeyDictionary()
_of_memory: dict[int, dict[int, tuple[Change, weakref.ref]]] = {}  # by owner's id, then by part's


def note_change(x: Any, in_place: bool, seen: bool = True) -> None:
    """Count a change to x. One made in place also reaches each view of the same memory."""
    counter.version += 1
    change = _of_variable[x] = Change(counter.version, user_line() if seen else None)
    if in_place and is_array(x._data):
        owner = owner_of(x._data)
        if id(owner) not in _of_memory:  # once the owner is freed, another array may get its id
            weakref.finalize(owner, _of_memory.pop, id(owner), None)
        _of_memory.setdefault(id(owner), {})[id(x._data)] = change, weakref.ref(x._data)


def is_array(x: Any) -> bool:
    """Is this an array, on either device?"""
    return isinstance(x, np.ndarray) or (cuda.is_on_gpu(x) and not hasattr(x, "creator"))


def owner_of(array: Any) -> Any:
    """Find the array whose memory this one uses: itself, unless it is a view."""
    while is_array(array.base):
        array = array.base
    return array


def changes_to(array: Any) -> list[Change]:
    """List the changes that were made in place to memory that this array may share."""
    if not is_array(array) or id(owner_of(array)) not in _of_memory:
        return []
    notes = list(_of_memory[id(owner_of(array))].values())
    return [change for change, ref in notes if ref() is None or np.may_share_memory(ref(), array)]


@contextlib.contextmanager
def watching(f: Any, variables: Iterable[Any]) -> Iterator[None]:
    """Run f's backward with an alarm on each variable that has changed since f was recorded.

    Reading its `data` sets the alarm off. Asking for its shape does not.
    """
    armed = []
    for x in variables:
        if change := change_since(f, x):
            x.alarm = functools.partial(report, f, x, change)
            armed.append(x)
    try:
        yield
    finally:
        for x in armed:
            x.alarm = None


def check_arrays(f: Any, arrays: Iterable[Any]) -> None:
    """Bare arrays that f kept for its backward can have no alarm, so they count as read."""
    if f.recorded_at < counter.version:
        for array in arrays:
            if change := first_after(f, changes_to(array)):
                report(f, None, change)


def first_after(f: Any, changes: Iterable[Change | None]) -> Change | None:
    """Pick a change that came after f was recorded."""
    return next((c for c in changes if c is not None and c.version > f.recorded_at), None)


def change_since(f: Any, x: Any) -> Change | None:
    """Find a change to x, or to the memory that it shares, that came after f was recorded."""
    return first_after(f, [_of_variable.get(x), *changes_to(x._data)])


def report(f: Any, x: Any, change: Change) -> None:
    """Say that f's backward has read a changed array: that of x, or one that f kept."""
    if x is not None:
        x.alarm = None  # once is enough
    what = "an array that it kept" if x is None else x.name or f"an array of shape {x.shape}"
    where = f"on {change.line}" if change.line else "in place"
    warn(
        f"the backward of {type(f).__name__} reads {what}, which was changed {where} after the "
        "forward pass, so the gradient is wrong. Call backward before that change, "
        "or run the forward pass again after it"
    )
