"""A deep copy of a graph, whose gradients go to the copies, however long the graph is."""

import copy
import weakref
from typing import Any


def copy_graph(start: Any, memo: dict[int, Any]) -> Any:
    """Copy a variable, and all that it is linked to. `memo` holds each copy so far, by id.

    Left to itself, `deepcopy` would call itself for each link, and leave the weak references
    pointing at the originals. So we make every twin first, in a loop, and fill them in afterwards.
    """
    variables, found, functions = [start], [], []
    while variables:
        x = variables.pop()
        if not hasattr(x, "creator") or id(x) in memo:  # None, or a gradient set as an array
            continue
        memo[id(x)] = copy.copy(x)
        found.append(x)
        variables.append(x.grad)
        if (f := x.creator) is not None and id(f) not in memo:
            memo[id(f)] = copy.copy(f)
            functions.append(f)
            variables += [*f.inputs, *(ref() for ref in f.outputs)]

    for ref in (ref for f in functions for ref in f.outputs if ref() is not None):
        memo[id(ref)] = weakref.ref(memo[id(ref())])
    for original in found + functions:
        vars(memo[id(original)]).update(copy.deepcopy(vars(original), memo))
    return memo[id(start)]
