"""Exercises of lesson 1."""

from typing import Any

import numpy as np

from dezero_steps.step01 import Variable

from .registry import Wrong, exercise


@exercise(
    "1.count",
    hints=(
        "A matrix of shape (2, 3) holds 2 × 3 numbers. Every axis counts, not just the first.",
        "Start from 1 and multiply by each length in `v.data.shape`, or use `v.data.size`.",
    ),
    solution="""
        def count(v):
            return v.data.size
    """,
    reason="An array's size is the product of its shape. With no axes to multiply, it is 1.",
    mistakes={
        """
        def count(v):
            return len(v.data)
        """: "only the first axis",
        """
        def count(v):
            return v.data.ndim
        """: "the number of axes",
        """
        def count(v):
            return sum(v.data.shape)
        """: "must be multiplied",
        """
        def count(v):
            return v.size
        """: "belong to the array",
    },
)
def count(answer: Any) -> None:
    causes: dict[Any, str] = {
        4: " That is the length of only the first axis, which is what `len` gives.",
        2: " That is the number of axes.",
        7: " The lengths of the axes must be multiplied, not added.",
    }
    for shape, right in (((4, 3), 12), ((5,), 5), ((2, 3, 4), 24), ((), 1)):
        try:
            got = answer(Variable(np.full(shape, 0.5)))
        except AttributeError as error:
            if not isinstance(error.obj, Variable):
                raise
            raise Wrong(
                f"A Variable has no `{error.name}`. Shape and size belong to the array, `v.data`."
            ) from None
        if np.ndim(got) != 0 or got != right:
            cause = causes.get(got, "") if shape == (4, 3) and np.isscalar(got) else ""
            raise Wrong(f"An array of shape {shape} gave {got}, not {right}.{cause}")


@exercise(
    "1.duplicate",
    hints=(
        "Two things must be new: the box, and the array inside it.",
        "An array's `.copy()` method makes a new array. Put that in a new `Variable`.",
    ),
    solution="""
        from dezero_steps.step01 import Variable

        def duplicate(v):
            return Variable(v.data.copy())
    """,
    reason="Variable(...) makes a new box but never copies, so the array needs its own .copy().",
    mistakes={
        """
        def duplicate(v):
            return v
        """: "the same box",
        """
        from dezero_steps.step01 import Variable

        def duplicate(v):
            return Variable(v.data)
        """: "share their numbers",
        """
        def duplicate(v):
            return v.data.copy()
        """: "not a Variable",
    },
)
def duplicate(answer: Any) -> None:
    for numbers in ([1.0, 2.0, 3.0], [[1.0, 2.0], [3.0, 4.0]]):
        original = Variable(np.array(numbers))
        got = answer(original)
        given = f"For a variable holding {numbers},"
        if got is original:
            raise Wrong(f"{given} you returned the same box. A new name is not a new Variable.")
        if not isinstance(got, Variable):
            raise Wrong(f"{given} you returned {type(got).__name__}, not a Variable.")
        if not isinstance(got.data, np.ndarray):
            raise Wrong(f"{given} the new box holds a {type(got.data).__name__}, not an array.")
        if not np.array_equal(got.data, numbers):
            raise Wrong(f"{given} the new box holds {got.data.tolist()}, not the same numbers.")
        if np.shares_memory(got.data, original.data):
            raise Wrong(
                f"{given} the two boxes share their numbers, so changing one changes both. "
                "Neither Variable(...) nor a slice such as [:] copies an array."
            )


@exercise(
    "1.swap",
    hints=(
        "Assigning to `u` only changes a name inside your function. Assign to what is in the box.",
        "Keep `u.data` under a third name before you overwrite it, then give that to `v.data`.",
    ),
    solution="""
        def swap(u, v):
            u.data, v.data = v.data, u.data
    """,
    reason="Python reads both arrays before it assigns either. No number is copied or changed.",
    mistakes={
        """
        def swap(u, v):
            u, v = v, u
        """: "Neither box changed",
        """
        def swap(u, v):
            u.data = v.data
            v.data = u.data
        """: "overwritten before",
    },
    guard_inputs=False,
)
def swap(answer: Any) -> None:
    first, second = [1.0, 2.0], [7.0, 8.0, 9.0]
    u, v = Variable(np.array(first)), Variable(np.array(second))
    answer(u, v)
    if not (isinstance(u.data, np.ndarray) and isinstance(v.data, np.ndarray)):
        raise Wrong("Each box should still hold an array. Exchange `u.data` and `v.data`.")
    got = u.data.tolist(), v.data.tolist()
    if got != (second, first):
        cause = ""
        if got == (first, second):
            cause = " Neither box changed: swapping the names `u` and `v` is not enough."
        elif got[0] == got[1]:
            cause = " One array was overwritten before it had been handed over."
        raise Wrong(
            f"From u = {first} and v = {second}, u should hold {second} and v {first}, "
            f"but they hold {got[0]} and {got[1]}.{cause}"
        )
