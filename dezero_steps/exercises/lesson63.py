"""Exercises of lesson 63."""

import operator
from typing import Any

import numpy as np

from dezero_steps.step63 import Config, Function, Variable, jvp, using_config
from dezero_steps.step63 import functions as F
from dezero_steps.step63.levels import Level

from .comparing import expect, explained
from .registry import Wrong, exercise


@exercise(
    "63.forward_jacobian",
    hints=(
        "Which tangent t makes J t equal to the first column of J?",
        "For each row `t` of `np.eye(len(data))`, take `jvp(f, [data], [t])[1].data`. Stack the "
        "results with `axis=1`.",
    ),
    solution="""
        import numpy as np
        from dezero_steps.step63 import jvp

        def forward_jacobian(f, data):
            columns = [jvp(f, [data], [t])[1].data for t in np.eye(len(data))]
            return np.stack(columns, axis=1)
    """,
    reason="A tangent with a single 1 moves one input, and so finds that input's column.",
    mistakes={
        """
        import numpy as np
        from dezero_steps.step63 import jvp

        def forward_jacobian(f, data):
            return np.array([jvp(f, [data], [t])[1].data for t in np.eye(len(data))])
        """: "a column, not a row",
        """
        import numpy as np
        from dezero_steps.step63 import jvp

        def forward_jacobian(f, data):
            return np.stack([jvp(f, [data], [t])[0].data for t in np.eye(len(data))], axis=1)
        """: "the value first",
        """
        from dezero_steps.step63 import jacobian

        def forward_jacobian(f, data):
            return jacobian(f, data).data
        """: "one sweep for each input",
    },
)
def forward_jacobian(answer: Any) -> None:
    W, sweeps = np.arange(6.0).reshape(3, 2), []

    def f(x: Variable) -> Variable:
        sweeps.append(Config.level.intercept is not None)
        return W @ x**2

    for data in (np.array([1.0, 3.0]), np.array([-2.0, 0.5])):
        sweeps.clear()
        got, right = np.asarray(answer(f, data.copy())), W * 2 * data
        if got.shape != right.shape or not np.allclose(got, right):
            cause = ""
            if got.shape == (2, 3):
                cause = " Each sweep gives a column, not a row."
            elif got.shape == (3, 2) and np.allclose(got.T, W @ data**2):
                cause = " `jvp` returns the value first, and the tangent second."
            raise Wrong(
                f"For W @ x² at {data}, with W = {W.tolist()}, you gave {got.tolist()}, "
                f"not {right.tolist()}.{cause}"
            )
        if sum(sweeps) != 2:
            raise Wrong(
                f"The numbers are right, but `jvp` ran {sum(sweeps)} times for 2 inputs. "
                "Make one sweep for each input."
            )


_PAIR = """
class Pair:
    def __init__(self, value, tangent):
        self.value, self.tangent = value, tangent

    def __add__(self, other):
        return Pair(self.value + other.value, self.tangent + other.tangent)

    def __mul__(self, other):
        tangent = self.tangent * other.value + self.value * other.tangent
        return Pair(self.value * other.value, tangent)

    def __truediv__(self, other):
        value = self.value / other.value
        return Pair(value, (self.tangent - value * other.tangent) / other.value)
"""


@exercise(
    "63.pair",
    hints=(
        "Both operands move. Multiply each one's tangent by the slope in that operand, and add.",
        "With tangents da and db, a * b has `da * b + a * db`, and a / b has "
        "`da / b - a * db / b**2`.",
    ),
    solution=_PAIR,
    reason="These pairs are the dual numbers, a + ȧε with ε² = 0.",
    mistakes={
        _PAIR.replace("other.value + self.value * other.tangent", "other.tangent"): (
            "not the product of the tangents"
        ),
        _PAIR.replace(" + self.value * other.tangent", ""): "The right operand moves too",
        _PAIR.replace("- value * other", "+ value * other"): "a smaller quotient",
    },
)
def pair(answer: Any) -> None:
    ignored = " The right operand moves too."
    products: dict[float, str] = {35: " It is not the product of the tangents.", 10: ignored}
    quotients = {13: " A larger divisor makes a smaller quotient.", 2.5: ignored}
    for symbol, operation, operands, right, causes in [
        ("*", operator.mul, [(6.0, 5.0), (2.0, 7.0)], (12, 52), products),
        ("/", operator.truediv, [(6.0, 5.0), (2.0, 7.0)], (3, -8), quotients),
        ("+", operator.add, [(6.0, 5.0), (2.0, 7.0)], (8, 12), {}),
        ("*", operator.mul, [(1.5, 0.5), (2.5, 3.0)], (3.75, 5.75), {}),
        ("/", operator.truediv, [(1.5, 0.5), (4.0, 3.0)], (0.375, -0.15625), {}),
        ("*", operator.mul, [(0.0, 2.0), (-4.0, 3.0)], (0, -8), {}),
        ("/", operator.truediv, [(1.0, 2.0), (-4.0, 8.0)], (-0.25, -1), {}),
    ]:
        pairs = [answer(*operand) for operand in operands]
        if not all(hasattr(p, "tangent") for p in pairs):
            raise Wrong("Keep the class's `__init__`, which stores `value` and `tangent`.")
        said = f"Pair{operands[0]} {symbol} Pair{operands[1]}"
        result = operation(*pairs)
        if not hasattr(result, "tangent"):
            raise Wrong(f"{said} gave {result!r}. Return a new Pair.")
        if [(p.value, p.tangent) for p in pairs] != operands:
            raise Wrong(f"{said} changed an operand, which may be used again. Return a new Pair.")
        got = (result.value, result.tangent)
        if not np.allclose(got, right):
            raise Wrong(f"{said} gave {got}, not {right}.{causes.get(got[1], '')}")


