"""Exercises of lesson 37."""

from typing import Any

import numpy as np

from dezero_steps.step37 import Function, Variable

from .comparing import expect
from .registry import Wrong, exercise


class _Neighbours(Function):
    """The product of each element with the next: a function whose Jacobian is not square."""

    def forward(self, x: Any) -> Any:  # type: ignore[override]
        return x[:-1] * x[1:]

    def backward(self, gy: Any) -> Any:  # type: ignore[override]
        x = self.inputs[0].data
        return Variable(np.append(gy.data * x[1:], 0) + np.append(0, gy.data * x[:-1]))


@exercise(
    "37.jacobian",
    hints=(
        "If v is 1 at position i and 0 elsewhere, v @ J is row i. So you need one pass per output.",
        "For each row v of `np.eye(m)`: make a new `x = Variable(data)` and `y = f(x)`, set "
        "`y.grad = Variable(v)`, call `y.backward()`, and keep `x.grad.data`.",
    ),
    solution="""
        import numpy as np
        from dezero_steps.step37 import Variable

        def jacobian(f, data):
            x = Variable(data)
            y = f(x)
            rows = []
            for v in np.eye(y.size):
                x.cleargrad()
                y.grad = Variable(v)
                y.backward()
                rows.append(x.grad.data)
            return np.array(rows)
    """,
    reason="A Jacobian costs one backward pass per output. A loss has one output, so one will do.",
    mistakes={
        """
        import numpy as np
        from dezero_steps.step37 import Variable
        def jacobian(f, data):
            x = Variable(data)
            y = f(x)
            rows = []
            for v in np.eye(y.size):
                y.grad = Variable(v)
                y.backward()
                rows.append(x.grad.data)
            return np.array(rows)
        """: "clear the gradient",
        """
        import numpy as np
        from dezero_steps.step37 import Variable
        def jacobian(f, data):
            x = Variable(data)
            f(x).backward()
            return np.diag(x.grad.data)
        """: "only for elementwise",
        """
        import numpy as np
        from dezero_steps.step37 import Variable
        def jacobian(f, data):
            x = Variable(data)
            y = f(x)
            columns = []
            for v in np.eye(y.size):
                x.cleargrad()
                y.grad = Variable(v)
                y.backward()
                columns.append(x.grad.data)
            return np.column_stack(columns)
        """: "a row for each output",
    },
)
def jacobian(answer: Any) -> None:
    right = np.array([[3.0, 2.0, 0.0], [0.0, 5.0, 3.0]])
    causes = [
        (right.cumsum(axis=0), " The rows piled up: clear the gradient between passes."),
        (np.diag(right.sum(axis=0)), " One pass from ones is enough only for elementwise f."),
        (right.T, " That is the transpose: J has a row for each output."),
    ]
    got = np.asarray(answer(_Neighbours(), np.array([2.0, 3.0, 5.0])))
    if not np.array_equal(got, right):
        cause = next((why for value, why in causes if np.array_equal(got, value)), "")
        raise Wrong(
            f"For y = (x0·x1, x1·x2) at (2, 3, 5) you gave {got.tolist()}, "
            f"not {right.tolist()}.{cause}"
        )

    data = np.array([1.0, -2.0, 0.5, 4.0])
    got, right = np.asarray(answer(lambda x: x * x, data)), np.diag(2 * data)
    if not np.array_equal(got, right):
        raise Wrong(f"For y = x² at {data.tolist()} you gave {got.tolist()}, not {right.tolist()}.")


@exercise(
    "37.differences",
    hints=(
        "Output i adds x[i + 1] and subtracts x[i]. Which two inputs does gy[i] go to, and with "
        "which signs?",
        "Start from `gx = np.zeros(len(gy) + 1)`. Add `gy.data` to `gx[1:]`, subtract it from "
        "`gx[:-1]`, and return `Variable(gx)`.",
    ),
    solution="""
        import numpy as np
        from dezero_steps.step37 import Function, Variable

        class Differences(Function):
            def forward(self, x):
                return x[1:] - x[:-1]

            def backward(self, gy):
                gx = np.zeros(len(gy) + 1)
                gx[1:] += gy.data
                gx[:-1] -= gy.data
                return Variable(gx)
    """,
    reason="Each slice that forward reads from is a slice that backward adds to, with its sign.",
    mistakes={
        """
        import numpy as np
        from dezero_steps.step37 import Function, Variable
        class Differences(Function):
            def forward(self, x):
                return x[1:] - x[:-1]
            def backward(self, gy):
                gx = np.zeros(len(gy) + 1)
                gx[1:] = gy.data
                gx[:-1] = -gy.data
                return Variable(gx)
        """: "two outputs",
        """
        import numpy as np
        from dezero_steps.step37 import Function, Variable
        class Differences(Function):
            def forward(self, x):
                return x[1:] - x[:-1]
            def backward(self, gy):
                return Variable(np.diff(gy.data, prepend=0, append=0))
        """: "signs are swapped",
        """
        from dezero_steps.step37 import Function
        class Differences(Function):
            def forward(self, x):
                return x[1:] - x[:-1]
            def backward(self, gy):
                return gy
        """: "one element per input",
    },
    harmless={
        "gx[1:] += gy.data -> gx[1:] = gy.data": "gx holds zeros until then",
    },
)
def differences(answer: Any) -> None:
    for gy in (np.array([1.0, 10.0]), np.array([2.0, -3.0, 7.0, 0.5])):
        x = Variable(np.arange(len(gy) + 1.0) ** 2)
        y = answer()(x)
        expect(f"`forward` on {x.data.tolist()}", y, np.diff(x.data), "Keep it as it was given.")
        y.grad = Variable(gy.copy())
        try:
            y.backward()
        except ValueError as error:
            if "backward returned" not in str(error):
                raise
            raise Wrong(f"{error}. A gradient has one element per input.") from None
        got, right = np.asarray(x.grad), np.append(0, gy) - np.append(gy, 0)
        overwritten = " An inner input feeds two outputs, and must get the sum of both gradients."
        causes = [
            (-right, " The signs are swapped: raising x[i] lowers y[i]."),
            (np.append(-gy, gy[-1]), overwritten),
            (np.append(-gy[0], gy), overwritten),
        ]
        if x.grad is None or not np.allclose(got, right):
            cause = next((why for value, why in causes if np.array_equal(got, value)), "")
            raise Wrong(f"gy = {gy.tolist()} gave {got.tolist()}, not {right.tolist()}.{cause}")
