"""Make `Variable.backward()` work again, for functions of several inputs and outputs.

No variable is used twice yet. The tests of steps 7 to 10, which needed a backward pass, run again.
"""

import numpy as np
import pytest

from dezero_steps.testing import expect, part


def variables(dz, *values):
    return [dz.Variable(np.array(value, dtype=float)) for value in values]


def complaint_of(y):
    try:
        y.backward()
    except ValueError as error:
        return str(error)
    return ""


part(
    "backward",
    """
    - `Variable.backward()` starts from the variable's `grad`, or from ones if that is None, and
      uses a loop, as before.
    - A function's `backward(self, *gys)` receives one gradient for each output. It returns a tuple
      of one gradient for each input, in order, or a bare gradient for one input.
    - Store each in that input's `grad`, and go on to the input's creator.
    """,
    covers="Variable Function gradient_check",
    extra="""
    - An output that has no gradient counts as zeros of its own shape.
    - None in place of a gradient means that nothing flows to that input, or beyond it.
    - The wrong number of gradients, or a gradient whose shape is not its input's, raises a
      ValueError whose message has the name of the function's class.
    - A float variable's gradient has that variable's dtype.
    """,
)


def test_gradients_pair_with_inputs_in_order(dz):
    """The first gradient that `backward` returns belongs to the first input, and so on."""

    class Weighted(dz.Function):
        def forward(self, x0, x1, x2):
            return 2 * x0 + 3 * x1 + 5 * x2

        def backward(self, gy):
            return gy * 2, gy * 3, gy * 5

    xs = variables(dz, 1, 1, 1)
    Weighted()(*xs).backward()
    for name, x, right in zip("abc", xs, (2, 3, 5)):
        expect(f"{name}.grad for 2a + 3b + 5c", x.grad, right)


def test_the_pass_goes_on_through_every_input(dz):
    """After a function of two inputs, the creators of both are waiting."""

    class Minus(dz.Function):
        def forward(self, x0, x1):
            return x0 - x1

        def backward(self, gy):
            return gy, gy * -1

    x, y = variables(dz, 2, 3)
    Minus()(dz.square(x), dz.square(y)).backward()
    expect("x.grad for x² - y² at (2, 3)", x.grad, 4)
    expect("y.grad for x² - y² at (2, 3)", y.grad, -6)


@pytest.mark.extra
def test_an_unused_output_counts_as_zeros(dz):
    """`backward` gets one gradient for each output, in order: zeros where `grad` is None."""
    received = []

    class Multiples(dz.Function):
        def forward(self, x):
            return 2 * x, 3 * x

        def backward(self, gy0, gy1):
            received.append(gy0)
            return gy1 * 3 if gy0 is None else gy0 * 2 + gy1 * 3

    (x,) = variables(dz, [1, 2])
    _twice, thrice = Multiples()(x)
    thrice.backward()
    expect("the gradient passed in for an unused output of shape (2,)", received[0], [0, 0])
    expect("x.grad when only 3x, of the outputs 2x and 3x, is used", x.grad, [3, 3])


@pytest.mark.extra
def test_none_stops_the_flow(dz):
    """An input whose gradient is None must be skipped, and its creator left alone."""

    class First(dz.Function):
        def forward(self, x0, x1):
            return x0.copy()

        def backward(self, gy):
            return gy, None

    x, y = variables(dz, 2, 3)
    First()(dz.square(x), dz.square(y)).backward()
    expect("x.grad when backward returns (gy, None) for (x², y²) at (2, 3)", x.grad, 4)
    expect("y.grad when backward returns (gy, None) for (x², y²)", y.grad, None)


@pytest.mark.extra
def test_the_wrong_number_of_gradients_is_an_error(dz):
    """`zip` stops silently at the shorter sequence, so compare the lengths first."""

    class Miscount(dz.Function):
        def forward(self, *xs):
            return sum(xs)

        def backward(self, gy):
            return gy, gy

    for count in (3, 1):
        message = complaint_of(Miscount()(*variables(dz, *range(count))))
        given = f"whether 2 gradients for {count} input(s) raise a ValueError naming the class"
        expect(given, "Miscount" in message, True)


@pytest.mark.extra
def test_a_gradient_of_the_wrong_shape_is_an_error(dz):
    """Compare each gradient's shape with its input's, or NumPy will quietly stretch it later."""

    class Misshapen(dz.Function):
        def forward(self, x):
            return x.sum()

        def backward(self, gy):
            return gy

    message = complaint_of(Misshapen()(*variables(dz, [1, 2, 3])))
    given = "whether a gradient of shape () for shape (3,) raises a ValueError naming the class"
    expect(given, "Misshapen" in message, True)


@pytest.mark.extra
def test_a_gradient_has_its_variables_dtype(dz):
    """float32 plus float64 is float64, so the gradient must be converted on its way back."""
    x, y = dz.Variable(np.ones(2, np.float32)), dz.Variable(np.ones(2))
    dz.add(x, y).backward()
    expect("the gradient's dtype for a float32 input", x.grad.dtype, np.dtype("float32"))
    expect("the gradient's dtype for a float64 input", y.grad.dtype, np.dtype("float64"))


part(
    "add",
    """
    Define `Add.backward(self, gy)`, which returns a gradient for each of the two inputs.
    """,
    covers="Add",
)


def test_both_inputs_get_a_gradient(dz):
    """The loop must give every input its gradient, and go on to the creator of each."""
    x, y = variables(dz, 2, 3)
    z = dz.add(dz.square(x), dz.square(y))
    z.backward()
    expect("z = x² + y² at (2, 3)", z.data, 13)
    halved = "Add passes the whole gradient to each input, not half."
    expect("x.grad for z = x² + y² at (2, 3)", x.grad, 4, wrong={2: halved})
    expect("y.grad for z = x² + y² at (2, 3)", y.grad, 6, wrong={3: halved})


def test_add_passes_on_what_arrives(dz):
    """Add's partial derivatives are 1, so it returns gy for each input, not 1."""
    x, y = variables(dz, [1, 2], [3, 5])
    dz.square(dz.add(x, y)).backward()
    expect("x.grad for (x + y)² at [1, 2] and [3, 5]", x.grad, [8, 14])
    expect("y.grad for (x + y)² at [1, 2] and [3, 5]", y.grad, [8, 14])


@pytest.mark.snapshot_only
def test_one_function_object_can_be_called_twice(dz):
    class Times(dz.Function):
        def forward(self, x0, x1):
            return x0 * x1

        def backward(self, gy):
            return gy * self.inputs[1].data, gy * self.inputs[0].data

    times, (a, b, c) = Times(), variables(dz, 2, 3, 5)
    times(times(a, b), c).backward()
    for name, x, right in zip("abc", (a, b, c), (15, 10, 6)):
        expect(f"{name}.grad for abc at (2, 3, 5)", x.grad, right)


@pytest.mark.snapshot_only
@pytest.mark.ends_at(14, "gradients are added up")
def test_a_second_gradient_still_overwrites_the_first(dz):
    (x,) = variables(dz, 3)
    dz.add(x, x).backward()
    expect("x.grad for y = x + x", x.grad, 1)
