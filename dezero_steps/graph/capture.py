"""Read a graph by attribute, so that every step's classes work, and a learner's own too."""

import math
import weakref
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from ..errors import CourseError
from .words import one_line

Kind = Literal["variable", "constant", "parameter", "placeholder", "function", "fold"]


class TooLarge(Exception):
    """The graph has more nodes than were asked for."""


@dataclass(eq=False, slots=True)
class Node:
    """A variable, a function, or a fold that stands for many of both."""

    source: Any
    kind: Kind
    name: str = ""
    inputs: list["Node"] = field(default_factory=list, repr=False)  # a variable's is its creator
    position: int | None = None  # which of several outputs a variable is
    backward: bool = False
    layer: tuple[str, ...] = ()
    summary: str = ""  # what a fold holds


@dataclass
class Graph:
    nodes: list[Node]  # inputs come before the nodes that use them
    outputs: list[Node]
    note: str = ""  # a line below the picture, such as what folding left out

    def users(self) -> dict[Node, list[Node]]:
        """Map each node to those that it points at: for a function, its outputs."""
        users: dict[Node, list[Node]] = {node: [] for node in self.nodes}
        for node in self.nodes:
            for source in node.inputs:
                users[source].append(node)
        return users

    def symbols(self) -> dict[Node, str]:
        """Give every node something to be called in a sentence: its name, or v1, v2, ..."""
        taken = {node.name for node in self.nodes}
        spare = (f"v{i}" for i in range(1, 2 * len(self.nodes) + 1) if f"v{i}" not in taken)
        return {node: node.name or next(spare) for node in self.nodes}


def variables_in(arguments: Iterable[Any]) -> list[Any]:
    """Check that the arguments are variables, or lists of them as step 11's functions return."""
    found = [v for a in arguments for v in (a if isinstance(a, list | tuple) else [a])]
    for value in found:
        is_bare_box = hasattr(value, "data") and not hasattr(value, "dtype")  # steps 1 to 6
        if not (hasattr(value, "creator") or is_bare_box):
            hint = " A gradient is None until backward has run." if value is None else ""
            raise CourseError(f"Expected a Variable, but got {type(value).__name__}.{hint}")
    if not found:
        raise CourseError("Expected at least one Variable, but got none.")
    return found


def capture(
    outputs: Sequence[Any],
    names: Mapping[str, Any] | None = None,
    forward: Sequence[Any] = (),
    limit: float = math.inf,
) -> Graph:
    """Copy the structure behind `outputs` and `forward` into nodes, changing nothing.

    Raise `TooLarge` as soon as there are more than `limit`.
    """
    if not isinstance(names, Mapping | None):
        raise CourseError('names must be a dict, such as {"x": x}.')
    for name in names or {}:
        if hasattr(name, "creator") or hasattr(name, "data"):
            raise CourseError('names maps each name to its variable: write {"x": x}, not {x: "x"}.')
    known: dict[int, Node] = {}
    nodes = _walk([*forward, *outputs], known, limit)
    graph = Graph(nodes, list(dict.fromkeys(known[id(v)] for v in [*forward, *outputs])))
    for name, variable in (names or {}).items():
        if id(variable) in known:
            known[id(variable)].name = one_line(name)

    gradients = set()
    for node in nodes:
        grad = getattr(node.source, "grad", None)
        if grad is not None and (gradient := known.get(id(grad))):
            gradients.add(gradient)
            if node.name and not gradient.name:
                gradient.name = f"{node.name}.grad"
    roots = forward or [node.source for node in graph.outputs if node not in gradients]
    if 0 < len(roots) < len(graph.outputs):
        ahead = {id(node.source) for node in _walk(roots, {})}
        for node in nodes:
            node.backward = id(node.source) not in ahead
    loose = [n for n in graph.outputs if n in gradients and n.backward and not n.inputs]
    if any(node.kind == "variable" for node in loose):
        graph.note = "A gradient has no creator unless backward ran with create_graph=True."
    return graph


def newly_built(gradients: Sequence[Any], known: dict[int, Node]) -> list[Node]:
    """List the nodes behind `gradients` that are not yet `known`, by id, and add them there."""
    nodes = _walk(gradients, known)
    for node in nodes:
        node.backward = True
    return nodes


def _walk(outputs: Sequence[Any], known: dict[int, Node], limit: float = math.inf) -> list[Node]:
    """List nodes depth first, with a stack of our own: chains outgrow Python's."""
    order: list[Node] = []
    stack: list[tuple[Any, bool, list[Any] | None]] = [(v, False, None) for v in outputs[::-1]]
    while stack:
        source, is_function, inputs = stack.pop()
        if inputs is None:
            if id(source) in known:
                continue
            if len(known) >= limit:
                raise TooLarge
            known[id(source)] = _node(source, is_function)
            inputs = linked(source, "input") if is_function else [_maker(source)]
            inputs = [item for item in inputs if item is not None]
            stack.append((source, is_function, inputs))
            stack.extend((item, not is_function, None) for item in reversed(inputs))
            continue
        node = known[id(source)]
        node.inputs = [known[id(item)] for item in inputs]
        order.append(node)
        if is_function and len(results := linked(source, "output")) > 1:
            for position, result in enumerate(results):
                if getattr(result, "creator", None) is source:
                    if id(result) not in known:
                        known[id(result)] = _node(result, False)
                        stack.append((result, False, [source]))
                    known[id(result)].position = position
    return order


def _maker(variable: Any) -> Any:
    """The function behind a variable. A lazy one has that even where no gradient flows to it."""
    node = getattr(variable, "node", None) if is_lazy(variable) else None
    return getattr(node, "f", None) or getattr(variable, "creator", None)


def linked(function: Any, side: str) -> list[Any]:
    """Read `inputs` or `input` (or the outputs), following weak references."""
    items = getattr(function, side + "s", None)
    if items is None:
        items = [getattr(function, side, None)]
    return [item() if isinstance(item, weakref.ref) else item for item in items]


def _node(source: Any, is_function: bool) -> Node:
    if is_function:
        return Node(source, "function", _function_name(source))
    name = getattr(source, "name", None)
    node = Node(source, "variable", "" if name is None else one_line(name))
    if any(cls.__name__ == "Parameter" for cls in type(source).__mro__):
        node.kind = "parameter"
    elif is_lazy(source):
        node.kind = "placeholder" if _maker(source) is None else "variable"
    elif not getattr(source, "needs_grad", True):
        node.kind = "constant"
    return node


def _function_name(function: Any) -> str:
    """Give the class's name. A `Backward` of a lazy graph also says whose backward it puts off."""
    names = [type(function).__name__]
    while names[-1] == "Backward" and hasattr(function, "f"):
        function = function.f
        names.append(type(function).__name__)
    return " of ".join(names)


def is_lazy(variable: Any) -> bool:
    """Tell whether a variable has no value until it is evaluated."""
    return hasattr(variable, "eval") and hasattr(variable, "creator")
