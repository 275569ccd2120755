"""A computational graph, written in Graphviz's DOT language."""

from pathlib import Path

from ..core import Function, Variable
from .files import FilePath, atomic_file


def quote(text: str) -> str:
    """Put text in quotation marks, so that Graphviz shows it as typed."""
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
    return f'"{escaped}"'


def _describe(node: Variable | Function, verbose: bool) -> str:
    if isinstance(node, Function):
        return f"label={quote(type(node).__name__)}, shape=box, fillcolor=lightblue"
    words = [] if node.name is None else [str(node.name)]
    if verbose and node.data is not None:
        words.append(f"{node.shape} {node.dtype}")
    return f"label={quote(': '.join(words).strip())}, fillcolor=khaki"


def get_dot_graph(output: Variable, verbose: bool = True) -> str:
    """Describe all that `output` was computed from. `verbose` adds shapes and dtypes."""
    lines = ["node [style=filled]"]
    ids: dict[Variable | Function, str] = {}
    funcs: list[Function] = []

    def visit(node: Variable | Function) -> str:
        """Return the node's id. The first time that we meet it, declare it too."""
        if node not in ids:
            ids[node] = f"n{len(ids)}"  # counting, unlike id(), gives the same text on every run
            lines.append(f"{ids[node]} [{_describe(node, verbose)}]")
            if isinstance(node, Function):
                funcs.append(node)
            elif node.creator is not None:
                lines.append(f"{visit(node.creator)} -> {ids[node]}")
        return ids[node]

    visit(output)
    while funcs:
        f = funcs.pop()
        for x in f.inputs:
            lines.append(f"{visit(x)} -> {ids[f]}")
    return "digraph {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def plot_dot_graph(output: Variable, verbose: bool = True, to_file: FilePath = "graph.png") -> None:
    """Draw the graph into a file, whose ending gives the format."""
    import pygraphviz  # here, so that the rest of the framework needs nothing but NumPy

    kind = Path(to_file).suffix.lower().removeprefix(".")
    if kind not in ("png", "svg", "pdf", "dot"):
        raise ValueError(f"to_file must end in .png, .svg, .pdf or .dot, but is {str(to_file)!r}")
    graph = pygraphviz.AGraph(string=get_dot_graph(output, verbose))
    with atomic_file(to_file) as file:
        file.write(graph.draw(format=kind, prog="dot"))
