"""A graph as a tree of boxes: layers within layers, and repeats, down to single functions."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby, pairwise
from math import ceil
from typing import Any, Literal

from .calls import split_calls
from .capture import Graph, Node
from .fold import BACKWARD_REST
from .layers import assign_layers
from .models import Model, Path
from .words import count, one_line

TOP_BOXES, INNER_BOXES = 24, 60  # a level with more is cut into stretches
CROWD = 12  # a level with more has its repeats stacked
FEW = 4  # so many layers of a kind are shown one by one
STRETCHES = 8
SHARED = "shared weights"


@dataclass(eq=False)
class Box:
    """One node, one call of a layer, a stack of like boxes, or a stretch of a long level."""

    kind: Literal["node", "layer", "stack", "stretch"]
    title: str
    remark: str = ""  # a class, or a count
    children: list["Box"] = field(default_factory=list, repr=False)
    node: Node | None = None
    twins: list[Node] = field(default_factory=list)  # constants that wrap the same array as `node`
    path: Path | None = None
    sort: str = ""  # boxes of one sort read as repeats
    rounds: dict[Node, int] = field(default_factory=dict, repr=False)  # of a rolled loop, by node

    @cached_property
    def nodes(self) -> list[Node]:
        """The functions and the inputs in this box. Parameters are in none, as they are shared."""
        if self.node:
            return [self.node, *self.twins]
        return [node for box in self.children for node in box.nodes]

    def walk(self) -> Iterator["Box"]:
        yield self
        for child in self.children:
            yield from child.walk()


class Outline:
    """The tree of a graph, whose layers it assigns. `root` holds the top level."""

    def __init__(self, graph: Graph, model: Model | None, names: Mapping[str, Any] | None) -> None:
        if model:
            model = model.as_seen_from_outside()
            assign_layers(graph, model, names)
        self.graph, self.model, self.users = graph, model, graph.users()
        # Everything as late as it can run, so that an input stays beside its time step.
        height: dict[Node, int] = {}
        for node in reversed(graph.nodes):
            height[node] = 1 + max((height[user] for user in self.users[node]), default=0)
        ordered = sorted(graph.nodes, key=lambda node: -height[node])
        self.place = {node: i for i, node in enumerate(ordered)}
        inside = [node for node in ordered if node.kind != "parameter"]
        boxes = self._arranged(self._level([n for n in inside if not n.backward], ()), TOP_BOXES)
        if built := self._level([node for node in inside if node.backward], ()):
            boxes.append(Box("stretch", BACKWARD_REST, "", _cut(built, INNER_BOXES)))
        self.root = Box("layer", model.class_name(()) if model else "Graph", "", boxes, path=())

    def results(self, box: Box) -> list[Node]:
        """List the variables that a box gives to others, or that the graph ends in."""
        inside = set(box.nodes)
        made = (y for n in box.nodes for y in (self.users[n] if n.kind == "function" else [n]))
        return [
            y
            for y in made
            if box.node or y in self.graph.outputs or not inside.issuperset(self.users[y])
        ]

    def _level(self, nodes: list[Node], path: Path) -> list[Box]:
        """Make a box of each call of a layer that lies directly in `path`, and of each node."""
        boxes: list[Box] = []
        inner: dict[Path, list[Node]] = {}
        arrays: dict[int, Box] = {}
        for node in nodes:
            is_array = node.kind == "constant" and not node.inputs and not node.name
            if len(node.layer) > len(path):
                inner.setdefault(node.layer[: len(path) + 1], []).append(node)
            elif is_array and id(node.source.data) in arrays:
                arrays[id(node.source.data)].twins.append(node)
            elif node.kind == "function" or (not node.inputs and self._is_shown(node)):
                boxes.append(Box("node", node.name, node=node))
                if is_array:
                    arrays[id(node.source.data)] = boxes[-1]
        for layer, members in inner.items():
            assert self.model
            if layer not in self.model.layers and path in self.model.layers:
                boxes += self._level(members, layer)  # a list's items stand in its place
                continue
            calls = split_calls(members, self.users)
            levels = [level for call in calls if (level := self._level(call, layer))]
            boxes += _numbered([self._layer(layer, children) for children in levels])
        boxes.sort(key=lambda box: max(self.place[node] for node in box.nodes))
        layers = [box for box in boxes if box.path]
        if layers and layers[-1].remark == SHARED and not path:
            layers[-1].remark += ", as the head"
        return boxes

    def _is_shown(self, leaf: Node) -> bool:
        """A plain number is listed with the function that takes it, and needs no box."""
        is_number = leaf.kind == "constant" and not getattr(leaf.source.data, "shape", ())
        return bool(leaf.name) or not is_number or leaf in self.graph.outputs

    def _layer(self, path: Path, children: list[Box]) -> Box:
        assert self.model
        owner = max(depth for depth in range(len(path)) if path[:depth] in self.model.layers)
        box = Box("layer", one_line("/".join(path[owner:])), path=path)
        box.children = self._arranged(children, INNER_BOXES)
        box.sort = self.model.class_name(path)
        box.remark = box.sort or _tally(children)
        if not box.sort and len({child.sort for child in children}) == 1:
            box.kind = "stack"
        return box

    def _arranged(self, boxes: list[Box], limit: int) -> list[Box]:
        """Stack what repeats, and cut into stretches what is still too much for a screen."""
        if len(boxes) > CROWD or any(n > FEW for n in _calls(boxes).values()):
            boxes = self._rolled(boxes)
        return _cut(_stacked(boxes), limit)

    def _rolled(self, boxes: list[Box]) -> list[Box]:
        """Roll up a loop: stack each layer's calls, and the nodes that play one part each time."""
        box_of = {node: box for box in boxes for node in box.nodes}
        calls = _calls(boxes)
        # Each node's part is told by the way to it from the closest thing that is used repeatedly.
        ways: dict[Box, tuple[int, object, tuple[str, ...]]] = {}
        for box in boxes:
            if box.node is None:
                if box.path and calls[box.path] > 2:
                    ways[box] = (0, box.path, ())
                continue
            feeds = [maker(x) for x in box.node.inputs]
            near = [ways[box_of[x]] for x in feeds if box_of.get(x) in ways]
            near += [(0, x, ()) for x in feeds if not x.inputs and len(self.users[x]) > FEW]
            if near:
                distance, origin, names = min(near, key=lambda way: way[0])
                ways[box] = (distance + 1, origin, (*names[-CROWD:], box.title))
        parts: dict[Box, object] = {
            box: (origin, *(name for name in names if name == box.title))
            for box, (_, origin, names) in ways.items()
        }
        for box in reversed(boxes):  # what only feeds the loop is told by what it feeds
            if box.node and box not in parts:
                fed = {box_of.get(f) for y in self.results(box) for f in self.users[y]}
                if len(fed) == 1 and (user := fed.pop()) in parts:
                    parts[box] = (box.node.kind, box.title if box.node.inputs else "", parts[user])

        groups: dict[object, list[Box]] = {}
        for box in boxes:
            groups.setdefault(parts.get(box, box), []).append(box)
        rolled = [box for g in groups.values() for box in ([_roll(g)] if len(g) > 2 else g)]
        return sorted(rolled, key=lambda box: max(self.place[node] for node in box.nodes))


