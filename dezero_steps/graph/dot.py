"""The look of a graph: what each kind of node says, and how it is written in DOT."""

import html
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import graphviz

from .capture import Graph, Node, is_lazy, linked
from .fold import MAX_PARALLEL
from .picture import FONT
from .words import describe, one_line, ordinal

INK, MUTED, ARROW = "#1f2933", "#5c6773", "#7b8794"
GRADIENT, BACKWARD = "#b42355", "#7048b8"
LARGE, SMALL = 14, 12
COMMUTATIVE = {"Add", "Mul"}

STYLES: dict[str, dict[str, str]] = {
    "variable": {"style": "filled,rounded", "fillcolor": "#fff6e0", "color": "#dba43a"},
    "constant": {"style": "filled,rounded", "fillcolor": "#eef0f3", "color": "#eef0f3"},
    "parameter": {
        "style": "filled,rounded",
        "fillcolor": "#e2f5e8",
        "color": "#3c9a5f",
        "peripheries": "2",
    },
    "placeholder": {
        "style": "filled,rounded",
        "fillcolor": "white",
        "color": "#d9730d",
        "penwidth": "2.2",
    },
    "function": {"style": "filled", "fillcolor": "#d9e9fc", "color": "#3f7fd0"},
    "fold": {
        "style": "filled",
        "fillcolor": "#eef0f3",
        "color": ARROW,
        "shape": "box3d",
        "margin": "0.15,0.08",
    },
}


@dataclass
class Look:
    """A node's text, as a bold title with a value beside it and a line below, and its style."""

    title: str
    value: str
    detail: str
    style: dict[str, str]
    ink: str = INK
    detail_ink: str = MUTED
    stress: bool = False  # the detail is bold too

    def label(self) -> str:
        title = f"<b>{_escape(self.title)}</b>" if self.title else ""
        detail = _escape(self.detail)
        lines = [
            (title + _escape(self.beside_title()), LARGE, self.ink),
            (f"<b>{detail}</b>" if self.stress else detail, SMALL, self.detail_ink),
        ]
        rows = "".join(
            f'<tr><td><font point-size="{size}" color="{ink}">{text}</font></td></tr>'
            for text, size, ink in lines
            if text
        )
        table = f'<<table border="0" cellspacing="0" cellpadding="1">{rows}</table>>'
        return table if rows else ""

    def beside_title(self) -> str:
        if not (self.title and self.value):
            return self.value
        return f"  {self.value}" if self.value.startswith("(") else f" = {self.value}"


def look_of(node: Node, values: bool = True) -> Look:
    look = Look(node.name, "", node.summary, dict(STYLES[node.kind]))
    if node.kind == "function":
        generation = getattr(node.source, "generation", None)
        if generation is not None and not any(is_lazy(y) for y in linked(node.source, "output")):
            look.detail = f"gen {one_line(generation)}"
        if node.name == "Pow" and hasattr(node.source, "c"):  # its exponent is not an input
            look.title = f"Pow {describe(node.source.c)}"
    elif node.kind != "fold":
        data, grad = getattr(node.source, "data", None), getattr(node.source, "grad", None)
        if node.kind == "placeholder":
            look.value, look.detail = _shape_of(node.source), f"{node.source.dtype} placeholder"
        elif is_lazy(node.source):
            look.value = _shape_of(node.source)
        elif values or node.kind == "constant":
            look.value = describe(data)
        else:
            look.value = _shape_of(data)
        if values and grad is not None:
            look.detail, look.detail_ink = f"grad {describe(grad, dtype=False)}", GRADIENT
        if node.kind == "constant":
            look.ink = MUTED
        if not (look.title or look.value or node.kind == "placeholder"):
            look.style.update(shape="circle", width="0.18", height="0.18")
    if node.backward:
        fill = {"function": "#e2d6f7", "variable": "white"}.get(node.kind)
        look.style.update(color=BACKWARD, style=look.style["style"] + ",dashed")
        look.style["fillcolor"] = fill or look.style["fillcolor"]
    return look


