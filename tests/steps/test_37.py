"""Nothing new to define: confirm that your framework is right for tensors."""

import numpy as np

from dezero_steps.testing import expect, part

part(
    "tensors",
    """
    - An elementwise function works on any shape, and a gradient has its variable's shape.
    - If `y.grad` is set to a Variable v before `y.backward()`, then `x.grad` is the vector-Jacobian
      product of v. If it is not set, v is all ones.
    - A Function's output may have a different shape from its input.
    """,
)


def test_a_gradient_has_the_shape_of_its_variable(dz):
    """An elementwise backward multiplies element by element, whatever the number of axes."""
    data = np.arange(24.0).reshape(2, 3, 4)
    x = dz.Variable(data)
    (dz.functions.sin(x) * x).backward()
    expect("x.grad for x sin x, of shape (2, 3, 4)", x.grad, np.sin(data) + data * np.cos(data))


def test_the_starting_gradient_weights_each_output(dz):
    """`backward` must start from `y.grad` if it is set, and from ones only if it is not."""
    x = dz.Variable(np.array([1.0, 2.0, 3.0]))
    y = dz.square(x)
    y.grad = dz.Variable(np.array([1.0, 10.0, 100.0]))
    y.backward()
    wrong = {(2, 4, 6): "The starting gradient was replaced by ones."}
    expect("x.grad for x² at [1, 2, 3], from [1, 10, 100]", x.grad, [2, 40, 600], wrong=wrong)


def test_one_pass_per_output_gives_the_jacobian(dz):
    """Each pass starts from the current `y.grad`, and nothing lingers from the one before."""
    x = dz.Variable(np.array([1.0, 2.0, 3.0]))
    y = x * x * x
    for v, row in zip(np.eye(3), np.diag([3, 12, 27])):
        x.cleargrad()
        y.grad = dz.Variable(v)
        y.backward()
        expect(f"x.grad for x³ at [1, 2, 3], from {v}", x.grad, row)


def test_ones_differentiate_the_sum_of_the_outputs(dz):
    """The starting ones take the shape of the output, which need not be that of the input."""

    class LaterTotals(dz.Function):
        def forward(self, x):
            return np.cumsum(x)[1:]

        def backward(self, gy):
            return dz.Variable(gy.data @ np.array([[1.0, 1.0, 0.0], [1.0, 1.0, 1.0]]))

    x = dz.Variable(np.array([1.0, 2.0, 3.0]))
    LaterTotals()(x).backward()
    expect("x.grad for y = (x0 + x1, x0 + x1 + x2)", x.grad, [2, 2, 1])
