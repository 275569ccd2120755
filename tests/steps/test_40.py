"""Make the gradients of arithmetic right when NumPy broadcasts its inputs."""

import operator

import numpy as np
import pytest

from dezero_steps.testing import expect, part

SLOPES = {
    "+": (operator.add, lambda a, b: (1, 1)),
    "-": (operator.sub, lambda a, b: (1, -1)),
    "*": (operator.mul, lambda a, b: (b, a)),
    "/": (operator.truediv, lambda a, b: (1 / b, -a / b**2)),
    "**": (operator.pow, lambda a, b: (b * a ** (b - 1), a**b * np.log(a))),
}


def expect_both_stretched(dz, sign):
    operation, slopes = SLOPES[sign]
    a, b = dz.Variable(np.array([[2.0], [3.0]])), dz.Variable(np.array([1.0, 2.0, 4.0]))
    gy = np.arange(1.0, 7.0).reshape(2, 3)
    y = operation(a, b)
    y.grad = dz.Variable(gy.copy())
    y.backward()
    in_a, in_b = slopes(a.data, b.data)
    given = f"for a {sign} b, with shapes (2, 1) and (3,)"
    expect(f"a.grad {given}", a.grad, (gy * in_a).sum(axis=1, keepdims=True))
    expect(f"b.grad {given}", b.grad, (gy * in_b).sum(axis=0))


part(
    "broadcasting",
    """
    In +, -, * and /, either input may be stretched, or both. In each rule, find the two gradients
    as before, in the shape of the output. Then sum each to the shape of its own input with
    `functions.sum_to`, so that it can be differentiated again. There are no new names.
    """,
    covers="functions/arithmetic.py",
    where={"functions/arithmetic.py": "End each rule for two inputs with those sums."},
    extra="""
    - The same goes for **, where the exponent is an array or a variable.
    - A float32 variable's gradient is still float32 once it has been summed.
    """,
)


def test_a_scalar_times_a_vector(dz):
    """The scalar was used once for each element, so it gets the sum of their gradients."""
    rate, prices = dz.Variable(np.array(0.5)), dz.Variable(np.array([1.0, 2.0, 3.0]))
    (rate * prices).sum().backward()
    wrong = {2: "The gradients of the copies were averaged, but each counts in full."}
    expect("rate.grad for rate * [1, 2, 3]", rate.grad, 6, wrong=wrong)
    expect("prices.grad for 0.5 * prices", prices.grad, [0.5, 0.5, 0.5])


@pytest.mark.parametrize("sign", "+-*/")
def test_both_inputs_stretched(dz, sign):
    """Multiply by the slope first, and then sum each gradient to the shape of its own input."""
    expect_both_stretched(dz, sign)


def test_equal_sizes_are_not_equal_shapes(dz):
    """Compare shapes: (1, 3) and (3,) hold equally many elements, but need different gradients."""
    a, b = dz.Variable(np.ones((1, 3))), dz.Variable(np.ones(3))
    (a + b).backward()
    expect("a.grad for shapes (1, 3) + (3,)", a.grad, [[1, 1, 1]])
    expect("b.grad for shapes (1, 3) + (3,)", b.grad, [1, 1, 1])


def test_a_variable_stretched_by_an_array(dz):
    """The other operand may be a plain array, on either side."""
    array = np.array([1.0, 2.0])
    for given, f, right in (
        ("[1, 2] - x", lambda x: array - x, -2),
        ("[1, 2] / x", lambda x: array / x, -1 / 3),
        ("x + [1, 2]", lambda x: x + array, 2),
    ):
        x = dz.Variable(np.array(3.0))
        f(x).backward()
        expect(f"x.grad for {given} at 3", x.grad, right)


def test_second_derivatives(dz):
    """Summing `gx.data` with NumPy leaves the graph: use `functions.sum_to`."""
    x = dz.Variable(np.array(2.0))
    ((x * np.array([1.0, 2.0, 3.0])) ** 2).backward(create_graph=True)
    gx = x.grad
    expect("the slope of sum((x * [1, 2, 3])²) at 2", gx, 56)
    x.cleargrad()
    gx.backward()
    expect("its second derivative", x.grad, 28)


@pytest.mark.extra
def test_a_power_stretches_its_inputs_too(dz):
    """An exponent that is an array or a variable is a second input."""
    expect_both_stretched(dz, "**")
    x = dz.Variable(np.array(3.0))
    (x ** np.array([1.0, 2.0])).backward()
    expect("x.grad for x ** [1, 2] at 3", x.grad, 7)


@pytest.mark.extra
def test_a_float32_offset_keeps_its_dtype(dz):
    """Summing a gradient must not change its dtype."""
    b = dz.Variable(np.zeros(3, dtype=np.float32))
    (np.ones((4, 3), dtype=np.float32) + b).backward()
    expect("b.grad after adding b to four rows", b.grad, [4, 4, 4])
    expect("its dtype", b.grad.dtype, np.float32)
