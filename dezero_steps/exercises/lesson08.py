"""Exercises of lesson 8."""

import sys
from typing import Any

import numpy as np

from dezero_steps import step08

from .comparing import expect
from .registry import Wrong, exercise


class _AddOne(step08.Function):
    def forward(self, x: Any) -> Any:
        return x + 1


@exercise(
    "8.replay",
    hints=(
        "The links lead from last to first, but the functions must run from first to last.",
        "Use two loops. The first appends each creator to a list, until it reaches the leaf. "
        "The second pops them off, and sets `data = f.forward(data)`.",
    ),
    solution="""
        def replay(y, data):
            funcs = []
            while y.creator is not None:
                funcs.append(y.creator)
                y = y.creator.input
            while funcs:
                data = funcs.pop().forward(data)
            return data
    """,
    reason="A stack gives things back in reverse, and a list may grow far beyond the call stack.",
    mistakes={
        """
        def replay(y, data):
            while y.creator is not None:
                data = y.creator.forward(data)
                y = y.creator.input
            return data
        """: "from last to first",
        """
        def replay(y, data):
            f = y.creator
            return data if f is None else f.forward(replay(f.input, data))
        """: "overflowed the call stack",
    },
)
def replay(answer: Any) -> None:
    x = step08.Variable(np.array(1.0))
    a = _AddOne()(x)
    y = step08.Square()(a)
    got = answer(y, np.array(3.0))
    if isinstance(got, step08.Variable):
        raise Wrong("replay returned a Variable. Return the bare array.")
    if got != 16:
        cause = ": the functions ran from last to first" if got == 10 else ""
        raise Wrong(f"Replaying y = (x + 1)² with 3 gave {got}, not 16{cause}.")
    if (x.data, a.data, y.data) != (1, 2, 4):
        raise Wrong("The result is right, but the values in the graph were changed.")
    if (got := answer(x, np.array(3.0))) != 3:
        raise Wrong(f"Replaying a leaf with 3 gave {got}, not 3: there is nothing to run.")
    expect("Replaying y = (x + 1)² with [0.5, -3]", answer(y, np.array([0.5, -3.0])), [2.25, 4])

    length = min(sys.getrecursionlimit(), 100_000) + 100
    y = x
    for _ in range(length):
        y = _AddOne()(y)
    try:
        got = answer(y, np.array(0.0))
    except RecursionError:
        raise Wrong("A short chain works, but a long one overflowed the call stack.") from None
    if got != length:
        raise Wrong(f"Adding 1 to 0, {length} times over, gave {got}.")


@exercise(
    "8.nested_sum",
    hints=(
        "Keep a to-do list. An item that you take off it is either a number, or more work.",
        "Start with `todo = [items]`. Pop an item: `todo.extend(item)` if it is a list, "
        "and otherwise add it to the total.",
    ),
    solution="""
        def nested_sum(items):
            total = 0
            todo = [items]
            while todo:
                item = todo.pop()
                if isinstance(item, list):
                    todo.extend(item)
                else:
                    total += item
            return total
    """,
    reason="The to-do list holds the branches that wait, which the call stack would have held.",
    mistakes={
        """
        def nested_sum(items):
            return sum(nested_sum(item) if isinstance(item, list) else item for item in items)
        """: "overflowed the call stack",
        """
        def nested_sum(items):
            total = 0
            while items:
                item = items.pop()
                if isinstance(item, list):
                    items.extend(item)
                else:
                    total += item
            return total
        """: "a to-do list of your own",
        """
        def nested_sum(items):
            total = 0
            while items:
                total += sum(item for item in items if not isinstance(item, list))
                items = next((item for item in items if isinstance(item, list)), [])
            return total
        """: "a branch was dropped",
    },
    guard_inputs=False,
)
def nested_sum(answer: Any) -> None:
    items = [1, [2, [3]], [4]]
    got = answer(items)
    if got != 10:
        cause = ": a branch was dropped while another was followed" if got in (5, 6) else ""
        raise Wrong(f"[1, [2, [3]], [4]] gave {got}, not 10{cause}.")
    if items != [1, [2, [3]], [4]]:
        raise Wrong(
            f"The sum is right, but the argument is now {items}: use a to-do list of your own."
        )
    if (got := answer([[], [[], 7]])) != 7:
        raise Wrong(f"[[], [[], 7]] gave {got}, not 7: an empty list adds nothing.")

    depth = min(sys.getrecursionlimit(), 100_000) + 100
    deep: list[Any] = []
    for _ in range(depth):
        deep = [1, deep]
    try:
        got = answer(deep)
    except RecursionError:
        raise Wrong("Shallow lists work, but a deep one overflowed the call stack.") from None
    if got != depth:
        raise Wrong(f"A list with a 1 on each of {depth} levels gave {got}.")
