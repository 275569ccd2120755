"""Exercises of lesson 46."""

from typing import Any

import numpy as np

from dezero_steps.step46 import Layer, Parameter, Variable

from .comparing import expect
from .registry import Wrong, exercise

_RMSPROP = """
    import numpy as np
    from dezero_steps.step46 import optimizers

    class RMSProp(optimizers.SGD):
        def update_one(self, param):
            g = param.grad.data
            (s,) = self.memory(param, 1)
            s[...] = 0.9 * s + 0.1 * g * g
            param.data -= self.lr * g / (np.sqrt(s) + 1e-8)
"""


@exercise(
    "46.rmsprop",
    hints=(
        "`(s,) = self.memory(param, 1)` gives an array that lasts, if you change it in place.",
        "With `g = param.grad.data`, do `s *= 0.9` and `s += 0.1 * g * g`. Then move `param.data`.",
    ),
    solution=_RMSPROP,
    reason="Old gradients fade from s, so the steps do not keep shrinking as AdaGrad's do.",
    mistakes={
        _RMSPROP.replace("s[...] =", "s ="): "was forgotten",
        _RMSPROP.replace("np.sqrt(s)", "s"): "square root",
        _RMSPROP.replace("param.data -=", "param.data +="): "uphill",
        _RMSPROP.replace(" + 1e-8", ""): "0 / 0",
    },
)
def rmsprop(answer: Any) -> None:
    layer: Any = Layer()
    layer.p, layer.q = Parameter(np.zeros(1)), Parameter(np.zeros(2))
    optimizer = answer(lr=0.1).setup(layer)
    first, second = -0.1 / np.sqrt(0.1), -0.1 / np.sqrt(0.19)
    causes = {
        -first: " That is uphill: subtract the step.",
        -0.5: " Divide by the square root of s.",
        2 * first: " s was forgotten between updates: `s = ...` makes a new array.",
    }
    for count, right in enumerate((first, first + second), 1):
        layer.p.grad, layer.q.grad = Variable(np.array([2.0])), Variable(np.array([-50.0, 0.0]))
        with np.errstate(all="ignore"):
            optimizer.update()
        got = layer.p.data.item()
        if not np.isclose(got, right):
            cause = next((why for value, why in causes.items() if np.isclose(got, value)), "")
            raise Wrong(
                f"From 0, {count} update(s) with lr 0.1 and gradient 2 gave {got:.4f}, "
                f"not {right:.4f}.{cause}"
            )
        if not np.allclose(layer.q.data, [-right, 0]):
            cause = ""
            if np.isnan(layer.q.data).any():
                cause = "Without the 1e-8, a gradient of 0 gives 0 / 0."
            raise Wrong(
                f"A second parameter with gradient [-50, 0] went to {layer.q.data.round(4)}, "
                f"not [{-right:.4f}, 0]. {cause}".strip()
            )

    layer = Layer()
    layer.p = Parameter(np.zeros(3))
    g = np.array([1e-7, -0.3, 4.0])
    layer.p.grad = Variable(g.copy())
    answer(lr=0.5).setup(layer).update()
    given = "From 0, one update with lr 0.5 and gradient [1e-07, -0.3, 4]"
    step = 0.5 * g / (np.sqrt(0.1 * g * g) + 1e-8)
    tiny = np.allclose(layer.p.data[1:], -step[1:])
    advice = "Only the tiny gradient went wrong: add the 1e-8 after the square root." * tiny
    expect(given, layer.p, -step, advice)
    expect("Afterwards, the gradient", layer.p.grad, g, "An update must leave it as it is.")


_CLIP = """
    import numpy as np

    def clip_elements(params):
        for param in params:
            param.grad.data = np.clip(param.grad.data, -1, 1)
"""


@exercise(
    "46.clip_elements",
    hints=(
        "A hook's result is ignored, so it has to change what each `param.grad` holds.",
        "For each parameter, store `np.clip(param.grad.data, -1, 1)` in `param.grad.data`.",
    ),
    solution=_CLIP,
    reason="The hook changes only gradients, so it works in front of any optimiser.",
    mistakes={
        _CLIP.replace("param.grad.data = ", ""): "did not change",
        _CLIP.replace("param.grad.data", "param.data"): "the parameter itself",
        _CLIP.replace("-1, 1", "None, 1"): "Negative",
    },
    guard_inputs=False,
    harmless={
        "np.clip(param.grad.data, -1, 1) -> np.clip(-1, param.grad.data, 1)": (
            "clip takes the larger of its first two arguments"
        ),
    },
)
def clip_elements(answer: Any) -> None:
    params = [Parameter(np.full(3, 5.0)), Parameter(np.full(3, 5.0))]
    for param in params:
        param.grad = Variable(np.array([3.0, 0.5, -2.0]))
    answer(params)
    for which, param in zip(("first", "second"), params):
        if not np.array_equal(param.data, [5, 5, 5]):
            raise Wrong(f"[5, 5, 5] became {param.data}: that changes the parameter itself.")
        if not isinstance(param.grad, Variable):
            raise Wrong("`param.grad` must stay a Variable. Store the array in `param.grad.data`.")
        got = param.grad.data
        if not np.array_equal(got, [1, 0.5, -1]):
            cause = ""
            if np.array_equal(got, [3, 0.5, -2]):
                cause = " It did not change: a new array must be stored in `param.grad.data`."
            elif np.array_equal(got, [1, 0.5, -2]):
                cause = " Negative elements need a limit too."
            raise Wrong(f"The {which} gradient [3, 0.5, -2] became {got}, not [1, 0.5, -1].{cause}")
