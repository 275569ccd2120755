"""Exercises of lesson 54."""

from typing import Any

import numpy as np

from dezero_steps.step54 import Variable, layers, test_mode

from .registry import Wrong, exercise


@exercise(
    "54.drop_rows",
    hints=(
        "Draw one random number for each row, in a shape that broadcasts along the row.",
        "If `Config.train`, multiply `x` by `(np.random.rand(len(x), 1) >= p) / (1 - p)`.",
    ),
    solution="""
        import numpy as np
        from dezero_steps.step54 import Config

        def drop_rows(x, p):
            if not Config.train:
                return x
            kept = np.random.rand(len(x), 1) >= p
            return x * (kept / (1 - p)).astype(x.dtype)
    """,
    reason="A mask of shape (N, 1) gives a whole row one fate, and Mul supplies the backward pass.",
    mistakes={
        """
        from dezero_steps.step54 import functions as F

        def drop_rows(x, p):
            return F.dropout(x, p)
        """: "partly zeroed",
        """
        import numpy as np
        from dezero_steps.step54 import Config

        def drop_rows(x, p):
            return x * (np.random.rand(len(x), 1) >= p) if Config.train else x
        """: "keep the average",
        """
        import numpy as np

        def drop_rows(x, p):
            return x * (np.random.rand(len(x), 1) >= p) / (1 - p)
        """: "In test mode",
        """
        import numpy as np
        from dezero_steps.step54 import Config

        def drop_rows(x, p):
            return x * (np.random.rand(len(x), 1) < p) / (1 - p) if Config.train else x
        """: "the share to drop",
    },
    harmless={
        "np.random.rand(len(x), 1) >= p -> np.random.rand(len(x), 1) > p": (
            "a draw is almost never exactly p"
        ),
        "(kept / (1 - p)).astype(x.dtype) -> kept / (1 - p)": (
            "the task does not ask to keep a dtype"
        ),
    },
)
def drop_rows(answer: Any) -> None:
    x = Variable(np.full((4000, 3), 3.0))
    y = answer(x, 0.25)
    if not isinstance(y, Variable) or y.shape != x.shape:
        raise Wrong(f"A variable of shape {x.shape} must give a variable of that shape.")
    zero = y.data == 0
    if (zero != zero[:, :1]).any():
        raise Wrong("Some rows are partly zeroed. Draw one number for a row, not one per element.")
    if abs(zero.mean() - 0.25) > 0.06:  # nine standard deviations
        cause = " `p` is the share to drop, not to keep." if 0.65 < zero.mean() < 0.85 else ""
        raise Wrong(f"With p = 0.25, {zero.mean():.0%} of the rows were zeroed, not 25%.{cause}")
    if not np.allclose(y.data[~zero], 4):
        raise Wrong(
            f"With p = 0.25, a surviving 3 became {y.data[~zero][0]:g}, not 4."
            + " Divide by 1 - p to keep the average." * np.allclose(y.data[~zero], 3)
        )
    y.backward()
    if x.grad is None or not np.allclose(x.grad.data, y.data / 3):
        raise Wrong("The gradient does not follow the mask. Multiply `x` itself, not `x.data`.")
    with test_mode():
        if not np.array_equal(np.asarray(answer(x, 0.25)), np.full(x.shape, 3.0)):
            raise Wrong("In test mode the values changed. Look at `Config.train` on each call.")


@exercise(
    "54.fold",
    hints=(
        "Put `x @ W + b` into the formula for y. What multiplies x, and what is left over?",
        "With `scale = gamma / np.sqrt(avg_var + eps)`, the weights are `W * scale`, and the bias "
        "is `(b - avg_mean) * scale + beta`. Take each parameter's `.data`.",
    ),
    solution="""
        import numpy as np

        def fold(W, b, norm):
            scale = norm.gamma.data / np.sqrt(norm.avg_var.data + norm.eps)
            return W * scale, (b - norm.avg_mean.data) * scale + norm.beta.data
    """,
    reason="With fixed statistics, each output is scaled and shifted, as a Linear can do itself.",
    mistakes={
        """
        def fold(W, b, norm):
            scale = norm.gamma.data / (norm.avg_var.data + norm.eps)
            return W * scale, (b - norm.avg_mean.data) * scale + norm.beta.data
        """: "square root",
        """
        def fold(W, b, norm):
            scale = norm.gamma.data / norm.avg_var.data**0.5
            return W * scale, (b - norm.avg_mean.data) * scale + norm.beta.data
        """: "left out",
        """
        def fold(W, b, norm):
            scale = norm.gamma.data / (norm.avg_var.data + norm.eps) ** 0.5
            return W * scale, b - norm.avg_mean.data * scale + norm.beta.data
        """: "old bias is scaled too",
    },
)
def fold(answer: Any) -> None:
    W, b = np.array([[1.0, 2], [3, 4], [5, 6]]), np.array([1.0, -2])
    gamma, beta, mean, var = np.array([[4.0, 1], [0.5, 1], [2, 3], [3, 15]])
    norm = layers.BatchNorm(eps=1.0)
    norm.gamma.data, norm.beta.data = gamma.copy(), beta.copy()
    norm.avg_mean.data, norm.avg_var.data = mean.copy(), var.copy()
    given = "With gamma [4, 1], avg_var [3, 15] and eps 1"

    def same(got: Any, right: np.ndarray) -> bool:
        return np.shape(got) == right.shape and np.allclose(got, right)

    got = answer(W.copy(), b.copy(), norm)
    if not isinstance(got, (tuple, list)) or len(got) != 2:
        raise Wrong("Return two arrays: the new weights and the new bias.")
    W2, b2 = map(np.asarray, got)
    scale = gamma / np.sqrt(var + 1)
    if not same(W2, W * scale):
        cause = ""
        if same(W2, W * gamma / (var + 1)):
            cause = " Divide by the square root of the variance."
        elif same(W2, W * gamma / np.sqrt(var)):
            cause = " `norm.eps` was left out."
        raise Wrong(f"{given}, W = {W.tolist()} gave {W2}, not {(W * scale).tolist()}.{cause}")
    if not same(b2, right := (b - mean) * scale + beta):
        cause = " The old bias is scaled too." if same(b2, b - mean * scale + beta) else ""
        raise Wrong(
            f"{given}, b [1, -2], avg_mean [2, 3] and beta [0.5, 1] gave the bias {b2}, "
            f"not {right}.{cause}"
        )
