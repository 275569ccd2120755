"""What forward mode costs beside the forward pass, and how `jit` grows with its results."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from dezero_steps import catalog

from .problems import ten_operations
from .scaling import median_time

dz = catalog.steps()[-1].load()
F = dz.functions


def programs() -> Iterator[tuple[str, Callable[..., Any], list[tuple[int, ...]]]]:
    """Each comes with the shapes of its inputs, all of which move."""
    vector = (2_000_000,)
    yield "one product, `x * x`", lambda x: x * x, [vector]
    yield "`(a * b + a) / b - a`", lambda a, b: (a * b + a) / b - a, [vector, vector]
    yield "the elementwise workload", partial(ten_operations, F), [vector]
    yield (
        "two dense layers and a softmax",
        lambda x, W: F.softmax(F.relu(F.tanh(x @ W) @ W)),
        [(256, 1000), (1000, 1000)],
    )
    yield (
        "convolution, ReLU and pooling",
        lambda x, W: F.pooling(F.relu(F.conv2d(x, W, pad=1)), 2, 2),
        [(32, 16, 28, 28), (32, 16, 3, 3)],
    )


def forward_mode() -> Iterator[str]:
    """The time of `jvp` as a multiple of the function's own, with a graph and without."""
    yield "| Function | ms | `jvp` on arrays | `jvp` on variables |\n| --- | ---: | ---: | ---: |"
    rng = np.random.default_rng(0)
    for name, f, shapes in programs():
        arrays = [rng.standard_normal(shape, np.float32) / 30 for shape in shapes]
        variables = [dz.Variable(array) for array in arrays]
        plain = median_time(partial(f, *variables))
        costs = [median_time(partial(dz.jvp, f, xs, arrays)) / plain for xs in (arrays, variables)]
        yield f"| {name} | {plain * 1e3:.1f} | {costs[0]:.1f}× | {costs[1]:.1f}× |"


def many_results() -> str:
    """The time of a compiled call with ten times as many results."""
    x = dz.Variable(np.ones(3))
    few, many = (
        median_time(partial(dz.jit(lambda x, n: [x * i + 1 for i in range(n)]), x, count))
        for count in (300, 3000)
    )
    return f"A jitted call with 3,000 results takes {many / few:.1f} times as long as with 300."
