"""Exercises of lesson 62."""

from typing import Any

import numpy as np

from dezero_steps.step62 import Function, Variable, grad
from dezero_steps.step62 import functions as F
from dezero_steps.step62.gradients import ancestors

from .comparing import expect
from .registry import Wrong, exercise


def _variable(result: Any) -> Variable:
    if not isinstance(result, Variable):
        raise Wrong(f"Return a step 62 variable, not {type(result).__name__}.")
    return result


def _agree(got: Variable, right: Any) -> bool:
    return got.shape == np.shape(right) and np.allclose(got.data, right, rtol=1e-9, atol=1e-30)


_AFFECTED = """
def affected_by(funcs, xs):
    affected, found = set(xs), []
    for f in funcs:
        if any(x in affected for x in f.inputs):
            affected.update(ref() for ref in f.outputs)
            found.append(f)
    return found
"""


class _Fork(Function):
    def forward(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return x + 1, x - 1


@exercise(
    "62.affected_by",
    hints=(
        "Keep a set of the affected variables. It starts as `xs`, and grows as you go along.",
        "If any of `f.inputs` is in the set, keep f, and add `ref()` for each of `f.outputs`.",
    ),
    solution=_AFFECTED,
    reason="Each function comes after those that it takes from, so one walk is enough.",
    mistakes={
        _AFFECTED.replace("ref() for", "ref for"): "only the functions that take one of `xs`",
        _AFFECTED.replace("any(", "all("): "One affected input is enough",
    },
    harmless={"scalars only": "It is given lists of functions and variables, and no numbers."},
)
def affected_by(answer: Any) -> None:
    x, w = Variable(np.array(3.0)), Variable(np.array(0.0))
    a, b = F.square(x), F.exp(w)
    left, right = _Fork()(a * b)
    funcs = ancestors([F.sin(left) + F.cos(right)])
    after = {"Mul", "_Fork", "Sin", "Cos", "Add"}
    cases = [
        ("[b]", [b], after),
        ("[x]", [x], {"Square", *after}),
        ("[w, left]", [w, left], {"Exp", *after}),
        ("[right]", [right], {"Cos", "Add"}),
    ]
    for name, xs, kinds in cases:
        got, wanted = answer(list(funcs), xs), [f for f in funcs if type(f).__name__ in kinds]
        if not isinstance(got, list):
            raise Wrong(f"Return a list of functions, not {type(got).__name__}.")
        if got != wanted:
            cause = ""
            if got == [f for f in funcs if set(f.inputs) & set(xs)]:
                cause = " Those are only the functions that take one of `xs` directly."
            elif not got and answer(list(funcs), [a, b]) == wanted:
                cause = " One affected input is enough."
            raise Wrong(
                "With b = exp(w), (left, right) = _Fork(x² b) and y = sin(left) + cos(right), "
                f"xs = {name} gave {[type(f).__name__ for f in got]}, "
                f"not {[type(f).__name__ for f in wanted]}.{cause}"
            )


_STEEPNESS = """
from dezero_steps.step62 import grad

def steepness(y, x):
    (gx,) = grad([y], [x], create_graph=True)
    return (gx**2).sum()
"""


@exercise(
    "62.steepness",
    hints=(
        "The gradient in x is part of the loss now. What must it have, to be differentiated?",
        "Take `grad([y], [x], create_graph=True)`, and sum the squares of its one result.",
    ),
    solution=_STEEPNESS,
    reason="The recorded pass leads to the weights, and it has left nothing in their `.grad`.",
    mistakes={
        _STEEPNESS.replace(", create_graph=True", ""): "No path leads",
        _STEEPNESS.replace("(gx**2).sum()", "gx.sum() ** 2"): "Square each element",
        _STEEPNESS.replace(
            "(gx,) = grad([y], [x], create_graph=True)",
            "y.backward(create_graph=True); gx = x.grad",
        ): "`.grad` has changed",
    },
    guard_inputs=False,
)
def steepness(answer: Any) -> None:
    x, w = Variable(np.array([[1.5, -2.0]])), Variable(np.array([[0.5, 3.0]]))
    result = _variable(answer(w * x**2, x))
    if x.grad is not None or w.grad is not None:
        raise Wrong("A `.grad` has changed, and the optimiser would be given it. Use `grad`.")
    given = "y = w x², at x = [[1.5, -2]] and w = [[0.5, 3]],"
    advice = "Square each element, and then sum." if _agree(result, 10.5**2) else ""
    expect(given, result, 1.5**2 + 12**2, advice)
    (gw,) = grad([result], [w])
    advice = "" if gw.data.any() else "No path leads from the result to w: record the pass."
    expect(f"For {given} the result's gradient in w", gw, [[9, 96]], advice)


@exercise(
    "62.hessian",
    hints=(
        "The Hessian is the Jacobian of the function that takes x to the gradient at x.",
        "Define `slope(x)`, which returns `grad([f(x)], [x], create_graph=True)[0]`, and hand it "
        "to `jacobian`.",
    ),
    solution="""
        from dezero_steps.step62 import grad, jacobian

        def hessian(f, data):
            def slope(x):
                return grad([f(x)], [x], create_graph=True)[0]

            return jacobian(slope, data)
    """,
    reason="A recorded gradient is an ordinary function of x, and leaves nothing to clear.",
    mistakes={
        """
        from dezero_steps.step62 import grad, jacobian

        def hessian(f, data):
            return jacobian(lambda x: grad([f(x)], [x])[0], data)
        """: "create_graph=True",
        """
        from dezero_steps.step62 import jacobian

        def hessian(f, data):
            return jacobian(f, data)
        """: "That is the gradient",
    },
)
def hessian(answer: Any) -> None:
    got = _variable(answer(lambda x: x[0] ** 2 * x[1] + x[1] ** 3, np.array([1.0, 2.0])))
    if not _agree(got, [[4, 2], [2, 12]]):
        cause = ""
        if _agree(got, [4, 13]):
            cause = " That is the gradient: differentiate it once more."
        elif not got.data.any():
            cause = (
                " The first derivative had no graph. It must come from `grad` with "
                "create_graph=True, since `jacobian` returns a plain value."
            )
        raise Wrong(
            f"x₀²x₁ + x₁³ at (1, 2) gave {got.data.tolist()}, not [[4, 2], [2, 12]].{cause}"
        )
    got = _variable(answer(lambda x: x[0] * x[1] + x[2], np.ones(3)))
    if not _agree(got, right := [[0, 1, 0], [1, 0, 0], [0, 0, 0]]):
        raise Wrong(f"x₀x₁ + x₂ at (1, 1, 1) gave {got.data.tolist()}, not {right}.")


@exercise(
    "62.x_log_x",
    hints=(
        "Use `where` before the logarithm, to swap each 0 for a harmless number.",
        "Take the logarithm of `F.where(x > 0, x, 1)`. What is log 1, and what is x times that?",
    ),
    solution="""
        from dezero_steps.step62 import functions as F

        def x_log_x(x):
            return x * F.log(F.where(x > 0, x, 1))
    """,
    reason="The logarithm never sees a 0, so neither pass divides by one. As log 1 is 0, the "
    "output needs no mask of its own; most functions would need that second `where`.",
    mistakes={
        """
        from dezero_steps.step62 import functions as F

        def x_log_x(x):
            return F.where(x > 0, x * F.log(x), 0)
        """: "Masking the output is too late",
        """
        from dezero_steps.step62 import functions as F

        def x_log_x(x):
            return x * F.log(x + 1e-40)
        """: "a tiny number",
        """
        from dezero_steps.step62 import functions as F

        def x_log_x(x):
            return x * F.log(x)
        """: "0 times log 0",
    },
)
def x_log_x(answer: Any) -> None:
    x = Variable(np.array([0.0, 1.0, 0.5, 1e-12]))
    logs = np.log([1.0, 1.0, 0.5, 1e-12])
    values, slopes = x.data * logs, logs + [0, 1, 1, 1]
    with np.errstate(all="ignore"):
        y = _variable(answer(x))
        (gx,) = grad([y], [x])
    if not _agree(y, values):
        cause = " 0 times log 0 is nan." if np.isnan(y.data).any() else ""
        raise Wrong(f"At {x.data} the values are {y.data}, not {values}.{cause}")
    if not _agree(gx, slopes):
        cause = ""
        if not np.isfinite(gx.data).all():
            cause = " Masking the output is too late: `log` still saw the 0."
        elif gx.data[0] < 0:
            cause = " Adding a tiny number leaves its logarithm as the slope at 0."
        raise Wrong(f"At {x.data} the gradient is {gx.data}, not {slopes}.{cause}")


@exercise(
    "62.round_through",
    hints=(
        "Start from x, which has the right slope. Add a constant that corrects the value.",
        "The correction is `np.round(x.data) - x`. Wrap it in `stop_gradient`.",
    ),
    solution="""
        import numpy as np
        from dezero_steps.step62 import stop_gradient

        def round_through(x):
            return x + stop_gradient(np.round(x.data) - x)
    """,
    reason="The forward pass sees both terms, and the backward pass only the first. This is "
    "known as the straight-through estimator.",
    mistakes={
        """
        import numpy as np

        def round_through(x):
            return x + (np.round(x.data) - x)
        """: "the two slopes cancel",
        """
        import numpy as np
        from dezero_steps.step62 import stop_gradient

        def round_through(x):
            return x + stop_gradient(np.round(x.data))
        """: "only the difference",
    },
    guard_inputs=False,
)
def round_through(answer: Any) -> None:
    data = np.array([0.25, 1.75, -2.25])
    x = Variable(data.copy())
    y = _variable(answer(x))
    if not np.array_equal(x.data, data):
        raise Wrong("`x` itself was changed. Training needs the unrounded values: leave them be.")
    if not _agree(y, [0, 2, -2]):
        cause = " Add only the difference to x." if _agree(y, data + [0, 2, -2]) else ""
        raise Wrong(f"{data} gave {y.data}, not [0, 2, -2].{cause}")
    (gx,) = grad([y], [x])
    if not _agree(gx, [1, 1, 1]):
        cause = (
            " Either no path leads to x, or x is added and subtracted and the two slopes cancel."
        )
        raise Wrong(f"The slopes are {gx.data}, not 1.{'' if gx.data.any() else cause}")
