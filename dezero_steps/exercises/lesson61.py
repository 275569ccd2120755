"""Exercises of lesson 61."""

from itertools import product
from typing import Any

import numpy as np

from dezero_steps.step61 import Variable
from dezero_steps.step61 import functions as F

from .comparing import expect, shown
from .registry import Wrong, exercise

_STEP = """
import numpy as np

def mended(Ws, x, d, lr):
    u0 = x
    u1 = 1 / (1 + np.exp(-Ws[0] @ u0))
    u2 = 1 / (1 + np.exp(-Ws[1] @ u1))
    u3 = 1 / (1 + np.exp(-Ws[2] @ u2))
    delta3 = u3 - d
    delta2 = (delta3 @ Ws[2]) * u2 * (1 - u2)
    delta1 = (delta2 @ Ws[1]) * u1 * (1 - u1)
    layers = zip(Ws, [u0, u1, u2], [delta1, delta2, delta3])
    return [W - lr * np.outer(delta, u) for W, u, delta in layers]
"""


def _sigmoid(a: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-a))


def _used(
    Ws: np.ndarray, x: np.ndarray, d: np.ndarray, slips: tuple[bool, ...] = (False,) * 4
) -> np.ndarray:
    """The gradients that a step with these slips uses. The slip in the slope has two halves."""
    transposed, scaled, wrong_layer, activated_twice = slips
    us = [x]
    for W in Ws:
        us.append(_sigmoid(W @ us[-1]))
    delta, grads = us[3] - d, np.zeros_like(Ws)
    for i in (2, 1, 0):
        outer = np.outer(us[i], delta) if transposed else np.outer(delta, us[i])
        grads[i] = outer * Ws[i] if scaled else outer
        u = us[i + 1] if wrong_layer else us[i]
        u = _sigmoid(u) if activated_twice else u
        delta = (delta @ Ws[i]) * u * (1 - u)
    return grads


_SYMPTOMS = (
    "The rows and columns of each update are swapped: W[i, j] leads from unit j to unit i.",
    "In the last layer, `used / true` is the matrix itself. A weight of 0 could never move.",
    "W2 is right, but the hidden deltas take the sigmoid's slope from the wrong layer.",
    "W2 is right, but `sigmoid_slope` expects an a, and a u has been through the sigmoid already.",
)


@exercise(
    "61.mended",
    hints=(
        "Two slips are in the last line. Multiply out its bracket, and compare it with "
        "`W - lr * gradient`. The third spoils only the hidden layers.",
        "The update is `W - lr * np.outer(delta, u)`. The slope that belongs in `delta2` is "
        "`u2 * (1 - u2)`: its own layer's value, with no second sigmoid.",
    ),
    solution=_STEP,
    reason="The three slips were a transposed outer product, an update multiplied by the weight, "
    "and the sigmoid's slope taken at the next layer's value, which was already activated.",
    mistakes={
        _STEP.replace("outer(delta, u)", "outer(u, delta)"): "rows and columns",
        _STEP.replace("W - lr *", "W - lr * W *"): "the matrix itself",
        _STEP.replace("u2 * (1 - u2)", "u3 * (1 - u3)").replace(
            "u1 * (1 - u1)", "u2 * (1 - u2)"
        ): "the wrong layer",
        _STEP.replace("u2 * (1 - u2)", "np.exp(u2) / (1 + np.exp(u2)) ** 2").replace(
            "u1 * (1 - u1)", "np.exp(u1) / (1 + np.exp(u1)) ** 2"
        ): "through the sigmoid already",
    },
    guard_inputs=False,
)
def mended(answer: Any) -> None:
    rng = np.random.default_rng(0)
    for lr in (0.15, 0.5):
        Ws, x, d = rng.uniform(-1, 1, (3, 3, 3)), rng.random(3), rng.random(3)
        given = list(Ws.copy())
        new = answer(given, x.copy(), d.copy(), lr)
        if not isinstance(new, (list, tuple, np.ndarray)) or (
            [np.shape(W) for W in new] != [(3, 3)] * 3
        ):
            raise Wrong("Return a list of the three new 3×3 matrices.")
        if not np.array_equal(given, Ws):
            raise Wrong("`Ws` changed. The gradient check needs the old weights: make new arrays.")

        used, true = (Ws - np.array(new)) / lr, _used(Ws, x, d)
        wrong = [i for i in range(3) if not np.allclose(used[i], true[i])]
        if not wrong:
            continue
        for slips in product([False, True], repeat=4):
            if np.allclose(used, _used(Ws, x, d, slips)):
                left = slips[0] + slips[1] + (slips[2] or slips[3])
                raise Wrong(f"Slips left: {left} of 3. {_SYMPTOMS[slips.index(True)]}")
        i = wrong[-1]
        raise Wrong(
            f"With lr = {lr}, the first row of W{i} moved by a gradient of {used[i, 0].round(5)}, "
            f"but the true one is {true[i, 0].round(5)}. No later layer is wrong, so start there."
        )


