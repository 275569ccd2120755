"""Exercises of lesson 47."""

from typing import Any

import numpy as np

from dezero_steps.step47 import Variable
from dezero_steps.step47 import functions as F

from .comparing import expect, shown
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
        "One function of this lesson gives every log p, without forming p.",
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


_LOG_ADD = """
    import numpy as np

    def log_add(a, b):
        return np.maximum(a, b) + np.log1p(np.exp(-np.abs(a - b)))
"""


@exercise(
    "47.log_add",
    hints=(
        "Take the larger of the two out of the sum. One term becomes 1. What is the other?",
        "Add `np.maximum(a, b)` to `np.log1p` of the exponential of minus `np.abs(a - b)`.",
    ),
    solution=_LOG_ADD,
    reason="The exponent is never positive, and log1p keeps a term that is tiny beside 1.",
    mistakes={
        _LOG_ADD.replace("np.log1p(", "np.log(1 + "): "log1p",
        """
        import numpy as np

        def log_add(a, b):
            return np.log(np.exp(a) + np.exp(b))
        """: "out of range",
    },
    harmless={
        "a - b -> b - a": "only the distance is used",
    },
)
def log_add(answer: Any) -> None:
    for a, b in (
        ([0.5, -1.5, 2], [2.25, -3, 2]),
        ([1000, -1000, -1000, 1000], [999, -1001, 1000, -1000]),
        ([0, -40], [-40, 0]),
    ):
        with np.errstate(all="ignore"):
            got = answer(np.array(a, float), np.array(b, float))
        given, right = f"a = {a} and b = {b}", np.logaddexp(a, b)
        overflowed = isinstance(got, np.ndarray) and got.dtype.kind == "f" and np.isinf(got).any()
        advice = "An exponential went out of range: take out the larger of each pair first."
        expect(given, got, right, advice if overflowed and 1000 in a else "")
        got = np.asarray(got)
        if not np.allclose(got, right, atol=0):
            cause = "" if got.any() else " Added to 1, so small a term is lost: use `np.log1p`."
            raise Wrong(f"{given} gave {shown(got)}, not {shown(right)}.{cause}")


_LARGER = """
    from dezero_steps.step47 import functions as F

    def larger(a, b):
        mask = a.data >= b.data
        return F.keep(a, mask) + F.keep(b, ~mask)
"""


@exercise(
    "47.larger",
    hints=(
        "Compare the two arrays to get a mask. What do you get if you add two kept variables?",
        "With `mask = a.data >= b.data`, keep `a` by the mask and `b` by its opposite, and add.",
    ),
    solution=_LARGER,
    reason="Each element is kept from exactly one side, and the other side adds a true 0.",
    mistakes={
        _LARGER.replace("F.keep(a, mask) + F.keep(b, ~mask)", "a * mask + b * ~mask"): "0 times",
        _LARGER.replace(">=", ">"): "In a tie",
        _LARGER.replace("~mask", "b.data >= a.data"): "both sides",
    },
)
def larger(answer: Any) -> None:
    a, b = Variable(np.array([1.5, -2, 3])), Variable(np.array([0.5, 4, 3]))
    given = "a = [1.5, -2, 3] and b = [0.5, 4, 3]"
    y = answer(a, b)
    if not isinstance(y, Variable):
        raise Wrong(f"Return a Variable. Yours returned {type(y).__name__}.")
    doubled = np.array_equal(y.data, [1.5, 4, 6])
    expect(given, y, [1.5, 4, 3], "The tie was kept from both sides." * doubled)
    (y * np.array([2.0, 5, 7])).backward()
    for name, x, right in (("a", a, [2, 0, 7]), ("b", b, [0, 5, 0])):
        if x.grad is None:
            raise Wrong(f"With {given}, {name} got no gradient.")
        only_the_tie = np.array_equal(x.grad.data[:2], right[:2])
        advice = "In a tie, all of it goes to a." * only_the_tie
        expect(f"With {given} and gy = [2, 5, 7], the gradient of {name}", x.grad, right, advice)

    with np.errstate(all="ignore"):
        y = answer(Variable(np.array([-np.inf, 2])), Variable(np.array([1, -np.inf])))
    advice = "0 times infinity is nan: select, and do not multiply." * bool(np.isnan(y.data).any())
    expect("a = [-inf, 2] and b = [1, -inf]", y, [1, 2], advice)
