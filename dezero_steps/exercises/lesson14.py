"""Exercises of lesson 14."""

from typing import Any

import numpy as np

from dezero_steps.step14 import Variable, add, square

from .comparing import expect, explained
from .registry import Wrong, exercise


@exercise(
    "14.accumulate",
    hints=(
        "There are two cases: nothing is stored yet, or something is.",
        "If `stored is None`, return `arriving`. Otherwise return a new array, made with `+`.",
    ),
    solution="""
        def accumulate(stored, arriving):
            if stored is None:
                return arriving
            return stored + arriving
    """,
    reason="A plain + makes a new array, so any variable that shares the old one keeps its value.",
    mistakes={
        """
        def accumulate(stored, arriving):
            return arriving
        """: "the earlier path was overwritten",
        """
        def accumulate(stored, arriving):
            if stored is None:
                return arriving
            stored += arriving
            return stored
        """: "`stored` changed from 2 to 5",
        """
        def accumulate(stored, arriving):
            return stored + arriving
        """: "nothing stored yet",
        """
        def accumulate(stored, arriving):
            return arriving if not stored else stored + arriving
        """: "write `stored is None`",
    },
)
def accumulate(answer: Any) -> None:
    with explained(
        TypeError, "NoneType", "The first arrival finds nothing stored yet: `stored` is None."
    ):
        first = answer(None, np.array(3.0))
    if first != 3:
        raise Wrong(f"Nothing stored and arriving 3 gave {first}, not 3.")

    total = answer(np.array(2.0), np.array(3.0))
    if total != 5:
        cause = ": the earlier path was overwritten" if total == 3 else ""
        raise Wrong(f"Stored 2 and arriving 3 gave {total}, not 5{cause}.")

    with explained(
        ValueError,
        "truth value",
        "A stored array was asked whether it is true, which only one number can be. "
        "To ask whether anything is stored, write `stored is None`.",
    ):
        total = answer(np.array([0.0, 1.5]), np.array([2.0, -4.0]))
    expect("Stored [0, 1.5] and arriving [2, -4]", total, [2, -2.5])
    expect("Nothing stored and arriving [2, -4]", answer(None, np.array([2.0, -4.0])), [2, -4])


@exercise(
    "14.total_slope",
    hints=(
        "Each `backward` adds its slope to `x.grad`. When must `x.grad` be empty?",
        "Call `x.cleargrad()` once, then `piece(x).backward()` for each piece. Return `x.grad`.",
    ),
    solution="""
        def total_slope(pieces, x):
            x.cleargrad()
            for piece in pieces:
                piece(x).backward()
            return x.grad
    """,
    reason="Whatever runs between two calls of cleargrad is differentiated as one sum.",
    mistakes={
        """
        def total_slope(pieces, x):
            for piece in pieces:
                piece(x).backward()
            return x.grad
        """: "left over",
        """
        def total_slope(pieces, x):
            for piece in pieces:
                x.cleargrad()
                piece(x).backward()
            return x.grad
        """: "only the last piece",
        """
        def total_slope(pieces, x):
            x.cleargrad()
            total = 0
            for piece in pieces:
                piece(x).backward()
                total = total + x.grad
            return total
        """: "already a running total",
    },
)
def total_slope(answer: Any) -> None:
    pieces = [square, lambda x: add(x, x)]
    causes = {
        2: " That is only the last piece: clear once, before the first.",
        14: " `x.grad` is already a running total, so adding it up counts the first piece twice.",
    }
    got = answer(pieces, Variable(np.array(3.0)))
    if got != 8:
        cause = next((why for value, why in causes.items() if got == value), "")
        raise Wrong(f"The pieces x² and x + x at 3 gave {got}, not 6 + 2 = 8.{cause}")

    x = Variable(np.array(5.0))
    x.grad = np.array(100.0)
    got = answer([*pieces, square], x)
    if got != 22:
        cause = " The gradient left over from before was not cleared." if got == 122 else ""
        raise Wrong(
            f"With `x.grad` at 100, the pieces x², x + x and x² at 5 gave {got}, not 22.{cause}"
        )

    got = answer(pieces, Variable(np.array([0.25, -3.0])))
    expect("The pieces x² and x + x at [0.25, -3]", got, [2.5, -4])
