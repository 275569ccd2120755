"""Turn DOT into something that a notebook can show."""

import base64
import html
import os
import re
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

from ..errors import CourseError
from ..files import write_atomically
from . import engine
from .words import count

FONT = "Arial,Helvetica,sans-serif"
PAGE_WIDTH = 800
MIN_SCALE = 0.75  # a picture that would have to shrink further scrolls sideways
MAX_NODES = 1000
MAX_EDGES = 4000


class Picture:
    """A drawn graph. It shows itself in a notebook, and `str` gives its content as text."""

    def __init__(self, dot: str, text: str = "", engine: str = "dot") -> None:
        self.dot = dot
        self._text = text
        self._program = engine

    @cached_property
    def svg(self) -> str:
        return _compact(self._render("svg").decode())

    @cached_property
    def width(self) -> int:
        return int(re.findall(r'width="(\d+)"', self.svg)[0])

    @cached_property
    def height(self) -> int:
        return int(re.findall(r'height="(\d+)"', self.svg)[0])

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
        shown = bundle(self._text, lambda: self.html(self._text.partition("\n")[0]))
        return shown | {"image/svg+xml": self.svg} if engine.available() else shown

    def _render(self, format: str) -> bytes:
        # Graphviz 14 frees a wild pointer, and kills the kernel, if a label's first line is empty.
        source = re.sub(r'(label"?\s*=\s*")(?=\\[nlr]|\n)', r"\1 ", self.dot)
        if format != "png":
            return engine.run(source, format, self._program)
        # Twice the size on screen, within Cairo's limit of 32,767 pixels a side.
        dpi = min(144, 72 * 16000 // max(self.width, self.height))
        return engine.run(source, format, self._program, dpi)


def bundle(text: str, page: Callable[[], str]) -> dict[str, str]:
    """What a notebook shows: the page, or without Graphviz the text and the reason."""
    if not engine.available():
        return {"text/plain": f"{text}\n({engine.MISSING})"}
    return {"text/plain": text, "text/html": page()}


def render(dot: Any) -> Picture:
    """Draw DOT text, or a `graphviz.Digraph`, without a Graphviz installed on the system."""
    source = getattr(dot, "source", dot)
    if not isinstance(source, str):
        raise CourseError(f"Expected DOT text or a graphviz.Digraph, but got {type(dot).__name__}.")
    source = source.removeprefix("\ufeff").replace("\r\n", "\n")
    program = getattr(dot, "engine", "dot")
    if not engine.available():
        return Picture(source, source.strip(), program)
    directed, nodes, edges = engine.read(source)
    if len(nodes) > MAX_NODES or len(edges) > MAX_EDGES:
        raise CourseError(f"render draws at most {MAX_NODES:,} nodes and {MAX_EDGES:,} edges.")
    shown = [(tail, head, about) for tail, head, about in edges if "invis" not in about["style"]]
    joined = {node for edge in shown for node in edge[:2]}
    lines = [f"Diagram of {count(len(nodes), 'node')} and {count(len(shown), 'edge')}"]
    lines += [
        n + _caption(about) for n, about in nodes.items() if _caption(about) or n not in joined
    ]
    for tail, head, about in shown:
        ends = (head, tail) if about["dir"] == "back" else (tail, head)
        lines.append((" -> " if directed else " -- ").join(ends) + _caption(about))
    picture = Picture(source, "\n".join(lines), program)
    _ = picture.svg  # a fault that only the layout finds is raised here, and not on display
    return picture


def _caption(attributes: dict[str, str]) -> str:
    label = attributes["label"]
    return f": {label}" if label and label != r"\N" else ""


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
