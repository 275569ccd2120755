"""Exercises of lesson 56."""

from typing import Any

import numpy as np

from dezero_steps.step56 import Variable
from dezero_steps.step56 import functions as F

from .registry import Wrong, exercise

_ROUTE = """
import numpy as np

def route(x, gy, size, stride):
    gx = np.zeros(x.shape)
    for i, j in np.ndindex(gy.shape):
        top, left = i * stride, j * stride
        patch = x[top : top + size, left : left + size]
        down, across = divmod(patch.argmax(), size)
        gx[top + down, left + across] += gy[i, j]
    return gx
"""


@exercise(
    "56.route",
    hints=(
        "Output (i, j) came from the patch whose top left pixel is (i * stride, j * stride).",
        "`divmod(patch.argmax(), size)` is the winner's row and column within the patch. "
        "Add `gy[i, j]` at that pixel of an array of zeros.",
    ),
    solution=_ROUTE,
    reason="argmax names exactly one winner, and += lets a pixel collect from several patches.",
    mistakes={
        _ROUTE.replace("+=", "="): "wins two patches",
        _ROUTE.replace(
            "gx[top + down, left + across] += gy[i, j]",
            "gx[top : top + size, left : left + size] += gy[i, j] * (patch == patch.max())",
        ): "In a tie",
        _ROUTE.replace("top + down, left + across", "down, across"): "its own patch",
    },
)
def route(answer: Any) -> None:
    cases = [
        ([[1, 5, 2, 0], [3, 2, 1, 4]], 2, 2, "Each gradient goes to the winner of its own patch."),
        ([[1, 9, 2], [3, 4, 5]], 2, 1, "The 9 wins two patches, and their gradients add up."),
        ([[1, 7], [7, 7]], 2, 2, "In a tie, only the first winner gets the gradient."),
        (
            (np.arange(30).reshape(5, 6) * 7 % 30).tolist(),
            3,
            2,
            "The stride applies down as well as across, and a leftover column gets zeros.",
        ),
    ]
    for values, size, stride, cause in cases:
        x = Variable(np.array([[values]], float))
        y = F.pooling(x, size, stride)
        gy = 10 * np.arange(1.0, y.size + 1).reshape(y.shape[2:])
        (y * gy).backward()
        assert x.grad is not None
        right = x.grad.data[0, 0]
        got = np.asarray(answer(np.array(values, float), gy.copy(), size, stride))
        if got.shape != right.shape or not np.allclose(got, right):
            raise Wrong(
                f"x = {values} and gy = {gy.tolist()}, with size {size} and stride {stride}, "
                f"gave {got.tolist()}, not {right.tolist()}. {cause}"
            )


@exercise(
    "56.contrast",
    hints=(
        "The smallest of some numbers is minus the largest of their negatives.",
        "Add `F.pooling(x, 3, 1, 1)` and `F.pooling(-x, 3, 1, 1)`.",
    ),
    solution="""
        from dezero_steps.step56 import functions as F

        def contrast(x):
            return F.pooling(x, 3, stride=1, pad=1) + F.pooling(-x, 3, stride=1, pad=1)
    """,
    reason="min(x) is -max(-x), and since padding never wins, it spoils neither extreme.",
    mistakes={
        """
        from dezero_steps.step56 import functions as F

        def contrast(x):
            return F.pooling(x, 3) + F.pooling(-x, 3)
        """: "a padding of 1",
        """
        from dezero_steps.step56 import functions as F

        def contrast(x):
            return F.pooling(x, 3, 1, 1) - F.pooling(-x, 3, 1, 1)
        """: "largest plus the smallest",
        """
        from dezero_steps.step56 import functions as F

        def contrast(x):
            patches = F.im2col(x, 3, 1, 1, to_matrix=False)
            return patches.max(axis=(2, 3)) - patches.min(axis=(2, 3))
        """: "zeros of the padding",
    },
    harmless={
        "F.pooling(x, 3, stride=1, pad=1) -> F.pooling(x, 3, pad=1)": "1 is the default stride",
        "F.pooling(-x, 3, stride=1, pad=1) -> F.pooling(-x, 3, pad=1)": "1 is the default stride",
    },
)
def contrast(answer: Any) -> None:
    image = np.array([[1.0, 2, 4, 8], [3, 5, 6, 7], [9, 10, 12, 15]])
    x = Variable(np.stack([image, -image])[None])
    largest, smallest = F.pooling(x, 3, 1, 1), -F.pooling(-x, 3, 1, 1)
    right = largest - smallest
    y = answer(x)
    if not isinstance(y, Variable):
        raise Wrong(f"The result is {type(y).__name__}, not a variable.")
    if y.shape != x.shape:
        raise Wrong(
            f"Shape {x.shape} became {y.shape}. "
            "A 3 × 3 window keeps the size with a stride of 1 and a padding of 1."
        )
    if not np.allclose(y.data, right.data):
        cause = ""
        if np.allclose(y.data, (largest + smallest).data):
            cause = " That is the largest plus the smallest: pooling -x gives minus the smallest."
        elif np.allclose(y.data[..., 1:-1, 1:-1], right.data[..., 1:-1, 1:-1]):
            cause = " Only the border is wrong: the zeros of the padding must not take part."
        raise Wrong(
            f"{image.tolist()} and its negative gave {y.data[0].tolist()}, "
            f"but both should give {right.data[0, 0].tolist()}.{cause}"
        )
    y.backward()
    got = x.grad
    x.cleargrad()
    right.backward()
    if got is None or not np.allclose(got.data, np.asarray(x.grad)):
        raise Wrong("The values are right, but the gradient is not: using `.data` cuts the graph.")