def _shape_of(data: Any) -> str:
    return str(getattr(data, "shape", ()) or "")


def to_dot(
    graph: Graph, looks: Mapping[Node, Look], direction: str, running: Node | None = None
) -> str:
    """Write `graph` in DOT. The arrows of a `running` function turn round, as gradients flow."""
    dot = graphviz.Digraph()
    dot.attr(rankdir=direction, ranksep="0.3", nodesep="0.25", pad="0.15", newrank="true")
    dot.attr(fontname=FONT, fontsize=str(SMALL), fontcolor=MUTED)
    dot.attr("node", shape="box", fontname=FONT, margin="0.1,0.04", width="0.4", height="0.36")
    dot.attr("edge", color=ARROW, arrowsize="0.7", fontname=FONT, fontsize="11", fontcolor=MUTED)
    ids = {node: f"n{i}" for i, node in enumerate(graph.nodes)}
    _write_nodes(dot, [node for node in graph.nodes if not node.backward], (), ids, looks)
    if built := [node for node in graph.nodes if node.backward]:
        with dot.subgraph(name="cluster_backward") as cluster:
            cluster.attr(label="<<b>backward graph</b>>", labeljust="l", fontcolor=BACKWARD)
            cluster.attr(style="filled,rounded", fillcolor="#f6f2fd", color="#d5c8ee")
            cluster.attr(labelloc="b" if direction == "TB" else "t")  # clear of incoming arrows
            for node in built:
                cluster.node(ids[node], looks[node].label(), **looks[node].style)
    for node in graph.nodes:
        for source, label in arrows_into(node):
            style = {"style": "dashed", "color": BACKWARD} if node.backward else {}
            if looks[node].style["style"] == "invis":
                style = {"style": "invis"}
            elif running in (source, node) and source.kind != "constant":
                style = {"dir": "back", "color": GRADIENT, "penwidth": "1.8"}
            dot.edge(ids[source], ids[node], label and f" {label} ", **style)
    if graph.note:
        dot.attr(label=rf" \n{graph.note}")
    return str(dot.source)


def _write_nodes(
    dot: Any,
    nodes: list[Node],
    layer: tuple[str, ...],
    ids: Mapping[Node, str],
    looks: Mapping[Node, Look],
) -> None:
    """Write the nodes of `layer`, with a cluster for each layer inside it."""
    inner: dict[str, list[Node]] = {}
    for node in nodes:
        if node.layer == layer:
            dot.node(ids[node], looks[node].label(), **looks[node].style)
        else:
            inner.setdefault(node.layer[len(layer)], []).append(node)
    for name, members in inner.items():
        with dot.subgraph(name=f"cluster_{len(layer)}_{ids[members[0]]}") as cluster:
            cluster.attr(label=f"<<b>{_escape(one_line(name) or '/')}</b>>", labeljust="l")
            cluster.attr(style="filled,rounded", fillcolor="#f7f9fb", color="#c5ced8")
            _write_nodes(cluster, members, (*layer, name), ids, looks)


def arrows_into(node: Node) -> Iterator[tuple[Node, str | None]]:
    """Yield the start and label of each arrow into `node`, numbered where the order matters."""
    uses = Counter(node.inputs)
    numbered = node.kind == "function" and len(uses) > 1
    numbered = numbered and node.name not in COMMUTATIVE and not node.layer
    for position, source in enumerate(node.inputs):
        if uses[source] > MAX_PARALLEL:
            yield source, f"{uses[source]:,} times"
            uses[source] = 0
        elif node.position is not None:
            yield source, ordinal(node.position + 1)
        elif uses[source]:
            yield source, ordinal(position + 1) if numbered else None


def _escape(text: str) -> str:
    """Keep text as text inside an HTML-like label, where Graphviz still expands backslashes."""
    return html.escape(text).replace("\\", "\\\\").replace("]", "&#93;")
