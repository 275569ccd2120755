"""Work out which layer of a model each node belongs to, from where its parameters are used."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import combinations, takewhile
from typing import Any

from .capture import Graph, Node
from .models import Model, Path
from .words import one_line

Layers = dict[Node, Path]
Users = Mapping[Node, list[Node]]

# A convolution is a matrix product with two of these on either side.
PRODUCTS = {"Linear", "MatMul"}
PLUMBING = {"Im2col", "Col2im", "Reshape", "Transpose"}
# A normalisation begins with one of these, and reaches its parameters within so many nodes.
STATISTICS, REACH = {"Mean", "Sum", "TrackStatistics"}, 40


def assign_layers(graph: Graph, model: Model, names: Mapping[str, Any] | None) -> None:
    """Name parameters by their path, unless `names` has them, and set each node's layer.

    An anchor is a function whose layer is known: it takes that layer's parameters, brings together
    what its sublayers gave, or ends its `forward`. Any other node belongs to the innermost layer
    that holds all the nearest anchors before it, and one of the nearest after it.
    """
    named = {id(variable) for variable in (names or {}).values()}
    for node in graph.nodes:
        if paths := model.paths.get(id(node.source)):
            node.kind = "parameter"
            node.name = node.name if id(node.source) in named else one_line("/".join(paths[0]))

    nodes, users = [node for node in graph.nodes if not node.backward], graph.users()
    fixed = _fixed(nodes, {})
    anchors, weights = _anchors(nodes, model, users, fixed)
    whole = _single_functions(anchors, users)
    anchors |= _plumbing(anchors, users) | _statistics(anchors, weights, users, fixed)
    anchors |= _gates(anchors, model, users)
    before, fixed = _follow(nodes, anchors, model, users), _fixed(nodes, anchors)
    after: dict[Node, set[Path]] = {}
    for node in reversed(nodes):
        beyond = {layer for user in users[node] for layer in after.get(user, ())}
        after[node] = {anchors[node]} if node in anchors else beyond

    for node in reversed(nodes):
        if node in fixed:  # it goes with its users, unless it is the data that they work on
            is_data = any(f.inputs[0] is node and f not in fixed for f in users[node])
            if _is_number(node) or not is_data:
                node.layer = common(user.layer for user in users[node])
        else:
            shared = (common([common(before[node]), layer]) for layer in after[node])
            node.layer = max(shared, key=len, default=())
            if node.kind == "function" and node not in anchors and node.layer in whole:
                node.layer = node.layer[:-1]  # it lies between two calls of that layer
    for node in nodes:
        if node.kind != "function" and node.inputs:
            node.layer = common([node.layer, node.inputs[0].layer])


def _fixed(nodes: list[Node], anchors: Layers) -> set[Node]:
    """Find what is made of constants alone, as a running mean is once reshaped."""
    fixed: set[Node] = set()
    for node in nodes:
        is_fixed = fixed.issuperset(node.inputs) if node.inputs else node.kind == "constant"
        if is_fixed and node not in anchors:
            fixed.add(node)
    return fixed


def _anchors(
    nodes: list[Node], model: Model, users: Users, fixed: set[Node]
) -> tuple[Layers, set[Node]]:
    """Find the weights (parameters, and what is made of them alone) and whatever takes one."""
    anchors: Layers = {}
    weights: set[Node] = set()
    uses: Counter[Node] = Counter()

    def owner(weight: Node) -> Path:
        """Layers that share a parameter are taken to use it in turn."""
        paths = model.paths.get(id(weight.source))
        if not paths or len(users[weight]) % len(paths):
            return anchors[weight]
        uses[weight] += 1
        return paths[(uses[weight] - 1) % len(paths)][:-1]

    for node in nodes:
        if paths := model.paths.get(id(node.source)):
            anchors[node] = paths[0][:-1]
            weights.add(node)
        elif layers := [owner(source) for source in node.inputs if source in weights]:
            anchors[node] = common(layers)
            others = {source for source in node.inputs if source not in weights}
            is_scaled = node.name == "Div" and others <= fixed  # gamma, by a running variance
            is_lookup = node.kind == "function" and node.name == "GetItem"  # its result is data
            if (is_scaled or all(map(_is_number, others))) and not is_lookup:
                weights.add(node)
    return anchors, weights


def _is_number(node: Node) -> bool:
    return node.kind == "constant" and not node.inputs and _ndim(node) == 0


def _ndim(node: Node) -> int | None:
    return getattr(getattr(node.source, "data", None), "ndim", None)


def _shape(node: Node) -> tuple[int, ...]:
    return getattr(getattr(node.source, "data", None), "shape", ())


def _single_functions(anchors: Layers, users: Users) -> set[Path]:
    """Find the layers, such as a Linear, that hand all their parameters to one function."""
    takers: dict[Path, set[tuple[Path, int]]] = {}
    for node, layer in anchors.items():
        if node.kind == "parameter":
            for depth in range(1, len(layer) + 1):
                first = id(users[node][0]) if users[node] else 0
                takers.setdefault(layer[:depth], set()).add((layer, first))
    return {layer for layer, found in takers.items() if [path for path, _ in found] == [layer]}


def _plumbing(anchors: Layers, users: Users) -> Layers:
    """Find the functions that lay a layer's input out as a matrix, and rebuild its result."""
    filtering = {layer for n, layer in anchors.items() if n.kind == "parameter" and _ndim(n) == 4}
    found: Layers = {}
    for product, layer in anchors.items():
        if product.kind != "function" or product.name not in PRODUCTS:
            continue
        if layer not in filtering:  # a batch of sequences is folded into rows, and unfolded
            ends = [*product.inputs[0].inputs, *(f for y in users[product] for f in users[y])]
            if [f.name for f in ends] == ["Reshape"] * 2 and users[ends[1]]:
                if _shape(ends[0].inputs[0])[:-1] == _shape(users[ends[1]][0])[:-1] != ():
                    found |= dict.fromkeys(ends, layer)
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


