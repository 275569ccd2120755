"""Shrink a graph that is too large to read, or to lay out, and say what went missing."""

from collections import Counter, deque
from dataclasses import replace

from .capture import Graph, Node
from .words import count

MAX_PARALLEL = 3  # more arrows than this between two nodes are drawn as one
MAX_SPAN = 800  # Graphviz's time depends on how many rows the arrows cross, more than on nodes
FOLDED_NODES = 24
NAMED_LEAVES = 6
REST, BACKWARD_REST = "…", "… backward"


def fold(graph: Graph, max_nodes: int) -> Graph:
    """Return `graph` if it fits. Otherwise keep its landmarks, and fold the rest."""
    if fits(graph, max_nodes):
        return graph
    outputs = set(graph.outputs)
    built = [node for node in graph.nodes if node.backward and node not in outputs]
    kept = _landmarks(graph, min(max_nodes, max(FOLDED_NODES, max_nodes // 6)) - 1)
    hidden = _with_all_between(graph, {node for node in built if node not in kept}) - outputs
    groups = {
        node: BACKWARD_REST if node.backward else REST
        for node in graph.nodes
        if node in hidden or node not in kept
    }
    folded = _merge(graph, groups)
    folded.note = f"Left out: {census(list(groups))}."
    return folded


def census(nodes: list[Node]) -> str:
    kinds = Counter(node.kind for node in nodes)
    variables = len(nodes) - kinds["function"] - kinds["fold"]
    return f"{count(kinds['function'], 'function')} and {count(variables, 'variable')}"


def fits(graph: Graph, max_nodes: int) -> bool:
    if len(graph.nodes) > max_nodes:
        return False
    row = dict.fromkeys(graph.nodes, 0)
    for node in reversed(graph.nodes):
        for source in node.inputs:
            row[source] = max(row[source], row[node] + 1)
    crossed = (abs(row[a] - row[b]) - 1 for b in graph.nodes for a in set(b.inputs))
    return sum(crossed) <= MAX_SPAN


def _landmarks(graph: Graph, budget: int) -> set[Node]:
    """Choose what a reader looks for: the outputs, the first inputs, and the outputs' near past."""
    leaves = [n for n in graph.nodes if not n.inputs and n.kind != "constant"]
    leaves = [n for n in leaves if n.name] or leaves[:1]
    kept = set([*graph.outputs, *leaves[: min(NAMED_LEAVES, budget // 3)]][:budget])
    queue = deque((node, 1) for node in graph.outputs if node in kept)
    while queue:  # take a function with its inputs, so that no call is shown in part
        variable, depth = queue.popleft()
        for function in variable.inputs:
            new = [n for n in dict.fromkeys([function, *function.inputs]) if n not in kept]
            if len(new) > budget // 2:  # unless it could hardly ever fit
                new = new[: budget // 2]
            if len(kept) + len(new) <= budget and depth <= max(4, budget // 5):
                kept.update(new)
                queue.extend((n, depth + 1) for n in new if n is not function)
    return kept


def _with_all_between(graph: Graph, nodes: set[Node]) -> set[Node]:
    """Add whatever lies on a path from one of `nodes` to another, or their fold forms a loop."""
    after, before = set(nodes), set(nodes)
    for node in graph.nodes:
        if not after.isdisjoint(node.inputs):
            after.add(node)
    for node in reversed(graph.nodes):
        if node in before:
            before.update(node.inputs)
    return after & before


def _merge(graph: Graph, groups: dict[Node, str]) -> Graph:
    """Replace the nodes of each named group by one, which takes the place of the last of them."""
    members: dict[str, list[Node]] = {}
    for node, name in groups.items():
        members.setdefault(name, []).append(node)
    folds = {}
    for name, nodes in members.items():
        backward = all(node.backward for node in nodes)
        folds[name] = Node(None, "fold", name, [], None, backward, (), census(nodes))
    new = {n: folds[groups[n]] if n in groups else replace(n, inputs=[]) for n in graph.nodes}

    for node, copy in new.items():
        copy.inputs += [new[source] for source in node.inputs if new[source] is not copy]
    for node in folds.values():
        node.inputs = list(dict.fromkeys(node.inputs))
    order = list(dict.fromkeys(reversed(new.values())))[::-1]
    return Graph(order, [new[node] for node in graph.outputs])
