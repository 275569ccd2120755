"""Exercises of lesson 61."""

from itertools import product
from typing import Any

import numpy as np

from dezero_steps.step61 import Variable
from dezero_steps.step61 import functions as F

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
