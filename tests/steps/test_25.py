"""Nothing new to define: the graph already holds what a drawing needs."""

import numpy as np

from dezero_steps.testing import expect, part

part(
    "nodes-and-edges",
    """
    Every call of a function is a node of its own, and `inputs` has one entry for each arrow that
    comes in, in the order of the arguments. A failure here points to a fault in an earlier step.
    """,
)


def test_two_calls_are_two_nodes(dz):
    """Each call needs a new function object, or the graph has a loop in place of a chain."""
    x = dz.Variable(np.array(2.0))
    a = dz.square(x)
    y = dz.square(a)
    expect("whether the two squares of (x²)² are one object", y.creator is a.creator, False)
    expect("whether the first square's input is x", a.creator.inputs[0] is x, True)
    expect("whether the second square's input is x²", y.creator.inputs[0] is a, True)


def test_an_input_used_twice_is_one_node_with_two_edges(dz):
    """`inputs` holds the variables themselves, once for each use: no copies, and no set."""
    x = dz.Variable(np.array(2.0))
    expect("which inputs of x * x are x", [v is x for v in (x * x).creator.inputs], [True, True])


def test_inputs_keep_the_order_of_the_arguments(dz):
    """Only the order of `inputs` tells c - x from x - c."""
    c, x = dz.Variable(np.array(5.0)), dz.Variable(np.array(2.0))
    expect("the inputs of c - x, for 5 and 2", [v.data for v in (c - x).creator.inputs], [5, 2])
