"""Deciding which nodes share a loop."""

from collections import defaultdict
from itertools import groupby

from ..lazy.nodes import Node, node_of
from ..lazy.passes import is_pure
from .loops import can_fold, can_fuse, loop_shape

MAX_GROUP = 100  # nodes in one loop; a C compiler slows down sharply on very long ones


def group_nodes(nodes: list[Node], folding: bool = False) -> list[list[Node]]:
    """Sort nodes into groups that can run in order. No work moves past a node with effects."""
    groups = []
    for pure, run in groupby(nodes, lambda node: is_pure(node.f)):
        stretch = list(run)
        groups += group_by_stage(stretch, folding) if pure else [[node] for node in stretch]
    return groups


def group_by_stage(nodes: list[Node], folding: bool = False) -> list[list[Node]]:
    """Group pure nodes. A group of several becomes one loop.

    Each node gets a stage. It may share that with a node that it takes from only if both are
    elementwise on one shape, so no group ever needs a result that comes after it. With
    `folding` a sum may join a loop too, but its result is not there until that loop has ended.
    """
    folds = {node for node in nodes if folding and can_fold(node)}
    shape = {node: loop_shape(node) for node in nodes if can_fuse(node) or node in folds}
    known = set(nodes)
    sources = {node: [s for s in map(node_of, node.inputs) if s in known] for node in nodes}

    def gap(source: Node, node: Node) -> int:
        is_alike = node in shape and shape.get(source) == shape[node]
        return 0 if is_alike and source not in folds else 1

    stage: dict[Node, int] = {}
    ready: set[Node] = set()  # elementwise work on nothing but the inputs, and views of them
    for node in nodes:
        stage[node] = max((stage[s] + gap(s, node) for s in sources[node]), default=0)
        is_cheap = can_fuse(node) or node.f.declares("is_view")
        if is_cheap and ready.issuperset(sources[node]):
            ready.add(node)

    def may_wait(node: Node) -> bool:
        """Nor does it cost memory to put off a loop's first step, on one array that is stored."""
        stored = [s for s in sources[node] if s not in ready]
        is_first = node in shape and node not in folds and all(gap(s, node) for s in stored)
        return node in ready or (is_first and len(stored) <= 1)

    # Such work could all run first, but then we would have to store it. It waits until needed.
    latest: dict[Node, int] = {}
    for node in reversed(nodes):
        if may_wait(node):
            stage[node] = latest.get(node, stage[node])
        for s in sources[node]:
            latest[s] = min(latest.get(s, stage[node]), stage[node] - gap(s, node))

    groups = defaultdict(list)
    for node in sorted(nodes, key=lambda node: stage[node]):
        groups[stage[node], shape.get(node, node)].append(node)
    return [g[i : i + MAX_GROUP] for g in groups.values() for i in range(0, len(g), MAX_GROUP)]
