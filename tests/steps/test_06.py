"""Each function can turn the gradient of its output into the gradient of its input."""

import numpy as np
import pytest

from dezero_steps.testing import expect, part

calls_an_object = pytest.mark.paused_on(11, why="function objects take and return lists")


part(
    "memory",
    """
    - A new `Variable` has `grad` set to None.
    - Calling a `Function` remembers the input variable, as `self.input`.
    - The base class's `backward(self, gy)` raises NotImplementedError.
    """,
    covers="Variable Function",
)


def test_a_new_variable_has_no_gradient(dz):
    """`grad` starts as None, which means "not computed yet". Zero would be a real answer."""
    expect("grad of a new variable", dz.Variable(np.array(1.0)).grad, None)


@pytest.mark.ends_at(11, "a function has a list of inputs")
def test_a_function_remembers_its_input(dz):
    """`__call__` must store the variable itself in `self.input`, and not just its array."""
    f, x = dz.Square(), dz.Variable(np.array(3.0))
    f(x)
    expect("f.input is x, after f(x)", f.input is x, True)


def test_a_missing_backward_is_an_error(dz):
    """The base class knows no derivative, so its `backward` must raise NotImplementedError."""
    with pytest.raises(NotImplementedError):
        dz.Function().backward(np.array(1.0))


@pytest.mark.snapshot_only
def test_the_error_names_the_subclass(dz):
    class Cube(dz.Function):
        pass

    with pytest.raises(NotImplementedError, match="Cube does not define backward"):
        Cube().backward(np.array(1.0))


part(
    "slopes",
    """
    Give `Square` and `Exp` a `backward(self, gy)`. It takes an array, and returns a new one: gy
    times the function's slope at the remembered input.
    """,
    covers="Square Exp",
)


@calls_an_object
def test_square_backward(dz):
    """`backward` returns gy times 2x, where x is the input of the forward call."""
    f = dz.Square()
    y = f(dz.Variable(np.array(3.0)))
    wrong = {6: "The slope was not multiplied by gy.", 180: "The output was used in place of x."}
    expect("Square.backward(10) at x = 3", f.backward(np.array(10.0)), 60, wrong=wrong)
    expect("the output, after backward", y.data, 9)


@calls_an_object
def test_exp_backward(dz):
    """`backward` returns gy times exp(x), element by element."""
    f = dz.Exp()
    y = f(dz.Variable(np.array([0.0, 1.0])))
    wrong = {(1, np.e): "The slope was not multiplied by gy."}
    gx = f.backward(np.array([2.0, 3.0]))
    expect("Exp.backward([2, 3]) at x = [0, 1]", gx, [2, 3 * np.e], wrong=wrong)
    expect("the output, after backward", y.data, [1, np.e])


@calls_an_object
def test_three_calls_by_hand(dz):
    """Each object keeps its own input: store it on `self`, and not on the class."""
    A, B, C = dz.Square(), dz.Exp(), dz.Square()
    y = C(B(A(dz.Variable(np.array(0.5)))))
    gx = A.backward(B.backward(C.backward(np.ones_like(y.data))))
    expect("the slope of square(exp(square(x))) at 0.5", gx, 3.297443)


@pytest.mark.snapshot_only
@pytest.mark.ends_at(7, "a second call goes to a twin of the object")
def test_an_object_used_twice_forgets_its_first_input(dz):
    f = dz.Square()
    f(f(dz.Variable(np.array(3.0))))
    expect("the slope of x⁴ at 3, from one Square", f.backward(f.backward(np.array(1.0))), 324)
