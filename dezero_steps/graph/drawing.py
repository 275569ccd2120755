"""`draw`: capture a graph, fold it if it is large, and lay it out to fit the page."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from ..errors import CourseError
from . import engine
from .capture import Graph, Node, capture, variables_in
from .dot import Look, look_of, to_dot
from .fold import census, fits, fold
from .layers import assign_layers
from .levels import top_level
from .models import Model
from .outline import Outline
from .picture import MAX_NODES, PAGE_WIDTH, Picture

MAX_LISTED = 12  # inputs of one node, in the text form


def draw(
    *outputs: Any,
    names: Mapping[str, Any] | None = None,
    model: Any = None,
    forward: Any = None,
    values: bool = True,
    max_nodes: int = 150,
    direction: str | None = None,
) -> Picture:
    """Draw the computation that led to `outputs`, leaving it as it is.

    names: labels, as in `{"x": x}`. Other variables show their own `name`.
    model: a layer. Nodes are grouped by its sublayers, and parameters are named by path.
    forward: the output of the forward pass. It is drawn too, and all else is marked as backward.
    values: False leaves out values and gradients, and keeps names, shapes and constants.
    max_nodes: a graph with more nodes is folded: with `model`, to its top-level layers.
    direction: "LR" or "TB". By default, the one that fits a notebook.
    """
    if not isinstance(max_nodes, int) or not 2 <= max_nodes <= MAX_NODES:
        raise CourseError(f"max_nodes must be from 2 to {MAX_NODES:,}, but is {max_nodes!r}.")
    check_direction(direction)
    ahead = [] if forward is None else variables_in([forward])
    graph = capture(variables_in(outputs), names, ahead)
    heading, note = f"Graph of {census(graph.nodes)}", graph.note
    if not fits(graph, max_nodes):
        if model is not None:
            graph = top_level(Outline(graph, Model(model), names))[0]
        graph = fold(graph, max_nodes)
        graph = replace(graph, note=f"{graph.note} {note}".strip())
    elif model is not None:
        assign_layers(graph, Model(model), names)
    return picture_of(graph, heading, values, direction)


def check_direction(direction: str | None) -> None:
    if direction not in (None, "LR", "TB"):
        raise CourseError(f'direction must be "LR" or "TB", but is {direction!r}.')


def picture_of(graph: Graph, heading: str, values: bool, direction: str | None) -> Picture:
    looks = {node: look_of(node, values) for node in graph.nodes}
    text = "\n".join(filter(None, [heading, *transcript(graph, looks), graph.note]))

    def attempt(direction: str) -> Picture:
        return Picture(to_dot(graph, looks, direction), text)

    return attempt(direction) if direction else best_fit(attempt, PAGE_WIDTH)[1]


def best_fit(attempt: Callable[[str], Picture], width: int) -> tuple[str, Picture]:
    """Prefer left to right, which reads like a formula, unless it would have to shrink much."""
    across = attempt("LR")
    if not engine.available() or across.width <= width * 1.12:
        return "LR", across
    down = attempt("TB")
    return ("TB", down) if down.width < across.width else ("LR", across)


def transcript(graph: Graph, looks: Mapping[Node, Look]) -> list[str]:
    """Say what the picture says, a line a node, with nothing that depends on fonts."""
    symbols, users = graph.symbols(), graph.users()

    def listed(nodes: list[Node]) -> str:
        more = [f"{len(nodes) - MAX_LISTED:,} more"] if len(nodes) > MAX_LISTED else []
        return ", ".join([symbols[node] for node in nodes[:MAX_LISTED]] + more)

    lines = []
    for node in graph.nodes:
        look = looks[node]
        if node.kind in ("function", "fold"):
            results = sorted(dict.fromkeys(users[node]), key=lambda user: user.position or 0)
            line = f"{look.title}({listed(node.inputs)}) -> {listed(results)}"
        else:
            line = symbols[node] + (look.value and f" = {look.value}")
        remarks = [
            look.detail,
            node.kind if node.kind in ("constant", "parameter") else "",
            f"in {'/'.join(node.layer)}" if node.layer else "",
            "backward" if node.backward else "",
        ]
        lines.append(", ".join(filter(None, [line, *remarks])))
    return lines
