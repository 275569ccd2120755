"""Exercises of lesson 64."""

from typing import Any

import numpy as np

from dezero_steps.step64 import Function, Parameter, Spec, Variable, evaluate, grad, placeholder
from dezero_steps.step64.lazy import Lazy, NotYetKnown

from .comparing import expect, explained
from .registry import Wrong, exercise


@exercise(
    "64.run",
    hints=(
        "Keep a dict from variables to values. It can start as a copy of the feed.",
        "In an inner function `value(v)`: if `v` is not in the dict, store `v.data` when it has no "
        "creator, and otherwise `f.forward(*[value(x) for x in f.inputs])`. Return the entry.",
    ),
    solution="""
        def run(node, feed):
            values = dict(feed)

            def value(v):
                if v not in values:
                    f = v.creator
                    values[v] = v.data if f is None else f.forward(*[value(x) for x in f.inputs])
                return values[v]

            return value(node)
    """,
    reason="The dict lets many users share one result. It lasts for one run, so no value is stale.",
    mistakes={
        """
        def run(node, feed):
            if node in feed:
                return feed[node]
            f = node.creator
            return node.data if f is None else f.forward(*[run(x, feed) for x in f.inputs])
        """: "once for every path",
        """
        def run(node, feed):
            f = node.creator
            if node not in feed:
                feed[node] = f.forward(*[run(x, feed) for x in f.inputs]) if f else node.data
            return feed[node]
        """: "the caller's feed",
        """
        def run(node, feed):
            if node.creator is None:
                return feed[node]
            return node.creator.forward(*[run(x, feed) for x in node.creator.inputs])
        """: "is not in the feed",
    },
    guard_inputs=False,
)
def run(answer: Any) -> None:
    calls = []

    class Double(Function):
        def forward(self, x: np.ndarray) -> np.ndarray:
            calls.append(x)
            return 2 * x

    x, w = placeholder((), name="x"), Parameter(np.array(3.0))
    z = w * x - 1
    for value, right in ((2.0, 5), (4.0, 11)):
        feed = {x: np.array(value)}
        try:
            got = answer(z, feed)
        except KeyError as error:
            if getattr(next(iter(error.args), None), "creator", True) is not None:
                raise
            raise Wrong("A parameter or a constant is not in the feed: read its `data`.") from None
        if not isinstance(got, np.ndarray | np.number | float) or got != right:
            raise Wrong(f"w * x - 1 with w = 3 and x = {value:g} gave {got}, not {right}.")
        if len(feed) != 1:
            raise Wrong(
                "The value is right, but results were left in the caller's feed, "
                "where the next run would find them. Work on a copy."
            )

    a = Double()(x)
    b = a + a
    calls.clear()
    got = answer(b * b, {x: np.array(1.0)})
    if got != 16:
        raise Wrong(f"a = 2x, b = a + a and b * b at x = 1 gave {got}, not 16.")
    if len(calls) != 1:
        raise Wrong(
            f"For b = a + a and b * b, the creator of a ran {len(calls)} times: once for every "
            "path. Remember each value that you have computed."
        )

    row, v = placeholder((2,), name="row"), Parameter(np.array([3.0, -0.5]))
    got = answer(v * row, {row: np.array([2.0, 5.0])})
    expect("w * x with w = [3, -0.5] and x = [2, 5]", got, [6, -2.5])


@exercise(
    "64.outer",
    hints=(
        "The result has a row for each element of `a`. `len` refuses an open size, but `shape` "
        "holds None for it.",
        "Return `Spec(a.shape + b.shape, ...)`, with the dtype from `np.result_type`.",
    ),
    solution="""
        import numpy as np

        from dezero_steps.step64 import Function, Spec

        class Outer(Function):
            def forward(self, a, b):
                return np.outer(a, b)

            def describe(self, a, b):
                return Spec(a.shape + b.shape, np.result_type(a.dtype, b.dtype))
    """,
    reason="Sizes are only passed on, so an open one needs no special care.",
    mistakes={
        """
        import numpy as np

        from dezero_steps.step64 import Function, Spec

        class Outer(Function):
            def forward(self, a, b):
                return np.outer(a, b)

            def describe(self, a, b):
                return Spec((len(a), len(b)), np.result_type(a.dtype, b.dtype))
        """: "read `shape`",
        """
        import numpy as np

        from dezero_steps.step64 import Function, Spec

        class Outer(Function):
            def forward(self, a, b):
                return np.outer(a, b)

            def describe(self, a, b):
                return Spec(a.shape + b.shape, a.dtype)
        """: "NumPy gives float64",
    },
    harmless={
        "np.result_type(a.dtype, b.dtype) -> np.result_type(b.dtype, a.dtype)": "it is symmetric",
    },
)
def outer(answer: Any) -> None:
    for m, n, first, second in (
        (2, 3, "float32", "float32"),
        (None, 4, "float32", "float64"),
        (5, None, "int64", "int8"),
    ):
        a, b = placeholder((m,), first), placeholder((n,), second)
        given = f"For a of {first} {a.shape} and b of {second} {b.shape}"
        try:
            spec = answer().describe(a, b)
        except NotYetKnown:
            raise Wrong(
                f"{given}, your code asked for a value or an open length: read `shape` and `dtype`."
            ) from None
        if not isinstance(spec, Spec):
            raise Wrong(f"`describe` should return a Spec, but gave {spec!r}.")
        if spec.shape != (m, n):
            raise Wrong(f"{given}, the shape is {spec.shape}, not {(m, n)}.")
        if spec.dtype != (right := np.result_type(first, second)):
            raise Wrong(f"{given}, the dtype is {spec.dtype}, but NumPy gives {right}.")
    expect("forward([1, 2], [3, 5])", answer().forward(np.r_[1, 2], np.r_[3, 5]), [[3, 5], [6, 10]])


