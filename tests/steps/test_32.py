"""Make gradients variables, so that they can be differentiated again.

- `grad` holds a `Variable`. Every `backward` method receives variables, and computes with the
  framework's own functions, never with `.data`. An array that it returns is wrapped.
- `Variable.backward(self, retain_grad=False, create_graph=False)` records the pass, sums included,
  only if `create_graph` is true. Afterwards recording is as it was before, even after an error.
- A leaf's gradient has an array of its own, and a float variable's gradient keeps that dtype.
- In `functions`, define `cos(x)`, `log(x)`, `copy(x)` (the same values in a new array) and
  `astype(x, dtype)`. No gradient flows back through a conversion to integers.
"""

import gc
import weakref

import numpy as np
import pytest

from dezero_steps.testing import expect


def differentiate(y, x):
    """Return dy/dx with its graph, or None if y does not depend on x."""
    x.cleargrad()
    y.backward(create_graph=True)
    return x.grad


def test_a_gradient_is_a_variable_with_no_history_by_default(dz):
    """`grad` holds a Variable, and the pass runs with recording off unless asked."""
    x = dz.Variable(np.array(2.0))
    (x**4 + x).backward()
    expect("whether x.grad is a Variable", isinstance(x.grad, dz.Variable), True)
    expect("x.grad.creator after a plain backward", x.grad.creator, None)


def test_the_second_derivative(dz):
    """Square.backward must use its input and `gy` as variables: each `.data` cuts a path."""
    x = dz.Variable(np.array(2.0))
    gx = differentiate(dz.square(dz.square(x)), x)
    expect("the slope of (x²)² at 2", gx, 32)
    cut = {None: "The pass was not recorded.", 16: "`gy` was used as an array."}
    expect("the second derivative of (x²)² at 2", differentiate(gx, x), 48, wrong=cut)


RULES = {
    "x * x * x": (lambda F, x: x * x * x, 12, 12),
    "-(x * x) - x * x": (lambda F, x: -(x * x) - x * x, -8, -4),
    "x / (x + 2)": (lambda F, x: x / (x + 2), 1 / 8, -1 / 16),
    "x ** 3 + x ** 2": (lambda F, x: x**3 + x**2, 16, 14),
    "2 ** x": (lambda F, x: 2**x, 4 * np.log(2), 4 * np.log(2) ** 2),
    "x ** x": (lambda F, x: x**x, 4 * (np.log(2) + 1), 4 * (np.log(2) + 1) ** 2 + 2),
    "exp(3 * x)": (lambda F, x: F.exp(3 * x), 3 * np.exp(6), 9 * np.exp(6)),
    "sin(x)": (lambda F, x: F.sin(x), np.cos(2), -np.sin(2)),
    "cos(x)": (lambda F, x: F.cos(x), -np.sin(2), -np.cos(2)),
    "log(x)": (lambda F, x: F.log(x), 1 / 2, -1 / 4),
    "copy(x) ** 3": (lambda F, x: F.copy(x) ** 3, 12, 12),
}


@pytest.mark.parametrize("formula", RULES)
def test_every_rule_is_recorded(dz, formula):
    """A rule, or the sum of two gradients, that works on arrays loses the second derivative."""
    f, first, second = RULES[formula]
    x = dz.Variable(np.array(2.0))
    gx = differentiate(f(dz.functions, x), x)
    expect(f"the slope of {formula} at 2", gx, first)
    expect(f"the second derivative of {formula} at 2", differentiate(gx, x), second)


def test_forgetting_create_graph_does_not_crash(dz):
    """An unrecorded gradient is a leaf, and `backward` on a leaf reaches nothing else."""
    x = dz.Variable(np.array(2.0))
    (x**4).backward()
    gx = x.grad
    x.cleargrad()
    gx.backward()
    expect("x.grad after backward on an unrecorded gradient", x.grad, None)


@pytest.mark.snapshot_only
def test_a_recorded_gradient_has_a_creator_even_if_it_is_constant(dz):
    x = dz.Variable(np.array(2.0))
    expect("whether the slope of x + 1 has a creator", bool(differentiate(x + 1, x).creator), True)


def test_recording_is_restored_after_a_pass_that_fails(dz):
    """Switch recording with `using_config`, which puts the setting back whatever happens."""

    class Broken(dz.Function):
        def forward(self, x):
            return x + 1

        def backward(self, gy):
            raise ZeroDivisionError

    x = dz.Variable(np.array(2.0))
    with pytest.raises(ZeroDivisionError):
        Broken()(x).backward()
    expect("whether x * x has a creator after a failed pass", (x * x).creator is not None, True)


def test_each_leaf_owns_its_gradient(dz):
    """Add.backward returns one variable twice, so a leaf must store a copy."""
    a, b = dz.Variable(np.array([1.0])), dz.Variable(np.array([2.0]))
    (a + b).backward()
    a.grad.data *= 5
    expect("b.grad after a + b and a.grad.data *= 5", b.grad, [1])


def test_a_rule_may_return_an_array(dz):
    """The engine wraps a gradient that comes back as an array."""

    class Triple(dz.Function):
        def forward(self, x):
            return 3 * x

        def backward(self, gy):
            return 3 * gy.data

    x = dz.Variable(np.array(2.0))
    Triple()(x * x).backward()
    expect("x.grad for Triple()(x * x) at 2", x.grad, 12)


def test_converting_a_gradient_keeps_its_graph(dz):
    """Give a gradient its variable's dtype with the function `astype`, not with NumPy's."""
    x = dz.Variable(np.array([2.0], np.float32))
    gx = differentiate(x**3 * dz.Variable(np.array([5.0])), x)
    expect("the dtype of a float32 variable's gradient", gx.dtype, np.dtype(np.float32))
    expect("the second derivative of 5x³ at [2]", differentiate(gx, x), [60])


def test_copy_makes_a_new_array(dz):
    """`copy` must not hand back the array that it was given."""
    x = dz.Variable(np.array([1.0, 2.0]))
    y = dz.functions.copy(x)
    x.data[0] = 9
    expect("copy(x) of [1, 2], after x changed", y, [1, 2])


def test_astype_passes_gradients_only_between_floats(dz):
    """A change of precision has slope 1. Rounding to whole numbers has none."""
    x = dz.Variable(np.array([2.5]))
    y = dz.functions.astype(x, np.float32)
    expect("the dtype of astype(x, float32)", y.dtype, np.dtype(np.float32))
    (y * 3 + dz.functions.astype(x, np.int64) * 10.0).backward()
    expect("x.grad for 3 astype(x, float32) + 10 astype(x, int64)", x.grad, [3])
    expect("the dtype of x.grad", x.grad.dtype, np.dtype(np.float64))


@pytest.mark.snapshot_only
def test_cleargrad_frees_a_backward_graph_at_once(dz):
    x = dz.Variable(np.array(2.0))
    gc.disable()
    try:
        watcher = weakref.ref(differentiate(x**4, x).creator)
        x.cleargrad()
        expect("the backward graph after cleargrad", watcher(), None)
    finally:
        gc.enable()
