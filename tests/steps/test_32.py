"""Make gradients variables, so that they can be differentiated again."""

import gc
import weakref

import numpy as np
import pytest

from dezero_steps.testing import expect, part, supply


def differentiate(y, x):
    """Return dy/dx with its graph, or None if y does not depend on x."""
    x.cleargrad()
    y.backward(create_graph=True)
    return x.grad


def expect_orders(formula, y, x, first, second):
    """Try two derivatives at x = 2."""
    gx = differentiate(y, x)
    expect(f"the slope of {formula} at 2", gx, first)
    recorded = getattr(gx, "creator", None) is not None
    expect("whether that slope, found with create_graph=True, has a creator", recorded, True)
    expect(f"the second derivative of {formula} at 2", differentiate(gx, x), second)


def cube_on_variables(dz):
    class Cube(dz.Function):
        def forward(self, x):
            return x**3

        def backward(self, gy):
            x = self.inputs[0]
            return gy * 3 * x * x

    return lambda x: Cube()(x)


ARITHMETIC = {
    "x * x * x": (lambda x: x * x * x, 12, 12),
    "(x + x) * (x + 1)": (lambda x: (x + x) * (x + 1), 10, 4),
    "-x * x": (lambda x: -x * x, -4, -2),
    "(x - 5) * (1 - x)": (lambda x: (x - 5) * (1 - x), 2, -2),
    "x / (x + 2)": (lambda x: x / (x + 2), 1 / 8, -1 / 16),
    "x ** 3 + x ** 2": (lambda x: x**3 + x**2, 16, 14),
    "(x ** 3) ** 2": (lambda x: (x**3) ** 2, 192, 480),
}
ELEMENTARY = {
    "exp": (np.exp(2), np.exp(2)),
    "sin": (np.cos(2), -np.sin(2)),
    "cos": (-np.sin(2), -np.cos(2)),
    "log": (1 / 2, -1 / 4),
}


part(
    "engine",
    """
    Change `Variable.backward` to `backward(self, retain_grad=False, create_graph=False)`.

    - `grad` holds a `Variable`, or None. So start from a variable of ones, unless `grad` is set.
      Each function's `backward` then receives variables, and returns variables.
    - Run the rules, and the sums of gradients that meet, inside
      `using_config("enable_backprop", create_graph)`. They are then recorded only on request, and
      the switch is put back even after an error.

    Leave the rules as they are for now: they still give first derivatives.
    """,
    covers="core.py gradient_check",
    where={
        "core.py": "Change `Variable.backward`, and any helper of it that handles gradients.",
        "utils/checks.py": "If you have `gradient_check`, make its gradients variables too.",
    },
    extra="""
    - An array that a rule returns is wrapped in a variable.
    - Each leaf's gradient has an array of its own. The supplied `functions.copy` makes one.
    - `backward` on a gradient that was not recorded raises no error, and reaches nothing.
    """,
)


def test_a_gradient_is_a_variable_with_no_history_by_default(dz):
    """`grad` holds a Variable, and the pass runs with recording off unless asked."""
    x = dz.Variable(np.array(2.0))
    (x**4 + x).backward()
    expect("whether x.grad is a Variable", isinstance(x.grad, dz.Variable), True)
    expect("x.grad.creator after a plain backward", x.grad.creator, None)


def test_a_rule_receives_a_variable(dz):
    """The ones that start a pass go in a box too."""
    received = []

    class Watcher(dz.Function):
        def forward(self, x):
            return x + 1

        def backward(self, gy):
            received.append(isinstance(gy, dz.Variable))
            return gy

    Watcher()(dz.Variable(np.array(2.0))).backward()
    expect("whether the first rule of a pass gets a Variable", received, [True])


def test_a_rule_on_variables_is_recorded_on_request(dz):
    """With `create_graph`, recording is on while each function's `backward` runs."""
    x, cube = dz.Variable(np.array(2.0)), cube_on_variables(dz)
    expect_orders("x³, whose rule is gy * 3 * x * x,", cube(x), x, 12, 12)


def test_the_sum_over_paths_is_recorded(dz):
    """Two gradients that meet are added as variables, while recording is still on."""
    x, cube = dz.Variable(np.array(2.0)), cube_on_variables(dz)
    expect_orders("x³ + x³, with the rule gy * 3 * x * x,", cube(x) + cube(x), x, 24, 24)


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


@pytest.mark.extra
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


@pytest.mark.extra
def test_each_leaf_owns_its_gradient(dz):
    """Add.backward returns one variable twice, so a leaf must store a copy."""
    a, b = dz.Variable(np.array([1.0])), dz.Variable(np.array([2.0]))
    (a + b).backward()
    a.grad.data *= 5
    expect("b.grad after a + b and a.grad.data *= 5", b.grad, [1])


@pytest.mark.extra
def test_forgetting_create_graph_does_not_crash(dz):
    """An unrecorded gradient is a leaf, and `backward` on a leaf reaches nothing else."""
    x = dz.Variable(np.array(2.0))
    (x**4).backward()
    gx = x.grad
    x.cleargrad()
    gx.backward()
    expect("x.grad after backward on an unrecorded gradient", x.grad, None)


