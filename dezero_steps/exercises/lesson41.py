"""Exercises of lesson 41."""

from typing import Any

import numpy as np

from dezero_steps.step41 import Variable

from .comparing import expect
from .registry import Wrong, exercise

_OUTER = """
        import numpy as np
        from dezero_steps.step41 import Function

        class Outer(Function):
            def forward(self, a, b):
                return np.outer(a, b)

            def backward(self, gy):
                a, b = self.inputs
                return {}
"""

_GRAM = """
        from dezero_steps.step41 import Function

        class Gram(Function):
            def forward(self, x):
                return x.T @ x

            def backward(self, gy):
                x = self.inputs[0]
                return {}
"""


def _gradients(
    answer: Any, value: np.ndarray, gy: np.ndarray, *arrays: np.ndarray
) -> list[np.ndarray]:
    """Require `forward` to give `value`, send `gy` back, and return what each input gets."""
    inputs = [Variable(array.copy()) for array in arrays]
    y = answer()(*inputs)
    expect("`forward`", y, value, "Keep it as it was given.")
    y.grad = Variable(gy.copy())
    shapes = " and ".join(str(array.shape) for array in arrays)
    try:
        y.backward()
    except ValueError as error:
        mismatch = "mismatch in its core dimension" in str(error)
        if not mismatch and "backward returned a gradient" not in str(error):
            raise
        cause = "The inner sizes of a product differ" if mismatch else error
        raise Wrong(
            f"{cause}. Going in we have {shapes}, and gy is {gy.shape}: "
            "write the shape under each factor, and see which size must disappear."
        ) from None
    if any(x.grad is None for x in inputs):
        raise Wrong("An input got no gradient: `backward` must return one for each.")
    return [np.asarray(x.grad) for x in inputs]


@exercise(
    "41.outer",
    hints=(
        "a[i] takes part in all of row i, and b[j] in all of column j. With which slopes?",
        "gy is (len(a), len(b)). To leave len(a), multiply by b on the right. To leave len(b), "
        "multiply by a on the left.",
    ),
    solution=_OUTER.format("gy @ b, a @ gy"),
    reason="An outer product is a column times a row, so this is MatMul's rule with D = 1.",
    mistakes={
        _OUTER.format("b @ gy, gy @ a"): "rows and columns",
        _OUTER.format("gy @ a, b @ gy"): "the other input",
    },
)
def outer(answer: Any) -> None:
    a = np.array([1.0, 2.0])
    for b, gy in (
        (np.array([3.0, 5.0]), np.array([[1.0, 10.0], [100.0, 1000.0]])),
        (np.array([3.0, -1.0, 4.0]), np.arange(6.0).reshape(2, 3)),
    ):
        gradients = _gradients(answer, np.outer(a, b), gy, a, b)
        for name, got, right, own, other, matrix in zip(
            "ab", gradients, (gy @ b, a @ gy), (a, b), (b, a), (gy, gy.T)
        ):
            if not np.allclose(got, right):
                cause = ""
                if len(a) == len(b) and np.allclose(got, other @ matrix):
                    cause = " The rows and columns of gy are swapped: a[i] belongs to row i."
                elif len(a) == len(b) and np.allclose(got, matrix @ own):
                    cause = " The slope of a product in one input is the other input."
                raise Wrong(
                    f"With a = {a.tolist()}, b = {b.tolist()} and gy = {gy.tolist()}, "
                    f"{name} got {got.tolist()}, not {right.tolist()}.{cause}"
                )


@exercise(
    "41.gram",
    hints=(
        "Treat it as A @ B, with A = x.T and B = x. Find both gradients, and bring the first back "
        "through the transpose.",
        "B gets `x @ gy`. A gets `gy @ x.T`, whose transpose is `x @ gy.T`. Across paths we add.",
    ),
    solution=_GRAM.format("x @ (gy + gy.T)"),
    reason="The two uses bring x @ gy and x @ gy.T. For a 1 × 1 matrix, that is the familiar 2x.",
    mistakes={
        _GRAM.format("x @ gy"): "only one",
        _GRAM.format("2 * x @ gy"): "symmetric",
        _GRAM.format("(gy + gy.T) @ x"): "inner sizes",
    },
)
def gram(answer: Any) -> None:
    for x, gy in (
        (np.arange(1.0, 7.0).reshape(3, 2), np.array([[1.0, 10.0], [0.0, 2.0]])),
        (np.arange(9.0).reshape(3, 3) % 4, np.arange(9.0).reshape(3, 3)),
    ):
        (got,), right = _gradients(answer, x.T @ x, gy, x), x @ (gy + gy.T)
        if not np.allclose(got, right):
            cause = ""
            if any(np.allclose(got, x @ g) for g in (gy, gy.T)):
                cause = " That is only one of the two uses of x."
            elif any(np.allclose(got, 2 * x @ g) for g in (gy, gy.T)):
                cause = " The two uses bring equal gradients only if gy is symmetric."
            raise Wrong(
                f"x = {x.tolist()} and gy = {gy.tolist()} gave {got.tolist()}, "
                f"not {right.tolist()}.{cause}"
            )