@exercise(
    "64.huber",
    hints=(
        "Python can neither choose a branch nor count the errors. Which functions can, later?",
        "With `size = F.abs(errors)`, use `F.where(size < 1, ..., ...)`, and then `F.mean`.",
    ),
    solution="""
        from dezero_steps.step64 import functions as F

        def huber(errors):
            size = F.abs(errors)
            return F.mean(F.where(size < 1, errors**2 / 2, size - 0.5))
    """,
    reason="Both branches are in the graph, and `where` chooses for each element in each run.",
    mistakes={
        """
        from dezero_steps.step64 import functions as F

        def huber(errors):
            size = F.abs(errors)
            return F.mean(errors**2 / 2 if size < 1 else size - 0.5)
        """: "only being built",
        """
        from dezero_steps.step64 import functions as F

        def huber(errors):
            size = F.abs(errors)
            return F.sum(F.where(size < 1, errors**2 / 2, size - 0.5))
        """: "the sum",
        """
        from dezero_steps.step64 import functions as F

        def huber(errors):
            return F.mean(F.where(errors < 1, errors**2 / 2, errors - 0.5))
        """: "large negative error",
    },
    harmless={
        "size < 1 -> size <= 1": "both branches have the same value and slope at 1",
    },
)
def huber(answer: Any) -> None:
    errors = placeholder((None,), name="errors")
    try:
        loss = answer(errors)
    except NotYetKnown:
        raise Wrong(
            "Your code asked for a value or a length, as `if` and `len` do, while the graph was "
            "only being built. Use `F.where` and `F.mean`."
        ) from None
    if not isinstance(loss, Lazy) or loss.shape != ():
        raise Wrong(f"The answer should be a lazy variable of shape (), but is {loss!r}.")

    causes = {
        2.625: " That is the sum, and we want the mean.",
        8.0: " A large negative error belongs on the straight part too.",
    }
    for values, right, slopes in (
        ([0.5, 3.0], 1.3125, [0.25, 0.5]),
        ([-4.0], 3.5, [-1.0]),
        ([1.1, -0.9], 0.5025, [0.5, -0.45]),
    ):
        got, gradient = evaluate([loss, *grad([loss], [errors])], {errors: values})
        if not np.isclose(got, right):
            cause = causes.get(float(got), "")
            raise Wrong(f"The errors {values} gave {got:g}, not {right}.{cause}")
        if not np.allclose(gradient, slopes):
            raise Wrong(
                f"At {values} the loss is right, but its slope is {gradient}, not {slopes}."
            )


@exercise(
    "64.result_shape",
    hints=(
        "Call `forward` twice, with another number in the place of None each time.",
        "With the two results' shapes in `a` and `b`, keep `m if m == n else None` for each pair "
        "in `zip(a, b)`.",
    ),
    solution="""
        import numpy as np

        def result_shape(forward, shape):
            a, b = (
                forward(np.ones([batch if size is None else size for size in shape])).shape
                for batch in (6, 12)
            )
            return tuple(m if m == n else None for m, n in zip(a, b))
    """,
    reason="One trial cannot tell a size that follows the batch from one that happens to equal it.",
    mistakes={
        """
        import numpy as np

        def result_shape(forward, shape):
            y = forward(np.ones([6 if size is None else size for size in shape]))
            return tuple(None if size == 6 else size for size in y.shape)
        """: "not (3, None)",
        """
        import numpy as np

        def result_shape(forward, shape):
            return forward(np.ones([6 if size is None else size for size in shape])).shape
        """: "not (None, 3)",
    },
    harmless={
        "(6, 12) -> (7, 12)": "any two batch sizes will do",
        "(6, 12) -> (6, 13)": "any two batch sizes will do",
        "zip(a, b) -> zip(b, a)": "a size is kept only where the two agree",
    },
)
def result_shape(answer: Any) -> None:
    for text, forward, shape, right in (
        ("np.exp(x)", np.exp, (None, 3), (None, 3)),
        ("np.concatenate([x, x]).T", lambda x: np.concatenate([x, x]).T, (None, 3), (3, None)),
        ("x.sum(axis=0)", lambda x: x.sum(axis=0), (None, 6, 12), (6, 12)),
        ("x.T @ x", lambda x: x.T @ x, (2, None), (None, None)),
        ("x.ravel()", np.ravel, (2, 3), (6,)),
    ):
        if (got := answer(forward, shape)) != right:
            raise Wrong(f"{text}, for x of shape {shape}, gave {got!r}, not {right}.")


