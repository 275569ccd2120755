"""Exercises of lesson 51."""

from typing import Any

import numpy as np

from dezero_steps.step51 import Function, Variable

from .registry import Wrong, exercise


@exercise(
    "51.relu6",
    hints=(
        "The function is flat in two places. Where does a nudge to x still reach the output?",
        "Forward is `np.clip(x, 0, 6)`. With `x = self.inputs[0].data`, multiply `gy` by the mask "
        "`(x > 0) & (x < 6)`.",
    ),
    solution="""
        import numpy as np
        from dezero_steps.step51 import Function

        class ReLU6(Function):
            def forward(self, x):
                return np.clip(x, 0, 6)

            def backward(self, gy):
                x = self.inputs[0].data
                return gy * ((x > 0) & (x < 6))
    """,
    reason="The gate is open only where the output follows the input, between the two corners.",
    mistakes={
        """
        import numpy as np
        from dezero_steps.step51 import Function

        class ReLU6(Function):
            def forward(self, x):
                return np.clip(x, 0, 6)

            def backward(self, gy):
                return gy * (self.inputs[0].data > 0)
        """: "Above 6",
        """
        import numpy as np
        from dezero_steps.step51 import Function, Variable

        class ReLU6(Function):
            def forward(self, x):
                return np.clip(x, 0, 6)

            def backward(self, gy):
                x = self.inputs[0].data
                return Variable(1.0 * ((x > 0) & (x < 6)))
        """: "multiply it by `gy`",
        """
        import numpy as np
        from dezero_steps.step51 import Function

        class ReLU6(Function):
            def forward(self, x):
                return np.clip(x, 0, 6)

            def backward(self, gy):
                x = self.inputs[0].data
                return gy * ((x >= 0) & (x <= 6))
        """: "corners",
    },
)
def relu6(answer: Any) -> None:
    function = answer()
    if not isinstance(function, Function):
        raise Wrong("The answer must be a subclass of `Function`.")
    points = [-2, 0, 0.5, 5, 6, 9]
    x = Variable(np.array(points))
    y: Any = function(x)
    if y.data.tolist() != [0, 0, 0.5, 5, 6, 6]:
        raise Wrong(f"Forward on {points} gave {y.data.tolist()}, not [0, 0, 0.5, 5, 6, 6].")
    (3 * y).backward()
    got = None if x.grad is None else x.grad.data.tolist()
    causes = {
        (0, 0, 3, 3, 3, 3): " Above 6 the output is flat too, so no gradient passes there.",
        (0, 0, 1, 1, 0, 0): " That is the slope alone: multiply it by `gy`.",
        (0, 3, 3, 3, 3, 0): " At the corners, 0 and 6, take the slope to be 0.",
    }
    if got != [0, 0, 3, 3, 0, 0]:
        cause = causes.get(tuple(got or ()), "")
        raise Wrong(
            f"The gradient of 3 * ReLU6(x) at {points} was {got}, not [0, 0, 3, 3, 0, 0].{cause}"
        )


@exercise(
    "51.confusion",
    hints=(
        "Start from a square of zeros. Each sample adds 1 to one entry.",
        "Loop over `zip(t, scores.argmax(axis=1))`, and add 1 to `counts[true, said]`.",
    ),
    solution="""
        import numpy as np

        def confusion(scores, t, classes):
            counts = np.zeros((classes, classes), dtype=int)
            for true, said in zip(t, scores.argmax(axis=1)):
                counts[true, said] += 1
            return counts
    """,
    reason="The diagonal counts the right answers, and each other entry is one kind of mistake.",
    mistakes={
        """
        import numpy as np

        def confusion(scores, t, classes):
            counts = np.zeros((classes, classes), dtype=int)
            counts[t, scores.argmax(axis=1)] += 1
            return counts
        """: "only once",
        """
        import numpy as np

        def confusion(scores, t, classes):
            counts = np.zeros((classes, classes), dtype=int)
            np.add.at(counts, (scores.argmax(axis=1), t), 1)
            return counts
        """: "swapped",
    },
)
def confusion(answer: Any) -> None:
    labels, said = [0, 0, 0, 1, 1, 1], [0, 0, 1, 1, 2, 2]
    right = np.array([[2, 1, 0], [0, 1, 2], [0, 0, 0]])
    got = np.asarray(answer(np.eye(3)[said] * 4 - 1.5, np.array(labels), 3))
    if not np.array_equal(got, right):
        cause = ""
        if np.array_equal(got, right.T):
            cause = " Rows and columns are swapped: the row is the true class."
        elif np.array_equal(got, right > 0):
            cause = " `+=` with arrays as indices adds only once to an entry that is named twice."
        raise Wrong(
            f"The labels {labels} and the answers {said}, of 3 classes, "
            f"gave {got.tolist()}, not {right.tolist()}.{cause}"
        )
