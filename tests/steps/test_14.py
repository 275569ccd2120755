"""Give an input that is used more than once the sum of its gradients.

A variable in the middle of the graph that is used twice need not work until step 16.
"""

import numpy as np
import pytest

from dezero_steps.testing import expect, part

part(
    "accumulate",
    """
    In `Variable.backward`, store the first gradient that reaches a variable, and add each later one
    to it. Never change a gradient array in place: other variables may hold the same one. An input's
    gradient goes on adding up over separate calls of `backward`.
    """,
    covers="Variable.backward",
)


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


def test_paths_of_different_lengths_add_up(dz):
    """Gradients must add up when they come from different functions, too."""
    x = dz.Variable(np.array([3.0, -1.0]))
    dz.add(dz.square(x), x).backward()
    expect("x.grad for y = x² + x at [3, -1]", x.grad, [7, -1])


def test_a_later_pass_leaves_other_inputs_alone(dz):
    """After a + b, both may hold one gradient array, so `+=` on one changes the other."""
    a, b = dz.Variable(np.array([1.0, 2.0])), dz.Variable(np.array([3.0, 4.0]))
    dz.add(a, b).backward()
    dz.square(a).backward()
    expect("a.grad after a + b and then a², at a = [1, 2]", a.grad, [3, 5])
    expect("b.grad after a + b and then a²", b.grad, [1, 1])


part(
    "cleargrad",
    "Define `Variable.cleargrad(self)`, which sets that variable's `grad` to None.",
    covers="Variable.cleargrad",
)


def test_cleargrad_touches_one_variable(dz):
    """`cleargrad` drops the array. Filling it with zeros would wipe whoever shares it."""
    a, b = dz.Variable(np.array(1.0)), dz.Variable(np.array(2.0))
    dz.add(a, b).backward()
    a.cleargrad()
    expect("a.grad after a.cleargrad()", a.grad, None)
    expect("b.grad after a + b and a.cleargrad()", b.grad, 1)


def test_gradients_pile_up_until_cleared(dz):
    """Only `cleargrad` may forget an input's gradient, and it sets `grad` to None."""
    x = dz.Variable(np.array(3.0))
    dz.add(x, x).backward()
    dz.add(dz.add(x, x), x).backward()
    expect("x.grad after 2x and then 3x", x.grad, 5, wrong={3: "`backward` cleared it."})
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


@pytest.mark.snapshot_only
@pytest.mark.ends_at(16, "each pass clears the gradients in the middle of the graph")
def test_a_second_pass_still_resends_old_gradients(dz):
    x = dz.Variable(np.array(1.0))
    y = dz.square(dz.square(x))
    y.backward()
    y.backward()
    expect("x.grad after two passes over y = (x²)² at 1", x.grad, 12)
