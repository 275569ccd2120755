"""Tell apart the calls of a layer that ran more than once, as an RNN does at each time step."""

from collections import Counter
from collections.abc import Mapping
from itertools import count

from .capture import Node

Use = tuple[Node, str]  # a parameter, and the name of a function that takes it


def split_calls(nodes: list[Node], users: Mapping[Node, list[Node]]) -> list[list[Node]]:
    """Divide one layer's nodes, which are in the order of their running, among its calls.

    A call uses a parameter in one way only once. So the last use belongs to the last call, the
    one before it to the call before, and the other nodes go with the uses that feed them.
    """
    back: dict[Node, int] = {}  # how many calls come after the one that a node is in
    floor: dict[Node, int] = {}  # how many there must be, given what the node feeds
    taken: dict[Use, set[int]] = {}
    for node in reversed(nodes):
        floor[node] = max((floor[user] for user in users[node] if user in floor), default=0)
        if uses := [taken.setdefault(use, set()) for use in _uses(node)]:
            free = (n for n in count(floor[node]) if not any(n in used for used in uses))
            floor[node] = back[node] = next(free)
            for used in uses:
                used.add(back[node])

    first = max(back.values(), default=0)
    if any(used == {first} for used in taken.values()):  # no later call would begin as this one
        back = dict.fromkeys(back, 0)
    for node in nodes:
        # What a sublayer does before it reaches its parameters goes with those, further below.
        fed = [
            back[x] for x in node.inputs if x in back and x.layer[: len(node.layer)] == node.layer
        ]
        if fed and node not in back:
            back[node] = min(fed)
    for node in reversed(nodes):
        if node not in back:
            back[node] = max((back[user] for user in users[node] if user in back), default=0)
    return [part for call in _grouped(nodes, back) for part in _apart(call)]


def _uses(node: Node) -> set[Use]:
    return {(x, node.name) for x in node.inputs if x.kind == "parameter"}


def _grouped(nodes: list[Node], back: Mapping[Node, int]) -> list[list[Node]]:
    calls: dict[int, list[Node]] = {}
    for node in nodes:
        calls.setdefault(back[node], []).append(node)
    return [calls[number] for number in sorted(calls, reverse=True)]


def _apart(nodes: list[Node]) -> list[list[Node]]:
    """Part unconnected uses of the same parameters, such as a table that is also the head."""
    leader = {node: node for node in nodes}

    def find(node: Node) -> Node:
        while leader[node] is not node:
            leader[node] = leader[leader[node]]
            node = leader[node]
        return node

    for node in nodes:
        for source in node.inputs:
            if source in leader:
                leader[find(source)] = find(node)
    parts: dict[Node, list[Node]] = {}
    for node in nodes:
        parts.setdefault(find(node), []).append(node)
    held = Counter(x for part in parts.values() for x in {x for n in part for x, _ in _uses(n)})
    return list(parts.values()) if set(held.values()) == {len(parts)} else [nodes]
