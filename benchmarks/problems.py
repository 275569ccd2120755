"""What every engine is given: the same sizes and the same data."""

from collections.abc import Callable
from typing import Any

import numpy as np

Step = Callable[[], Any]  # does one unit of work, and returns a number that engines must agree on

WORKLOADS = ("scalar", "wide", "mlp", "cnn", "lstm", "gpt", "elementwise")
# Not timed by default. They show that the compiler's gains are not those of one model.
VARIANTS = ("cnn-strided", "gru", "gpt-wide")
GPTS = {  # the vocabulary, context, size, heads and depth; and the batch
    "gpt": ((61, 32, 48, 4, 2), 16),
    "gpt-wide": ((100, 64, 96, 3, 3), 8),
}
REPEATS = 200  # of Rosenbrock's function, in one step of "scalar"
TERMS = 4096  # in the sum of "wide"


def rosenbrock(x0: Any, x1: Any) -> Any:
    return 100 * (x1 - x0**2) ** 2 + (x0 - 1) ** 2


def balanced_sum(terms: list[Any]) -> Any:
    """Add up neighbours until one is left. The length must be a power of two."""
    while len(terms) > 1:
        terms = [a + b for a, b in zip(terms[::2], terms[1::2])]
    return terms[0]


def ten_operations(F: Any, x: Any) -> Any:
    return F.tanh(x * 2 + 1) * F.exp(-(x * x)) + F.sin(x) / 3


def data(workload: str) -> tuple[np.ndarray, ...]:
    """A workload's input, and its targets if it has any."""
    rng = np.random.default_rng(0)
    if workload == "mlp":
        return rng.random((100, 784), np.float32), rng.integers(0, 10, 100)
    if workload == "cnn":
        return rng.random((64, 1, 28, 28), np.float32), rng.integers(0, 10, 64)
    if workload == "cnn-strided":
        return rng.random((32, 3, 32, 32), np.float32), rng.integers(0, 10, 32)
    if workload in GPTS:
        (vocabulary, context, *_), batch = GPTS[workload]
        ids = rng.integers(0, vocabulary, (batch, context + 1))
        return ids[:, :-1].copy(), ids[:, 1:].ravel()
    if workload in ("lstm", "gru"):  # (time, batch, 1)
        wave = np.sin(np.arange(31)[:, None, None] / 5 + rng.random((30, 1)) * 6)
        return wave[:-1].astype(np.float32), wave[1:].astype(np.float32)
    return (rng.standard_normal(2_000_000, np.float32),)
