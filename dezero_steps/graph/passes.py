"""One recorded pass: as text, as still pictures, and as the data that web/player.js plays."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

from .. import web
from .capture import Graph, Node
from .dot import ARROW, GRADIENT, LARGE, MUTED, SMALL, Look, arrows_into, look_of, to_dot
from .drawing import best_fit
from .layout import Arrow, Shape, best_layout, layout, text_width
from .picture import Picture
from .recording import Frame, call_names, some
from .tracing import Moment, Tracer
from .words import one_line

RUNNING, FAULT = "#1f63bd", "#c62f21"
STAGE_HEIGHT = 400

Status = tuple[str, str]  # the line below a node's title, and a class of web/player.css


class Pass:
    """A backward pass: its frames, over one layout."""

    def __init__(
        self,
        title: str,
        graph: Graph,
        frames: list[Frame],
        width: int,
        direction: str | None = None,
        tracer: Tracer | None = None,
    ) -> None:
        self.title, self.frames = title, frames
        self._width, self._direction, self._tracer = width, direction, tracer
        self._calls = call_names(graph)
        self._born = {node: i for i, frame in enumerate(frames) for node in frame.built}
        self.graph = Graph([*graph.nodes, *self._born], graph.outputs)
        self._looks = {node: look_of(node) for node in self.graph.nodes}
        self._moments = self._moments_by_frame(tracer.moments) if tracer else [[] for _ in frames]

    def text(self) -> str:
        lines = [f"Backward pass: {self.title}"]
        queues = self._tracer.queues() if self._tracer else []
        for number, frame in enumerate(self.frames):
            lines.append(f"{number}. {frame.caption}")
            changes = [f"{n.name}.grad {_change(n, frame)}" for n in frame.changed]
            notes = [", ".join(changes), frame.warning and f"! {frame.warning}", self.queue(frame)]
            if self._tracer and self._moments[number]:
                held = self._tracer.locals_at(self._moments[number][-1])
                notes += [f"{name} = [{', '.join(held[name])}]" for name in queues if name in held]
            lines += [f"   {note}" for note in notes if note]
        final = [
            f"{n.name or 'output'}.grad = {grad}" for n, grad in self.frames[-1].gradients.items()
        ]
        return "\n".join([*lines, f"Final gradients: {', '.join(final)}"])

    def headline(self, frame: Frame) -> str:
        if frame.running is None:
            return frame.caption.rstrip(".")
        return self._calls.get(frame.running, frame.running.name) + (" ⚠" if frame.warning else "")

    def queue(self, frame: Frame) -> str:
        waiting = some([self._calls[node] for node in frame.waiting])
        return waiting and f"Waiting: {waiting}."

    @cached_property
    def pictures(self) -> list[Picture]:
        """A still picture of each frame. Each is laid out anew, so this suits few nodes."""
        looks = [self._drawn(number) for number in range(len(self.frames))]
        for node in self.graph.nodes:
            width, height, _ = _shape([look[node] for look in looks])
            size = {"width": f"{width / 72:.2f}", "height": f"{height / 72:.2f}"}
            for look in looks:
                look[node].style.update(size, fixedsize="true")
        direction = (
            self._direction
            or (best_fit(lambda way: Picture(to_dot(self.graph, looks[0], way)), self._width)[0])
        )
        return [
            Picture(to_dot(self.graph, look, direction, frame.running))
            for look, frame in zip(looks, self.frames)
        ]

    def data(self) -> dict[str, Any]:
        """Give a `Pass` of web/player.js, in which a moment holds only what it changes."""
        nodes = self.graph.nodes
        ids = {node: i for i, node in enumerate(nodes)}
        said: dict[Node, set[str]] = {node: set() for node in nodes}
        current: dict[Node, Status] = {}
        frames: list[dict[str, Any]] = []
        for number, frame in enumerate(self.frames):
            moments = []
            for view, about in self._views(number):
                changes = []
                for node in nodes:
                    if (status := self._status(node, view, number)) != current.get(node):
                        current[node] = status
                        said[node].add(status[0])
                        changes.append([ids[node], *status])
                moments.append({"changes": changes, **about})
            # The first frame looks at the output, and the last at what was reached last.
            focus = frame.running or self.frames[max(number - 1, 0)].running
            frames.append(
                {"caption": frame.caption, "warning": frame.warning, "waiting": self.queue(frame)}
                | {"focus": ids[focus or self.graph.outputs[-1]], "moments": moments}
            )

        shapes = []
        for node, look in self._looks.items():
            group = ("backward graph",) if node.backward else tuple(map(one_line, node.layer))
            variants = [Look(look.title, look.value, detail, {}) for detail in said[node]]
            shapes.append(_shape(variants)._replace(group=group))
        arrows = [
            Arrow(ids[source], ids[node], label or "")
            for node in nodes
            for source, label in arrows_into(node)
        ]
        if self._direction:
            found = layout(shapes, arrows, self._direction)
        else:
            found = best_layout(shapes, arrows, self._width, STAGE_HEIGHT)
        return {
            "title": self.title,
            "layout": found,
            "nodes": [
                [node.kind, look.title, look.beside_title(), node.backward]
                for node, look in self._looks.items()
            ],
            "frames": frames,
            "code": self._code(),
        }

    def _code(self) -> dict[str, Any] | None:
        if not self._tracer:
            return None
        lines = [row for s in self._tracer.sources() for row in web.tokens([*s.lines.values()])]
        title = ", ".join(source.title for source in self._tracer.sources())
        return {"title": title, "lines": lines, "queues": self._tracer.queues()}

    def _moments_by_frame(self, moments: list[Moment]) -> list[list[Moment]]:
        """A function's frame begins where the loop takes it in hand, a few lines before it runs."""
        numbers = [moment.runs for moment in moments]
        for i in range(len(moments) - 1, 0, -1):
            if numbers[i] > numbers[i - 1] == numbers[i] - 1 == moments[i - 1].runs:
                function, before = self.frames[numbers[i]].running, moments[max(i - 2, 0)]
                is_new = function is not self.frames[numbers[i] - 1].running
                if function in moments[i - 1].in_hand and is_new and before.runs < numbers[i]:
                    numbers[i - 1] = numbers[i]
        frames: list[list[Moment]] = [[] for _ in self.frames]
        for number, moment in zip(numbers, moments):
            frames[number].append(moment)
        return frames

    def _views(self, number: int) -> Iterator[tuple[Frame, dict[str, Any]]]:
        """Yield a frame as it stands after each of its lines of code, or else just as it ends."""
        frame, moments = self.frames[number], self._moments[number]
        if not (self._tracer and moments):
            yield frame, {}
            return
        places = [(s.file, line) for s in self._tracer.sources() for line in s.lines]
        earlier = self.frames[max(number - 1, 0)]
        start = moments[0].gradients if number == 0 else earlier.gradients
        for moment in moments:
            changed = {n: start[n] for n, now in moment.gradients.items() if now != start[n]}
            view = replace(frame, gradients=dict(moment.gradients), changed=changed)
            if moment is not moments[-1]:
                view.waiting = [f for f in frame.waiting if number and f in earlier.waiting]
            elif moment.gradients == frame.gradients:
                view.changed = frame.changed | changed
            place = places.index((moment.code.co_filename, moment.line))
            yield view, {"line": place, "locals": [*self._tracer.locals_at(moment).items()]}

    def _status(self, node: Node, frame: Frame, number: int) -> Status:
        detail = self._looks[node].detail
        if number < self._born.get(node, 0):
            return detail, "unborn"
        grad = frame.gradients.get(node)
        if node.kind not in ("function", "fold"):
            if node in frame.changed:  # dropping a gradient is shown, but is not the news
                return f"grad {_change(node, frame)}", "empty" if grad == "None" else "changed"
            return (f"grad {grad}", "empty" if grad == "None" else "full") if grad else (detail, "")
        word = state = "waiting" if node in frame.waiting else "done" if node in frame.done else ""
        if node is frame.running:
            word = "again!" if frame.repeated else "too early!" if frame.early else "running"
            state = "faulty" if frame.warning else "running"
        return " · ".join(filter(None, [f"grad {grad}" if grad else detail, word])), state

    def _drawn(self, number: int) -> Mapping[Node, Look]:
        looks = {}
        for node, plain in self._looks.items():
            look = looks[node] = replace(plain, style=dict(plain.style))
            look.detail, state = self._status(node, self.frames[number], number)
            look.stress = state in ("changed", "running", "faulty", "waiting")
            if state == "unborn":
                look.style["style"] = "invis"  # it holds its place in the layout
            elif state in ("empty", "full"):
                look.detail_ink = ARROW if state == "empty" else GRADIENT
            elif state == "changed":
                look.detail_ink = GRADIENT
                look.style.update(color=GRADIENT, fillcolor="#ffe9ef", penwidth="2")
            elif state in ("running", "faulty"):
                fill = FAULT if state == "faulty" else RUNNING
                look.style.update(color=fill, fillcolor=fill)
                look.ink = look.detail_ink = "white"
            elif state == "waiting":
                look.detail_ink = RUNNING
                look.style.update(color=RUNNING, penwidth="2")
            elif state == "done":
                look.ink = MUTED
                look.style.update(color="#b8c2cc", fillcolor="#f3f5f7")
        return looks


def _change(node: Node, frame: Frame) -> str:
    return f"{frame.changed[node]} → {frame.gradients[node]}"


def _shape(looks: list[Look]) -> Shape:
    """Make one node as large in every frame as in its fullest, so that the layout holds still."""
    width = 16 + max(
        max(text_width(look.title + look.beside_title(), LARGE), text_width(look.detail, SMALL))
        for look in looks
    )
    return Shape(round(width), 40 if any(look.detail for look in looks) else 26)
