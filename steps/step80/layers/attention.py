"""A layer in which each position of a sequence looks at those before it."""

from .. import functions as F
from ..core import Array, Variable
from .base import Layer
from .dense import Linear


class CausalSelfAttention(Layer):
    """Maps (batch, time, size) to the same shape. Each head attends with size / heads numbers."""

    def __init__(self, size: int, heads: int) -> None:
        if heads < 1 or size % heads:
            raise ValueError(f"size {size} cannot be shared evenly among {heads} heads")
        self.heads = heads
        self.qkv = Linear(3 * size, in_size=size)
        self.out = Linear(size, in_size=size)

    def project(self, x: Variable | Array) -> list[Variable]:
        """Return the queries, keys and values, each shaped (batch, heads, time, size / heads)."""
        if x.ndim != 3:
            raise ValueError(f"x must have shape (batch, time, size), not {x.shape}")
        shape = (-1, x.shape[1], self.heads, x.shape[2] // self.heads)
        return [
            part.reshape(shape).transpose(0, 2, 1, 3) for part in F.split(self.qkv(x), 3, axis=-1)
        ]

    def maps(self, x: Variable | Array) -> Variable:
        """Return the attention weights, shaped (batch, heads, time, time)."""
        q, k, _ = self.project(x)
        return F.attention_weights(q, k, causal=True)

    def forward(self, x: Variable | Array, cache: list[Variable] | None = None) -> Variable:
        """`cache`, at first an empty list, keeps the keys and values of earlier calls."""
        q, k, v = self.project(x)
        if cache:
            k, v = F.concat([cache[0], k], axis=2), F.concat([cache[1], v], axis=2)
        if cache is not None:
            cache[:] = k, v
        y = F.attention(q, k, v, causal=True)
        return self.out(y.transpose(0, 2, 1, 3).reshape(-1, *x.shape[1:]))
