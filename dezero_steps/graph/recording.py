"""Watch a step's own `backward` at work, and put everything back afterwards.

Nothing here knows the right order. We only listen in on each function's `backward`, so a faulty
engine is recorded doing the faulty thing.
"""

import copy
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..errors import CourseError
from .capture import Graph, Node, newly_built
from .words import array_of, describe, listing, one_line, ordinal

MAX_RUNS = 60

# Each variable's gradient as shown, and a hash that tells two tensors of one shape apart.
Gradients = dict[Node, tuple[str, int]]


@dataclass
class Frame:
    """The state of a pass just after one function has run, or at its start or end."""

    caption: str
    gradients: dict[Node, str]
    running: Node | None = None
    waiting: list[Node] = field(default_factory=list)
    done: set[Node] = field(default_factory=set)
    changed: dict[Node, str] = field(default_factory=dict)  # the gradients that were there before
    repeated: bool = False
    early: bool = False
    warning: str = ""
    built: list[Node] = field(default_factory=list)  # what this frame adds to the backward graph


@dataclass
class _Run:
    function: Node
    before: Gradients
    sent: list[str] = field(default_factory=list)


def record(graph: Graph, options: Mapping[str, Any]) -> list[Frame]:
    """Call `backward(**options)` on the graph's last output, and tell the story in frames."""
    output = graph.outputs[-1].source
    variables = [node for node in graph.nodes if node.kind in ("variable", "parameter")]
    runs: list[_Run] = []
    held: list[dict[Node, Any]] = []  # the gradients themselves, before each run and at the end

    def gradients() -> Gradients:
        held.append({node: getattr(node.source, "grad", None) for node in variables})
        return {node: _fingerprint(grad) for node, grad in held[-1].items()}

    def listener(node: Node) -> Callable[..., Any]:
        backward = node.source.backward

        def listen(*gys: Any, **keywords: Any) -> Any:
            if len(runs) == MAX_RUNS:
                raise CourseError(f"play shows at most {MAX_RUNS} function runs; this has more.")
            runs.append(run := _Run(node, gradients()))
            gxs = backward(*gys, **keywords)
            run.sent = [_short(gx) for gx in (gxs if isinstance(gxs, tuple | list) else [gxs])]
            return gxs

        return listen

    try:
        with _borrowed(graph):
            for node in graph.nodes:
                if node.kind == "function":
                    node.source.backward = listener(node)
            # Steps 7 and 8, whose functions have a single `input`, leave the seed to the caller.
            if hasattr(getattr(output, "creator", None), "input") and output.grad is None:
                output.grad = np.ones_like(output.data)
            output.backward(**options)
            final = gradients()
    except CourseError:
        raise
    except Exception as error:
        cause = one_line(f"{type(error).__name__}: {error}".rstrip(":. "), 300)
        raise CourseError(f"There is no pass to play, since backward raised {cause}.") from error
    frames = list(_frames(graph, runs, final))
    if options.get("create_graph"):
        _add_backward_graph(graph, frames, held)
    return frames


def _add_backward_graph(graph: Graph, frames: list[Frame], held: list[dict[Node, Any]]) -> None:
    """Give each frame the nodes that it recorded, and name each variable's last gradient."""
    known = {id(node.source): node for node in graph.nodes}
    last: dict[Node, Any] = {}
    for frame, gradients in zip(frames, held):
        boxed = {node: grad for node, grad in gradients.items() if hasattr(grad, "creator")}
        last |= boxed
        frame.built = newly_built(list(boxed.values()), known)
        recorded = [node.name for node in frame.built if node.kind == "function"]
        if recorded and frame.running:
            frame.caption += f" This records {listing(recorded)}."
    for node, grad in last.items():
        gradient = known[id(grad)]
        gradient.name = gradient.name or f"{node.name}.grad"


@contextmanager
def _borrowed(graph: Graph) -> Iterator[None]:
    """Lend out the graph with copies of its gradients, which an engine may add to in place."""
    copies: dict[int, Any] = {}  # shared, so that two variables holding one array still do
    with ExitStack() as undo:
        for node in graph.nodes:
            source = node.source
            if node.kind == "function":
                undo.callback(setattr, source, "__dict__", vars(source))
                source.__dict__ = dict(vars(source))
                continue
            for name in ("grad", "creator"):
                if hasattr(source, name):
                    undo.callback(setattr, source, name, getattr(source, name))
            grad = getattr(source, "grad", None)
            if hasattr(grad, "creator"):
                source.grad = copy.copy(grad)
                source.grad.data = copy.deepcopy(array_of(grad), copies)
            elif grad is not None:
                source.grad = copy.deepcopy(grad, copies)
        yield


def _short(grad: Any) -> str:
    return describe(grad, dtype=False)


def _fingerprint(grad: Any) -> tuple[str, int]:
    data = array_of(grad)
    return _short(grad), hash(data.tobytes()) if hasattr(data, "tobytes") else 0


def call_names(graph: Graph) -> dict[Node, str]:
    """Name functions so that two of one class differ: "Square (a → b)"."""
    users = graph.users()
    functions = [node for node in graph.nodes if node.kind == "function"]
    classes = Counter(node.name for node in functions)

    def ends(node: Node) -> str:
        sides = [[n.name for n in side if n.name] for side in (node.inputs, users[node])]
        return f" ({' → '.join(', '.join(side) for side in sides)})"

    return {node: node.name + (ends(node) if classes[node.name] > 1 else "") for node in functions}


def _frames(graph: Graph, runs: list[_Run], final: Gradients) -> Iterator[Frame]:
    users, calls = graph.users(), call_names(graph)
    states = [run.before for run in runs] + [final]
    shown = [{node: text for node, (text, _) in state.items()} for state in states]
    order = [run.function for run in runs]

    def held(nodes: Any, moment: int) -> str:
        known = [n for n in nodes if shown[moment].get(n, "None") != "None"]
        return listing([f"{node.name}.grad = {shown[moment][node]}" for node in known])

    start = held(reversed(graph.nodes), 0) or "no gradient"
    yield Frame(f"Backward starts with {start}.", shown[0], waiting=order[:1])

    asked = Counter(order[:1])  # how often each function has been handed work, less its runs
    for i, run in enumerate(runs):
        function, later = run.function, order[i + 1 :]
        asked[function] -= 1
        asked.update(creator for source in function.inputs for creator in source.inputs)
        sent = [
            f"{gx} to {source.name}"
            for source, gx in zip(function.inputs, run.sent)
            if source.kind != "constant" and gx != "None"
        ]
        frame = Frame(
            f"{calls[function]} takes {held(users[function], i) or 'no gradient'} "
            f"and sends {listing(sent) or 'nothing back'}.",
            shown[i + 1],
            running=function,
            waiting=[node for node in dict.fromkeys(later) if asked[node] > 0],
            done=set(order[:i]),
            changed={n: shown[i][n] for n in final if states[i][n] != states[i + 1][n]},
            repeated=function in order[:i],
        )
        owing = [calls[f] for y in users[function] for f in users[y] if f in later]
        frame.early = bool(owing)
        warnings = []
        if frame.repeated:
            nth = ordinal(order[: i + 1].count(function))
            warnings.append(f"It runs for the {nth} time.")
        if frame.early:
            owed = listing(list(dict.fromkeys(owing)))
            warnings.append(f"It runs before its gradient is complete: {owed} has yet to run.")
        frame.warning = " ".join(warnings)
        yield frame

    result = held([node for node in graph.nodes if not node.inputs], -1) or "no gradient"
    yield Frame(f"Backward ends with {result}.", shown[-1], done=set(order))
