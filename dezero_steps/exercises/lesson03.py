"""Exercises of lesson 3."""

from typing import Any

import numpy as np

from dezero_steps.step03 import Exp, Square, Variable

from .comparing import expect
from .registry import Wrong, exercise


@exercise(
    "3.bell",
    hints=(
        "Work out the curve at x = 3 by hand, and note the order of your three operations.",
        "`Neg.forward` returns `-x`. Square first, then change the sign, then apply `Exp()`.",
    ),
    solution="""
        from dezero_steps.step03 import Exp, Function, Square

        class Neg(Function):
            def forward(self, x):
                return -x

        def bell(x):
            return Exp()(Neg()(Square()(x)))
    """,
    reason="The innermost call runs first. The sign must change after the square, or it is lost.",
    mistakes={
        """
        from dezero_steps.step03 import Exp, Function, Square

        class Neg(Function):
            def forward(self, x):
                return -x

        def bell(x):
            return Exp()(Square()(Neg()(x)))
        """: "The minus sign was lost",
        """
        from dezero_steps.step03 import Exp, Function, Square

        class Neg(Function):
            def forward(self, x):
                return -x

        def bell(x):
            return Square()(Neg()(Exp()(x)))
        """: "back to front",
        """
        import numpy as np

        def bell(x):
            return np.exp(-x.data**2)
        """: "not a Variable",
    },
)
def bell(answer: Any) -> None:
    numbers = np.array([0.5, -1.5])
    got = answer(Variable(numbers.copy()))
    if not isinstance(got, Variable):
        raise Wrong(
            f"bell returned {type(got).__name__}, not a Variable, so no link could follow it."
        )
    if not isinstance(got.data, np.ndarray):
        raise Wrong(f"The result holds {type(got.data).__name__}: `forward` must return an array.")
    right = np.exp(-(numbers**2))
    if got.data.shape != right.shape or not np.allclose(got.data, right):
        causes = {
            " The minus sign was lost: (-x)² is the same as x².": np.exp(numbers**2),
            " The chain is back to front: the call nearest to x runs first.": np.exp(2 * numbers),
            " The sign changed last, but it belongs inside the exponential.": -np.exp(numbers**2),
        }
        shown = got.data.round(4).tolist()
        cause = "".join(why for why, wrong in causes.items() if wrong.round(4).tolist() == shown)
        raise Wrong(f"{numbers.tolist()} gave {shown}, not {right.round(4).tolist()}.{cause}")


@exercise(
    "3.trace",
    hints=(
        "Start with a list that holds only x. Which variable does each function need as input?",
        "For each `f`, append `f(variables[-1])`: the index -1 is the last item so far.",
    ),
    solution="""
        def trace(functions, x):
            variables = [x]
            for f in functions:
                variables.append(f(variables[-1]))
            return variables
    """,
    reason="Every function takes a Variable and returns one, so one loop fits a chain of any kind.",
    mistakes={
        """
        def trace(functions, x):
            return [x] + [f(x) for f in functions]
        """: "Every function was given x",
        """
        def trace(functions, x):
            variables = []
            for f in functions:
                x = f(x)
                variables.append(x)
            return variables
        """: "The input itself is missing",
        """
        def trace(functions, x):
            variables = [x]
            for f in reversed(functions):
                variables.append(f(variables[-1]))
            return variables
        """: "ran in reverse",
    },
)
def trace(answer: Any) -> None:
    causes = {
        (0.5, 0.25, 0.25, 1.6487): " Every function was given x, not the previous result.",
        (0.25, 0.0625, 1.0645): " The input itself is missing from the front.",
        (0.5, 0.25, 0.0625): " The output is missing from the end.",
        (0.5, 1.6487, 2.7183, 7.3891): " The functions ran in reverse: the first listed is first.",
    }
    cases: list[tuple[list, list[float]]] = [
        ([Square(), Square(), Exp()], [0.5, 0.25, 0.0625, 1.0645]),
        ([Exp()], [0.5, 1.6487]),
        ([], [0.5]),
    ]
    for functions, right in cases:
        given = f"[{', '.join(type(f).__name__ for f in functions)}] from 0.5"
        got = answer(functions, Variable(np.array(0.5)))
        if not isinstance(got, (list, tuple)) or not all(isinstance(v, Variable) for v in got):
            raise Wrong(f"{given} should give a list of Variables, one for each value in {right}.")
        values = [round(float(v.data), 4) for v in got]
        if values != right:
            raise Wrong(f"{given} gave {values}, not {right}.{causes.get(tuple(values), '')}")

    vectors = answer([Square(), Square()], Variable(np.array([2.0, -3.0])))
    expect("The last variable of [Square, Square] from [2, -3]", vectors[-1], [16, 81])