def _statistics(anchors: Layers, weights: set[Node], users: Users, fixed: set[Node]) -> Layers:
    """Find the functions that standardise the input of a layer whose parameters are all vectors."""
    matrices = {layer for n, layer in anchors.items() if n.kind == "parameter" and _ndim(n) != 1}
    depth: dict[Node, int] = {}
    for node in users:
        depth[node] = 1 + max((depth[source] for source in node.inputs), default=0)

    def data(node: Node) -> set[Node]:
        return {x for x in node.inputs if x not in weights and x not in fixed}

    found: Layers = {}
    for anchor, layer in anchors.items():
        if anchor.kind != "function" or layer in matrices:
            continue
        region, front = [anchor], data(anchor)
        while front and len(region) < REACH:  # go upstream, and stop where all paths have met
            node = max(front, key=depth.__getitem__)
            if anchors.get(node, layer) != layer or not node.inputs:
                break
            region.append(node)
            front = front - {node} | data(node)
            centres = node.name == "Sub" and node.inputs[1] in fixed  # by a running mean
            if node.kind == "function" and len(front) <= 1 and (node.name in STATISTICS or centres):
                found |= {f: layer for f in region if f.kind == "function"}
    return found


def _gates(anchors: Layers, model: Model, users: Users) -> Layers:
    """Find the two functions of each `silu` that opens a branch, as in `x + self.conv(silu(x))`."""
    found: Layers = {}
    for anchor, layer in anchors.items():
        if anchor.kind != "function" or len(layer) < 2:
            continue
        for product in (f for f in anchor.inputs[0].inputs if f.name == "Mul"):
            x, gates = product.inputs[0], product.inputs[-1].inputs
            is_silu = [(f.name, *f.inputs) for f in gates] == [("Sigmoid", x)]
            if is_silu and any(f.name == "Add" for f in users[x]) and model.may_add(layer[:-1]):
                found |= dict.fromkeys([product, *gates], layer[:-1])
    return found


def _follow(
    nodes: list[Node], anchors: Layers, model: Model, users: Users
) -> dict[Node, set[Path]]:
    """Give each node the layers of the nearest anchors before it, adding anchors on the way."""
    before: dict[Node, set[Path]] = {}
    takers: dict[Node, set[Path]] = {}  # the same, but for the anchors that were given
    ended: dict[Node, set[tuple[Path, str]]] = {}

    def skipped(node: Node) -> Path:
        """For x + branch(x), give the layer that holds both ends of the branch and can add."""
        layers: list[Path] = [()]
        for x, y in (node.inputs, node.inputs[::-1]):
            starts = [anchors[f] for f in users[x] if f in anchors and f in before]
            layers += [common([start, *before[y]]) for start in starts if before[y]]
        layer = max(layers, key=len)
        while layer and not model.may_add(layer):
            layer = layer[:-1]
        return layer

    def joined(node: Node) -> Path:
        sides = combinations([takers[source] for source in node.inputs if takers.get(source)], 2)
        return common(before[node]) if any(a.isdisjoint(b) for a, b in sides) else ()

    def finished(node: Node) -> Path:
        """For the function that a layer's `forward` returns, give that layer."""
        x = node.inputs[0]
        if len(node.inputs) == len(users[x]) == 1 and x.inputs and x.inputs[0] in anchors:
            inner, earlier = anchors[x.inputs[0]], ended.get(x.inputs[0], set())
            for layer in (inner[:depth] for depth in range(len(inner), 0, -1)):
                if (layer, node.name) not in earlier and model.ends_with(layer, node.name):
                    ended[node] = earlier | {(layer, node.name)}
                    return layer
        return ()

    for node in nodes:
        before[node] = {layer for source in node.inputs for layer in before.get(source, ())}
        takers[node] = {layer for source in node.inputs for layer in takers.get(source, ())}
        if node in anchors:
            takers[node] = {anchors[node]}
        if node.kind == "function" and node.inputs and node not in anchors:
            is_sum = node.name == "Add" and len(node.inputs) == 2
            if layer := (is_sum and skipped(node)) or joined(node) or finished(node):
                anchors[node] = layer
        if node in anchors:
            before[node] = {anchors[node]}
    return before


def common(paths: Iterable[Path]) -> Path:
    """Return the innermost layer that holds all of these."""
    shared = takewhile(lambda names: len(set(names)) == 1, zip(*paths))
    return tuple(names[0] for names in shared)
