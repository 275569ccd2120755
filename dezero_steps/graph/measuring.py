"""The range and size of each value and gradient in a graph, and where its first nan is."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ..errors import CourseError
from .capture import Graph, Node
from .listening import borrowed, run_backward
from .words import array_of

RUNS_EACH = 4  # an engine without an order can take a time that doubles with each function


class Measure(NamedTuple):
    """Of an array's finite elements: the least, the greatest, and the root of the mean square."""

    low: float
    high: float
    size: float
    nans: int = 0
    infinities: int = 0


def measure(value: Any) -> Measure | None:
    """Measure an array of numbers, or a variable's. Anything else has no measure."""
    data = array_of(value)
    data = np.asarray(data) if isinstance(data, int | float) else data
    if getattr(getattr(data, "dtype", None), "kind", "O") not in "biufc" or not data.size:
        return None
    with np.errstate(all="ignore"):
        flat = data.ravel("K")
        flat = abs(flat) if flat.dtype.kind == "c" else flat
        flat = flat if flat.dtype in (np.float32, np.float64) else flat.astype(np.float64)
        low, high, nans, infinities = float(flat.min()), float(flat.max()), 0, 0
        if not (math.isfinite(low) and math.isfinite(high)):
            nans, infinities = int((flat != flat).sum()), int((abs(flat) == math.inf).sum())
            flat = flat[abs(flat) < math.inf]
            if not flat.size:
                return Measure(math.nan, math.nan, math.nan, nans, infinities)
            low, high = float(flat.min()), float(flat.max())
        unit, peak = 1.0, max(-low, high)
        if peak and not 1e-12 < peak < 1e12:  # or the squares would leave a float's range
            unit, flat = peak, flat.astype(np.float64) / peak
        size = unit * math.sqrt(float(flat.dot(flat)) / flat.size)
    return Measure(low, high, size, nans, infinities)


@dataclass
class Gradients:
    """What a backward pass did: each variable's gradient, and the functions in their order."""

    measures: dict[Node, Measure] = field(default_factory=dict)
    order: list[Node] = field(default_factory=list)
    first_nan: Node | None = None  # the first function to send one back


def measure_gradients(graph: Graph, output: Any, options: Mapping[str, Any]) -> Gradients:
    """Run a pass of our own, since most steps drop a gradient as soon as it has been used."""
    found, users = Gradients(), graph.users()

    def note(variables: list[Node]) -> None:
        for node in variables:
            if result := measure(getattr(node.source, "grad", None)):
                found.measures[node] = result

    def listen(function: Node, run: Callable[[], Any]) -> Any:
        if len(found.order) > RUNS_EACH * len(graph.nodes):
            raise CourseError("There is no pass to show, since backward repeats itself too often.")
        found.order.append(function)
        note(users[function])
        gxs = run()
        if found.first_nan is None:
            sent = zip(function.inputs, gxs if isinstance(gxs, tuple | list) else [gxs])
            if any(x.kind != "constant" and _has_nan(array_of(gx)) for x, gx in sent):
                found.first_nan = function
        return gxs

    with borrowed(graph, listen, afresh=True), np.errstate(all="ignore"):
        run_backward(output, options)
        note([node for node in graph.nodes if not node.inputs])
    return found


def _has_nan(data: Any) -> bool:
    return bool(getattr(data, "size", 0)) and math.isnan(abs(data.max()))
