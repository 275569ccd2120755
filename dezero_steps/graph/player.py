"""`play`: record backward passes, and show them with buttons to step through."""

import os
import re
from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

from .. import web
from ..errors import CourseError
from .capture import Graph, TooLarge, capture, is_lazy, variables_in
from .drawing import check_direction
from .explorer import MAX_NODES as MAX_NODES_BY_LAYER
from .layers import assign_layers
from .models import Model
from .outline import Outline
from .passes import Pass
from .picture import PAGE_WIDTH, bundle
from .recording import Frame, call_names, record
from .strides import record_layers
from .tracing import Tracer
from .words import count, listing, one_line

MAX_NODES = 2000
MAX_NODES_WITH_CODE = 200
MAX_PASSES = 3
SCREENFUL = 80  # a model with more nodes is played by layer
STILLS, LISTED = 500, 40  # without a script: nodes in all of a pass's pictures, and frames
UNRUN = "Run this cell to step through the pass with buttons. Until then, click a frame to open it."

Names = Mapping[str, Any] | None


class Player:
    """Backward passes to step through. `str` lists every frame."""

    def __init__(self, passes: list[Pass]) -> None:
        self.passes = passes

    @property
    def frames(self) -> list[Frame]:
        """The frames of the first pass: the start, one for each function run, and the end."""
        return self.passes[0].frames

    def html(self) -> str:
        return web.widget("player", [one.data() for one in self.passes], self._stills())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a web page that needs no other file and no network."""
        web.save_page(path, f"Backward pass: {listing([p.title for p in self.passes])}", self.html)

    def _stills(self) -> str:
        """List the frames for a reader who has no script: with pictures, if the graph is small."""
        total = max(len(one.frames) for one in self.passes)
        parts = [web.notice(UNRUN)]
        for i in range(total):
            if total > LISTED and LISTED - 2 <= i < total - 1:
                parts += [web.notice(f"{total - LISTED + 1:,} more frames")] * (i == LISTED - 2)
                continue
            # A pass that is shorter than its neighbour stays on its last frame.
            shown = [(one, min(i, len(one.frames) - 1)) for one in self.passes]
            headline = " | ".join(dict.fromkeys(one.headline(one.frames[n]) for one, n in shown))
            parts.append(
                f"<details{' open' * (i == total - 1)}><summary>{i}. {escape(headline)}</summary>"
                f"{''.join(_still(one, number) for one, number in shown)}</details>"
            )
        return "".join(parts)

    def __repr__(self) -> str:
        return "\n\n".join(one.text() for one in self.passes)

    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> dict[str, str]:
        return bundle(repr(self), self.html)


def _still(one: Pass, number: int) -> str:
    frame = one.frames[number]
    lines = [f"<b>{escape(one.title)}</b>", escape(frame.caption)]
    lines += [frame.warning and f"<b>⚠ {escape(frame.warning)}</b>", escape(one.queue(frame))]
    words = "".join(f"<div>{line}</div>" for line in lines if line)
    if len(one.graph.nodes) * len(one.frames) > STILLS:
        return words
    picture = one.pictures[number]
    return (
        '<div style="display:inline-block;vertical-align:top;max-width:100%;'
        f'width:{max(picture.width, 340)}px;margin:6px 12px 6px 0">'
        f"{words}{picture.html(frame.caption)}</div>"
    )


def play(
    *outputs: Any,
    names: Names | Sequence[Names] = None,
    titles: Sequence[str] | None = None,
    model: Any = None,
    forward: Any = None,
    code: bool = False,
    by: str | None = None,
    direction: str | None = None,
    **backward_options: Any,
) -> Player:
    """Show what each output's own `backward` does, one function a frame, and then undo it.

    names: labels, as in `{"x": x}`, or a list with one such dict for each output.
    titles: one for each output. By default, the step that it comes from.
    model: a layer. Nodes are grouped by its sublayers, and parameters are named by path.
    forward: when playing from a gradient, the output of the forward pass, or a list with one for
        each output. It is drawn too, and all else is marked as backward.
    code: show the source of `backward` too, with its queue, and step through it line by line.
    by: "function", or "layer" for a frame to each layer of `model`, as a large model gets anyway.
    direction: "LR" or "TB". By default, the one that fits a notebook.
    Other keywords go to `backward`. With `create_graph=True`, the backward graph is seen to grow.
    """
    variables = variables_in(outputs)
    if any(is_lazy(y) for y in variables):
        raise CourseError(
            "A lazy graph has no backward pass to play. Try draw(*grad([y], [x]), forward=y)."
        )
    if len(variables) > MAX_PASSES:
        raise CourseError(f"play shows at most {MAX_PASSES} passes, but got {len(variables)}.")
    check_direction(direction)
    if by not in (None, "function", "layer"):
        raise CourseError(f'by must be "function" or "layer", but is {by!r}.')
    if by == "layer" and (code or model is None):
        raise CourseError('by="layer" needs model=, and cannot go with code=True.')
    labels: Sequence[Any] = names if isinstance(names, list | tuple) else [names] * len(variables)
    titles = [titles] if isinstance(titles, str) else titles or [_title(y) for y in variables]
    origins = forward if isinstance(forward, list | tuple) else [forward] * len(variables)
    for argument, given in (("names", labels), ("titles", titles), ("forward", origins)):
        if len(given) != len(variables):
            wanted = count(len(variables), "output")
            raise CourseError(f"{argument} needs one entry each for {wanted}, not {len(given)}.")

    layers = None if model is None else Model(model)
    may_stride = layers is not None and by != "function" and not code
    limit = MAX_NODES_BY_LAYER if may_stride else MAX_NODES_WITH_CODE if code else MAX_NODES
    width = PAGE_WIDTH // max(len(variables), 2 if code else 1)
    passes = []
    for output, label, title, origin in zip(variables, labels, titles, origins):
        try:
            graph = capture(
                [output], label, [] if origin is None else variables_in([origin]), limit
            )
        except TooLarge:
            raise _too_large(limit) from None
        tracer = None
        if may_stride and (by == "layer" or len(graph.nodes) > SCREENFUL):
            graph, frames = record_layers(Outline(graph, layers, label), backward_options)
        else:
            if layers:
                assign_layers(graph, layers, label)
            _name_everything(graph)
            if code and hasattr(output, "backward"):  # without one, `record` says so
                tracer = Tracer(output, {n: n.name for n in graph.nodes} | call_names(graph))
            frames = record(graph, backward_options, tracer)
            if len(graph.nodes) + sum(len(frame.built) for frame in frames) > limit:
                raise _too_large(limit)
        passes.append(Pass(one_line(title, 80), graph, frames, width, direction, tracer))
    return Player(passes)


def _too_large(limit: int) -> CourseError:
    way_out = {
        MAX_NODES_WITH_CODE: "Leave out code=True, or play a part of it.",
        MAX_NODES: 'Play it with model= and by="layer", or use explore.',
    }.get(limit, "Play a part of it, or use draw.")
    return CourseError(f"play shows at most {limit:,} nodes, and this graph has more. {way_out}")


def _title(output: Any) -> str:
    step = re.search(r"step(\d+)", type(output).__module__)
    return f"step {int(step[1])}" if step else type(output).__name__


def _name_everything(graph: Graph) -> None:
    """Captions speak of every variable that can have a gradient, so each needs a name."""
    speakers = [node for node in graph.nodes if node.kind != "constant"]
    for node, symbol in Graph(speakers, []).symbols().items():
        node.name = symbol
