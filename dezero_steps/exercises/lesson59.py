"""Exercises of lesson 59."""

from typing import Any

import numpy as np

from dezero_steps.step59 import Variable, layers
from dezero_steps.step59 import functions as F

from .registry import Wrong, exercise

_SLOPE = """
import numpy as np

def slope_of_w(xs, w):
    hs = [0.0]
    for x in xs:
        hs.append(np.tanh(x + w * hs[-1]))
    gh, gw = 1.0, 0.0
    for t in range(len(xs), 0, -1):
        gmix = gh * (1 - hs[t] ** 2)
        gw += gmix * hs[t - 1]
        gh = gmix * w
    return gw
"""


@exercise(
    "59.slope_of_w",
    hints=(
        "Go forwards and keep every state. Then go backwards, carrying the gradient of the state. "
        "Each time step uses w once.",
        "Start with gh = 1. At time t, `gmix = gh * (1 - h[t] ** 2)`. Add `gmix * h[t - 1]` to "
        "the total, and carry `gmix * w` back as the next gh.",
    ),
    solution=_SLOPE,
    reason="w collects a gradient at each time step, and the state's is scaled on each step back.",
    mistakes={
        _SLOPE.replace("gh = gmix * w", "break"): "only the last time step",
        _SLOPE.replace("gh = gmix * w", "gh = gmix"): "multiplied by w",
        _SLOPE.replace("gw +=", "gw ="): "add up",
    },
    harmless={
        "range(len(xs), 0, -1) -> range(len(xs), 1, -1)": (
            "the first time step adds 0, since h is 0 there"
        ),
    },
)
def slope_of_w(answer: Any) -> None:
    for xs, value in [([1.0, 0.0, 0.0], 0.5), ([0.3, -1.0, 0.5, 0.2, -0.4], -1.2)]:
        w = Variable(np.array(value))
        states = [Variable(np.array(0.0))]
        for x in xs:
            states.append(F.tanh(x + w * states[-1]))
        states[-1].backward()
        assert w.grad is not None
        right, hs = float(w.grad), np.array([float(h) for h in states])

        got = answer(list(xs), value)
        if not isinstance(got, int | float | np.number | np.ndarray) or np.ndim(got) != 0:
            raise Wrong(f"The result is {got!r}, not one number.")
        if not np.isclose(float(got), right, rtol=1e-4):
            terms = np.cumprod((1 - hs[1:] ** 2)[::-1]) * hs[-2::-1]  # latest first, without w
            causes = [
                (terms[0], " That is only the last time step: the earlier states depend on w too."),
                (terms.sum(), " On each step back, the state's gradient is multiplied by w."),
                (0, " The first time step gives 0, since h is 0 there: add up all of them."),
            ]
            cause = next((why for slip, why in causes if np.isclose(float(got), slip)), "")
            raise Wrong(f"xs = {xs} and w = {value} gave {float(got):.4f}, not {right:.4f}.{cause}")


_FORECAST = """
import numpy as np
from dezero_steps.step59 import no_grad

def forecast(rnn, head, known, count):
    rnn.reset_state()
    values = []
    with no_grad():
        for value in known:
            y = head(rnn(np.array([[value]])))
        for _ in range(count):
            values.append(y.data.item())
            y = head(rnn(y.data))
    return values
"""


@exercise(
    "59.forecast",
    hints=(
        "The output for the last known value is already the first forecast. "
        "Each forecast is the next input.",
        "Call `rnn.reset_state()`. Under `no_grad()`, loop over `known` and keep the last output "
        "y. Then `count` times, note `y.data.item()` and set `y = head(rnn(y.data))`.",
    ),
    solution=_FORECAST,
    reason="The known values only build up the state. After them the model reads its own output.",
    mistakes={
        _FORECAST.replace("    rnn.reset_state()\n", ""): "earlier sequence",
        _FORECAST.replace("in known:", "in known[-1:]:"): "every known value",
        _FORECAST.replace("with no_grad():", "if known:"): "graph",
    },
)
def forecast(answer: Any) -> None:
    rnn = layers.RNN(1, in_size=1)
    rnn.x2h.W.data[...], rnn.h2h.W.data[...] = 0.5, 0.9

    def by_hand(known: list[float], count: int, h: float = 0) -> list[float]:
        values = list(known)
        for t in range(len(known) + count - 1):
            h = np.tanh(0.5 * values[t] + 0.9 * h)
            if t == len(values) - 1:
                values.append(-3 * h)
        return values[len(known) :]

    for known, count in [([1.0, -0.5, 0.25], 4), ([0.5], 1)]:
        rnn.h = Variable(np.array([[0.8]]))
        got = answer(rnn, lambda h: -3 * h, list(known), count)
        if not isinstance(got, list) or [np.shape(value) for value in got] != [()] * count:
            raise Wrong(f"With a count of {count}, the result is {got!r}, not {count} number(s).")
        right = by_hand(known, count)
        if not np.allclose(got, right, atol=1e-4):
            causes = [
                (by_hand(known, count, h=0.8), " The layer still remembered an earlier sequence."),
                (by_hand(known[-1:], count), " The state must hear every known value."),
                (by_hand(known, count + 1)[1:], " The first forecast was skipped."),
            ]
            cause = next((why for slip, why in causes if np.allclose(got, slip, atol=1e-4)), "")
            raise Wrong(
                f"After {known} came {np.round(got, 3).tolist()}, "
                f"not {np.round(right, 3).tolist()}.{cause}"
            )
        if rnn.h is not None and rnn.h.creator is not None:
            raise Wrong("The values are right, but the state holds a graph: use `no_grad()`.")
