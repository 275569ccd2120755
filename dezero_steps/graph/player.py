"""`play`: recorded backward passes as pictures, with controls that need no script."""

import os
import re
import unicodedata
from collections.abc import Mapping, Sequence
from html import escape
from itertools import product
from pathlib import Path
from string import Template
from typing import Any

from ..errors import CourseError
from ..files import write_atomically
from .capture import Graph, Node, capture, is_lazy, variables_in
from .dot import ARROW, GRADIENT, LARGE, MUTED, SMALL, Look, look_of, to_dot
from .drawing import best_fit
from .layers import assign_layers
from .picture import PAGE_WIDTH, Picture
from .recording import Frame, call_names, record
from .words import count, listing, one_line

MAX_NODES = 80
MAX_PASSES = 3
RUNNING, FAULT = "#1f63bd", "#c62f21"

Names = Mapping[str, Any] | None


class Pass:
    """One backward pass: its frames, and a picture of each, all with one layout."""

    def __init__(self, title: str, graph: Graph, frames: list[Frame], width: int) -> None:
        self.title, self.frames = title, frames
        self._calls = call_names(graph)
        graph = Graph([*graph.nodes, *(n for frame in frames for n in frame.built)], graph.outputs)
        _check_size(graph)
        looks = [{node: _look(node, frame) for node in graph.nodes} for frame in frames]
        for i, frame in enumerate(frames):
            for node, earlier in product(frame.built, looks[:i]):
                earlier[node].style["style"] = "invis"  # it holds its place in the layout
        for node in graph.nodes:
            _fix_size([look[node] for look in looks])
        direction, _ = best_fit(lambda way: Picture(to_dot(graph, looks[0], way)), width)
        self.pictures = [
            Picture(to_dot(graph, look, direction, frame.running))
            for look, frame in zip(looks, frames)
        ]

    def text(self) -> str:
        lines = [f"Backward pass: {self.title}"]
        for number, frame in enumerate(self.frames):
            lines.append(f"{number}. {frame.caption}")
            changes = [f"{n.name}.grad {_change(n, frame)}" for n in frame.changed]
            notes = [", ".join(changes), frame.warning and f"! {frame.warning}", self._queue(frame)]
            lines += [f"   {note}" for note in notes if note]
        final = [f"{n.name}.grad = {grad}" for n, grad in self.frames[-1].gradients.items()]
        return "\n".join([*lines, f"Final gradients: {', '.join(final)}"])

    def html(self, number: int) -> str:
        """Show one frame. A pass that is shorter than its neighbour stays on its last."""
        number = min(number, len(self.frames) - 1)
        frame = self.frames[number]
        warning = f'<div class="dz-warning"><b>⚠ {escape(frame.warning)}</b></div>'
        return (
            '<div class="dz-pass" style="display:inline-block;vertical-align:top;'
            f'max-width:100%;width:{max(self.pictures[0].width, 340)}px;margin:6px 12px 6px 0">'
            f'<div class="dz-words"><div class="dz-title"><b>{escape(self.title)}</b></div>'
            f'<div class="dz-caption">{escape(frame.caption)}</div>'
            f"{warning if frame.warning else ''}"
            f'<div class="dz-waiting">{escape(self._queue(frame))}</div></div>'
            f"{self.pictures[number].html(frame.caption)}</div>"
        )

    def headline(self, number: int) -> str:
        frame = self.frames[min(number, len(self.frames) - 1)]
        if frame.running is None:
            return frame.caption.rstrip(".")
        return self._calls[frame.running] + (" ⚠" if frame.warning else "")

    def _queue(self, frame: Frame) -> str:
        waiting = listing([self._calls[node] for node in frame.waiting])
        return waiting and f"Waiting: {waiting}."


