"""Nothing new to define: a backward pass written by hand, on variables, can be differentiated."""

import numpy as np
import pytest

from dezero_steps.testing import expect, part

part(
    "by-hand",
    """
    With a = x² and y = a², the lines ga = gy * 2 * a and gx = ga * 2 * x give 32 at x = 2, and a
    pass from gx gives 48. A failure here points to a fault in an earlier step.
    """,
    extra="The 48 is found even if an earlier pass, with `retain_grad`, left a gradient on a.",
)


def test_a_backward_graph_built_by_hand_gives_the_second_derivative(dz):
    """The pass must add two paths, one of which runs back through the forward graph."""
    x = dz.Variable(np.array(2.0))
    ga = dz.Variable(np.array(1.0)) * 2 * dz.square(x)
    gx = ga * 2 * x
    gx.backward()
    expect("gx = 4 a x with a = x², at 2", gx, 32)
    lost = {16: "The path through a was lost.", 32: "The direct path from x was lost."}
    expect("x.grad after gx.backward()", x.grad, 48, wrong=lost)


def test_an_array_cuts_its_path(dz):
    """An array enters the graph as a constant, even if it was taken out of a variable."""
    x = dz.Variable(np.array(2.0))
    (4 * x * dz.square(x).data).backward()
    expect("x.grad for 4 * x * a.data with a = x², at 2", x.grad, 16)
    x.cleargrad()
    (4 * dz.square(x) * x.data).backward()
    expect("x.grad for 4 * a * x.data with a = x², at 2", x.grad, 32)


@pytest.mark.extra
def test_a_second_pass_may_share_part_of_the_first_graph(dz):
    """A pass must leave the graph whole, and must not resend gradients from an earlier pass."""
    x = dz.Variable(np.array(2.0))
    a = dz.square(x)
    dz.square(a).backward(retain_grad=True)
    x.cleargrad()
    (4 * a * x).backward()
    stale = {80: "The 8 that the first pass left in a.grad was sent again."}
    expect("x.grad for 4 a x at 2, after a pass over a²", x.grad, 48, wrong=stale)