_TANH = """
import numpy as np

def tanh_gradients(Ws, bs, x, d):
    us = [x]
    for W, b in zip(Ws[:-1], bs[:-1]):
        us.append(np.tanh(W @ us[-1] + b))
    delta = 1 / (1 + np.exp(-(Ws[-1] @ us[-1] + bs[-1]))) - d
    gWs, gbs = [], []
    for W, u in zip(Ws[::-1], us[::-1]):
        gWs.insert(0, np.outer(delta, u))
        gbs.insert(0, delta)
        delta = (W.T @ delta) * (1 - u**2)
    return gWs, gbs
"""


@exercise(
    "61.tanh_gradients",
    hints=(
        "A bias is a weight whose input is always 1. And what is the slope of tanh, in terms of "
        "its own output?",
        "The last delta is still `output - d`. Each bias's gradient is its layer's delta. Going "
        "back, multiply by `1 - u**2` where the sigmoid had `u * (1 - u)`.",
    ),
    solution=_TANH,
    reason="A bias adds straight to a, so its gradient is the delta. Only the slope is new.",
    mistakes={
        _TANH.replace("(1 - u**2)", "u * (1 - u)"): "the slope of tanh",
        _TANH.replace("outer(delta, u)", "outer(u, delta)"): "has shape (4, 2), not (2, 4)",
        _TANH.replace("insert(0, delta)", "insert(0, delta * 0)"): "its layer's delta",
        _TANH.replace("us[-1] + b))", "us[-1]))"): "the forward pass",
    },
)
def tanh_gradients(answer: Any) -> None:
    rng = np.random.default_rng(0)
    for sizes in [(3, 4, 2), (2, 3, 3, 5, 2), (3, 2)]:
        Ws = [Variable(rng.normal(size=shape)) for shape in zip(sizes[1:], sizes)]
        bs = [Variable(rng.normal(size=size)) for size in sizes[1:]]
        x, d = rng.normal(size=sizes[0]), rng.random(sizes[-1])
        u = Variable(x)
        for W, b in zip(Ws, bs):
            u = (F.sigmoid if W is Ws[-1] else F.tanh)(W @ u + b)
        (-F.sum(d * F.log(u) + (1 - d) * F.log(1 - u))).backward()

        got = answer([W.data for W in Ws], [b.data for b in bs], x, d)
        if not isinstance(got, (list, tuple)) or [len(part) for part in got] != [len(Ws)] * 2:
            raise Wrong("Return two lists, with a gradient for each of `Ws` and each of `bs`.")
        for i in reversed(range(len(Ws))):
            cause = (
                "The last layer needs only `output - d`, so look at the forward pass first."
                if i == len(Ws) - 1
                else "The layers after it are right. In terms of u, the slope of tanh is 1 - u²."
            )
            for name, mine, variable, why in [
                (f"Ws[{i}]", got[0][i], Ws[i], cause),
                (f"bs[{i}]", got[1][i], bs[i], "A bias's gradient is its layer's delta."),
            ]:
                said = f"With layers of sizes {sizes}, the gradient of {name}"
                if np.shape(mine) != variable.shape:
                    raise Wrong(f"{said} has shape {np.shape(mine)}, not {variable.shape}.")
                if not np.allclose(mine, np.asarray(variable.grad)):
                    raise Wrong(f"{said} differs from the engine's. {why}")


