"""Run a step's own `backward` while listening in, and put everything back afterwards.

Nothing here knows the right order, so a faulty engine is heard doing the faulty thing.
"""

import copy
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import numpy as np

from ..errors import CourseError
from .capture import Graph, Node
from .words import array_of, one_line

# Is given a function's node and a call that runs its `backward`, and returns that call's result.
Listener = Callable[[Node, Callable[[], Any]], Any]


@contextmanager
def borrowed(graph: Graph, listener: Listener, afresh: bool = False) -> Iterator[None]:
    """Lend out the graph with copies of its gradients, which an engine may add to in place.

    If `afresh`, only the outputs that a function made keep theirs, as a pass starts from them.
    """

    def overheard(node: Node, backward: Any, *gys: Any, **keywords: Any) -> Any:
        return listener(node, partial(backward, *gys, **keywords))

    copies: dict[int, Any] = {}  # shared, so that two variables holding one array still do
    with ExitStack() as undo:
        for node in graph.nodes:
            source = node.source
            if node.kind == "function":
                undo.callback(setattr, source, "__dict__", vars(source))
                source.__dict__ = dict(vars(source))
                source.backward = partial(overheard, node, getattr(source, "backward", None))
                continue
            for name in ("grad", "creator"):
                if hasattr(source, name):
                    undo.callback(setattr, source, name, getattr(source, name))
            grad = getattr(source, "grad", None)
            if grad is not None and afresh and not (node.inputs and node in graph.outputs):
                source.grad = None
            elif hasattr(grad, "creator"):
                source.grad = copy.copy(grad)
                source.grad.data = copy.deepcopy(array_of(grad), copies)
            elif grad is not None:
                source.grad = copy.deepcopy(grad, copies)
        yield


def run_backward(output: Any, options: Mapping[str, Any]) -> None:
    """Call `output.backward`, and turn whatever it raises into one line."""
    # Steps 7 and 8, whose functions have a single `input`, leave the seed to the caller.
    if hasattr(getattr(output, "creator", None), "input") and output.grad is None:
        output.grad = np.ones_like(output.data)
    try:
        output.backward(**options)
    except CourseError:
        raise
    except Exception as error:
        cause = one_line(f"{type(error).__name__}: {error}".rstrip(":. "), 300)
        raise CourseError(f"There is no pass to show, since backward raised {cause}.") from error
