"""One level of an outline as a small graph of its own, in which a box is a single node."""

from dataclasses import dataclass, replace

from .capture import Graph, Node
from .dot import look_of
from .outline import CROWD, FEW, Box, Outline, maker
from .words import count, shape_of

Item = Box | Node  # a box, or a variable that is drawn beside the boxes


@dataclass
class Level:
    """What is seen on opening a box: its children, and the variables that come and go."""

    items: list[Item]
    arrows: list[tuple[Item, Item]]
    entering: list[Node]  # from outside this level
    leaving: list[Node]


def level_of(outline: Outline, box: Box) -> Level:
    box_of = {node: child for child in box.children for node in child.nodes}
    arrows: dict[tuple[Item, Item], None] = {}
    entering: dict[int, Node] = {}
    leaving = [y for y in outline.results(box) if y.inputs]
    if box is outline.root:
        leaving = [y for y in outline.graph.outputs if y.inputs]
    for child in box.children:
        for node in child.nodes:
            for x in node.inputs:
                if source := box_of.get(maker(x)):
                    if source is not child or child.rounds.get(maker(x)) != child.rounds.get(node):
                        arrows[source, child] = None
                elif x.kind == "parameter":
                    if child.node or (x.layer == box.path and child.rounds):
                        arrows[x, child] = None
                elif x.inputs or x.name or shape_of(x.source) or x.kind != "constant":
                    is_array = x.kind == "constant" and not x.inputs  # wrapped anew at each use
                    port = entering.setdefault(id(x.source.data if is_array else x), x)
                    arrows[port, child] = None
    arrows |= {(box_of[maker(y)], y): None for y in leaving}

    # The many inputs and results of a stack would hide its chain.
    most = FEW if box.kind == "stack" else CROWD
    hidden = {v for side in ([*entering.values()], leaving) if len(side) > most for v in side}
    hidden -= set(outline.graph.outputs)
    kept = [(a, b) for a, b in arrows if a not in hidden and b not in hidden]
    items: dict[Item, None] = {a: None for a, _ in kept if isinstance(a, Node)}
    items |= dict.fromkeys(box.children) | {b: None for _, b in kept}
    if box is outline.root:  # a parameter that is itself the output lies in no box
        items |= {y: None for y in outline.graph.outputs if y.kind == "parameter"}
    leaving = [y for y in leaving if y in items and y not in outline.graph.outputs]
    return Level(list(items), kept, [x for x in entering.values() if x in items], leaving)


def top_level(outline: Outline) -> tuple[Graph, dict[Item, Node]]:
    """Make a graph for `draw` in which each box of the top level is a fold, or a lone node."""
    level = level_of(outline, outline.root)
    nodes: dict[Item, Node] = {}
    for item in level.items:
        if isinstance(item, Node) or item.node:
            node = item if isinstance(item, Node) else item.node
            assert node
            nodes[item] = replace(node, inputs=[], layer=(), position=None)
            if node.kind == "function":  # whose generation would say nothing here
                nodes[item].name, nodes[item].source = look_of(node).title, None
        else:
            summary = " → ".join(filter(None, [item.remark, result_shape(outline, item)]))
            backward = all(node.backward for node in item.nodes)
            nodes[item] = Node(None, "fold", item.title, backward=backward, summary=summary)
    for source, target in level.arrows:
        nodes[target].inputs.append(nodes[source])
    wanted = {id(y.source) for y in outline.graph.outputs}
    outputs = [node for node in nodes.values() if id(node.source) in wanted]
    graph = Graph(list(nodes.values()), outputs)
    folds = [box for box in outline.root.children if not box.node]
    hidden = sum(node.kind == "function" for box in folds for node in box.nodes)
    layers = sum(any(inner.path for inner in box.walk()) for box in folds)
    into = count(layers, "layer") if layers else count(len(folds), "part")
    graph.note = f"Folded into {into}: {count(hidden, 'function')}." if folds else ""
    return graph, nodes


def result_shape(outline: Outline, box: Box) -> str:
    """Give the shape of what a box gives, if there is just one."""
    last = box.children[-1] if box.kind == "stack" else box
    shapes = {shape_of(y.source) for y in outline.results(last)}
    return shapes.pop() if len(shapes) == 1 else ""
