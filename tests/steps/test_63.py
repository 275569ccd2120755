"""Differentiate in forward mode, keeping no graph.

At the top level of the package, define `jvp(f, primals, tangents)`. It takes two lists of arrays or
variables, calls `f(*primals)` once, and returns two variables: the value, and the rate at which it
changes as each primal moves at the rate of its tangent. If f returns a list, so do both.

- Carry a tangent beside each value. `Function.__call__` is the place to notice one.
- It must work for every function, a user's own included, from `forward` and `backward` alone.
- No value may be kept once f has finished with it, and no `.grad` may change.
- Calls need not nest, but a nested call must raise an error and not give a wrong number.
"""

import weakref

import numpy as np
import pytest

from dezero_steps.testing import expect


def arrays(*values):
    return [np.array(value, float) for value in values]


def test_value_and_tangent(dz):
    """Every input's tangent counts, and the paths from one input add up."""
    for direction, right in [((1, 0), 11), ((0, 1), 3), ((2, -1), 19)]:
        value, slope = dz.jvp(lambda x, y: x * y + x**2, arrays(3, 5), arrays(*direction))
        expect("xy + x² at (3, 5)", value, 24)
        expect(f"its slope along {direction}", slope, right)


def test_the_product_is_with_the_jacobian_and_not_its_transpose(dz):
    """`backward` multiplies by the transposed Jacobian, so it cannot be handed the tangent."""
    W = np.array([[1.0, 2.0], [3.0, 4.0]])
    _, slope = dz.jvp(lambda x: W @ x, arrays([0, 0]), arrays([1, 10]))
    expect("the slope of [[1, 2], [3, 4]] @ x along [1, 10]", slope, [21, 43])


def test_a_tangent_has_the_shape_and_dtype_of_its_value(dz):
    """A tangent is broadcast along with its value."""
    x = np.array(2, np.float32)
    _, slope = dz.jvp(lambda x: x + np.ones(3, np.float32), [x], arrays(5))
    expect("the slope of x + [1, 1, 1] along 5", slope, [5, 5, 5])
    expect("its dtype, for a float32 x", slope.dtype, np.float32)
    _, slope = dz.jvp(lambda x: x * x, [np.array(3)], arrays(0.25))
    expect("the slope of x² at the integer 3 along 0.25", slope, 1.5)


def test_several_outputs(dz):
    """An output that does not depend on the primals has a tangent of zeros."""
    fixed = dz.Variable(np.ones(2))
    values, slopes = dz.jvp(lambda x: [x, x**3, fixed * 2], arrays(2), arrays(1))
    for got, right in zip([*values, *slopes], [2, 8, [2, 2], 1, 12, [0, 0]], strict=True):
        expect("a value or slope of [x, x³, [2, 2]] at 2", got, right)


def test_a_users_own_function(dz):
    """`backward` is linear in gy, so differentiating it in gy gives the forward rule."""

    class SumAndProduct(dz.Function):
        def forward(self, a, b):
            return a + b, a * b

        def backward(self, gs, gp):
            a, b = self.inputs
            return gs + gp * b, gs + gp * a

    _, (total, product) = dz.jvp(lambda a, b: SumAndProduct()(a, b), arrays(2, 3), arrays(1, 10))
    expect("the slope of a + b at (2, 3) along (1, 10)", total, 11)
    expect("the slope of ab", product, 23)


def test_stop_gradient_and_branches(dz):
    """What passes no gradient back passes no tangent on, and Python's `if` sees the value."""
    _, slope = dz.jvp(lambda x: x * dz.stop_gradient(x), arrays(3), arrays(1))
    expect("the slope of x * stop_gradient(x) at 3", slope, 3)
    _, slope = dz.jvp(lambda x: x if x > 0 else -x, arrays(-2), arrays(1))
    expect("the slope of `x if x > 0 else -x` at -2", slope, -1)


def test_it_works_under_no_grad_and_touches_no_grad(dz):
    """Turn recording on for the one function at hand, and use `grad`, not `backward`."""
    x, w = dz.Variable(np.array(3.0)), dz.Parameter(np.array(2.0))
    with dz.no_grad():
        _, slope = dz.jvp(lambda x: w * x * x, [x], arrays(1))
        expect("Config.enable_backprop afterwards", dz.Config.enable_backprop, False)
    expect("the slope of 2x² at 3", slope, 12)
    expect("x.grad", x.grad, None)
    expect("w.grad", w.grad, None)


def test_values_are_freed_while_f_is_still_running(dz):
    """Recording all of f and differentiating afterwards gives the number, but keeps every value."""
    alive = []

    def chain(x):
        refs = []
        for _ in range(10):
            x = dz.functions.sin(x)
            refs.append(weakref.ref(x.data))
        alive.append(sum(ref() is not None for ref in refs[:-2]))
        return x

    dz.jvp(chain, arrays([1, 2]), arrays([1, 1]))
    expect("early values still alive at the end of each call of f", alive, [0])


def test_nesting_gives_no_wrong_number(dz):
    """The inner call must not take the outer call's tangent for its own."""

    def outer(x):
        return x * dz.jvp(lambda y: x + y, arrays(1), arrays(1))[1]

    try:
        _, slope = dz.jvp(outer, arrays(1), arrays(1))
    except (TypeError, ValueError, NotImplementedError):
        return
    expect("the slope in x of x · d(x + y)/dy", slope, 1, wrong={2: "The tangents were mixed."})


@pytest.mark.snapshot_only
def test_bad_arguments_are_explained(dz):
    with pytest.raises(TypeError, match="lists"):
        dz.jvp(dz.square, np.ones(2), np.ones(2))
    with pytest.raises(ValueError, match=r"\(3,\).*\(2,\)"):
        dz.jvp(dz.square, [np.ones(2)], [np.ones(3)])
    with pytest.raises(ValueError, match="tangents"):
        dz.jvp(dz.add, arrays(1, 2), arrays(1))