_SWAP = """
from dezero_steps.step63 import using_config
from dezero_steps.step63 import functions as F
from dezero_steps.step63.levels import Level

class Swap(Level):
    def intercept(self, f, inputs):
        with using_config("level", self.outer):
            return F.tanh(*inputs) if isinstance(f, F.ReLU) else f(*inputs)
"""


class _Listener(Level):
    def __init__(self) -> None:
        super().__init__(Config.level)
        self.heard: list[str] = []

    def intercept(self, f: Function, inputs: list[Variable]) -> Any:
        self.heard.append(type(f).__name__)
        with using_config("level", self.outer):
            return f(*inputs)


@exercise(
    "63.swap",
    hints=(
        "`f` is a function object, so ask for its class. Step aside before either call.",
        'Inside `with using_config("level", self.outer)`, return `F.tanh(*inputs)` if '
        "`isinstance(f, F.ReLU)`, and `f(*inputs)` if not.",
    ),
    solution=_SWAP,
    reason="The `ReLU` never runs. The graph records the `Tanh`, so the gradient is right too.",
    mistakes={
        _SWAP.replace("self.outer", "self"): "its own calls",
        _SWAP.replace("self.outer", "Level()"): "The outer level heard []",
        _SWAP.replace("isinstance(f, F.ReLU)", "f is F.ReLU"): "`relu` still ran",
    },
)
def swap(answer: Any) -> None:
    data, outer = np.array([-1.5, 0.25, 2.0]), _Listener()
    x = Variable(data.copy())
    cause = "The level takes its own calls, for ever. Make them under `self.outer`."
    with explained(RecursionError, "recursion", cause), using_config("level", answer(outer)):
        y = F.sin(F.relu(x * 2))
    unswapped = np.allclose(getattr(y, "data", np.nan), np.sin(np.maximum(2 * data, 0)))
    given = f"Under your level, sin(relu(2x)) at {data}"
    expect(given, y, np.sin(np.tanh(2 * data)), "`relu` still ran." if unswapped else "")
    if outer.heard != (right := ["Mul", "Tanh", "Sin"]):
        raise Wrong(f"The outer level heard {outer.heard}, not {right}.")


_HYPOT = """
import numpy as np
from dezero_steps.step63 import Elementwise

class Hypot(Elementwise):
    def forward(self, a, b):
        return np.hypot(a, b)

    def push(self, i, t):
        return t * self.inputs[i] / self.outputs[0]()
"""


@exercise(
    "63.hypot",
    hints=(
        "From y² = a² + b², what is the slope of y in a? That in b looks the same.",
        "The slope in input i is `self.inputs[i] / self.outputs[0]()`. Multiply it by t.",
    ),
    solution=_HYPOT,
    reason="Each input's part is its slope times its tangent, and `push_forward` adds the parts.",
    mistakes={
        _HYPOT.replace("t * ", ""): "multiply it by t",
        _HYPOT.replace("[i]", "[1 - i]"): "the other input's",
        _HYPOT.replace("[i]", "[i].data"): "not with `.data`",
    },
)
def hypot(answer: Any) -> None:
    if getattr(answer, "push", None) is None:
        raise Wrong("Give the class a method `push(self, i, t)`.")
    # The checker's subclass replaces `forward`, which ends a declaration, so we declare it again.
    answer = type("Hypot", (answer,), {"push": answer.push})
    a, b, t = np.array([3.0, -0.5]), np.array([4.0, 1.2]), np.array([2.0, -3.0])
    y = np.hypot(a, b)
    for name, f, x, other in [
        ("a", lambda x: answer()(x, b), a, b),
        ("b", lambda x: answer()(a, x), b, a),
    ]:
        before = np.array([a, b, t])
        value, tangent = jvp(f, [x], [t])
        if not np.array_equal([a, b, t], before):
            raise Wrong("An input or its tangent was changed in place, and may be needed again.")
        given = f"At a = {a} and b = {b}, as {name} moves at {t},"
        expect(f"{given} the value", value, y)
        slips = {
            "That is the slope: multiply it by t.": x / y,
            "That is the other input's slope.": t * other / y,
        }
        advice = next((why for why, slip in slips.items() if np.allclose(tangent.data, slip)), "")
        expect(f"{given} the tangent", tangent, t * x / y, advice)
        _, second = jvp(lambda x, f=f: jvp(f, [x], [t])[1], [x], [np.ones(2)])
        advice = "The tangent is right, but compute it with variables, not with `.data`."
        expect(f"{given} the tangent's own slope", second, t * other**2 / y**3, advice)


