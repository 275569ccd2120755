"""Putting new nodes in the place of old ones, even where that changes the order of the work."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from ..config import Switch, using_config
from ..core import Function, Variable, as_tuple
from ..lazy.graph import add_node, lazy_results
from ..lazy.nodes import Node, node_of
from ..lazy.passes import Program, _copy, is_pure
from ..levels import Level


class Builder(Level):
    """Makes a node of each call, even of a call on parameters alone."""

    def intercept(self, f: Function, inputs: list[Variable]) -> Any:
        return add_node(f, inputs, lazy_results(as_tuple(f.describe(*inputs)), inputs))[0]


def building() -> Switch:
    """In this block, a pass writes its new nodes as ordinary code."""
    return using_config("level", Builder())


def patch(program: Program, better: Mapping[Variable, Variable]) -> Program:
    """Use `better[y]`, which new nodes compute from the program's values, in place of each such y.

    Nodes keep their order, except that whatever a new node needs is brought forward.
    """
    if not better:
        return program
    known = {x for node in program.nodes for x in node.inputs} - set(program.results())
    new = {x: x for x in known}
    nodes: list[Node] = []
    for first in program.results():
        stack = [first]  # a loop, since a recurrent network is too deep for recursion
        while stack:
            y = stack[-1]
            sources = [better[y]] if y in better else getattr(node_of(y), "inputs", ())
            if y not in new and (missing := [x for x in sources if x not in new]):
                stack += reversed(missing)
                continue
            stack.pop()
            if y in better:
                new[y] = new[better[y]]
            elif y not in new and (old := node_of(y)) is not None:
                inputs = [new[x] for x in old.inputs]
                is_same = all(a is b for a, b in zip(inputs, old.inputs))
                nodes.append(old if is_same else _copy(old, inputs))
                new.update(zip(old.outputs, nodes[-1].outputs))
            else:
                new.setdefault(y, y)  # a number that the pass wrote
    moved = new | {old: new.get(y, y) for old, y in program.moved.items()}
    outputs = [new.get(y, y) for y in program.outputs]
    return Program([node.f for node in live(nodes, outputs)], outputs, moved)


def live(nodes: list[Node], outputs: list[Variable]) -> list[Node]:
    """Keep the nodes that have effects, or that these outputs need."""
    needed, kept = set(outputs), []
    for node in reversed(nodes):
        if not is_pure(node.f) or not needed.isdisjoint(node.outputs):
            needed.update(node.inputs)
            kept.append(node)
    return kept[::-1]


def count_uses(program: Program) -> Counter[Variable]:
    """Count how often each value is read, by a node or as an output."""
    return Counter([*program.outputs, *(x for node in program.nodes for x in node.inputs)])


def stretches(program: Program) -> dict[Node, int]:
    """Count the effects before each node. Only nodes with the same count may be merged."""
    counts, effects = {}, 0
    for node in program.nodes:
        effects += not is_pure(node.f)
        counts[node] = effects
    return counts