def _gradient(result: Any, x: Variable) -> np.ndarray:
    """Run a backward pass from an answer's result, and return what reaches x."""
    if not isinstance(result, Variable):
        raise Wrong(f"Return a variable, not {type(result).__name__}: we need its gradient.")
    result.backward()
    if x.grad is None:
        raise Wrong("No gradient reaches the input. Compute with variables, not with `.data`.")
    return x.grad.data


_KNOWN = """
from dezero_steps.step61 import functions as F

def known_error(y, t):
    known = t != -1
    return F.sum((y - t) ** 2 * known) / F.sum(known)
"""


@exercise(
    "61.known_error",
    hints=(
        "Make a mask of the known targets. It can both silence the others and count these.",
        "With `known = t != -1`, divide the sum of `(y - t) ** 2 * known` by `F.sum(known)`.",
    ),
    solution=_KNOWN,
    reason="A mask counts as ones and zeros, so its sum is the number of known targets.",
    mistakes={
        _KNOWN.replace("F.sum(known)", "t.size"): "the number of known targets",
        _KNOWN.replace("!=", ">"): "below -1",
    },
    harmless={"y - t -> t - y": "The difference is squared."},
)
def known_error(answer: Any) -> None:
    for ys, ts in [
        ([0.5, 3.0, 1.5, -1.0], [2.0, -1.0, 0.0, -3.5]),
        ([[1.0, 4.0], [2.5, 0.5]], [[-1.0, -1.0], [1.0, -0.5]]),
    ]:
        y, t = Variable(np.array(ys)), np.array(ts)
        result, errors = answer(y, Variable(t.copy())), (y.data - t) * (t != -1)
        count, squares = np.sum(t != -1), errors**2
        slips = {
            "Divide by the number of known targets.": squares.mean(),
            "A target below -1 is a real one.": squares[t > -1].mean(),
        }
        gy = _gradient(result, y)
        advice = next((why for why, slip in slips.items() if np.allclose(result.data, slip)), "")
        expect(f"y = {ys} and t = {ts}", result, squares.sum() / count, advice)
        expect(f"With y = {ys} and t = {ts}, the gradient in y", gy, 2 * errors / count)


def _try_safely(answer: Any, data: np.ndarray, values: Any, slopes: Any, danger: str) -> None:
    """Compare values and slopes, where a careless answer gives a slope of nan."""
    x = Variable(data.copy())
    with np.errstate(all="ignore"):
        y = answer(x)
        gx = _gradient(y, x)
    expect(f"x = {shown(data)}", y, values)
    advice = f"{danger} Masking the output is too late." if np.isnan(gx).any() else ""
    expect(f"At x = {shown(data)}, the gradient", gx, slopes, advice)


_LENGTHS = """
from dezero_steps.step61 import functions as F

def lengths(x):
    squares = F.sum(x**2, axis=1)
    good = squares > 0
    return F.where(good, F.sqrt(F.where(good, squares, 1)), 0)
"""


