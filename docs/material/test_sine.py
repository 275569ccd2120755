"""Private tests. Each `part` is a task for the handout, and a column in the table."""

import numpy as np

from dezero_steps.testing import expect, part

part(
    "sine",
    """
    Add a function `sin(x)` to your framework, with its gradient. It works on each element of an
    array, as `exp` does.
    """,
)


def test_the_value(dz):
    x = dz.Variable(np.array([0.5, 2.0]))
    expect("sin([0.5, 2])", dz.sin(x).data, np.sin([0.5, 2.0]))


def test_the_slope(dz):
    x = dz.Variable(np.array(0.5))
    dz.sin(x).backward()
    wrong = {-np.cos(0.5): "The sign is wrong: the slope of sin is +cos."}
    expect("x.grad for sin(x) at 0.5", x.grad, np.cos(0.5), wrong=wrong)


def test_the_chain_rule(dz):
    """`backward` must multiply by the gradient that arrives."""
    x = dz.Variable(np.array(0.5))
    dz.square(dz.sin(x)).backward()
    expect("x.grad for sin(x)² at 0.5", x.grad, np.sin(1.0))
