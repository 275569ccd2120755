"""Work out which layer of a model each node belongs to, from where its parameters are used."""

from collections.abc import Iterable, Mapping
from os.path import commonprefix
from typing import Any

from ..errors import CourseError
from .capture import Graph, Node
from .words import one_line

Path = tuple[str, ...]


def assign_layers(graph: Graph, model: Any, names: Mapping[str, Any] | None) -> None:
    """Name parameters by their path, unless `names` has them, and set each node's layer.

    A function that takes a layer's parameters belongs to that layer. Any other node belongs to
    the innermost layer that holds the nearest such functions both before it and after it.
    """
    if not hasattr(model, "named_params"):
        raise CourseError(f"model must be a Layer, but got {type(model).__name__}.")
    paths = {id(param): path for path, param in model.named_params()}
    named = {id(variable) for variable in (names or {}).values()}

    weights: dict[Node, Path] = {}  # parameters, and what is made of them alone, such as W.T
    anchors: dict[Node, Path] = {}
    for node in graph.nodes:
        if path := paths.get(id(node.source)):
            node.kind = "parameter"
            node.name = node.name if id(node.source) in named else one_line(path)
            anchors[node] = weights[node] = tuple(path.split("/")[:-1])
        elif (layer := _shared(node.inputs, weights)) is not None:
            anchors[node] = layer
            if all(source in weights or source.kind == "constant" for source in node.inputs):
                weights[node] = layer

    users = graph.users()
    before, after = dict(anchors), dict(anchors)
    for node in graph.nodes:
        if node not in anchors and (layer := _shared(node.inputs, before)) is not None:
            before[node] = layer
    for node in reversed(graph.nodes):
        if node not in anchors and (layer := _shared(users[node], after)) is not None:
            after[node] = layer
    for node in reversed(graph.nodes):
        if node.backward:
            continue
        if node.kind == "constant":
            node.layer = _common(user.layer for user in users[node])
        else:
            node.layer = _common([before.get(node, ()), after.get(node, ())])


def _shared(nodes: list[Node], layers: dict[Node, Path]) -> Path | None:
    found = [layers[node] for node in nodes if node in layers and not node.backward]
    return _common(found) if found else None


def _common(paths: Iterable[Path]) -> Path:
    return tuple(commonprefix(list(paths)))
