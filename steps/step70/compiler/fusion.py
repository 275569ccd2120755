"""Deciding which functions share a loop."""

from collections import defaultdict

from ..core import Function
from .loops import can_fuse

MAX_GROUP = 100  # functions in one loop; a C compiler slows down sharply on very long ones


def group_functions(functions: list[Function]) -> list[list[Function]]:
    """Sort functions into groups that can run in order. A group of several becomes one loop.

    Each function gets a stage. It may share that with a function that it takes from only if both
    are elementwise on one shape, so no group ever needs a result that comes after it.
    """
    shape = {f: f.outputs[0]().shape for f in functions if can_fuse(f)}
    known = set(functions)
    sources = {f: [x.creator for x in f.inputs if x.creator in known] for f in functions}

    def gap(source: Function, f: Function) -> int:
        return 0 if f in shape and shape.get(source) == shape[f] else 1

    stage: dict[Function, int] = {}
    ready: set[Function] = set()  # elementwise work on nothing but the inputs
    for f in functions:
        stage[f] = max((stage[s] + gap(s, f) for s in sources[f]), default=0)
        if f in shape and ready.issuperset(sources[f]):
            ready.add(f)

    # Such work could all run first, but then we would have to store it. It waits until needed.
    latest: dict[Function, int] = {}
    for f in reversed(functions):
        if f in ready:
            stage[f] = latest.get(f, stage[f])
        for s in sources[f]:
            latest[s] = min(latest.get(s, stage[f]), stage[f] - gap(s, f))

    groups = defaultdict(list)
    for f in sorted(functions, key=lambda f: stage[f]):
        groups[stage[f], shape.get(f, f)].append(f)
    return [g[i : i + MAX_GROUP] for g in groups.values() for i in range(0, len(g), MAX_GROUP)]
