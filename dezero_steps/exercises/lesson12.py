"""Exercises of lesson 12."""

from typing import Any

import numpy as np

from dezero_steps.step12 import Variable

from .registry import Wrong, exercise

AVERAGE = """
    import numpy as np
    from dezero_steps.step12 import Function

    class Average(Function):
        def forward(self, {}):
            return {}
"""


@exercise(
    "12.average",
    hints=(
        "`__call__` unpacks the arrays into separate arguments. How do you accept any number?",
        "Write `def forward(self, *xs)`. Then `sum(xs)` adds the arrays and `len(xs)` counts them.",
    ),
    solution=AVERAGE.format("*xs", "sum(xs) / len(xs)"),
    reason="The star packs the arrays into a tuple again, and a tuple knows its own length.",
    mistakes={
        AVERAGE.format("xs", "sum(xs) / len(xs)"): "needs a star",
        AVERAGE.replace("return {}", "total = xs[0]; total += sum(xs[1:]); return {}").format(
            "*xs", "total / len(xs)"
        ): "`xs[0]` changed",
        AVERAGE.format("*xs", "np.mean(xs)"): "a single number",
        AVERAGE.format("*xs", "sum(xs) / 2"): "how many inputs",
        AVERAGE.format("*xs", "[sum(xs) / len(xs)]"): "no list",
    },
)
def average(answer: Any) -> None:
    rows = [[1.0, 2.5], [3.0, 6.0], [8.0, 1.0], [0.0, 7.0]]
    for count in (2, 3, 4, 1):
        given = f"For the {count} input(s) {', '.join(map(str, rows[:count]))}"
        try:
            y = answer()(*[Variable(np.array(row)) for row in rows[:count]])
        except TypeError as error:
            if "forward() takes" in str(error) or "forward() missing" in str(error):
                raise Wrong(f"{given}, `forward` refused the call: it needs a star.") from None
            if "not list" in str(error):
                raise Wrong(
                    f"{given}, `forward` returned a list: one result needs no list."
                ) from None
            raise
        if not isinstance(y, Variable):
            raise Wrong(f"{given} there came {len(y)} outputs, not one: return one array.")
        got, right = np.asarray(y.data), np.mean(rows[:count], axis=0)
        if got.shape != right.shape or not np.allclose(got, right):
            cause = ""
            if got.ndim == 0 and y.data is not None:
                cause = " That is a single number: average across the inputs, not within them."
            elif np.array_equal(got, np.sum(rows[:count], axis=0) / 2):
                cause = " That divides by 2. Divide by how many inputs there are."
            raise Wrong(f"{given} you got {got.tolist()}, not {right.tolist()}.{cause}")


CHAIN = """
    from dezero_steps.step12 import as_tuple

    def chain(f, g):
        def chained(*args):
            return {}

        return chained
"""


@exercise(
    "12.chain",
    hints=(
        "Define a variadic function inside `chain`, and return it without calling it.",
        "Inside `def chained(*args)`, call `f(*args)`, apply `as_tuple`, and unpack that into `g`.",
    ),
    solution=CHAIN.format("g(*as_tuple(f(*args)))"),
    reason="Pack, unpack, wrap a lone result, unpack: step 13 passes on gradients like this.",
    mistakes={
        CHAIN.format("g(*as_tuple(f(args)))"): "`f` received",
        CHAIN.format("g(f(*args))"): "A tuple must be unpacked",
        CHAIN.format("g(*f(*args))"): "Only a tuple",
    },
)
def chain(answer: Any) -> None:
    def pack(*args: Any) -> tuple:
        return args

    def received_by_g(result: Any, args: tuple) -> Any:
        def f(*received: Any) -> Any:
            if received != args:
                raise Wrong(
                    f"Called with the arguments {args}, `f` received {received}. "
                    "What a star packs must be unpacked again in the call."
                )
            return result

        chained = answer(f, pack)
        if not callable(chained):
            raise Wrong(f"`chain` returned {chained!r}, but it must return a function.")
        return chained(*args)

    for result, args, right, cause in (
        ((3, 1), (7, 2), (3, 1), "A tuple must be unpacked into separate arguments."),
        ([3, 1], (7,), ([3, 1],), "Only a tuple means several results: see `as_tuple`."),
        (5, (1, 2, 3), (5,), "A lone result is one argument."),
    ):
        if (got := received_by_g(result, args)) != right:
            raise Wrong(
                f"`f` returned {result}, and `g` returns the tuple of its arguments. "
                f"The chain gave {got}, not {right}. {cause}"
            )