@exercise(
    "64.newton_step",
    hints=(
        "`grad` takes lists and returns a list. What it returns can go straight back in.",
        "Write `(slope,) = grad([y], [x])`, and get the curvature from `slope` in the same way.",
    ),
    solution="""
        from dezero_steps.step64 import grad

        def newton_step(y, x):
            (slope,) = grad([y], [x])
            (curvature,) = grad([slope], [x])
            return x - slope / curvature
    """,
    reason="Both backward passes happen once, while building. An iteration is then one `eval`.",
    mistakes={
        """
        from dezero_steps.step64 import grad

        def newton_step(y, x):
            return x - y / grad([y], [x])[0]
        """: "a zero of y",
        """
        from dezero_steps.step64 import grad

        def newton_step(y, x):
            (slope,) = grad([y], [x])
            return (x - slope / grad([slope], [x])[0]).eval({x: 2.0})
        """: "a lazy variable",
    },
)
def newton_step(answer: Any) -> None:
    x = placeholder((), name="x")
    step = answer(x**4 - 2 * x**2, x)
    if not isinstance(step, Lazy):
        raise Wrong(f"The answer should be a lazy variable, but is {step!r}.")
    for at in (2.0, -0.3):
        y, slope, curvature = at**4 - 2 * at**2, 4 * at**3 - 4 * at, 12 * at**2 - 4
        got = step.eval({x: at})
        seeks_zero = np.allclose(got, at - y / slope)
        advice = "That step seeks a zero of y, and we want one of its slope." if seeks_zero else ""
        expect(f"The step for x⁴ - 2x² from {at:g}", got, at - slope / curvature, advice)


@exercise(
    "64.second_backward",
    hints=(
        "Run the rule on new variables, so that it leaves a graph. Then go back through that.",
        "Wrap `x` and `g` in `Variable`, and call `grad` on the rule's result, with `gys=[h]`.",
    ),
    solution="""
        from dezero_steps.step64 import Variable, grad

        def second_backward(rule, x, g, h):
            inputs = [Variable(x), Variable(g)]
            return grad([rule(*inputs)], inputs, gys=[h])
    """,
    reason="A rule is made of functions, so the engine can differentiate it without knowing it.",
    mistakes={
        """
        from dezero_steps.step64 import Variable, grad

        def second_backward(rule, x, g, h):
            inputs = [Variable(x), Variable(g)]
            return grad([rule(*inputs)], inputs)
        """: "started from ones",
        """
        from dezero_steps.step64 import Variable, grad

        def second_backward(rule, x, g, h):
            inputs = [Variable(x), Variable(g)]
            return grad([rule(*inputs)], inputs[:1], gys=[h])
        """: "two variables",
    },
)
def second_backward(answer: Any) -> None:
    x, g, h = np.array([2.0, -0.5]), np.array([1.5, 4.0]), np.array([3.0, -2.0])
    for text, rule, slopes in (
        ("3x²g", lambda x, g: 3 * x**2 * g, (6 * x * g, 3 * x**2)),
        ("g / x", lambda x, g: g / x, (-g / x**2, 1 / x)),
    ):
        got = answer(rule, x, g, h)
        if (
            not isinstance(got, list | tuple)
            or [isinstance(v, Variable) for v in got] != [True] * 2
        ):
            raise Wrong(f"The answer should be two variables, but is {got!r}.")
        for name, owed, slope in zip("xg", got, slopes):
            advice = "The pass started from ones, not h." if np.array_equal(owed, slope) else ""
            given = f"The share of {name} in {text}, at x = {x}, g = {g} and h = {h},"
            expect(given, owed, slope * h, advice)


@exercise(
    "64.diff_shape",
    hints=(
        "Only one size changes. What is one less than a size that nobody knows yet?",
        "Copy the shape into a list. Unless `sizes[axis]` is None, take 1 off it. Return a tuple.",
    ),
    solution="""
        def diff_shape(shape, axis):
            sizes = list(shape)
            if sizes[axis] is not None:
                sizes[axis] -= 1
            return tuple(sizes)
    """,
    reason="None does not mean the batch size itself, only a size that the run will settle.",
    mistakes={
        """
        def diff_shape(shape, axis):
            return tuple(n - 1 if n and i == axis else n for i, n in enumerate(shape))
        """: "not (None, 4)",
        """
        def diff_shape(shape, axis):
            sizes = list(shape)
            sizes[axis] -= 1
            return tuple(sizes)
        """: "stays open",
    },
)
def diff_shape(answer: Any) -> None:
    for shape, axis, right in (
        ((4, 7, 3), 1, (4, 6, 3)),
        ((None, 5), -1, (None, 4)),
        ((None, 5), 0, (None, 5)),
        ((2,), 0, (1,)),
    ):
        with explained(TypeError, "'NoneType' and 'int'", "An open size, less one, stays open."):
            got = answer(shape, axis)
        if got != right:
            raise Wrong(f"The shape {shape} with axis {axis} gave {got!r}, not {right}.")
