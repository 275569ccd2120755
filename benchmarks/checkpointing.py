"""What `checkpoint` saves and costs on a network of 100 layers, and what `profile` costs."""

import contextlib
import statistics
import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from dezero_steps import catalog

dz = catalog.steps()[-1].load()
F, L, M = dz.functions, dz.layers, dz.models

DEPTH, SEGMENT, ROUNDS = 100, 10, 15
NETWORKS: dict[str, tuple[int, int, Callable[[int], list[Any]]]] = {  # batch, width, one layer
    "`Linear`, `tanh`": (1024, 128, lambda width: [L.Linear(width), F.tanh]),
    "`Linear`, `BatchNorm`, `relu`, `dropout`": (
        1024,
        128,
        lambda width: [L.Linear(width), L.BatchNorm(), F.relu, F.dropout],
    ),
    "`Linear`, `tanh`, on small arrays": (32, 32, lambda width: [L.Linear(width), F.tanh]),
}


class Network(dz.Model):  # type: ignore[name-defined]
    def __init__(self, batch: int, width: int, layer: Callable[[int], list[Any]]) -> None:
        self.x = np.random.standard_normal((batch, width)).astype(np.float32)
        self.segments = [
            M.Sequential(*[f for _ in range(SEGMENT) for f in layer(width)])
            for _ in range(DEPTH // SEGMENT)
        ]

    def step(self, checkpointed: bool = False, watch: Any = contextlib.nullcontext) -> None:
        """One forward and one backward pass."""
        self.cleargrads()
        with watch():
            y = self.x
            for segment in self.segments:
                y = dz.checkpoint(segment, y) if checkpointed else segment(y)
            F.sum(y).backward()


def peak_megabytes(work: Callable[[], None]) -> float:
    """All that is allocated during the work counts, so the parameters' gradients do too."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def cpu_times(*works: Callable[[], None]) -> list[list[float]]:
    """Take the works in turns, so that other load on the machine meets them all alike."""
    times: list[list[float]] = [[] for _ in works]
    for _ in range(ROUNDS):
        for work, taken in zip(works, times):
            start = time.process_time()
            work()
            taken.append(time.process_time() - start)
    return times


def table() -> Iterator[str]:
    """Each ratio of times is the median of the rounds' ratios."""
    yield "| Each layer | Batch × width | Peak MB | With `checkpoint` | ms | With `checkpoint` | Under `profile` |"  # noqa: E501
    yield "| --- | --- | ---: | ---: | ---: | ---: | ---: |"
    for name, (batch, width, layer) in NETWORKS.items():
        np.random.seed(0)
        step = Network(batch, width, layer).step
        step()  # gives the layers their weights
        before, after = peak_megabytes(step), peak_megabytes(partial(step, True))
        plain, *others = cpu_times(step, partial(step, True), partial(step, watch=dz.profile))
        cost, watched = (statistics.median(np.divide(times, plain)) for times in others)
        yield (
            f"| {name} | {batch:,} × {width} | {before:.1f} | {after:.1f} (÷ {before / after:.1f}) "
            f"| {statistics.median(plain) * 1e3:.0f} | {cost:.2f}× | {watched:.2f}× |"
        )


if __name__ == "__main__":
    print(*table(), sep="\n")
