"""Nothing new to define: a recorded gradient can be used in a formula, which is differentiated."""

import numpy as np
import pytest

from dezero_steps.testing import expect, part


def slope_of_z(dz, **options):
    x = dz.Variable(np.array(2.0))
    y = x**2
    y.backward(**options)
    z = x.grad**3 + y
    x.cleargrad()
    z.backward()
    return x.grad


part(
    "double-backprop",
    """
    With y = x² and z = (dy/dx)³ + y, dz/dx is 100 at 2. The gradient of g · v is the Hessian-vector
    product. A failure here points to a fault in step 32.
    """,
    extra="The 100 is found even if the first pass used `retain_grad`.",
)


def test_a_gradient_inside_a_formula(dz):
    """Two paths lead from x to z: one through y, and one through the recorded gradient."""
    wrong = {4: "Nothing came back along the path through dy/dx."}
    got = slope_of_z(dz, create_graph=True)
    expect("x.grad for z = (dy/dx)³ + y with y = x², at 2", got, 100, wrong=wrong)


def test_an_unrecorded_gradient_counts_as_an_input(dz):
    """Without `create_graph`, no path leads from a gradient back to x."""
    expect("x.grad for that z without create_graph", slope_of_z(dz), 4, wrong={100: "It recorded."})


def test_a_hessian_vector_product(dz):
    """Mul.backward must keep the other input as a variable, or mixed derivatives are lost."""
    a, b = dz.Variable(np.array(1.0)), dz.Variable(np.array(2.0))
    (a**2 * b + b**3).backward(create_graph=True)
    s = a.grad * 3 - b.grad
    a.cleargrad()
    b.cleargrad()
    s.backward()
    expect("the first entry of Hv for a²b + b³ at (1, 2), v = (3, -1)", a.grad, 10)
    expect("the second entry", b.grad, -6)


@pytest.mark.extra
def test_a_retained_gradient_does_not_count_again(dz):
    """y is in the middle of the second graph, so the first pass's y.grad must be forgotten."""
    got = slope_of_z(dz, retain_grad=True, create_graph=True)
    expect("x.grad for that z, after a first pass with retain_grad", got, 100)
