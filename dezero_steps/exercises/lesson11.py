"""Exercises of lesson 11."""

from typing import Any

import numpy as np

from dezero_steps.step11 import Add, Variable, square

from .registry import Wrong, exercise

ORDER = """
    import numpy as np
    from dezero_steps.step11 import Function

    class Order(Function):
        def forward(self, xs):
            x0, x1 = xs
            return {}
"""


@exercise(
    "11.order",
    hints=(
        "`xs` is a list of two arrays, and you must return a list of two arrays.",
        "Start with `x0, x1 = xs`. Return a list of np.minimum(x0, x1) and its opposite.",
    ),
    solution=ORDER.format("[np.minimum(x0, x1), np.maximum(x0, x1)]"),
    reason="Each item of the list becomes one output variable, whatever the shape of its array.",
    mistakes={
        ORDER.format("[np.maximum(x0, x1), np.minimum(x0, x1)]"): "swapped",
        ORDER.format("[np.min(xs), np.max(xs)]"): "a single number",
        ORDER.format("[np.sort(xs, axis=0)]"): "1 output(s), not 2",
    },
)
def order(answer: Any) -> None:
    given = "For [1, 5, 3] and [4, 2, 6]"
    ys = answer()([Variable(np.array([1.0, 5.0, 3.0])), Variable(np.array([4.0, 2.0, 6.0]))])
    if len(ys) != 2:
        raise Wrong(
            f"{given} there came {len(ys)} output(s), not 2. "
            "`forward` must return a list with one array for each output."
        )
    got, right = [np.asarray(y.data).tolist() for y in ys], [[1, 2, 3], [4, 5, 6]]
    if got == right:
        return
    cause = ""
    if got == right[::-1]:
        cause = " They are swapped: outputs come in the order of the list."
    elif np.ndim(got[0]) == 0:
        cause = " np.min gives a single number, while np.minimum compares element by element."
    raise Wrong(f"{given} the outputs were {got}, not {right}.{cause}")


@exercise(
    "11.leaves",
    hints=(
        "If `y` has no creator, it is the only leaf. If it has one, look at every input.",
        "Loop over `y.creator.inputs`, call `leaves` on each, and join the lists.",
    ),
    solution="""
        def leaves(y):
            if y.creator is None:
                return [y]
            found = []
            for x in y.creator.inputs:
                found += leaves(x)
            return found
    """,
    reason="The graph now branches, so a walk must follow every input. So must a backward pass.",
    mistakes={
        """
        def leaves(y):
            while y.creator is not None:
                y = y.creator.inputs[0]
            return [y]
        """: "Follow every input",
        """
        def leaves(y):
            return [y] if y.creator is None else list(y.creator.inputs)
        """: "has a creator",
        """
        def leaves(y):
            return [] if y.creator is None else [v for x in y.creator.inputs for v in leaves(x)]
        """: "just itself",
    },
    harmless={
        "scalars only": "the task reads the links between variables, and never their values",
    },
)
def leaves(answer: Any) -> None:
    a, b, c = (Variable(np.array(value)) for value in (2.0, 3.0, 4.0))
    if (got := answer(a)) != [a]:
        raise Wrong(f"For a lone leaf you returned {got}, but a leaf's list holds just itself.")

    found = answer(Add()([square(a), Add()([b, square(c)])[0]])[0])
    given = "For a² + (b + c²) at a = 2, b = 3, c = 4"
    if not isinstance(found, list) or not all(isinstance(v, Variable) for v in found):
        raise Wrong(f"{given} the result must be one flat list of variables.")
    values = [float(v.data) for v in found]
    if any(v.creator is not None for v in found):
        raise Wrong(
            f"{given} your variables hold {values}, not 2, 3 and 4. "
            "A variable that has a creator is not a leaf: keep walking."
        )
    if len(found) != 3 or set(found) != {a, b, c}:
        raise Wrong(
            f"{given} your leaves hold {values}, and should be a, b and c themselves. "
            "Follow every input of each function, once."
        )
