"""Exercises of lesson 24."""

from typing import Any

import numpy as np

from dezero_steps.step24 import Variable

from .comparing import expect
from .registry import Wrong, exercise


@exercise(
    "24.hill",
    hints=(
        "A square root is a power.",
        "The distance is `(x**2 + y**2) ** 0.5`. Negate it, pass it to `F.exp`, and multiply by x.",
    ),
    solution="""
        from dezero_steps.step24 import functions as F

        def hill(x, y):
            return x * F.exp(-((x**2 + y**2) ** 0.5))
    """,
    reason="Every operation is one of ours, so the graph has all the paths from z back to x and y.",
    mistakes={
        f"""
        import math
        import numpy as np
        from dezero_steps.step24 import functions as F
        def hill(x, y):
            return x * F.exp(-{root})
        """: words
        for root, words in {
            "math.sqrt(x**2 + y**2)": "outside the graph",
            "np.sqrt(x**2 + y**2)": "NumPy's functions",
            "(x**2 + y**2) ** 1 / 2": "halves",
        }.items()
    },
)
def hill(answer: Any) -> None:
    for a, b in ((0.6, 0.8), (-1.2, 0.5)):
        x, y = Variable(np.array(a)), Variable(np.array(b))
        try:
            z = answer(x, y)
        except TypeError as error:
            if "does not support ufuncs" not in str(error):
                raise
            raise Wrong("NumPy's functions refuse a variable. Use `F.exp` and `**`.") from None
        if not isinstance(z, Variable):
            raise Wrong(
                f"({a}, {b}) gave a {type(z).__name__}, not a Variable: no graph was built."
            )
        r = np.hypot(a, b)
        if not np.allclose(z.data, a * np.exp(-r)):
            halved = np.allclose(z.data, a * np.exp(-r * r / 2))
            cause = ": `** 1 / 2` raises to the power 1 and then halves" if halved else ""
            raise Wrong(f"({a}, {b}) gave {z.data.round(4)}, not {a * np.exp(-r):.4f}{cause}.")
        z.backward()
        got = np.array([0.0 if v.grad is None else v.grad for v in (x, y)])
        right = np.exp(-r) * np.array([1 - a * a / r, -a * b / r])
        if not np.allclose(got, right):
            raise Wrong(
                f"At ({a}, {b}) the value is right, but the gradient is {got.round(4)}, not "
                f"{right.round(4)}. `math` and `.data` do their work outside the graph."
            )

    z = answer(Variable(np.array([3.0, -0.6])), Variable(np.array([4.0, 0.8])))
    expect("x = [3, -0.6] and y = [4, 0.8]", z, [3, -0.6] * np.exp([-5, -1]))


@exercise(
    "24.gradient",
    hints=(
        "Make one fresh variable for each number. What is `grad` if backward never reaches it?",
        "With the variables in a list `xs`, run `f(*xs).backward()`. Then take `float(x.grad)` "
        "for each, or 0.0 where it is None.",
    ),
    solution="""
        import numpy as np

        from dezero_steps.step24 import Variable

        def gradient(f, point):
            xs = [Variable(np.array(value)) for value in point]
            f(*xs).backward()
            return [0.0 if x.grad is None else float(x.grad) for x in xs]
    """,
    reason="One pass fills in every slope, and fresh variables have no old gradient to add to.",
    mistakes={
        """
        import numpy as np
        from dezero_steps.step24 import Variable
        def gradient(f, point):
            xs = [Variable(np.array(value)) for value in point]
            f(*xs).backward()
            return [x.grad for x in xs]
        """: "never reaches",
        """
        import numpy as np
        from dezero_steps.step24 import Variable
        def gradient(f, point):
            slopes = []
            for i in range(len(point)):
                xs = [Variable(np.array(value)) for value in point]
                f(*xs).backward()
                slopes.append(float(xs[i].grad))
            return slopes
        """: "called 3 times",
        """
        import numpy as np
        from dezero_steps.step24 import Variable
        def gradient(f, point):
            xs = [Variable(np.array(value)) for value in point]
            f(*xs)
            return [0.0 if x.grad is None else float(x.grad) for x in xs]
        """: "until `backward`",
    },
    harmless={
        "x.grad is None -> falsy(x.grad)": "a gradient of 0 gives 0.0 either way",
    },
)
def gradient(answer: Any) -> None:
    calls = 0

    def f(x: Any, y: Any, z: Any) -> Any:
        nonlocal calls
        calls += 1
        return x * y + z**2

    got = answer(f, [2.0, 3.0, 4.0])
    given = "xy + z² at [2, 3, 4]"
    if not isinstance(got, (list, tuple, np.ndarray)) or len(got) != 3:
        raise Wrong(f"{given} gave {got!r}, not a list of three slopes.")
    if calls != 1:
        raise Wrong(f"For {given}, f was called {calls} times. One pass finds every slope.")
    if list(got) != [3, 2, 8]:
        cause = "" if any(got) else ": no gradient is computed until `backward` is called"
        raise Wrong(f"{given} gave {got}, not [3.0, 2.0, 8.0]{cause}.")

    unreached = "`backward` never reaches y, so its `grad` stays None, and its slope is 0"
    try:
        got = answer(lambda x, y: x**3, [2.0, 5.0])
    except TypeError as error:
        if "NoneType" not in str(error):
            raise
        raise Wrong(f"f(x, y) = x³ at [2, 5] failed on None: {unreached}.") from None
    if list(got) != [12, 0]:
        cause = f": {unreached}" if any(slope is None for slope in got) else ""
        raise Wrong(f"f(x, y) = x³ at [2, 5] gave {got}, not [12.0, 0.0]{cause}.")
