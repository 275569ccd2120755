"""Tell the story of a backward pass in frames, one for each layer of a model's top level."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from .capture import Graph, Node
from .levels import top_level
from .measuring import measure_gradients
from .outline import Box, Outline, maker
from .recording import Frame
from .words import count, listing, rough


def record_layers(outline: Outline, options: Mapping[str, Any]) -> tuple[Graph, list[Frame]]:
    """Give the top level as a graph, and a frame for each call in it, as the pass reaches it."""
    found = measure_gradients(outline.graph, outline.graph.outputs[-1].source, options)
    graph, drawn = top_level(outline)
    parts = {part: drawn[box] for box in outline.root.children for part in _parts(box)}
    part_of = {node: part for part in parts for node in part.nodes}
    order = list(dict.fromkeys(part_of[function] for function in found.order))
    last = {parts[part]: part for part in order}

    def size(variables: Iterable[Node]) -> str:
        """Give the size of the greatest gradient, or nan if any holds one."""
        measures = [found.measures[node] for node in variables if node in found.measures]
        if any(m.nans or m.infinities for m in measures):
            return "nan" if any(m.nans for m in measures) else str(math.inf)
        return rough(max(m.size for m in measures)) if measures else ""

    shown = {node: size([y]) for y, node in drawn.items() if isinstance(y, Node) and y.inputs}
    caption = f"Backward starts from a gradient of size {size(outline.graph.outputs[-1:])}."
    frames, done = [Frame(caption, dict(shown))], set[Node]()
    for part in order:
        inside = set(part.nodes)
        functions = [node for node in part.nodes if node.kind == "function"]
        taken = {x for f in functions for x in f.inputs if maker(x) not in inside}
        params = {x for x in taken if x.kind == "parameter"}
        node, arriving = parts[part], size(outline.results(part)) or "0"
        deeds = [f"takes a gradient of size {arriving}"]
        deeds += [] if part.node else [f"runs {count(len(functions), 'function')}"]
        deeds += [f"leaves its input with {sent}" for sent in [size(taken - params)] if sent]
        name = f"{part.title} ({part.remark})" if part.remark else part.title
        caption = f"{name} {listing(deeds)}."
        if greatest := size(params):
            caption += f" Its parameters end with gradients of up to {greatest}."
        shown[node] = arriving
        frames.append(Frame(caption, dict(shown), running=node, done=set(done)))
        if found.first_nan in inside and found.first_nan:
            frames[-1].warning = f"Its {found.first_nan.name} sends back the first nan."
        done |= {node} if last[node] is part else set()
    runs = count(len(found.order), "function")
    return graph, [*frames, Frame(f"Backward ends, having run {runs}.", shown, done=done)]


def _parts(box: Box) -> Iterator[Box]:
    """Open stacks and stretches, down to single calls of layers and functions."""
    if box.kind in ("node", "layer"):
        yield box
    else:
        yield from (part for child in box.children for part in _parts(child))
