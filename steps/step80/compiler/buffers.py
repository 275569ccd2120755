"""Memory for the values of a plan. Once nothing more will read a buffer, another value gets it."""

import math
import weakref
from collections import Counter, deque
from collections.abc import Sequence

import numpy as np

from ..core import Array, Variable

LINE = 64  # bytes. A vector that straddles two lines of the cache costs two reads


class Buffers:
    """Hands out arrays while we walk through a plan once, before it runs."""

    def __init__(self) -> None:
        self.blocks: list[Array] = []
        self.free: list[int] = []  # numbers of blocks, like the values of `homes`
        self.homes: dict[Variable, int] = {}
        self.tenants: Counter[int] = Counter()

    def take(self, y: Variable, order: Sequence[int] | None = None) -> Array:
        """Find y the smallest free block that will do, or else a new one. Return its array.

        `order` lists the axes as they are to lie in memory, slowest first.
        """
        size = math.prod(y.shape) * y.dtype.itemsize
        fitting = [i for i in self.free if size <= len(self.blocks[i]) <= 4 * size]
        if fitting:
            home = min(fitting, key=lambda i: len(self.blocks[i]))
            self.free.remove(home)
        else:
            raw, home = np.empty(size + LINE, np.uint8), len(self.blocks)
            self.blocks.append(raw[-raw.ctypes.data % LINE :][:size])
        self.homes[y] = home
        self.tenants[home] += 1
        order = range(y.ndim) if order is None else order
        stored = self.blocks[home][:size].view(y.dtype).reshape([y.shape[axis] for axis in order])
        return stored.transpose([order.index(axis) for axis in range(y.ndim)])

    def share(self, view: Variable, x: Variable) -> None:
        """Keep the block of x for as long as a view of it is needed."""
        if x in self.homes:
            self.homes[view] = self.homes[x]
            self.tenants[self.homes[x]] += 1

    def release(self, x: Variable) -> None:
        """Hear that x has been read for the last time."""
        if (home := self.homes.pop(x, None)) is not None:
            self.tenants[home] -= 1
            if not self.tenants[home]:
                self.free.append(home)

    @property
    def nbytes(self) -> int:
        """The size of all the blocks."""
        return sum(map(len, self.blocks))


class Spare:
    """Arrays for a caller to keep. Fresh memory is slow to touch, so we reuse what it drops."""

    def __init__(self, y: Variable) -> None:
        self.shape, self.dtype = y.shape, y.dtype
        self.blocks: deque[Array] = deque(maxlen=1)

    def take(self) -> Array:
        """Return an array that nothing else can see."""
        size = math.prod(self.shape) * self.dtype.itemsize
        block = self.blocks.pop() if self.blocks else np.empty(size, np.uint8)
        owner = np.frombuffer(block.data, self.dtype)  # every view of the result holds on to this
        weakref.finalize(owner, self.blocks.append, block)
        return owner.reshape(self.shape)
