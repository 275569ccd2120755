"""Tell the story of a backward pass in frames, one for each function that the engine runs."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..errors import CourseError
from .capture import Graph, Node, newly_built
from .listening import borrowed, run_backward
from .tracing import Tracer
from .words import array_of, describe_gradient, listing, ordinal

MAX_RUNS = 2000
MAX_NAMED = 8  # a sentence names so many things, and counts the rest
SMALL_ARRAY = 64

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


class _Watch:
    """Reads every gradient, again and again, but describes only those that may have changed."""

    def __init__(self, graph: Graph) -> None:
        self.held: dict[Node, Any] = {
            node: None for node in graph.nodes if node.kind in ("variable", "parameter")
        }
        self.state: Gradients = dict.fromkeys(self.held, ("None", 0))

    def read(self, touched: list[Node]) -> Gradients:
        """An array may have been added to in place, if it is `touched` or is shared with one."""
        self.state = dict(self.state)
        for node, before in self.held.items():
            grad = self.held[node] = getattr(node.source, "grad", None)
            if grad is None:
                self.state[node] = ("None", 0)
                continue
            data = array_of(grad)
            if grad is not before or getattr(data, "size", 1) <= SMALL_ARRAY or node in touched:
                mark = hash(data.tobytes()) if hasattr(data, "tobytes") else hash(repr(data))
                if grad is not before or mark != self.state[node][1]:
                    self.state[node] = (describe_gradient(grad), mark)
        return self.state


def record(graph: Graph, options: Mapping[str, Any], tracer: Tracer | None = None) -> list[Frame]:
    """Call `backward(**options)` on the graph's last output, and undo what that does."""
    watch, runs = _Watch(graph), list[_Run]()
    held: list[dict[Node, Any]] = []  # the gradients themselves, before each run and at the end

    def gradients() -> Gradients:
        return watch.read(runs[-1].function.inputs if runs else [])

    def checkpoint() -> Gradients:
        state = gradients()
        held.append(dict(watch.held) if options.get("create_graph") else {})
        return state

    def listen(function: Node, run: Callable[[], Any]) -> Any:
        if len(runs) == MAX_RUNS:
            raise CourseError(f"play shows at most {MAX_RUNS:,} function runs; this has more.")
        runs.append(_Run(function, checkpoint()))
        gxs = tracer.step_over(run) if tracer else run()
        sent = gxs if isinstance(gxs, tuple | list) else [gxs]
        runs[-1].sent = [describe_gradient(gx) for gx in sent]
        return gxs

    output = graph.outputs[-1].source
    warning = _left_over(graph)
    with borrowed(graph, listen):
        if tracer:
            with tracer.tracing(lambda: {n: text for n, (text, _) in gradients().items()}):
                run_backward(output, options)
        else:
            run_backward(output, options)
        final = checkpoint()
    frames = list(_frames(graph, runs, final))
    frames[0].warning = warning
    if options.get("create_graph"):
        _add_backward_graph(graph, frames, held)
    return frames


def _left_over(graph: Graph) -> str:
    """Warn of gradients from an earlier pass, on any engine that has a way to clear them."""
    leaves = [n for n in graph.nodes if not n.inputs and n is not graph.outputs[-1]]
    old = [
        node.name
        for node in leaves
        if getattr(node.source, "grad", None) is not None and hasattr(node.source, "cleargrad")
    ]
    if len(old) > 1:
        return (
            f"{some(old)} have gradients already, and this pass adds to them. "
            "To start afresh, call cleargrad() on each, or a model's cleargrads(), first."
        )
    return "".join(
        f"{name} has a gradient already, and this pass adds to it. "
        f"To start afresh, call {name}.cleargrad() first."
        for name in old
    )


def some(items: list[str]) -> str:
    """List a few things in a sentence, and count the rest."""
    if len(items) > MAX_NAMED:
        items = [*items[: MAX_NAMED - 2], f"{len(items) - MAX_NAMED + 2:,} more"]
    return listing(items)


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
        return some([f"{node.name}.grad = {shown[moment][node]}" for node in known])

    start = held(reversed(graph.nodes), 0) or "no gradient"
    yield Frame(f"Backward starts with {start}.", shown[0], waiting=order[:1])

    asked = Counter(order[:1])  # how often each function has been handed work, less its runs
    for i, run in enumerate(runs):
        function, later = run.function, dict.fromkeys(order[i + 1 :])
        asked[function] -= 1
        asked.update(creator for source in function.inputs for creator in source.inputs)
        sent = [
            f"{gx} to {source.name}"
            for source, gx in zip(function.inputs, run.sent)
            if source.kind != "constant" and gx != "None"
        ]
        frame = Frame(
            f"{calls[function]} takes {held(users[function], i) or 'no gradient'} "
            f"and sends {some(sent) or 'nothing back'}.",
            shown[i + 1],
            running=function,
            waiting=[node for node in later if asked[node] > 0],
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
            owed = some(list(dict.fromkeys(owing)))
            warnings.append(f"It runs before its gradient is complete: {owed} has yet to run.")
        frame.warning = " ".join(warnings)
        yield frame

    result = held([node for node in graph.nodes if not node.inputs], -1) or "no gradient"
    yield Frame(f"Backward ends with {result}.", shown[-1], done=set(order))
