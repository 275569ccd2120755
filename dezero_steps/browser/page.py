"""The way out to the page. Each output is an event, which the site's `outputs.js` shows."""

import io
from collections.abc import Callable
from typing import Any

MAX_CHARACTERS = 50_000  # of one cell's text, so that an endless loop cannot swamp the page
MAX_DISPLAYS = 200

Event = dict[str, Any]

# Whoever starts the kernel sets these two.
send: Callable[[Event], None] = print
graphviz: Callable[[str, str, str], str]  # DOT, format and engine, to viz-js's result as JSON

_used: dict[int, int] = {}  # by limit


def begin(**details: Any) -> None:
    """Announce a cell, whose outputs follow."""
    _used.clear()
    send({"type": "begin", **details})


def _send_within(limit: int, size: int, event: Event) -> None:
    before = _used.get(limit, 0)
    _used[limit] = before + size
    if before <= limit:
        send(event)
        if before + size > limit:
            send({"type": "note", "text": "There is more output, which is not shown."})


class Stream(io.TextIOBase):
    """Takes the place of stdout and stderr."""

    def write(self, text: str) -> int:
        if text:
            size = max(len(text), 20)  # each event costs the page something, however short
            _send_within(MAX_CHARACTERS, size, {"type": "text", "text": text[:MAX_CHARACTERS]})
        return len(text)


def display(*values: Any, raw: bool = False, display_id: int | None = None) -> None:
    """Show each value as a notebook would: as HTML if it has that form, and else as text."""
    for value in values:
        kind = type(value)
        if raw or hasattr(kind, "_repr_mimebundle_"):
            html = (value if raw else value._repr_mimebundle_()).get("text/html")
        else:
            html = value._repr_html_() if hasattr(kind, "_repr_html_") else None
        if html is None:
            Stream().write(f"{value!r}\n")
        else:
            event = {"type": "html", "text": html, "id": display_id}
            _send_within(MAX_DISPLAYS, display_id is None, event)


def plot() -> None:
    """Say that a plot belongs here."""
    _send_within(MAX_DISPLAYS, 1, {"type": "plot"})
