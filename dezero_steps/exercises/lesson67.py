"""Exercises of lesson 67."""

from typing import Any

import numpy as np

from .registry import Wrong, exercise


@exercise(
    "67.indices",
    hints=(
        "It is like turning seconds into hours, minutes and seconds. Which axis counts fastest?",
        "Go through the sizes from last to first. Each index is `i % size`, and `i // size` is "
        "left for the axes before it. Then put the indices back in order.",
    ),
    solution="""
        def indices(i, shape):
            found = []
            for size in reversed(shape):
                found.append(i % size)
                i //= size
            return tuple(reversed(found))
    """,
    reason="The last axis counts fastest, so neighbouring threads touch neighbouring memory, "
    "which a GPU can fetch together.",
    mistakes={
        """
        def indices(i, shape):
            found = []
            for size in shape:
                found.append(i % size)
                i //= size
            return tuple(found)
        """: "the last axis must count fastest",
        """
        import math

        def indices(i, shape):
            return tuple(i // math.prod(shape[k + 1 :]) for k in range(len(shape)))
        """: "past the end of its axis",
    },
)
def indices(answer: Any) -> None:
    for shape in [(2, 5), (4,), (2, 3, 4), (3, 1, 2), ()]:
        for i, right in enumerate(np.ndindex(shape)):
            got = answer(i, shape)
            if not isinstance(got, tuple) or len(got) != len(shape):
                raise Wrong(f"Thread {i} of shape {shape} got {got!r}, not the tuple {right}.")
            if got == right:
                continue
            cause = ""
            if any(index >= size for index, size in zip(got, shape)):
                cause = " An index has run past the end of its axis: wrap it round with `%`."
            elif got == np.unravel_index(i, shape, order="F"):
                cause = " Rows lie end to end, so the last axis must count fastest."
            raise Wrong(f"Thread {i} of shape {shape} got {got}, not {right}.{cause}")


class Memory:
    """A list that notes which elements are touched, and has nothing before or after it."""

    def __init__(self, length: int) -> None:
        self.values = list(range(length))
        self.touched: set[int] = set()

    def __len__(self) -> int:
        return len(self.values)

    def _touch(self, i: Any) -> int:
        if isinstance(i, slice):
            raise Wrong("A thread takes single elements, as in `x[i]`, and not slices.")
        if not -len(self) <= i < len(self):
            raise Wrong(
                f"A thread touched element {i} of {len(self)}: the spare threads must do nothing."
            )
        self.touched.add(i % len(self))
        return i

    def __getitem__(self, i: Any) -> int:
        return self.values[self._touch(i)]

    def __setitem__(self, i: Any, value: int) -> None:
        self.values[self._touch(i)] = value


@exercise(
    "67.reverse",
    hints=(
        "If one thread overwrites an element that another has yet to read, the value is lost. "
        "Let one thread look after both elements of a pair. How many threads have work to do?",
        "With `i = block * size + thread` and `j = len(x) - 1 - i`, swap `x[i]` and `x[j]`, but "
        "only if `i < j`. That one test also stops the spare threads.",
    ),
    solution="""
        def reverse(block, size, thread, x):
            i = block * size + thread
            j = len(x) - 1 - i
            if i < j:
                x[i], x[j] = x[j], x[i]
    """,
    reason="Each element belongs to one thread, so the order in which they run cannot matter.",
    mistakes={
        """
        def reverse(block, size, thread, x):
            i = block * size + thread
            j = len(x) - 1 - i
            x[i], x[j] = x[j], x[i]
        """: "the spare threads must do nothing",
        """
        def reverse(block, size, thread, x):
            i = block * size + thread
            if i < len(x):
                x[i] = x[len(x) - 1 - i]
        """: "which of them comes first",
        """
        def reverse(block, size, thread, x):
            j = len(x) - 1 - thread
            if thread < j:
                x[thread], x[j] = x[j], x[thread]
        """: "starts again in every block",
    },
    harmless={
        "i < j -> i <= j": "the middle element is swapped with itself",
    },
)
def reverse(answer: Any) -> None:
    for length, blocks, size in [(10, 3, 4), (7, 4, 2), (3, 1, 8), (1, 1, 2)]:
        x = Memory(length)
        owners: dict[int, int] = {}
        given = f"With {length} elements and {blocks} block(s) of {size},"
        for i in reversed(range(blocks * size)):
            x.touched = set()
            answer(i // size, size, i % size, x)
            if len(x.touched) > 2:
                raise Wrong(f"{given} thread {i} touched {len(x.touched)} elements, not just two.")
            for element in sorted(x.touched):
                if (other := owners.setdefault(element, i)) != i:
                    cause = (
                        "`thread` starts again in every block, so use `block` and `size` too."
                        if other % size == i % size and other + i != length - 1
                        else "The result would depend on which of them comes first."
                    )
                    raise Wrong(
                        f"{given} threads {i} and {other} both touched element {element}. {cause}"
                    )
        if x.values != list(reversed(range(length))):
            raise Wrong(f"{given} {list(range(length))} became {x.values}.")
