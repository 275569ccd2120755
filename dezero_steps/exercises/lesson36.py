"""Exercises of lesson 36."""

from math import isclose
from typing import Any

import numpy as np

from .registry import Wrong, exercise

_HVP = """
        import numpy as np
        from dezero_steps.step36 import Variable

        def hvp(f, point, v):
            xs = [Variable(np.array(value)) for value in point]
            f(*xs).backward(create_graph=True)
            s = sum(x.grad * weight for x, weight in zip(xs, v))
            for x in xs:
                x.cleargrad()
            s.backward()
            return [0.0 if x.grad is None else float(x.grad) for x in xs]
"""

_PENALTY = """
        import numpy as np
        from dezero_steps.step36 import Variable

        def penalty_slope(model, x, w, target):
            x, w = Variable(np.array(x)), Variable(np.array(w))
            model(x, w).backward(create_graph=True)
            penalty = (x.grad - target) ** 2
            w.cleargrad()
            penalty.backward()
            return 0.0 if w.grad is None else float(w.grad)
"""


@exercise(
    "36.hvp",
    hints=(
        "Keep the variables in a list, and call `f(*xs)`. Python's own `sum` can add variables.",
        "After a recorded pass, sum `x.grad * weight` over the inputs. Clear every input, call "
        "`backward` on the sum, and read each `x.grad`, taking None as 0.",
    ),
    solution=_HVP,
    reason="Two backward passes give all of Hv, however many inputs there are.",
    mistakes={
        _HVP.replace("x.cleargrad()", "pass"): "on top of the gradient",
        _HVP.replace("create_graph=True", ""): "was not recorded",
        _HVP.replace("0.0 if x.grad is None else ", ""): "met a gradient of None",
    },
    harmless={
        "x.grad is None -> falsy(x.grad)": "a gradient of 0 gives 0.0 either way",
    },
)
def hvp(answer: Any) -> None:
    causes = {
        (14, 7): " That is Hv on top of the gradient (4, 13): clear every input.",
        (10, 7): " The second entry is on top of the gradient, 13: clear every input.",
        (0, 0): " The first pass was not recorded, so the second reached no input.",
    }
    cases: list[tuple[str, Any, list[float], list[float], list[float]]] = [
        ("a²b + b³", lambda a, b: a**2 * b + b**3, [1.0, 2.0], [3.0, -1.0], [10, -6]),
        (
            "ab² + 5c",
            lambda a, b, c: a * b**2 + 5 * c,
            [2.0, 3.0, 1.0],
            [1.0, 2.0, 7.0],
            [12, 14, 0],
        ),
    ]
    for label, f, point, v, right in cases:
        given = f"For {label} at {point} with v = {v}"
        try:
            result = answer(f, list(point), list(v))
        except (TypeError, AttributeError) as error:
            if "NoneType" not in str(error):
                raise
            raise Wrong(
                f"{given}, your code met a gradient of None. If the first pass had "
                "create_graph=True, None means that no slope depends on that input: count it as 0."
            ) from None
        if result is None or any(entry is None for entry in result):
            raise Wrong(f"{given}, the result was {result}, not the list of floats {right}.")
        got = tuple(float(entry) for entry in result)
        if len(got) != len(right) or not np.allclose(got, right):
            cause = next((why for value, why in causes.items() if got == value), "")
            raise Wrong(f"{given}, the result was {list(got)}, not {right}.{cause}")


@exercise(
    "36.penalty_slope",
    hints=(
        "The first pass is for `x.grad`, and the second for `w.grad`. But the first fills both.",
        "After a recorded pass, build `(x.grad - target) ** 2`, clear `w`, call `backward` on the "
        "penalty, and return `float(w.grad)`.",
    ),
    solution=_PENALTY,
    reason="The slope in x was computed from w, so its graph leads the second pass to w.",
    mistakes={
        _PENALTY.replace("w.cleargrad()", "x.cleargrad()"): "clear `w`",
        _PENALTY.replace("create_graph=True", ""): "was not recorded",
    },
    harmless={
        "x.grad - target -> target - x.grad": "the difference is squared",
        "w.grad is None -> falsy(w.grad)": "a gradient of 0 gives 0.0 either way",
        "0.0 if w.grad is None else float(w.grad) -> float(w.grad)": "the slope depends on w",
        "0.0 if w.grad is None else float(w.grad) -> 1.0 if w.grad is None else float(w.grad)": (
            "the slope depends on w"
        ),
    },
)
def penalty_slope(answer: Any) -> None:
    unrecorded = " The first pass was not recorded, so the penalty does not lead back to `w`."
    causes = {
        141: " The first pass left 9 in `w.grad`: clear `w` too.",
        0: unrecorded,
        9: unrecorded,
    }
    cases: list[tuple[str, Any, tuple[float, float, float], float]] = [
        ("w x²", lambda x, w: w * x**2, (3.0, 2.0, 1.0), 132),
        ("w² x", lambda x, w: w**2 * x, (5.0, 3.0, 4.0), 60),
    ]
    for label, model, (x, w, target), right in cases:
        given = f"For {label} with x = {x:g}, w = {w:g} and target {target:g}"
        try:
            got = answer(model, x, w, target)
        except (TypeError, AttributeError) as error:
            if "NoneType" not in str(error):
                raise
            raise Wrong(
                f"{given}, a gradient was None. Record the first pass, and read `x.grad` before "
                "you clear it."
            ) from None
        if got is None:
            raise Wrong(f"{given}, the result was None, not {right}.")
        if not isclose(got, right):
            cause = next((why for value, why in causes.items() if isclose(got, value)), "")
            raise Wrong(f"{given}, the result was {float(got):g}, not {right}.{cause}")
