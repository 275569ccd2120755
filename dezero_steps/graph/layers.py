"""Work out which layer of a model each node belongs to, from where its parameters are used."""

from collections.abc import Iterable, Mapping
from itertools import combinations, takewhile
from typing import Any

from ..errors import CourseError
from .capture import Graph, Node
from .words import one_line

Path = tuple[str, ...]
Layers = dict[Node, Path]

# A convolution is a matrix product with two of these on either side.
PRODUCTS = {"Linear", "MatMul"}
PLUMBING = {"Im2col", "Col2im", "Reshape", "Transpose"}


def assign_layers(graph: Graph, model: Any, names: Mapping[str, Any] | None) -> None:
    """Name parameters by their path, unless `names` has them, and set each node's layer.

    A function belongs to a layer if it takes that layer's parameters, or brings together what
    its sublayers gave. Any other node belongs to the innermost layer that holds all the nearest
    such functions before it, and one of the nearest after it.
    """
    if not hasattr(model, "named_params"):
        raise CourseError(f"model must be a Layer, but got {type(model).__name__}.")
    paths = {id(param): path for path, param in model.named_params()}
    named = {id(variable) for variable in (names or {}).values()}
    for node in graph.nodes:
        if path := paths.get(id(node.source)):
            node.kind = "parameter"
            node.name = node.name if id(node.source) in named else one_line(path)

    nodes, users = [node for node in graph.nodes if not node.backward], graph.users()
    anchors = _anchors(nodes, paths)
    anchors |= _plumbing(anchors, users)
    before = _nearest(nodes, anchors, {node: node.inputs for node in nodes})
    for node in nodes:
        sides = combinations([before[source] for source in node.inputs if before[source]], 2)
        if any(a.isdisjoint(b) for a, b in sides) and (layer := _common(before[node])):
            anchors[node] = layer
    after = _nearest(nodes[::-1], anchors, users)

    fixed: set[Node] = set()  # made of constants alone, as a running mean is once reshaped
    for node in nodes:
        is_fixed = fixed.issuperset(node.inputs) if node.inputs else node.kind == "constant"
        if is_fixed and node not in anchors:
            fixed.add(node)

    for node in reversed(nodes):
        if node in fixed:  # it goes with its users, unless it is the data that they work on
            is_data = any(f.inputs[0] is node and f not in fixed for f in users[node])
            if _is_number(node) or not is_data:
                node.layer = _common(user.layer for user in users[node])
        else:
            shared = (_common([_common(before[node]), layer]) for layer in after[node])
            node.layer = max(shared, key=len, default=())


def _anchors(nodes: list[Node], paths: Mapping[int, str]) -> Layers:
    """Find the parameters, what is made of them alone (such as W.T), and what takes either."""
    weights: Layers = {}
    anchors: Layers = {}
    for node in nodes:
        if path := paths.get(id(node.source)):
            anchors[node] = weights[node] = tuple(path.split("/")[:-1])
        elif layers := [weights[source] for source in node.inputs if source in weights]:
            anchors[node] = _common(layers)
            if all(source in weights or _is_number(source) for source in node.inputs):
                weights[node] = anchors[node]
    return anchors


def _is_number(node: Node) -> bool:
    return node.kind == "constant" and not node.inputs and _ndim(node) == 0


def _ndim(node: Node) -> int | None:
    return getattr(getattr(node.source, "data", None), "ndim", None)


def _plumbing(anchors: Layers, users: Mapping[Node, list[Node]]) -> Layers:
    """Find the functions that cut images into patches for a layer of filters, and rebuild them."""
    filtering = {path for n, path in anchors.items() if n.kind == "parameter" and _ndim(n) == 4}
    found: Layers = {}
    for product, layer in anchors.items():
        if product.kind != "function" or product.name not in PRODUCTS or layer not in filtering:
            continue
        for neighbours in (lambda node: node.inputs, lambda node: users[node]):
            function = product
            for _ in range(2):
                nearby = [f for v in neighbours(function)[:1] for f in neighbours(v)]
                if not nearby or nearby[0].name not in PLUMBING or nearby[0].backward:
                    break
                function = nearby[0]
                found[function] = layer
    return found


def _nearest(
    nodes: list[Node], anchors: Layers, neighbours: Mapping[Node, list[Node]]
) -> dict[Node, set[Path]]:
    """Give each node the layers of the first anchors that lie in one direction from it."""
    found: dict[Node, set[Path]] = {}
    for node in nodes:
        beyond = (layer for other in neighbours[node] for layer in found.get(other, ()))
        found[node] = {anchors[node]} if node in anchors else set(beyond)
    return found


def _common(paths: Iterable[Path]) -> Path:
    """Return the innermost layer that holds all of these."""
    shared = takewhile(lambda names: len(set(names)) == 1, zip(*paths))
    return tuple(names[0] for names in shared)
