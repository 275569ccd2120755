"""Check a learner's function class against its known derivatives, order by order."""

from collections.abc import Sequence
from math import isclose
from typing import Any

import numpy as np

from .comparing import expect, explained
from .registry import Wrong


def require_orders(function: Any, x: Any, right: Sequence[float]) -> None:
    """Require `function()(x)` to have the value `right[0]`, the slope `right[1]`, and so on."""
    instance = function()
    if not hasattr(instance, "forward"):
        raise Wrong("The answer must be a subclass of Function: pass the class itself.")
    given = f"At x = {float(x):g}"
    with explained(
        TypeError,
        "holds an array, not Variable",
        f"{given}, forward returned a variable. It gets an array and returns one, so use NumPy.",
    ):
        y = instance(x)
    if y.data is None:
        raise Wrong(f"{given}, forward returned None. It must return its result.")
    if not isclose(float(y), right[0]):
        raise Wrong(f"{given}, the value is {float(y):g}, not {right[0]:g}.")

    with explained(
        TypeError,
        "does not support ufuncs",
        f"{given}, NumPy refused a variable in backward. There, use F, not NumPy.",
    ):
        (3 * y).backward()
    got = 0.0 if x.grad is None else float(x.grad)
    if not isclose(got, 3 * right[1]):
        cause = " The slope was not multiplied by `gy`." if isclose(got, right[1]) else ""
        raise Wrong(f"{given}, the slope of 3y is {got:g}, not {3 * right[1]:g}.{cause}")

    # In y², the gradient that reaches the function depends on x too. Leibniz's rule gives these.
    f0, f1, f2, f3 = right
    squared = (2 * f0 * f1, 2 * f1**2 + 2 * f0 * f2, 6 * f1 * f2 + 2 * f0 * f3)
    for label, gx, values, suspect in [
        ("y", y, right[1:], "the input or the output"),
        ("y²", y * y, squared, "`gy`"),
    ]:
        for order, value in enumerate(values, start=1):
            x.cleargrad()
            gx.backward(create_graph=True)
            gx = x.grad
            if gx is None or not np.isclose(float(gx), value):
                shown = "None" if gx is None else f"{float(gx):g}"
                raise Wrong(
                    f"{given}, the derivative of order {order} of {label} is {shown}, not "
                    f"{value:g}. In backward, {suspect} was used as an array, and went unrecorded."
                )

    both = type(x)(np.full(2, float(x)))
    y = function()(both)
    expect(f"{given} in both elements of a vector, forward", y, [f0, f0])
    (y * np.array([2.0, -1.0])).backward()
    expect(f"{given} in both elements, with gy = [2, -1], backward", both.grad, [2 * f1, -f1])
