"""Graphviz, as pygraphviz bundles it. No other module of `graph` imports that package.

Some platforms have no pygraphviz. There `available` is false, and graphs show themselves as text.
"""

import os
import re
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

from ..errors import CourseError

MISSING = "Pictures need pygraphviz, which does not import here. Run: dezero-steps doctor"

_LOCK = threading.Lock()  # Graphviz's parser is global, and so is file descriptor 2


class Diagram(NamedTuple):
    """What some DOT declares. Nodes and edges come with their attributes."""

    directed: bool
    nodes: dict[str, dict[str, str]]
    edges: list[tuple[str, str, dict[str, str]]]


def available() -> bool:
    return _pygraphviz() is not None


def run(dot: str, format: str, program: str = "dot", dpi: int | None = None) -> bytes:
    """Lay out a graph, and write it in one of Graphviz's formats. Its own `dpi` comes first."""
    with _parsed(dot) as graph:
        if dpi and not graph.graph_attr.get("dpi"):
            graph.graph_attr["dpi"] = dpi
        return bytes(graph.draw(format=format, prog=program))


def read(dot: str) -> Diagram:
    """Parse DOT, without laying it out."""

    def attributes(item: Any) -> dict[str, str]:
        return {name: item.attr.get(name) or "" for name in ("label", "style", "dir")}

    with _parsed(dot) as graph:
        return Diagram(
            graph.is_directed(),
            {str(node): attributes(node) for node in graph.nodes()},
            [(str(edge[0]), str(edge[1]), attributes(edge)) for edge in graph.edges()],
        )


@cache
def _pygraphviz() -> Any:
    try:
        import pygraphviz
    except ImportError:
        return None
    return pygraphviz


@cache
def _set_defaults() -> None:
    r"""Lay out nothing. Only after its first layout does Graphviz give nodes the label \N."""
    _pygraphviz().AGraph().layout("dot")


@contextmanager
def _parsed(dot: str) -> Iterator[Any]:
    if not available():
        raise CourseError(MISSING)
    with _quietly():
        _set_defaults()
        yield _pygraphviz().AGraph(string=dot)


@contextmanager
def _quietly() -> Iterator[None]:
    """Catch what the C libraries print: drop Fontconfig's warnings, and raise Graphviz's errors."""
    failure = None
    with _LOCK, tempfile.TemporaryFile() as log:
        stderr = os.dup(2)
        os.dup2(log.fileno(), 2)
        try:
            yield
        except ValueError as error:
            failure = str(error)
        finally:
            os.dup2(stderr, 2)
            os.close(stderr)
        log.seek(0)
        errors = re.findall(r"^Error: (.+)", log.read().decode(errors="replace"), re.MULTILINE)
    if errors or failure is not None:
        cause = errors[0] if errors else failure
        raise CourseError(f"Graphviz cannot draw this DOT: {str(cause).strip(' .')}.")
