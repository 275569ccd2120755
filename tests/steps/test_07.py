"""Calls link variables and functions into a graph, and a variable can run the backward pass."""

import inspect
import sys

import numpy as np
import pytest

from dezero_steps.testing import expect, part

needs_backward = pytest.mark.paused_on(11, 12, why="backward is being rebuilt for several inputs")


def backward_from(dz, y, gy):
    """Run a pass from `gy`. Where `backward` has `create_graph`, gradients are variables."""
    boxed = "create_graph" in inspect.signature(y.backward).parameters
    y.grad = dz.Variable(np.array(gy)) if boxed else np.array(gy)
    y.backward()


part(
    "links",
    """
    - `Variable.creator` is None, until `Variable.set_creator(f)` sets it.
    - Calling a function makes it the creator of its output, and stores the two variables as
      `self.input` and `self.output`.
    """,
    covers="Variable Function",
)


@pytest.mark.paused_on(11, why="function objects take and return lists")
def test_an_output_knows_its_creator(dz):
    """`__call__` makes the function the creator of its output, and leaves the input alone."""
    f, x = dz.Square(), dz.Variable(np.array(3.0))
    y = f(x)
    expect("y.creator is f, after y = f(x)", y.creator is f, True)
    expect("x.creator", x.creator, None)


@pytest.mark.ends_at(11, "a function has lists of inputs and outputs")
def test_a_function_knows_both_its_variables(dz):
    """`input` and `output` hold the variables themselves, and not their arrays."""
    x = dz.Variable(np.array(3.0))
    y = dz.Square()(x)
    expect("y.creator.input is x", y.creator.input is x, True)
    expect("y.creator.output is y", y.creator.output is y, True)


part(
    "backward",
    """
    `Variable.backward()` starts from `self.grad`, which the caller has set, and fills in the `grad`
    of every variable that this one was computed from.
    """,
    covers="Variable.backward",
    extra="""
    - On a variable that has no creator, `backward` does nothing.
    - A function object that is called again hands the call to a copy of itself (`copy.copy`), so
      that both uses get the right gradient. A subclass's `__init__` need not call the base class's,
      so give `input` its starting value of None on the class.
    """,
)


@needs_backward
def test_backward_reaches_the_leaf(dz):
    """After one function's `backward`, the pass must go on from that function's input."""
    x = dz.Variable(np.array(0.5))
    backward_from(dz, dz.Square()(dz.Exp()(dz.Square()(x))), 1.0)
    wrong = {0: "A gradient was cleared after it had arrived. Clear old ones before storing it."}
    expect("x.grad for square(exp(square(x))) at 0.5", x.grad, 3.297443, wrong=wrong)


@needs_backward
@pytest.mark.ends_at(18, "gradients in the middle of a graph are dropped")
def test_variables_on_the_way_get_gradients(dz):
    """Each gradient must be stored on its variable before the pass moves on."""
    a = dz.Square()(dz.Variable(np.array(3.0)))
    backward_from(dz, dz.Square()(a), 1.0)
    expect("a.grad for y = a² at a = 9", a.grad, 18)


@needs_backward
def test_the_pass_starts_from_the_gradient_given(dz):
    """The first function gets `self.grad`, whatever the caller has put there."""
    x = dz.Variable(np.array(3.0))
    backward_from(dz, dz.Square()(x), 10.0)
    expect("x.grad for x² at 3, from y.grad = 10", x.grad, 60, wrong={6: "It started from 1."})


@needs_backward
@pytest.mark.parametrize("start, slope", [(-0.5, 4 * np.exp(-2)), (0.5, 0.5)], ids=["if", "else"])
def test_the_graph_follows_if_and_for(dz, start, slope):
    """The links are made during each call, so the graph holds just the functions that ran."""
    x = dz.Variable(np.array(start))
    y = dz.Exp()(x) if x.data < 0 else x
    for _ in range(2):
        y = dz.Square()(y)
    backward_from(dz, y, 1.0)
    expect(f"x.grad at {start}, for exp(x)⁴ if x < 0 else x⁴", x.grad, slope)


@pytest.mark.extra
@needs_backward
def test_a_leaf_has_nowhere_to_go(dz):
    """`backward` must stop when there is no creator."""
    x = dz.Variable(np.array(3.0))
    backward_from(dz, x, 1.0)
    expect("x.grad after x.backward()", x.grad, 1)


@pytest.mark.extra
@needs_backward
def test_one_object_serves_two_graphs(dz):
    """A second call must go to a copy, or it overwrites the links of the first."""
    f = dz.Square()
    x0, x1 = dz.Variable(np.array(3.0)), dz.Variable(np.array(5.0))
    y0, y1 = f(x0), f(x1)
    backward_from(dz, y0, 1.0)
    expect("x0.grad for f(x0) at 3, with f also called on x1", x0.grad, 6)
    expect("x1.grad, before its own pass", x1.grad, None)
    backward_from(dz, y1, 1.0)
    expect("x1.grad for f(x1) at 5", x1.grad, 10)


@pytest.mark.extra
@needs_backward
def test_one_object_twice_in_a_chain(dz):
    """One node stands for one call, so a second call needs a copy of the object."""
    f, x = dz.Square(), dz.Variable(np.array(3.0))
    a = f(x)
    y = f(a)
    expect("whether the two calls share a node", y.creator is a.creator, False)
    backward_from(dz, y, 1.0)
    expect("x.grad for f(f(x)) at 3, with f = Square()", x.grad, 108)


@pytest.mark.extra
@needs_backward
def test_the_copy_keeps_the_objects_settings(dz):
    """Copy the object with `copy.copy`. A new one would lack what `__init__` was given."""

    class Scale(dz.Function):
        def __init__(self, factor):
            super().__init__()
            self.factor = factor

        def forward(self, x):
            return x * self.factor

        def backward(self, gy):
            return gy * self.factor

    f, x = Scale(3.0), dz.Variable(np.array(1.0))
    a = f(x)
    y = f(f(a))
    expect("whether the first and third calls share a node", y.creator is a.creator, False)
    backward_from(dz, y, 1.0)
    expect("x.grad for f(f(f(x))), where f triples", x.grad, 27)


@pytest.mark.snapshot_only
@pytest.mark.ends_at(8, "a loop replaces the recursion")
def test_a_long_chain_overflows_the_stack(dz):
    y = dz.Variable(np.array(0.0))
    for _ in range(sys.getrecursionlimit()):
        y = dz.Square()(y)
    with pytest.raises(RecursionError):
        backward_from(dz, y, 1.0)


@pytest.mark.snapshot_only
@pytest.mark.ends_at(9, "the first gradient defaults to ones")
def test_the_first_gradient_must_be_set(dz):
    with pytest.raises(TypeError, match="NoneType"):
        dz.Square()(dz.Variable(np.array(3.0))).backward()
