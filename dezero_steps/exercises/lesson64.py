"""Exercises of lesson 64."""

from typing import Any

import numpy as np

from dezero_steps.step64 import Function, Parameter, evaluate, grad, placeholder
from dezero_steps.step64.lazy import Lazy, NotYetKnown

from .comparing import expect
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
