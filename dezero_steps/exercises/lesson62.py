"""Exercises of lesson 62."""

from typing import Any

import numpy as np

from dezero_steps.step62 import Variable, grad

from .registry import Wrong, exercise


def _variable(result: Any) -> Variable:
    if not isinstance(result, Variable):
        raise Wrong(f"Return a step 62 variable, not {type(result).__name__}.")
    return result


def _agree(got: Variable, right: Any) -> bool:
    return got.shape == np.shape(right) and np.allclose(got.data, right, rtol=1e-9, atol=1e-30)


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
