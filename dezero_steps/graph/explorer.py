"""`explore`: a graph of any size, to open layer by layer."""

import os
from collections.abc import Mapping
from typing import Any

from .. import web
from ..errors import CourseError
from . import engine
from .atlas import Atlas
from .capture import TooLarge, capture, is_lazy, variables_in
from .drawing import check_direction, picture_of
from .fold import census
from .levels import top_level
from .measuring import Gradients, measure_gradients
from .models import Model
from .outline import Outline
from .picture import Picture, bundle
from .timing import Timing
from .words import count

MAX_NODES = 20_000
UNRUN = "Run this cell to open the layers, search, and read shapes and gradients."


class Explorer:
    """A graph to explore. It shows itself in a notebook, and `str` lists its top level."""

    def __init__(self, title: str, picture: Picture, data: dict[str, Any]) -> None:
        self.title = title
        self.picture = picture  # the top level, as `draw` shows a large model, but with no values
        self._data = data  # and no variable, whose arrays a notebook's `Out` would keep alive

    def html(self) -> str:
        still = web.notice(UNRUN) + self.picture.html(self.title)
        return web.widget("explorer", self._data, still)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a web page that needs no other file and no network."""
        web.save_page(path, self.title, self.html)

    def __repr__(self) -> str:
        return repr(self.picture)

    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> dict[str, str]:
        return bundle(repr(self), self.html)


def explore(
    *outputs: Any,
    names: Mapping[str, Any] | None = None,
    model: Any = None,
    gradients: bool = True,
    direction: str | None = None,
    profile: Any = None,
) -> Explorer:
    """Show the computation that led to `outputs` one level at a time, leaving it as it is.

    names: labels, as in `{"x": x}`. Other variables show their own `name`.
    model: a layer. Its sublayers become boxes that open.
    gradients: run the first output's `backward` to measure every gradient, and then undo it.
    direction: "LR" or "TB". By default, the one that fits each level.
    profile: the `p` of the `with profile() as p:` in which they were computed, to colour by time.
    """
    check_direction(direction)
    variables = variables_in(outputs)
    layers = None if model is None else Model(model)
    try:
        graph = capture(variables, names, limit=MAX_NODES)
    except TooLarge:
        raise CourseError(
            f"explore shows at most {MAX_NODES:,} functions and variables, and this graph has "
            "more. Explore fewer time steps or layers, or use draw."
        ) from None
    outline = Outline(graph, layers, names)
    notes, found, timing = [], Gradients(), Timing(graph, profile)
    if not any(node.inputs for node in graph.nodes):
        notes.append("No function is recorded here. Was the output computed under no_grad?")
    elif layers and not any(id(node.source) in layers.paths for node in graph.nodes):
        notes.append("No parameter of this model is in the graph. Did another model compute it?")
    if timing.missing:
        notes.append(
            f"The profile has no time for {count(timing.missing, 'function')} here. It knows only "
            "those that ran in its block, and outside jit."
        )
    if gradients and hasattr(variables[0], "backward") and not is_lazy(variables[0]):
        try:
            found = measure_gradients(graph, variables[0], {})
        except CourseError as error:
            notes.append(str(error))
    title = f"{outline.root.title} of {census(graph.nodes)}"
    picture = picture_of(top_level(outline)[0], title, False, direction)
    data = Atlas(outline, found, timing).data(direction) if engine.available() else {}
    return Explorer(title, picture, data | {"note": " ".join(notes)})