def maker(variable: Node) -> Node:
    """Give the function that made a variable, or the variable itself if none did."""
    return variable.inputs[0] if variable.inputs else variable


def _calls(boxes: list[Box]) -> Counter[Path]:
    return Counter(box.path for box in boxes if box.path)


def _numbered(calls: list[Box]) -> list[Box]:
    """Number a layer's calls. One that has no function in common with the first only borrows."""
    takers = [
        {n.name for n in box.nodes if any(x.kind == "parameter" for x in n.inputs)} for box in calls
    ]
    own = [box for box, names in zip(calls, takers) if box is calls[0] or names & takers[0]]
    for box in set(calls) - set(own):
        box.remark, box.sort = SHARED, ""
    for number, box in enumerate(own if len(own) > 1 else [], 1):
        box.remark += f", call {number} of {len(own)}"
    return calls


def _roll(boxes: list[Box]) -> Box:
    first, times = boxes[0], f"× {len(boxes):,}"
    title = first.title if first.title == boxes[-1].title else f"{first.title} … {boxes[-1].title}"
    if first.node:
        for number, box in enumerate(boxes, 1):
            box.remark = f"{number} of {len(boxes)}"
    remark = f"{first.sort} {times} calls".strip() if first.path else times
    rounds = {node: i for i, box in enumerate(boxes) for node in box.nodes}
    return Box("stack", title or "inputs", remark, _cut(boxes, INNER_BOXES), rounds=rounds)


def _stacked(boxes: list[Box]) -> list[Box]:
    """Stack a long list or chain of layers of one class, with the functions between them."""
    layers = [i for i, box in enumerate(boxes) if box.node is None]
    result, done = [], 0
    for sort, group in groupby(layers, lambda i: boxes[i].sort):
        run = list(group)
        members = [boxes[i] for i in run]
        lists = {box.title.rpartition("/")[0] for box in members}
        is_list = len(lists) == 1 and "" not in lists
        is_long = len({box.path for box in members}) > FEW and (is_list or len(boxes) > CROWD)
        is_chain = all(_feeds(boxes[i:j], boxes[j]) for i, j in pairwise(run))
        if sort and is_long and (is_list or is_chain) and len(boxes) > run[-1] - run[0] + 1:
            title = f"{members[0].title} … {members[-1].title}"
            inside = _cut(boxes[run[0] : run[-1] + 1], INNER_BOXES)
            result += [*boxes[done : run[0]], Box("stack", title, _tally(members), inside)]
            done = run[-1] + 1
        if sort and len(run) > 1 and is_list:
            for number, box in enumerate(members, 1):
                box.remark += f", {number} of {len(run)}" if box.remark == sort else ""
    return result + boxes[done:]


def _feeds(boxes: list[Box], later: Box) -> bool:
    makers = {node for box in boxes for node in box.nodes}
    return any(maker(x) in makers for node in later.nodes for x in node.inputs)


def _tally(boxes: list[Box]) -> str:
    sorts = Counter(box.sort for box in boxes if box.node is None)
    if len(sorts) == 1 and "" not in sorts:
        return f"{next(iter(sorts))} × {sorts.total():,}"
    return count(sorts.total(), "layer") if sorts else ""


def _cut(boxes: list[Box], limit: int) -> list[Box]:
    """Cut a level that is too long into stretches, and those again if need be."""

    def stretches(start: int, stop: int, limit: int) -> list[Box]:
        if stop - start <= limit:
            return boxes[start:stop]
        size = ceil((stop - start) / STRETCHES / 5) * 5
        cut = []
        for i in range(start, stop, size):
            j = min(i + size, stop)
            names = Counter(box.sort or box.title or "input" for box in boxes[i:j])
            remark = ", ".join(name for name, _ in names.most_common(2)) + ", …" * (len(names) > 2)
            stretch = Box("stretch", f"{i + 1:,}–{j:,}", remark, stretches(i, j, INNER_BOXES))
            cut.append(stretch if j - i > 1 else boxes[i])
        return cut

    return stretches(0, len(boxes), limit)
