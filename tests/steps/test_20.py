"""Variables can be multiplied, and `+` and `*` work between two of them."""

import numpy as np
import pytest

from dezero_steps.testing import expect, part


def variables(dz, *values):
    return [dz.Variable(np.array(value, dtype=float)) for value in values]


part(
    "mul",
    """
    Define the function class `Mul`, which multiplies element by element, with its `backward`, and
    its wrapper `mul(x0, x1)`.
    """,
    covers="Mul mul",
)


def test_each_factor_gets_the_other(dz):
    """The slope of a product in one factor is the other factor."""
    a, b = variables(dz, 3, 2)
    y = dz.mul(a, b)
    y.backward()
    expect("mul(3, 2)", y.data, 6)
    expect("whether its creator is a Mul", isinstance(y.creator, dz.Mul), True)
    expect("a.grad for a·b at (3, 2)", a.grad, 2, wrong={3: "`a` got its own value, not b's."})
    expect("b.grad", b.grad, 3)


part(
    "operators",
    """
    Give `Variable` the methods `__add__(self, other)` and `__mul__(self, other)`, which record the
    graph just as `add` and `mul` do. Leave `+=` and `*=` to Python, which makes a new variable.
    """,
    covers="Variable",
)


def test_operators_record_the_graph(dz):
    """`__add__` and `__mul__` must call `add` and `mul`: arithmetic on `.data` leaves no graph."""
    a, b, c = variables(dz, 3, 2, 1)
    y = a * b + c
    y.backward()
    expect("a * b + c at (3, 2, 1)", y.data, 7)
    expect("a.grad", a.grad, 2)
    expect("b.grad", b.grad, 3)
    expect("c.grad", c.grad, 1)


def test_the_arriving_gradient_is_passed_on(dz):
    """`Mul.backward` must multiply both of its results by gy."""
    a, b = variables(dz, 3, 2)
    dz.square(a * b).backward()
    expect("a.grad for (a * b)² at (3, 2)", a.grad, 24, wrong={2: "gy was left out."})
    expect("b.grad", b.grad, 36, wrong={3: "gy was left out."})


def test_a_variable_times_itself(dz):
    """Both inputs of a product can be one variable, and then both gradients count."""
    (x,) = variables(dz, 3)
    (x * x * x).backward()
    expect("x.grad for x * x * x at 3", x.grad, 27)


def test_arrays_multiply_element_by_element(dz):
    """`*` pairs up the elements of its operands, as in NumPy. It is not a matrix product."""
    a, b = variables(dz, [[1, 2], [3, 4]], [[5, 6], [7, 8]])
    y = a * b
    y.backward()
    expect("[[1, 2], [3, 4]] * [[5, 6], [7, 8]]", y.data, [[5, 12], [21, 32]])
    expect("a.grad", a.grad, [[5, 6], [7, 8]])
    expect("b.grad", b.grad, [[1, 2], [3, 4]])


def test_augmented_assignment_makes_a_new_variable(dz):
    """Define no `__imul__` or `__iadd__`: backward needs the values that went in, unchanged."""
    x, w = variables(dz, 3, 2)
    y = x
    y *= w
    y += x
    y.backward()
    expect("x.data after y = x; y *= w; y += x at (3, 2)", x.data, 3)
    expect("x.grad", x.grad, 3)
    expect("w.grad", w.grad, 3)


@pytest.mark.snapshot_only
@pytest.mark.ends_at(21, "numbers become constants")
def test_a_number_is_not_yet_an_operand(dz):
    (x,) = variables(dz, 3)
    with pytest.raises(AttributeError):
        x * 2.0
    with pytest.raises(TypeError):
        2.0 * x
