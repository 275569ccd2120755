"""Private exercises. The task itself stands in a notebook, in handout/."""

import numpy as np

from dezero_steps import step16 as dz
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
    x, other = dz.Variable(np.array(2.0)), dz.Variable(np.array(3.0))
    a = dz.add(x, x)
    for given, y, right in (
        ("x²", dz.square(x), 1),
        ("x + x", a, 2),
        ("a + a², where a = x + x", dz.add(a, dz.square(a)), 4),
        ("the square of another variable", dz.square(other), 0),
    ):
        if (got := answer(y, x)) != right:
            raise Wrong(f"For y = {given} you counted {got}, not {right}.")