class Player:
    """Backward passes to step through. `str` lists every frame."""

    def __init__(self, passes: list[Pass]) -> None:
        self.passes = passes

    @property
    def frames(self) -> list[Frame]:
        """The frames of the first pass: the start, one for each function run, and the end."""
        return self.passes[0].frames

    def html(self) -> str:
        total = max(len(one.frames) for one in self.passes)
        buttons, frames, rules = [], [], []
        for i in range(total):
            faulty = any(frame.warning for one in self.passes for frame in one.frames[i : i + 1])
            buttons.append(
                f'<label><input type="radio" name="frame" aria-label="Frame {i}"'
                ' data-lm-suppress-shortcuts="true"'  # or JupyterLab takes the arrow keys
                f'{" checked" * (i == 0)}><span class="dz-number{" dz-faulty" * faulty}">{i}</span>'
                '<span class="dz-previous"></span><span class="dz-next"></span></label>'
            )
            headline = " | ".join(dict.fromkeys(one.headline(i) for one in self.passes))
            frames.append(
                f'<details class="dz-frame"{" open" * (i == total - 1)}>'
                f"<summary>{i}. {escape(headline)}</summary>"
                f'<div class="dz-passes">{"".join(one.html(i) for one in self.passes)}</div>'
                "</details>"
            )
            rules.append(f"&:has(label:nth-child({i + 1}) :checked) .dz-frame:nth-child({i + 1})")
        template = Template(Path(__file__).with_name("player.html").read_text(encoding="utf-8"))
        return template.substitute(
            current=",".join(rules), buttons="".join(buttons), frames="".join(frames)
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a web page that needs no other file."""
        if Path(path).suffix.lower() != ".html":
            raise CourseError(f"Cannot save {path}: a player's name must end in .html.")
        title = escape(listing([one.title for one in self.passes]))
        write_atomically(
            path,
            '<!doctype html>\n<html lang="en"><meta charset="utf-8">'
            '<meta name="viewport" content="width=device-width">'
            f'<meta name="color-scheme" content="light dark"><title>Backward pass: {title}</title>'
            '<body style="font-family:system-ui,sans-serif;max-width:900px;margin:2em auto">\n'
            f"{self.html()}</body></html>\n",
        )

    def __repr__(self) -> str:
        return "\n\n".join(one.text() for one in self.passes)

    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> dict[str, str]:
        return {"text/plain": repr(self), "text/html": self.html()}


def play(
    *outputs: Any,
    names: Names | Sequence[Names] = None,
    titles: Sequence[str] | None = None,
    model: Any = None,
    forward: Any = None,
    **backward_options: Any,
) -> Player:
    """Show what each output's own `backward` does, one function a frame, and then undo it.

    names: labels, as in `{"x": x}`, or a list with one such dict for each output.
    titles: one for each output. By default, the step that it comes from.
    model: a layer. Nodes are grouped by its sublayers, and parameters are named by path.
    forward: when playing from a gradient, the output of the forward pass, or a list with one for
        each output. It is drawn too, and all else is marked as backward.
    Other keywords go to `backward`. With `create_graph=True`, the backward graph is seen to grow.
    """
    variables = variables_in(outputs)
    if any(is_lazy(y) for y in variables):
        raise CourseError(
            "A lazy graph has no backward pass to play. Try draw(*grad([y], [x]), forward=y)."
        )
    if len(variables) > MAX_PASSES:
        raise CourseError(f"play shows at most {MAX_PASSES} passes, but got {len(variables)}.")
    labels: Sequence[Any] = names if isinstance(names, list | tuple) else [names] * len(variables)
    titles = [titles] if isinstance(titles, str) else titles or [_title(y) for y in variables]
    origins = forward if isinstance(forward, list | tuple) else [forward] * len(variables)
    for argument, given in (("names", labels), ("titles", titles), ("forward", origins)):
        if len(given) != len(variables):
            wanted = count(len(variables), "output")
            raise CourseError(f"{argument} needs one entry each for {wanted}, not {len(given)}.")

    passes = []
    for output, label, title, origin in zip(variables, labels, titles, origins):
        graph = capture([output], label, [] if origin is None else variables_in([origin]))
        _check_size(graph)
        if model is not None:
            assign_layers(graph, model, label)
        _name_everything(graph)
        frames = record(graph, backward_options)
        passes.append(Pass(one_line(title, 80), graph, frames, PAGE_WIDTH // len(variables)))
    return Player(passes)


def _check_size(graph: Graph) -> None:
    if len(graph.nodes) > MAX_NODES:
        raise CourseError(
            f"play shows at most {MAX_NODES} nodes, but this graph has {len(graph.nodes):,}. "
            "Play a part of it, or use draw."
        )


def _title(output: Any) -> str:
    step = re.search(r"step(\d+)", type(output).__module__)
    return f"step {int(step[1])}" if step else type(output).__name__


def _name_everything(graph: Graph) -> None:
    """Captions speak of every variable that can have a gradient, so each needs a name."""
    speakers = [node for node in graph.nodes if node.kind != "constant"]
    for node, symbol in Graph(speakers, []).symbols().items():
        node.name = symbol


def _change(node: Node, frame: Frame) -> str:
    return f"{frame.changed[node]} → {frame.gradients[node]}"


def _look(node: Node, frame: Frame) -> Look:
    look = look_of(node)
    if node in frame.gradients:
        grad = frame.gradients[node]
        look.detail, look.detail_ink = f"grad {grad}", ARROW if grad == "None" else GRADIENT
        if node in frame.changed:
            look.detail = f"grad {_change(node, frame)}"
            if grad != "None":  # dropping a gradient is shown, but is not the news
                look.stress = True
                look.style.update(color=GRADIENT, fillcolor="#ffe9ef", penwidth="2")
    elif node.kind == "function":
        state = ""
        if node is frame.running:
            state = "again!" if frame.repeated else "too early!" if frame.early else "running"
            fill = FAULT if frame.warning else RUNNING
            look.style.update(color=fill, fillcolor=fill)
            look.ink = look.detail_ink = "white"
            look.stress = True
        elif node in frame.waiting:
            state, look.detail_ink, look.stress = "waiting", RUNNING, True
            look.style.update(color=RUNNING, penwidth="2")
        elif node in frame.done:
            state, look.ink = "done", MUTED
            look.style.update(color="#b8c2cc", fillcolor="#f3f5f7")
        look.detail = " · ".join(filter(None, [look.detail, state]))
    return look


def _fix_size(looks: list[Look]) -> None:
    """Make one node as large in every frame as in its fullest, so that the layout holds still."""

    def points(text: str, size: int) -> float:
        wide = sum(c in "→MWmw" or unicodedata.east_asian_width(c) in "WF" for c in text)
        narrow = sum(c in " .,·!()[]fijlrt" for c in text)
        return size * (0.6 * len(text) + 0.4 * wide - 0.28 * narrow)

    width = 16 + max(
        max(points(look.title + look.beside_title(), LARGE), points(look.detail, SMALL))
        for look in looks
    )
    height = 40 if any(look.detail for look in looks) else 26
    for look in looks:
        look.style.update(fixedsize="true", width=f"{width / 72:.2f}", height=f"{height / 72:.2f}")
