"""There is nothing new to write. Find the fault that step 16 repairs."""

import numpy as np
import pytest

from dezero_steps.testing import expect, part

until_generations = pytest.mark.ends_at(16, "generations put the functions in order")


part(
    "diamond",
    """
    Build a = square(x) and y = add(square(a), square(a)) at x = 2. The value is 32 and the slope is
    64. See what your `backward` gives, and print each function as it runs: does any run twice, or
    before all of its gradient has arrived?

    The tests ask only for what should work already: that graph's values, and the gradients of
    graphs in which only the inputs are used twice.
    """,
)


def test_the_diamond_is_right_going_forward(dz):
    """Using a variable twice must not disturb the forward pass."""

    def diamond(value):
        a = dz.square(dz.Variable(np.array(value)))
        return dz.add(dz.square(a), dz.square(a)).data

    expect("y for a = x², y = a² + a² at 2", diamond(2.0), 32)
    expect("its slope, by nudging x", (diamond(2.0001) - diamond(1.9999)) / 0.0002, 64)


def test_branches_that_share_only_an_input_are_right(dz):
    """With a separate x² in each branch, any order works, provided that every branch is run."""
    x = dz.Variable(np.array(2.0))
    dz.add(dz.square(dz.square(x)), dz.square(dz.square(x))).backward()
    expect("x.grad for y = (x²)² + (x²)² at 2", x.grad, 64, wrong={32: "One branch was lost."})


@pytest.mark.snapshot_only
@until_generations
def test_the_first_function_still_runs_early_and_again(dz):
    received = []

    class Watched(dz.Square):
        def backward(self, gy):
            received.append(float(gy))
            return super().backward(gy)

    x = dz.Variable(np.array(2.0))
    a = Watched()(x)
    dz.add(dz.square(a), dz.square(a)).backward()
    expect("the gradients that the diamond's first square receives", received, [8, 16])
    expect("x.grad for a = x², y = a² + a² at 2", x.grad, 96)


@pytest.mark.snapshot_only
@until_generations
def test_every_path_is_still_walked_separately(dz):
    runs = []

    class Watched(dz.Add):
        def backward(self, gy):
            runs.append(self)
            return super().backward(gy)

    y = dz.Variable(np.array(1.0))
    for _ in range(5):
        y = Watched()(y, y)
    y.backward()
    expect("the runs of backward for 5 doublings", len(runs), 31)
