"""Choosing the next token."""

import numpy as np

from .. import cuda
from ..core import Array


def sample(
    scores: Array, rng: np.random.Generator, temperature: float = 1.0, top_k: int | None = None
) -> int:
    """Draw an index with probability softmax(scores / temperature), among the `top_k` best.

    A temperature of 0 always takes the best.
    """
    if not temperature >= 0:
        raise ValueError(f"temperature must be 0 or more, but is {temperature}")
    if top_k is not None and top_k < 1:
        raise ValueError(f"top_k must be at least 1, but is {top_k}")
    scores = cuda.as_numpy(scores)
    if not np.isfinite(scores.max()):
        raise ValueError("the scores hold nan or infinity: has training diverged?")
    if temperature == 0:
        return int(scores.argmax())
    best = np.argsort(-scores, kind="stable")[:top_k]
    odds = np.exp((scores[best].astype(np.float64) - scores.max()) / temperature)
    return int(rng.choice(best, p=odds / odds.sum()))
