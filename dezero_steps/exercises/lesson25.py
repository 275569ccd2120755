"""Exercises of lesson 25."""

import html
import re
from typing import Any

import graphviz
import pygraphviz

from ..graph import render
from .registry import Wrong, exercise


def _read(graph: Any) -> tuple[list[str], list[tuple[str, str]]]:
    """The sorted labels of an answer's nodes, and of the two ends of each edge."""
    if not isinstance(graph, graphviz.Digraph):
        raise Wrong(f"Return the `graphviz.Digraph` itself, not {type(graph).__name__}.")
    parsed = pygraphviz.AGraph(string=render(graph).dot)  # render explains any fault in the DOT
    labels = {node: str(node.attr.get("label") or node) for node in parsed.nodes()}
    labels = {node: str(node) if text == r"\N" else text for node, text in labels.items()}
    return sorted(labels.values()), sorted((labels[a], labels[b]) for a, b in parsed.edges())


def _arrows(edges: list[tuple[str, str]]) -> str:
    return ", ".join(f"{tail} -> {head}" for tail, head in edges) or "none"


_CHAIN = """
    import graphviz

    def chain(labels):
        graph = graphviz.Digraph()
        for i, label in enumerate(labels):
            graph.node(f"n{i}", graphviz.escape(label.replace("&", "&amp;")))
            if i > 0:
                graph.edge(f"n{i - 1}", f"n{i}")
        return graph
"""


@exercise(
    "25.chain",
    hints=(
        "A label may repeat, so it cannot be the id. What is different for every item of a list?",
        'Loop with `enumerate`. Add the node `f"n{i}"` with an escaped label, and for every i but '
        "0 an edge to it from the node before.",
    ),
    solution=_CHAIN,
    reason="The position says which node it is, and the escaped label only says what to show.",
    mistakes={
        """
        import graphviz
        def chain(labels):
            graph = graphviz.Digraph()
            graph.edges(zip(labels, labels[1:]))
            return graph
        """: "One id means one node",
        _CHAIN.replace("i > 0", "True"): "An edge creates",
        _CHAIN.replace('graphviz.escape(label.replace("&", "&amp;"))', "label"): "graphviz.escape",
        _CHAIN.replace('.replace("&", "&amp;")', ""): "`&amp;`",
    },
)
def chain(answer: Any) -> None:
    for labels in (["x", "Square", "Exp", "Square", "y"], ["x"]):
        nodes, edges = _read(answer(list(labels)))
        if len(nodes) != len(labels):
            cause = "An edge creates any node that it mentions: check the ids at both ends."
            if len(nodes) < len(labels):
                cause = "One id means one node, so each label needs a node with an id of its own."
            raise Wrong(f"{labels} gave {len(nodes)} nodes, not {len(labels)}. {cause}")
        if nodes != sorted(labels):
            raise Wrong(f"{labels} gave nodes labelled {nodes}. Pass each label after its id.")
        right = list(zip(labels, labels[1:]))
        if edges != sorted(right):
            raise Wrong(f"{labels} gave the edges {_arrows(edges)}, not {_arrows(right)}.")

    for label, cure in {
        r"data\new": "Pass the label through `graphviz.escape`.",
        "<loss>": "Pass the label through `graphviz.escape`, last of all.",
        "&lt;": "Write each `&` as `&amp;`.",
    }.items():
        lines = re.findall(r">([^<>]*)</text>", render(answer([label])).svg)
        shown = " / ".join(html.unescape(line) for line in lines)
        if shown != label:
            raise Wrong(f"The label `{label}` is drawn as `{shown}`. {cure}")


_EXPRESSION = """
    import itertools

    import graphviz

    def expression_graph(expression):
        graph = graphviz.Digraph()
        numbers = itertools.count()

        def add(item):
            if isinstance(item, str):
                graph.node(f"input_{item}", item)
                return f"input_{item}"
            name, *arguments = item
            node_id = f"f{next(numbers)}"
            graph.node(node_id, name, shape="box")
            for argument in arguments:
                graph.edge(add(argument), node_id)
            return node_id

        add(expression)
        return graph
"""


@exercise(
    "25.expression_graph",
    hints=(
        "Write an inner function that adds one expression to the graph, and returns its id.",
        "For a string, make the id from the name. For a tuple, take a new number for the id, and "
        "draw an edge to it from whatever the inner function returns for each argument.",
    ),
    solution=_EXPRESSION,
    reason="Ids decide what is shared: an input's comes from its name, and a call's is always new.",
    mistakes={
        _EXPRESSION.replace('f"f{next(numbers)}"', "name"): "Each call needs",
        _EXPRESSION.replace("in arguments", "in set(arguments)"): "used twice",
        _EXPRESSION.replace("add(argument), node_id", "node_id, add(argument)"): "wrong way",
    },
    harmless={
        "graph.node(node_id, name, shape='box') -> graph.node(node_id, name)": (
            "the task asks for no shapes"
        ),
    },
)
def expression_graph(answer: Any) -> None:
    cases = [
        (("Add", ("Mul", "x", "x"), "y"), "Add Mul x y", "Mul>Add x>Mul x>Mul y>Add"),
        (
            ("Add", ("Exp", ("Exp", "x")), ("Exp", "y")),
            "Add Exp Exp Exp x y",
            "Exp>Add Exp>Add Exp>Exp x>Exp y>Exp",
        ),
        ("x", "x", ""),
    ]
    for expression, labels, arrows in cases:
        right_nodes = labels.split()
        right = [(tail, head) for tail, head in (arrow.split(">") for arrow in arrows.split())]
        nodes, edges = _read(answer(expression))
        if nodes != right_nodes:
            cause = ""
            if nodes.count("x") > 1:
                cause = " An input is one node, however often it is used: reuse its id."
            elif 0 < nodes.count("Exp") < right_nodes.count("Exp"):
                cause = " Each call needs an id of its own, even of the same function."
            raise Wrong(f"{expression!r} gave the nodes {nodes}, not {right_nodes}.{cause}")
        if edges != right:
            cause = ""
            if sorted((head, tail) for tail, head in edges) == right:
                cause = " They point the wrong way: values flow from argument to function."
            elif set(edges) == set(right) and len(edges) < len(right):
                cause = " An argument that is used twice has two edges."
            raise Wrong(
                f"{expression!r} gave the edges {_arrows(edges)}, not {_arrows(right)}.{cause}"
            )