part(
    "arithmetic",
    """
    Rewrite the `backward` of `square`, and of +, -, *, / and ** with a fixed exponent. The formulas
    stay. Compute them from `gy` and the variables in `self.inputs`, and never from their `.data`.
    The second derivative of (x²)² at 2 is then 48.
    """,
    covers="Square Add Mul Neg Sub Div Pow",
    where={
        "functions/arithmetic.py": "Take `.data` out of each operator's `backward`.",
        "functions/elementary.py": "Take `.data` out of the `backward` of `Square`.",
    },
    extra="""
    A float variable's gradient has that variable's dtype, and keeps its graph when it is converted.
    The supplied `functions.astype` does that.
    """,
)


def test_the_second_derivative(dz):
    """Square.backward must use its input and `gy` as variables: each `.data` cuts a path."""
    x = dz.Variable(np.array(2.0))
    expect_orders("square(square(x))", dz.square(dz.square(x)), x, 32, 48)


@pytest.mark.parametrize("formula", ARITHMETIC)
def test_every_operator_is_recorded(dz, formula):
    """A rule that works on arrays has the right slope, and loses the second derivative."""
    f, first, second = ARITHMETIC[formula]
    x = dz.Variable(np.array(2.0))
    expect_orders(formula, f(x), x, first, second)


@pytest.mark.extra
def test_converting_a_gradient_keeps_its_graph(dz):
    """Give a gradient its variable's dtype with the function `astype`, not with NumPy's."""
    x = dz.Variable(np.array([2.0], np.float32))
    gx = differentiate(x**3 * dz.Variable(np.array([5.0])), x)
    expect("the dtype of a float32 variable's gradient", gx.dtype, np.dtype(np.float32))
    expect("the second derivative of 5x³ at [2]", differentiate(gx, x), [60])


part(
    "elementary",
    """
    In `functions`, define `cos(x)` and `log(x)`, the natural logarithm, element by element. Their
    slopes are -sin x and 1 / x. Then make the rules of `exp` and `sin` call your own `exp` and
    `cos` in place of NumPy's. Each `forward` still works on arrays, with NumPy.
    """,
    covers="Exp Sin Cos cos Log log GeneralPow",
    where={
        "functions/elementary.py": "Add `cos` and `log`. Change the rules of `Exp` and `Sin`.",
        "functions/arithmetic.py": "If you allow a variable exponent, change that rule too.",
    },
    extra="2 ** x and x ** x have second derivatives too.",
)


def test_the_values_of_cos_and_log(dz):
    """`forward` gets an array, and hands it to NumPy."""
    data = np.array([0.5, 2.0])
    expect("cos([0.5, 2])", dz.functions.cos(dz.Variable(data)), np.cos(data))
    expect("log([0.5, 2])", dz.functions.log(dz.Variable(data)), np.log(data))


@pytest.mark.parametrize("name", ELEMENTARY)
def test_every_function_is_recorded(dz, name):
    """A rule may call only the framework's own functions, and must keep `gy` a variable."""
    f, (first, second) = getattr(dz.functions, name), ELEMENTARY[name]
    x = dz.Variable(np.array(2.0))
    expect_orders(f"{name}(x)", f(x), x, first, second)
    y = f(x)  # in y * y, the gradient that reaches the rule depends on x too
    expect_orders(f"{name}(x)²", y * y, x, 2 * y.data * first, 2 * (first**2 + y.data * second))


@pytest.mark.extra
def test_a_variable_exponent_is_recorded(dz):
    """The slope of x ** c in c is x ** c times log x."""
    x, log2 = dz.Variable(np.array(2.0)), np.log(2)
    expect_orders("2 ** x", 2**x, x, 4 * log2, 4 * log2**2)
    expect_orders("x ** x", x**x, x, 4 * (log2 + 1), 4 * (log2 + 1) ** 2 + 2)


supply(
    "functions/copies.py",
    """
    Two functions that keep the graph where NumPy's would cut it: `functions.copy(x)` gives the same
    values in a new array, and `functions.astype(x, dtype)` converts them. For a conversion to
    integers its rule returns None, which your engine skips if you did that extra of step 13.
    """,
)


def test_copy_makes_a_new_array(dz):
    """`copy` must not hand back the array that it was given."""
    x = dz.Variable(np.array([1.0, 2.0]))
    y = dz.functions.copy(x)
    x.data[0] = 9
    expect("copy(x) of [1, 2], after x changed", y, [1, 2])


def test_copy_is_recorded(dz):
    """A copy has slope 1, so its rule passes `gy` on."""
    x = dz.Variable(np.array(2.0))
    expect_orders("copy(x) ** 3", dz.functions.copy(x) ** 3, x, 12, 12)


def test_astype_passes_gradients_only_between_floats(dz):
    """A change of precision has slope 1. Rounding to whole numbers has none."""
    x = dz.Variable(np.array([2.5]))
    y = dz.functions.astype(x, np.float32)
    expect("the dtype of astype(x, float32)", y.dtype, np.dtype(np.float32))
    (y * 3 + dz.functions.astype(x, np.int64) * 10.0).backward()
    expect("x.grad for 3 astype(x, float32) + 10 astype(x, int64)", x.grad, [3])
    expect("the dtype of x.grad", x.grad.dtype, np.dtype(np.float64))


@pytest.mark.snapshot_only
def test_a_recorded_gradient_has_a_creator_even_if_it_is_constant(dz):
    x = dz.Variable(np.array(2.0))
    expect("whether the slope of x + 1 has a creator", bool(differentiate(x + 1, x).creator), True)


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
