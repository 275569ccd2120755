"""Turn DOT into something that a notebook can show, with the Graphviz inside pygraphviz."""

import base64
import html
import os
import re
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import pygraphviz

from ..errors import CourseError
from ..files import write_atomically
from .words import count

FONT = "Arial,Helvetica,sans-serif"
PAGE_WIDTH = 800
MIN_SCALE = 0.75  # a picture that would have to shrink further scrolls sideways
MAX_NODES = 1000
MAX_EDGES = 4000

_GRAPHVIZ = threading.Lock()  # its parser is global, and so is file descriptor 2


class Picture:
    """A drawn graph. It shows itself in a notebook, and `str` gives its content as text."""

    def __init__(self, dot: str, text: str = "", engine: str = "dot") -> None:
        self.dot = dot
        self._text = text
        self._engine = engine
        self.svg = _compact(self._render("svg").decode())
        self.width, self.height = map(int, re.findall(r'(?:width|height)="(\d+)"', self.svg)[:2])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a .svg, .png, .pdf or .dot file, chosen by the suffix of `path`."""
        suffix = Path(path).suffix.lower()
        if suffix in (".png", ".pdf"):
            write_atomically(path, self._render(suffix[1:]))
        elif suffix in (".svg", ".dot"):
            write_atomically(path, self.svg if suffix == ".svg" else self.dot)
        else:
            raise CourseError(f"Cannot save {path}: the name must end in .svg, .png, .pdf or .dot.")

    def html(self, alt: str) -> str:
        """Embed the picture as an <img>, the one form of SVG that an untrusted notebook keeps."""
        data = base64.b64encode(self.svg.encode()).decode()
        return (
            f'<div style="overflow-x:auto"><img alt="{html.escape(alt)}" width="{self.width}" '
            f'style="max-width:100%;min-width:{int(self.width * MIN_SCALE)}px;border-radius:8px" '
            f'src="data:image/svg+xml;base64,{data}"></div>'
        )

    def __repr__(self) -> str:
        return self._text

    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> dict[str, str]:
        return {
            "text/plain": self._text,
            "text/html": self.html(self._text.partition("\n")[0]),
            "image/svg+xml": self.svg,
        }

    def _render(self, format: str) -> bytes:
        # Graphviz 14 frees a wild pointer, and kills the kernel, if a label's first line is empty.
        source = re.sub(r'(label"?\s*=\s*")(?=\\[nlr]|\n)', r"\1 ", self.dot)
        with _graphviz():
            graph = _parse(source)
            if format == "png" and not graph.graph_attr.get("dpi"):
                # Twice the size on screen, within Cairo's limit of 32,767 pixels a side.
                graph.graph_attr["dpi"] = min(144, 72 * 16000 // max(self.width, self.height))
            return bytes(graph.draw(format=format, prog=self._engine))


def render(dot: Any) -> Picture:
    """Draw DOT text, or a `graphviz.Digraph`, without a Graphviz installed on the system."""
    source = getattr(dot, "source", dot)
    if not isinstance(source, str):
        raise CourseError(f"Expected DOT text or a graphviz.Digraph, but got {type(dot).__name__}.")
    source = source.removeprefix("\ufeff").replace("\r\n", "\n")
    with _graphviz():
        graph = _parse(source)
        nodes, edges = graph.nodes(), graph.edges()
        arrow = "->" if graph.is_directed() else "--"
        shown = [edge for edge in edges if "invis" not in (edge.attr.get("style") or "")]
        joined = {node for edge in shown for node in edge}
        lines = [f"Diagram of {count(len(nodes), 'node')} and {count(len(shown), 'edge')}"]
        lines += [f"{n}{_caption(n)}" for n in nodes if _caption(n) or n not in joined]
        for edge in shown:
            tail, head = edge[::-1] if edge.attr.get("dir") == "back" else edge
            lines.append(f"{tail} {arrow} {head}{_caption(edge)}")
    if len(nodes) > MAX_NODES or len(edges) > MAX_EDGES:
        raise CourseError(f"render draws at most {MAX_NODES:,} nodes and {MAX_EDGES:,} edges.")
    return Picture(source, "\n".join(lines), getattr(dot, "engine", "dot"))


def lay_out(dot: str) -> bytes:
    """Give Graphviz's positions for a graph, as JSON."""
    with _graphviz():
        return bytes(_parse(dot).draw(format="json0", prog="dot"))


def _parse(source: str) -> Any:
    _set_defaults()
    return pygraphviz.AGraph(string=source)


@cache
def _set_defaults() -> None:
    r"""Lay out nothing. Only after its first layout does Graphviz give nodes the label \N."""
    pygraphviz.AGraph().layout("dot")


def _caption(item: Any) -> str:
    label = item.attr.get("label")
    return f": {label}" if label and label != r"\N" else ""


@contextmanager
def _graphviz() -> Iterator[None]:
    """Catch what the C libraries print: drop Fontconfig's warnings, and raise Graphviz's errors."""
    failure = None
    with _GRAPHVIZ, tempfile.TemporaryFile() as log:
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


def _compact(svg: str) -> str:
    """Halve the SVG, since notebooks store every frame, and show it at one pixel to the point."""
    svg = svg[svg.index("<svg") :]
    svg = re.sub(r"<!--.*?-->|<title>.*?</title>", "", svg, flags=re.DOTALL)
    svg = re.sub(r' id="\w+" class="[^"]*"', "", svg)
    svg = re.sub(r'(width|height)="(\d+)pt"', r'\1="\2"', svg, count=2)
    for shared in (f' font-family="{FONT}"', ' text-anchor="start"'):
        svg = svg.replace(shared, "").replace("<svg", f"<svg{shared}", 1)
    svg = re.sub(r' xml:space="preserve"(?=[^>]*>[^ <]+(?: [^ <]+)*<)', "", svg)  # where it is idle
    svg = re.sub(
        r' (?:d|points|x|y|font-size)="[^"]*"',
        lambda match: re.sub(r"\d+\.\d+", lambda n: f"{round(float(n[0]), 1):g}", match[0]),
        svg,
    )
    return re.sub(r">\n+<", "><", svg)
