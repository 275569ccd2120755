"""Exercises of lesson 60."""

from types import SimpleNamespace
from typing import Any

import numpy as np

from dezero_steps.step60 import Variable, layers
from dezero_steps.step60 import functions as F

from .registry import Wrong, exercise

_BIAS = """
import numpy as np

def forget_bias(n):
    f = 0.5 ** (1 / n)
    return np.log(f / (1 - f))
"""


@exercise(
    "60.forget_bias",
    hints=(
        "First find the gate's value f. Then find the b whose sigmoid is f.",
        "f is `0.5 ** (1 / n)`. Solving f = 1 / (1 + exp(-b)) gives b = log(f / (1 - f)).",
    ),
    solution=_BIAS,
    reason="The bias grows only like log n: about 2.6 for ten time steps, and 7.3 for a thousand.",
    mistakes={
        _BIAS.replace("np.log(f / (1 - f))", "f"): "the gate's value",
        _BIAS.replace("f / (1 - f)", "(1 - f) / f"): "share that is kept",
    },
)
def forget_bias(answer: Any) -> None:
    for n in (10, 1, 1000):
        got = answer(n)
        if not isinstance(got, int | float | np.number | np.ndarray) or np.ndim(got) != 0:
            raise Wrong(f"The result is {got!r}, not one number.")
        bias, f = float(got), 0.5 ** (1 / n)
        right = np.log(f / (1 - f))
        if not np.isclose(bias, right, atol=1e-4):
            cause = ""
            if np.isclose(bias, f):
                cause = " That is the gate's value. The bias is what goes into the sigmoid."
            elif np.isclose(bias, -right):
                cause = " The sign is wrong: the forget gate is the share that is kept."
            raise Wrong(f"A half-life of {n} gave {bias:.3f}, not {right:.3f}.{cause}")


_GRU = """
from dezero_steps.step60 import functions as F

def gru_step(net, x, h):
    z = F.sigmoid(net.x2z(x) + net.h2z(h))
    r = F.sigmoid(net.x2r(x) + net.h2r(h))
    u = F.tanh(net.x2u(x) + net.h2u(r * h))
    return z * h + (1 - z) * u
"""


@exercise(
    "60.gru_step",
    hints=(
        "A gate is a sigmoid of a mix of x and h, and the update is a tanh of one. "
        "The two shares of the new state are z and 1 - z.",
        "`z = F.sigmoid(net.x2z(x) + net.h2z(h))`, and r likewise. The update passes `r * h` "
        "to `net.h2u`. Then return `z * h + (1 - z) * u`.",
    ),
    solution=_GRU,
    reason="z does the work of two gates: whatever it does not keep, it takes from the update.",
    mistakes={
        _GRU.replace("z * h + (1 - z) * u", "z * u + (1 - z) * h"): "share of the old state",
        _GRU.replace("net.h2u(r * h)", "r * net.h2u(h)"): "before `h2u`",
        _GRU.replace("return z * h", "return z * h.data"): "gradient",
    },
)
def gru_step(answer: Any) -> None:
    rng = np.random.default_rng(0)
    net = SimpleNamespace()
    for name in ("x2z", "x2r", "x2u", "h2z", "h2r", "h2u"):
        layer = layers.Linear(3)
        layer.W.data = rng.normal(size=(2 if name.startswith("x") else 3, 3))
        setattr(net, name, layer)
    x, h = Variable(rng.normal(size=(4, 2))), Variable(rng.normal(size=(4, 3)))
    z, r = F.sigmoid(net.x2z(x) + net.h2z(h)), F.sigmoid(net.x2r(x) + net.h2r(h))
    u = F.tanh(net.x2u(x) + net.h2u(r * h))
    right = z * h + (1 - z) * u

    got = answer(net, x, h)
    if not isinstance(got, Variable) or got.shape != h.shape:
        raise Wrong(f"The result must be a variable with the shape of h, {h.shape}.")
    if not np.allclose(got.data, right.data):
        late = F.tanh(net.x2u(x) + r * net.h2u(h))
        causes = [
            (z * u + (1 - z) * h, " Here z is the share of the old state that is kept."),
            (z * h + (1 - z) * late, " Multiply by r before `h2u`, not after it."),
        ]
        cause = next((why for slip, why in causes if np.allclose(got.data, slip.data)), "")
        raise Wrong(
            f"The new state's first row is {got.data[0].round(3).tolist()}, "
            f"not {right.data[0].round(3).tolist()}.{cause}"
        )
    got.backward()
    theirs = h.grad
    h.cleargrad()
    right.backward()
    if theirs is None or not np.allclose(theirs.data, np.asarray(h.grad)):
        raise Wrong("The values are right, but the gradient of h is not: `.data` cuts the graph.")
