"""Private exercises. The task itself stands in a notebook, in handout/."""

import numpy as np
from dezero_steps.step16 import Variable, add, square

from dezero_steps.grading import Wrong, exercise


@exercise(
    "paths",
    solution="""
        def count_paths(y, x):
            if y is x:
                return 1
            inputs = y.creator.inputs if y.creator else []
            return sum(count_paths(v, x) for v in inputs)
    """,
)
def paths(answer):
    x, other = Variable(np.array(2.0)), Variable(np.array(3.0))
    a = add(x, x)
    for given, y, right in (
        ("x²", square(x), 1),
        ("x + x", a, 2),
        ("a + a², where a = x + x", add(a, square(a)), 4),
        ("the square of another variable", square(other), 0),
    ):
        if (got := answer(y, x)) != right:
            raise Wrong(f"For y = {given} you counted {got}, not {right}.")
