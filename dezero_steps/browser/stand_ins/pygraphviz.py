"""The part of pygraphviz that the course uses, on the browser's own build of Graphviz."""

import json
from functools import cached_property
from typing import Any

from dezero_steps.browser import limits, page
from dezero_steps.graph.picture import FONT

FORMATS = ("svg", "dot", "json0", "dot_json")  # PNG and PDF need Cairo


class Node(str):
    attr: dict[str, Any]


class Edge(tuple[Node, Node]):
    attr: dict[str, Any]


class AGraph:
    def __init__(self, string: str = "graph {}") -> None:
        self.source = string
        self.graph_attr: dict[str, Any] = {}

    def draw(self, format: str, prog: str = "dot") -> bytes:
        if format not in FORMATS:
            raise limits.Lacking(f"a Graphviz that writes {format.upper()}")
        # This Graphviz knows the widths of Arial's letters, but only by that name alone.
        result = json.loads(page.graphviz(self.source.replace(FONT, "Arial"), format, prog))
        if result["status"] != "success":
            errors = (e["message"] for e in result["errors"] if e.get("level") != "warning")
            raise ValueError(next(errors, "it holds no graph"))
        return str(result["output"]).replace('family="Arial"', f'family="{FONT}"').encode()

    def layout(self, prog: str) -> None:
        """`draw` lays the graph out."""

    def is_directed(self) -> bool:
        return bool(self._parsed["directed"])

    def nodes(self) -> list[Node]:
        return list(self._nodes.values())

    def edges(self) -> list[Edge]:
        edges = []
        for found in self._parsed.get("edges", []):
            edges.append(Edge((self._nodes[found["tail"]], self._nodes[found["head"]])))
            edges[-1].attr = found
        return edges

    @cached_property
    def _parsed(self) -> Any:
        return json.loads(self.draw("dot_json"))

    @cached_property
    def _nodes(self) -> dict[int, Node]:
        nodes = {}
        for found in self._parsed.get("objects", [])[self._parsed["_subgraph_cnt"] :]:
            node = nodes[found["_gvid"]] = Node(found["name"])
            node.attr = found
        return nodes
