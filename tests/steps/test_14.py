"""A variable that is used twice gets the sum of its gradients, and `cleargrad` starts afresh."""

import numpy as np
import pytest

from dezero_steps.testing import expect


def test_both_paths_count(dz):
    """Each gradient that arrives at a variable must be added to what is already there."""
    x = dz.Variable(np.array(3.0))
    dz.add(x, x).backward()
    expect("x.grad for y = x + x", x.grad, 2, wrong={1: "The first gradient was overwritten."})


def test_adding_leaves_shared_arrays_alone(dz):
    """Add.backward returns one array twice, so adding in place changes other gradients too."""
    x = dz.Variable(np.array(3.0))
    dz.add(dz.add(x, x), x).backward()
    expect("x.grad for y = x + x + x", x.grad, 3, wrong={4: "`+=` changed a shared array."})


def test_gradients_pile_up_until_cleared(dz):
    """Only `cleargrad` may forget an input's gradient, and it sets `grad` to None."""
    x = dz.Variable(np.array(3.0))
    dz.add(x, x).backward()
    dz.add(dz.add(x, x), x).backward()
    expect("x.grad after 2x and then 3x", x.grad, 5)
    x.cleargrad()
    expect("x.grad after cleargrad", x.grad, None)
    dz.add(dz.add(x, x), x).backward()
    expect("x.grad for 3x after cleargrad", x.grad, 3)


@pytest.mark.snapshot_only
@pytest.mark.ends_at(16, "generations put the functions in order")
def test_a_shared_middle_variable_is_still_wrong(dz):
    x = dz.Variable(np.array(2.0))
    a = dz.square(x)
    dz.add(dz.square(a), dz.square(a)).backward()
    expect("x.grad for a = x², y = a² + a² at 2", x.grad, 96)
