"""Exercises of lesson 47."""

from typing import Any

import numpy as np

from dezero_steps.step47 import Variable
from dezero_steps.step47 import functions as F

from .comparing import expect
from .registry import Wrong, exercise


@exercise(
    "47.put_back",
    hints=(
        "Elements that were never picked get 0. What does one that was picked twice get?",
        "Start from `np.zeros(size)`. For each `i, g` in `zip(indices, gy)`, do `gx[i] += g`.",
    ),
    solution="""
        import numpy as np

        def put_back(gy, indices, size):
            gx = np.zeros(size)
            for i, g in zip(indices, gy):
                gx[i] += g
            return gx
    """,
    reason="Each pick is a path from x to y, and gradients add up across paths.",
    mistakes={
        """
        import numpy as np

        def put_back(gy, indices, size):
            gx = np.zeros(size)
            gx[indices] += gy
            return gx
        """: "only its last gradient",
        """
        import numpy as np

        def put_back(gy, indices, size):
            gx = np.zeros(size)
            for i in indices:
                gx[i] += 1
            return gx
        """: "counts the picks",
    },
)
def put_back(answer: Any) -> None:
    got = answer(np.array([1.5, 2.0, 4.0]), np.array([2, 0, 2]), 4)
    if not np.array_equal(got, [2, 0, 5.5, 0]):
        cause = ""
        if np.array_equal(got, [2, 0, 4, 0]):
            cause = (
                " Element 2 kept only its last gradient. Even `gx[indices] += gy` does that, "
                "since it reads all the old values before it writes any."
            )
        elif np.array_equal(got, [1, 0, 2, 0]):
            cause = " That counts the picks, and ignores `gy`."
        raise Wrong(
            f"gy = [1.5, 2, 4], indices [2, 0, 2] and size 4 gave {got}, not [2, 0, 5.5, 0].{cause}"
        )
    got = answer(np.array([3.0]), np.array([1]), 2)
    if not np.array_equal(got, [0, 3]):
        raise Wrong(f"gy = [3], indices [1] and size 2 gave {got}, not [0, 3].")


_SMOOTHED = """
    from dezero_steps.step47 import functions as F

    def smoothed_loss(x, t):
        return 0.9 * F.softmax_cross_entropy(x, t) - 0.1 * F.mean(F.log_softmax(x))
"""


@exercise(
    "47.smoothed_loss",
    hints=(
        "One function in the table gives every log p, without forming p.",
        "Mix `F.softmax_cross_entropy(x, t)` with minus the `F.mean` of `F.log_softmax(x)`.",
    ),
    solution=_SMOOTHED,
    reason="The second term grows as any probability nears 0, so the best scores stay finite.",
    mistakes={
        _SMOOTHED.replace("F.log_softmax(x)", "F.log(F.softmax(x))"): "rounded to 0",
        _SMOOTHED.replace("- 0.1", "+ 0.1"): "sign",
        _SMOOTHED.replace("F.mean", "F.sum"): "a sum",
        _SMOOTHED.replace("log_softmax(x)", "log_softmax(x.data)"): "cuts the graph",
    },
)
def smoothed_loss(answer: Any) -> None:
    x, t = Variable(np.array([[2.0, 1, 0], [0, 3, 1]])), np.array([2, 1])
    log_p = F.log_softmax(x).data
    hard, soft = -0.9 * log_p[[0, 1], t].mean(), -0.1 * log_p.mean()
    loss = answer(x, t)
    if not isinstance(loss, Variable) or loss.size != 1:
        raise Wrong(f"Return a Variable that holds one number. Yours returned {loss}.")
    given = "Scores [[2, 1, 0], [0, 3, 1]] with labels [2, 1]"
    if not np.isclose(got := loss.data.item(), hard + soft):
        cause = ""
        if np.isclose(got, hard - soft):
            cause = " The second term has the wrong sign: it is the mean of minus log p."
        elif np.isclose(got, hard + soft * np.array([2, 3, 6])).any():
            cause = " The second term has a sum where it needs a mean over rows and classes."
        raise Wrong(f"{given} gave {got:.4f}, not {hard + soft:.4f}.{cause}")

    loss.backward()
    right = (np.exp(log_p) - 0.9 * np.eye(3)[t] - 0.1 / 3) / 2
    if x.grad is None or not np.allclose(x.grad.data, right):
        raise Wrong(
            f"{given} gave the right loss, but the gradient {x.grad}, not {right.round(4)}. "
            "Computing with `.data` cuts the graph."
        )

    with np.errstate(all="ignore"):
        got = answer(Variable(np.array([[1000.0, 0]])), np.array([0])).data.item()
    if np.isfinite(got):
        expect("Scores [[1000, 0]] with label 0", got, 50)
    else:
        raise Wrong(
            f"Scores [[1000, 0]] with label 0 gave {got:g}, not 50. Work with log p throughout: "
            "exp(1000) overflows, and the smaller probability is rounded to 0."
        )