_UPDATE = """
from dezero_steps.step63 import jvp

def after_update(f, x, w, dw):
    value, tangent = jvp(f, [x, w], [0 * x, dw])
    return value + tangent
"""


@exercise(
    "63.after_update",
    hints=(
        "Both are primals. At what rate does each move?",
        "Call `jvp(f, [x, w], [np.zeros_like(x), dw])`, and add its two results.",
    ),
    solution=_UPDATE,
    reason="The tangent along dw is the change that a straight line would predict, for every "
    "output at once.",
    mistakes={
        _UPDATE.replace("value + tangent", "tangent"): "only the change",
        _UPDATE.replace("0 * x", "0 * x + 1"): "x must stand still",
    },
)
def after_update(answer: Any) -> None:
    x, w, dw = np.array([[1.5, -2.0], [0.0, 3.0]]), np.array([2.0, -0.5]), np.array([0.5, 0.25])
    calls = []

    def f(x: Variable, w: Variable) -> Variable:
        calls.append(x)
        return x @ w**2

    got, value, change = answer(f, x, w, dw), x @ w**2, x @ (2 * w * dw)
    slips = {
        "That is only the change: add the value.": change,
        "x must stand still, so its tangent is zeros.": value + change + np.sum(w**2),
        "That is f at w + dw itself, and not the estimate.": x @ (w + dw) ** 2,
    }
    data = getattr(got, "data", np.nan)
    advice = next((why for why, slip in slips.items() if np.array_equal(data, slip)), "")
    expect(f"x @ w², with x = {x.tolist()}, w = {w} and dw = {dw},", got, value + change, advice)
    if len(calls) != 1:
        raise Wrong(f"The numbers are right, but f ran {len(calls)} times. One sweep gives both.")


_CURVATURE = """
from dezero_steps.step63 import jvp

def curvature(f, x, v):
    def along(x):
        return jvp(f, [x], [v])[1]

    return jvp(along, [x], [v])[1]
"""


@exercise(
    "63.curvature",
    hints=(
        "The slope along v is itself a function of x. Take its slope along v.",
        "Define `along(x)`, which returns `jvp(f, [x], [v])[1]`, and give that to `jvp` in turn.",
    ),
    solution=_CURVATURE,
    reason="The outer sweep carries its tangents through the inner sweep's work on its own.",
    mistakes={
        _CURVATURE.replace("jvp(along, [x], [v])[1]", "along(x)"): "the first derivative",
        _CURVATURE.replace("f, [x]", "f, [x.data]"): "The outer sweep lost",
        """
        from dezero_steps.step63 import hvp

        def curvature(f, x, v):
            return hvp(f, x, v) @ v
        """: "a graph was kept",
    },
)
def curvature(answer: Any) -> None:
    x, v, recorded = np.array([1.5, 2.0]), np.array([3.0, -0.5]), []

    def f(x: Variable) -> Variable:
        y = x[0] ** 2 * x[1] + x[1] ** 3
        recorded.append(y.creator is not None)
        return y

    got = answer(f, x, v)
    slips = {
        "That is the first derivative.": v @ [6, 14.25],
        "The outer sweep lost x: give the inner `jvp` the very variable that it is handed.": 0,
    }
    data = getattr(got, "data", np.nan)
    advice = next((why for why, slip in slips.items() if np.array_equal(data, slip)), "")
    expect(f"x₀²x₁ + x₁³ at {x}, along {v},", got, v @ [[4, 3], [3, 12]] @ v, advice)
    if any(recorded):
        raise Wrong("The number is right, but a graph was kept. Use only `jvp`, on the arrays.")
