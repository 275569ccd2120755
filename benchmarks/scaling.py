"""How step 60's cost grows with the size of a job, and how quickly the command starts."""

import gc
import statistics
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from dezero_steps import catalog

from .problems import Step

dz = catalog.get_step(60).load()
F = dz.functions


def chain(depth: int) -> Step:
    def step() -> None:
        y = dz.Variable(np.array(1.0))
        for _ in range(depth):
            y = F.sin(y)
        y.backward()

    return step


def branches(width: int) -> Step:
    def step() -> None:
        x: Any = dz.Variable(np.array(1.0))
        sum((x * x for _ in range(width - 1)), start=x * x).backward()

    return step


def network(layers: int = 4, batch: int = 1000) -> Step:
    rng = np.random.default_rng(0)
    x, t = rng.random((batch, 100), np.float32), rng.integers(0, 10, batch)
    model = dz.models.MLP([100] * layers + [10], activation=F.tanh)
    optimizer = dz.optimizers.Adam().setup(model)

    def step() -> None:
        model.cleargrads()
        F.softmax_cross_entropy(model(x), t).backward()
        optimizer.update()

    return step


def median_time(step: Step, repeats: int = 9) -> float:
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        step()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def peak_bytes(step: Step) -> int:
    tracemalloc.start()
    step()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def growth() -> Iterator[str]:
    """Time and memory at ten times the size."""
    yield "| Job | Sizes | Time grows | Memory grows |\n| --- | --- | ---: | ---: |"
    for job, make, size in [
        ("depth of a chain of `sin`", chain, 10_000),
        ("width of a sum of `x * x`", branches, 4_000),
        ("layers of an MLP", network, 4),
        ("batch of an MLP", lambda batch: network(batch=batch), 1_000),
    ]:
        small, large = make(size), make(10 * size)
        slower = median_time(large) / median_time(small)
        larger = peak_bytes(large) / peak_bytes(small)
        yield f"| {job} | {size:,} to {10 * size:,} | {slower:.1f}× | {larger:.1f}× |"


def leak() -> str:
    """The memory held early and late in a run, with the cycle collector off."""
    step, held = network(batch=100), {}
    gc.disable()
    tracemalloc.start()
    for count in range(1, 1001):
        step()
        if count in (10, 1000):
            held[count] = tracemalloc.get_traced_memory()[0] / 1e6
    tracemalloc.stop()
    gc.enable()
    return f"Collector off: {held[10]:.2f} MB after 10 steps, {held[1000]:.2f} MB after 1,000."


def start_up() -> Iterator[str]:
    for arguments in (["--help"], ["diff", "14"]):
        command = [sys.executable, "-m", "dezero_steps", *arguments]
        seconds = median_time(partial(subprocess.run, command, check=True, capture_output=True))
        yield f"`dezero-steps {' '.join(arguments)}`: {seconds:.2f} s."
