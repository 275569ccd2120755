"""A level that holds a stopwatch over every call."""

import contextlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from time import perf_counter
from typing import Any
from weakref import WeakKeyDictionary

from .. import cuda
from ..compiler.pieces import Compiled
from ..config import Config, using_config
from ..core import Function, Variable
from ..guards.numpy_calls import leaves
from ..guards.versions import is_array, owner_of
from ..layers import Layer
from ..levels import Level
from .results import OUTSIDE, Call, Cost, Profile


def memory_of(values: Any) -> dict[int, int]:
    """The size of each block of memory that these variables or arrays use, by its id."""
    arrays = [x._data if isinstance(x, Variable) else x for x in leaves(values)]
    return {id(owner_of(array)): owner_of(array).nbytes for array in arrays if is_array(array)}


class Profiler(Level):
    """Times each call. What a backward calls is part of that backward, and is not timed again."""

    def __init__(self) -> None:
        super().__init__(Config.level)
        self.profile, self.results = self, Profile()
        self.is_timing = False
        self.resumed = perf_counter()  # when our own work last ended
        self.layer = OUTSIDE  # the path of the innermost layer at work
        self.paths: dict[int, tuple[str, Layer]] = {}  # by id. Holding a layer keeps its id its own
        self.classes: Counter[str] = Counter()
        self.homes: WeakKeyDictionary[Function, str] = WeakKeyDictionary()

    @property
    def needs_each_call(self) -> bool:
        return self.outer.needs_each_call  # we would rather time compiled code as it is

    def run(
        self, name: str, work: Callable, given: Sequence[Any], f: Function | None = None
    ) -> Any:
        """Return work(*given), and note what it cost. `f` is its node in the graph, if any."""
        if self.is_timing:
            return work(*given)
        cuda.synchronize()
        self.is_timing, start = True, perf_counter()
        try:
            result = work(*given)
            cuda.synchronize()
        finally:
            self.is_timing, seconds = False, perf_counter() - start
        old = memory_of([given, f.inputs if f else ()])  # a view of these costs no memory
        size = sum(size for key, size in memory_of(result).items() if key not in old)
        layer = self.homes.setdefault(f, self.layer) if f else self.layer
        call = Call(name, layer, Config.in_backward, seconds, size)
        self.results.calls.append(call)
        if f is not None:
            self.results.nodes.setdefault(f, Cost()).add(call)
        self.results.seconds += start - self.resumed + seconds  # the gap before it, and the call
        self.resumed = perf_counter()
        return result

    def intercept(self, f: Function, inputs: list[Variable]) -> Any:
        # A call in a backward pass, but in no function's backward, is the engine's own.
        name = "(collecting gradients)" if Config.in_backward else type(f).__name__
        with using_config("level", self.outer):
            return self.run(name, f, inputs, f)

    def run_backward(self, f: Function, gys: Sequence[Variable]) -> Any:
        if isinstance(f, Compiled):  # its plan reports each step
            return self.outer.run_backward(f, gys)
        # With nothing inside us, the calls that f makes can skip us too, and lose no time.
        with using_config("level", self.outer if Config.level is self else Config.level):
            return self.run(type(f).__name__, lambda *gys: self.outer.run_backward(f, gys), gys, f)

    def learn_names(self, model: Layer) -> None:
        """Name an outermost layer after its class, and those inside it by their paths."""
        name = type(model).__name__
        self.classes[name] += 1
        name += f" #{self.classes[name]}" if self.classes[name] > 1 else ""
        self.paths[id(model)] = name, model
        for path, layer in model.named_layers():
            self.paths.setdefault(id(layer), (f"{name}/{path}", layer))

    @contextlib.contextmanager
    def inside(self, layer: Layer) -> Iterator[None]:
        """Charge the calls of a `with` block to this layer."""
        if id(layer) not in self.paths:
            self.learn_names(layer)
        outer, self.layer = self.layer, self.paths[id(layer)][0]
        try:
            yield
        finally:
            self.layer = outer


@contextlib.contextmanager
def profile() -> Iterator[Profile]:
    """Measure what this thread runs in a block: `with profile() as p: ...`, and then `print(p)`.

    A function under `jit` shows the steps of its plans. Call it once before, or compiling counts.
    """
    profiler = Profiler()
    try:
        with using_config("level", profiler):
            yield profiler.results
    finally:
        profiler.results.seconds += perf_counter() - profiler.resumed
