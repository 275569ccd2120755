"""Exercises of lesson 7."""

from typing import Any

import numpy as np

from dezero_steps import step07

from .registry import Wrong, exercise


@exercise(
    "7.history",
    hints=(
        "`y.creator` is the last function, and `y.creator.input` is the variable before `y`.",
        "A leaf has the history []. Any other has that of `y.creator.input`, and one name more.",
    ),
    solution="""
        def history(y):
            f = y.creator
            if f is None:
                return []
            return history(f.input) + [type(f).__name__]
    """,
    reason="The links lead backwards, so each function's name goes after those found beyond it.",
    mistakes={
        """
        def history(y):
            f = y.creator
            return [] if f is None else [type(f).__name__] + history(f.input)
        """: "the order of the backward pass",
        """
        def history(y):
            return [] if y.creator is None else [type(y.creator).__name__]
        """: "only the last function",
        """
        def history(y):
            return history(y.creator.input) + [type(y.creator).__name__]
        """: "the walk must stop",
        """
        def history(y):
            f = y.creator
            return [] if f is None else sorted([type(f).__name__, *history(f.input)], reverse=True)
        """: "sorting the names",
    },
    harmless={
        "scalars only": "the task reads the links between variables, and never their values",
    },
)
def history(answer: Any) -> None:
    x = step07.Variable(np.array(0.5))
    y = step07.Exp()(step07.Square()(step07.Square()(x)))
    right = ["Square", "Square", "Exp"]
    try:
        got, of_leaf = answer(y), answer(x)
    except AttributeError as error:
        if "'NoneType' object has no attribute 'input'" not in str(error):
            raise
        raise Wrong(f"{error}: a leaf's creator is None, and the walk must stop there.") from None
    if got != right:
        cause = ""
        if got == right[::-1]:
            cause = ": that is the order of the backward pass"
        elif got == ["Exp"]:
            cause = ": that is only the last function, and its input has a creator too"
        raise Wrong(f"Two squares and then an exp gave {got}, not {right}{cause}.")
    if of_leaf != []:
        raise Wrong(f"A leaf gave {of_leaf}, not []: no function led to it.")

    y = step07.Square()(step07.Square()(step07.Exp()(step07.Square()(x))))
    right = ["Square", "Exp", "Square", "Square"]
    if (got := answer(y)) != right:
        sorts = got in (sorted(right), sorted(right, reverse=True))
        cause = ": the order must come from the links, and not from sorting the names" * sorts
        raise Wrong(f"A square, an exp and two more squares gave {got}, not {right}{cause}.")


@exercise(
    "7.shrink",
    hints=(
        "Use `while`. The condition may look at `x.data`, but the squaring must be recorded.",
        "While `x.data >= 0.01`, set `x = step07.Square()(x)`. Then return `x`.",
    ),
    solution="""
        from dezero_steps.step07 import Square

        def shrink(x):
            while x.data >= 0.01:
                x = Square()(x)
            return x
    """,
    reason="Reading x.data to make a decision cuts nothing. Only computing with it does.",
    mistakes={
        """
        from dezero_steps.step07 import Variable

        def shrink(x):
            while x.data >= 0.01:
                x = Variable(x.data**2)
            return x
        """: "the trail is cut",
        """
        from dezero_steps.step07 import Square

        def shrink(x):
            if x.data >= 0.01:
                x = Square()(x)
            return x
        """: "stopped too soon",
        """
        from dezero_steps.step07 import Square

        def shrink(x):
            while True:
                x = Square()(x)
                if x.data < 0.01:
                    return x
        """: "once too often",
    },
    harmless={
        "scalars only": "x holds one number",
    },
)
def shrink(answer: Any) -> None:
    for start, squarings in ((0.5, 3), (0.9, 6), (0.005, 0), (0.01, 1)):
        n = 2**squarings
        x = step07.Variable(np.array(start))
        y = answer(x)
        if not isinstance(y, step07.Variable):
            raise Wrong(f"shrink returned {type(y).__name__}, not a step07.Variable.")
        if not np.isclose(y.data, start**n):
            cause = ""
            if np.isclose(y.data, start ** (2.0 ** np.arange(squarings + 2)), atol=0).any():
                cause = ": it " + (
                    "stopped too soon" if y.data >= 0.01 else "squared once too often"
                )
            raise Wrong(f"From {start} it reached {y.data:.3g}, not {start**n:.3g}{cause}.")
        y.grad = np.array(1.0)
        y.backward()
        if x.grad is None:
            raise Wrong(
                f"From {start} the value is right, but x.grad stays None: the trail is cut. "
                "Arithmetic on `data` is not recorded."
            )
        slope = n * start ** (n - 1)
        if not np.isclose(x.grad, slope):
            raise Wrong(f"From {start} the gradient is {x.grad:.3g}, not {slope:.3g}.")
