"""`track`: a progress bar whose stored output is the same on every run."""

import sys
from collections.abc import Iterable, Iterator, Sized
from html import escape
from time import monotonic
from typing import TypeVar

from .errors import CourseError

T = TypeVar("T")
INTERVAL = 0.1  # seconds between updates: Jupyter drops the output of a cell that sends too many


def track(iterable: Iterable[T], label: str = "") -> Iterator[T]:
    """Iterate, and in a notebook show how far the loop has come: `for i in track(range(9)):`."""
    try:
        items = iter(iterable)
    except TypeError as error:
        kind = type(iterable).__name__
        raise CourseError(f"track needs something to loop over, but got {kind}.") from error
    if not _in_notebook():
        return items
    return _with_bar(items, len(iterable) if isinstance(iterable, Sized) else None, str(label))


def _in_notebook() -> bool:
    # A kernel has imported IPython already, and a script should not pay for importing it.
    return "IPython" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel")


def _with_bar(items: Iterator[T], total: int | None, label: str) -> Iterator[T]:
    from IPython.display import DisplayHandle

    handle, done, shown = DisplayHandle(), 0, monotonic()
    handle.display(_bar(label, done, total), raw=True)
    try:
        for item in items:
            yield item
            done += 1
            if monotonic() - shown >= INTERVAL:
                handle.update(_bar(label, done, total), raw=True)
                shown = monotonic()
        total = done
    finally:  # after a `break` too, so that what is stored never depends on the clock
        handle.update(_bar(label, done, total), raw=True)


def _bar(label: str, done: int, total: int | None) -> dict[str, str]:
    amount = "" if total is None else f' value="{done}" max="{max(total, 1)}"'
    count = f"{done:,}" if total is None else f"{done:,} / {total:,}"
    return {
        # nbval compares a bar's first state with its stored last one, so the text has no count.
        "text/plain": f"Progress bar: {label}" if label else "Progress bar",
        "text/html": '<div class="tex2jax_ignore mathjax_ignore">'
        f"{escape(label)} <progress{amount}></progress> {count}</div>",
    }
