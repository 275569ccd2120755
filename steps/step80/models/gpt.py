"""A GPT: a stack of transformer blocks that predicts the next token, laid out as GPT-2 is."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Integral

import numpy as np

from .. import cuda
from .. import functions as F
from ..config import no_grad, test_mode
from ..core import Array, Variable
from ..layers import CausalSelfAttention, EmbedID, Layer, LayerNorm, Linear
from ..utils.sampling import sample
from .base import Model

Cache = list[list[Variable]]  # for each block, the keys and the values so far


class Block(Layer):
    """Attention moves information between positions, and then a small network works on each."""

    def __init__(self, size: int, heads: int, dropout: float) -> None:
        self.norm1 = LayerNorm(size)
        self.attention = CausalSelfAttention(size, heads)
        self.norm2 = LayerNorm(size)
        self.up = Linear(4 * size, in_size=size)
        self.down = Linear(size, in_size=4 * size)
        self.dropout = dropout

    def forward(self, x: Variable, cache: list[Variable] | None = None) -> Variable:
        x = x + self.drop(self.attention(self.norm1(x), cache))
        return x + self.drop(self.down(F.gelu(self.up(self.norm2(x)))))

    def drop(self, x: Variable) -> Variable:
        return F.dropout(x, self.dropout) if self.dropout else x


class GPT(Model):
    """Maps tokens (batch, time) to scores (batch, time, vocab_size) for the token after each."""

    def __init__(
        self, vocab_size: int, context: int, size: int, heads: int, depth: int, dropout: float = 0.0
    ) -> None:
        if depth < 1:
            raise ValueError(f"depth must be at least 1, but is {depth}")
        self.context = context  # the most positions that it can look at
        self.tokens, self.positions = EmbedID(vocab_size, size), EmbedID(context, size)
        for table in (self.tokens, self.positions):
            table.W.data *= size**-0.5  # so that the first scores are moderate
        self.blocks = [Block(size, heads, dropout) for _ in range(depth)]
        self.norm = LayerNorm(size)

    def forward(self, ids: Variable | Array, cache: Cache | None = None) -> Variable:
        """With a `cache` from `new_cache`, pass only the tokens that it has not seen yet."""
        if ids.ndim != 2:
            raise ValueError(f"ids must have shape (batch, time), not {ids.shape}")
        start = cache[0][0].shape[2] if cache and cache[0] else 0
        stop = start + ids.shape[1]
        if stop > self.context:
            raise ValueError(f"{stop} tokens do not fit in a context of {self.context}")
        x = self.tokens(ids) + self.positions.W[start:stop]
        for i, block in enumerate(self.blocks):
            x = block(x, cache[i] if cache else None)
        return F.linear(self.norm(x), self.tokens.W.T)  # one table reads tokens and scores them

    def new_cache(self) -> Cache:
        """Return a cache that has seen no tokens yet."""
        return [[] for _ in self.blocks]

    def generate(
        self,
        prompt: Sequence[int],
        count: int,
        temperature: float = 1.0,
        top_k: int | None = None,
        seed: int | None = None,
    ) -> list[int]:
        """Return `count` tokens that continue the prompt. See `utils.sample` for the options."""
        ids, vocab_size = list(prompt), len(self.tokens.W)
        if not ids or not all(isinstance(i, Integral) and 0 <= i < vocab_size for i in ids):
            raise ValueError(f"the prompt must be one or more tokens from 0 to {vocab_size - 1}")
        if count < 0:
            raise ValueError(f"count must be 0 or more, but is {count}")
        xp, rng = cuda.get_array_module(self.tokens.W), np.random.default_rng(seed)
        cache, unseen = self.new_cache(), list(ids)
        with no_grad(), test_mode():
            for _ in range(count):
                if len(ids) > self.context:  # every position shifts, so the cache is of no use
                    cache, unseen = self.new_cache(), ids[-self.context :]
                scores = self(xp.array([unseen]), cache).data[0, -1]
                unseen = [sample(cuda.as_numpy(scores), rng, temperature, top_k)]
                ids += unseen
        return ids[len(prompt) :]