@exercise(
    "61.lengths",
    hints=(
        "Sum the squares of each row first. Which of those sums must `sqrt` never see?",
        "With `good = squares > 0`, take the root of `F.where(good, squares, 1)`, and then put 0 "
        "in the places that are not good.",
    ),
    solution=_LENGTHS,
    reason="The root never sees a 0, so its backward never divides by one.",
    mistakes={
        _LENGTHS.replace("F.where(good, squares, 1)", "squares"): "The slope of a root at 0",
        _LENGTHS.replace(
            "F.where(good, F.sqrt(F.where(good, squares, 1)), 0)", "F.sqrt(squares + 1e-8)"
        ): "not [0, 2.5",
    },
    harmless={
        "F.where(good, squares, 1) -> F.where(good, squares, 2)": "Any positive stand-in will do."
    },
)
def lengths(answer: Any) -> None:
    data = np.array([[0, 0, 0], [1.5, 0, -2], [0.1, 0.2, 0.2], [3e-12, 4e-12, 0]])
    right = np.array([0, 2.5, 0.3, 5e-12])
    slopes = data / np.where(right > 0, right, 1)[:, None]
    _try_safely(answer, data, right, slopes, "The slope of a root at 0 is infinite.")


_ELU = """
from dezero_steps.step61 import functions as F

def elu(x):
    positive = x > 0
    return F.where(positive, x, F.exp(F.where(positive, 0, x)) - 1)
"""


@exercise(
    "61.elu",
    hints=(
        "What is exp(1000) as a float, and what does `Exp.backward` multiply by?",
        "Give `F.exp` the input `F.where(x > 0, 0, x)`, and choose between the two sides after it.",
    ),
    solution=_ELU,
    reason="The exponential overflows only for elements that do not use it, so it never sees them.",
    mistakes={
        _ELU.replace("F.where(positive, 0, x)", "x"): "exp(1000) is infinite",
        _ELU.replace(" - 1", ""): "not [",
    },
    harmless={
        "x > 0 -> x >= 0": "At 0 the two sides have the same value and slope.",
        "F.where(positive, 0, x) -> F.where(positive, 1, x)": "Any small stand-in will do.",
    },
)
def elu(answer: Any) -> None:
    data = np.array([[-2.5, -0.25, 0.0], [0.25, 3.0, 1000.0]])
    slopes = np.exp(np.minimum(data, 0))
    values = np.where(data > 0, data, slopes - 1)
    _try_safely(answer, data, values, slopes, "As a float, exp(1000) is infinite.")


_PERCEPTRON = """
from dezero_steps.step61 import functions as F

def perceptron_loss(W, x, t):
    winners = F.argmax(x @ W.T, axis=1)
    return F.sum((F.gather(W, winners) - F.gather(W, t)) * x)
"""


@exercise(
    "61.perceptron_loss",
    hints=(
        "`x @ W.T` has a row of scores for each example. Which two rows of W does its loss use?",
        "Find `winners` with `F.argmax(..., axis=1)`. Then multiply "
        "`F.gather(W, winners) - F.gather(W, t)` by x, and sum.",
    ),
    solution=_PERCEPTRON,
    reason="A step down this loss adds a mistaken example to the true row, and takes it from the "
    "winner's. For a right guess the two cancel.",
    mistakes={
        _PERCEPTRON.replace("F.sum(", "-F.sum("): "The sign is reversed",
        _PERCEPTRON.replace("* x)", "* x) / len(x)"): "not their mean",
    },
)
def perceptron_loss(answer: Any) -> None:
    rng = np.random.default_rng(0)
    for count, classes, size in [(6, 3, 2), (5, 4, 3)]:
        W, x = Variable(rng.normal(size=(classes, size))), rng.normal(size=(count, size))
        t = rng.integers(classes, size=count)
        chosen = np.eye(classes)[(x @ W.data.T).argmax(axis=1)] - np.eye(classes)[t]
        right, result = np.sum(chosen * (x @ W.data.T)), answer(W, x, t)
        gW = _gradient(result, W)
        slips = {
            "The sign is reversed.": -right,
            "Return the sum of the losses, not their mean.": right / count,
        }
        advice = next((why for why, slip in slips.items() if np.allclose(result.data, slip)), "")
        given = f"{count} random examples of {classes} classes"
        expect(given, result, right, advice)
        expect(f"For {given}, the gradient of W", gW, chosen.T @ x)
