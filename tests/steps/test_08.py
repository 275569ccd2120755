"""Make the backward pass work on chains longer than Python's recursion limit."""

import inspect
import sys

import numpy as np
import pytest

from dezero_steps.testing import expect, part

pytestmark = pytest.mark.paused_on(11, 12, why="backward is being rebuilt for several inputs")


def backward_from(dz, y, gy):
    """Run a pass from `gy`. Where `backward` has `create_graph`, gradients are variables."""
    boxed = "create_graph" in inspect.signature(y.backward).parameters
    y.grad = dz.Variable(np.array(gy)) if boxed else np.array(gy)
    y.backward()


part(
    "loop",
    """
    Rewrite `Variable.backward()` with a loop. There are no new names, and the gradients stay the
    same. Keep a list of functions still to run, and give each one the gradient of its own output.
    """,
    covers="Variable.backward",
)


def test_each_function_gets_the_gradient_of_its_own_output(dz):
    """In the loop, `self` is always the final result. Read the gradient from the output of `f`."""
    x = dz.Variable(np.array(3.0))
    backward_from(dz, dz.Square()(dz.Square()(x)), 1.0)
    wrong = {6: "Every function was given `self.grad`."}
    expect("x.grad for (x²)² at 3", x.grad, 108, wrong=wrong)


def test_a_chain_longer_than_the_recursion_limit(dz):
    """A `backward` that calls itself needs a frame for each function. Use a loop and a list."""

    class Interest(dz.Function):
        def forward(self, x):
            return x * 1.0001

        def backward(self, gy):
            return gy * 1.0001

    days = sys.getrecursionlimit() + 1
    x = y = dz.Variable(np.array(100.0))
    for _ in range(days):
        y = Interest()(y)
    try:
        backward_from(dz, y, 1.0)
        got = x.grad
    except RecursionError:
        got = "a RecursionError"
    expect(f"x.grad after multiplying by 1.0001, {days} times", got, 1.0001**days)
