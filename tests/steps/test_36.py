"""Nothing new to define: a recorded gradient can be used in a formula, which is differentiated.

With y = x² and z = (dy/dx)³ + y, dz/dx is 100 at 2. The gradient of g · v is the Hessian-vector
product. A failure here points to a fault in step 32.
"""

import numpy as np
import pytest

from dezero_steps.testing import expect


@pytest.mark.parametrize("retain_grad", [False, True])
def test_a_gradient_inside_a_formula(dz, retain_grad):
    """y is in the middle of the second graph, so the first pass's y.grad must not count again."""
    x = dz.Variable(np.array(2.0))
    y = x**2
    y.backward(retain_grad=retain_grad, create_graph=True)
    z = x.grad**3 + y
    x.cleargrad()
    z.backward()
    wrong = {4: "The first pass was not recorded.", 104: "An old gradient was added in."}
    expect("x.grad for z = (dy/dx)³ + y with y = x², at 2", x.grad, 100, wrong=wrong)


def test_an_unrecorded_gradient_counts_as_an_input(dz):
    """Without `create_graph`, no path leads from a gradient back to x."""
    x = dz.Variable(np.array(2.0))
    y = x**2
    y.backward()
    z = x.grad**3 + y
    x.cleargrad()
    z.backward()
    expect("x.grad for the same z without create_graph", x.grad, 4, wrong={100: "It recorded."})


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
