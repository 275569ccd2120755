"""Return gradients from a function, and neither read nor write any `.grad`.

At the top level of the package, define:
- `grad(ys, xs, create_graph=False, gys=None)`. It takes lists of variables, and returns a list: the
  gradient of the sum of all `ys` in each of `xs`, or zeros where there is no path. An x may be in
  the middle of the graph. `gys` holds a starting gradient for each y, in place of ones.
- `hvp(f, x, v)`, the Hessian of f at x times v, and `jacobian(f, x)`, of shape y.shape + x.shape.
  Both take an array or a variable, and return a variable.
- `stop_gradient(x)`, which has the value of x and sends no gradient back.

In `functions`, define `sqrt`, `abs` (slope 0 at 0), `greater(x0, x1)` (also as `>` and `<`),
`argmax(x, axis=None, keepdims=False)`, `where(condition, x0, x1)`, `concat(xs, axis=0)`,
`split(x, sections, axis=0)`, `tensordot(a, b, axes=2)` and `gather(x, indices, axis=0)`. They give
NumPy's values (`gather` is `np.take`). No gradient flows through `greater` or `argmax`.
"""

import gc
import weakref

import numpy as np
import pytest

from dezero_steps.testing import expect


def variable(dz, values, dtype=float):
    return dz.Variable(np.array(values, dtype))


def test_gradients_come_back_in_the_order_asked_for(dz):
    """Gradients from several paths, and from several ys, add up."""
    a, b = variable(dz, 2), variable(dz, 5)
    gb, ga = dz.grad([a * b, a * a], [b, a])
    expect("the gradient of ab + a² in a, at a = 2, b = 5", ga, 9)
    expect("the gradient of ab + a² in b", gb, 2)


def test_no_grad_attribute_is_read_or_written(dz):
    """Keep the gradients in a dictionary of the call's own, instead of calling `backward`."""
    x, w = variable(dz, 3), variable(dz, 2)
    y = x * w
    x.grad, y.grad = variable(dz, 100), variable(dz, 10)
    expect("the gradient of 2x, with x.grad at 100 and y.grad at 10", dz.grad([y], [x])[0], 2)
    expect("x.grad afterwards", x.grad, 100)
    expect("y.grad afterwards", y.grad, 10)
    expect("w.grad afterwards", w.grad, None)


def test_every_order_without_cleargrad(dz):
    """With `create_graph`, the pass is recorded, and so is the adding up of its paths."""
    x = variable(dz, 2)
    y = x**4 - 2 * x**2
    for order, right in enumerate([24, 44, 48, 24, 0, 0], 1):
        (y,) = dz.grad([y], [x], create_graph=True)
        expect(f"derivative {order} of x⁴ - 2x² at 2", y, right, wrong={68: "24 was left over."})


def test_without_create_graph_nothing_is_recorded(dz):
    """Run the pass with `enable_backprop` set to `create_graph`."""
    x = variable(dz, 2)
    expect("the creator of a gradient", dz.grad([x**3], [x])[0].creator, None)


def test_a_recorded_gradient_makes_no_cycle(dz):
    """The gradient's graph points to x, so nothing on x may point to the gradient."""
    gc.disable()
    try:
        x = variable(dz, 2)
        dz.grad([x**3], [x], create_graph=True)
        ref = weakref.ref(x)
        del x
        expect("x, once its last name is gone", ref(), None)
    finally:
        gc.enable()


def test_a_variable_in_the_middle(dz):
    """A wanted gradient must be complete, be kept, and still travel on to the other xs."""
    x = variable(dz, 2)
    a = x * x
    y = a * a + a * a
    gx, ga, gy = dz.grad([y], [x, a, y])
    expect("the gradient in x of a = x², y = a² + a² at 2", gx, 64)
    expect("the gradient in a", ga, 16)
    expect("the gradient in y itself", gy, 1)
    expect("the gradient of y + a in x", dz.grad([a, y], [x])[0], 68)


def test_no_path_gives_zeros(dz):
    """The zeros have the shape and dtype of x."""
    x, other = variable(dz, [1, 2], np.float32), variable(dz, 3)
    (gx,) = dz.grad([other * 2], [x])
    expect("the gradient in an unused x of shape (2,)", gx, [0, 0])
    expect("its dtype, for a float32 x", gx.dtype, np.float32)


def test_each_result_has_its_own_array(dz):
    """Add.backward returns one variable twice, and callers may change a result in place."""
    a, b, gy = variable(dz, [1, 2]), variable(dz, [3, 4]), np.array([1.0, 10.0])
    ga, gb = dz.grad([a + b], [a, b], gys=[gy])
    ga.data *= 5
    expect("b's gradient, after a's was scaled", gb, [1, 10])
    expect("the starting gradient, after a's was scaled", gy, [1, 10])


def test_a_starting_gradient_can_be_differentiated(dz):
    """A variable in `gys` joins the recorded pass as it is."""
    x, v = variable(dz, [1, 2]), variable(dz, [1, 10])
    (gx,) = dz.grad([x * x], [x], create_graph=True, gys=[v])
    expect("the gradient of x² at [1, 2], starting from v = [1, 10]", gx, [2, 40])
    expect("the gradient of that in v", dz.grad([gx], [v])[0], [2, 4])


def test_an_unused_output_counts_as_zeros(dz):
    """A function with two outputs needs both gradients, even when one output has been freed."""

    class Twice(dz.Function):
        def forward(self, x):
            return x * 2, x * 3

        def backward(self, gy0, gy1):
            return gy0 * 2 + gy1 * 3

    x = variable(dz, 1)
    expect("the gradient of the second of (2x, 3x)", dz.grad([Twice()(x)[1]], [x])[0], 3)


def test_hvp(dz):
    """Differentiate the recorded gradient, starting from v."""
    x, v = np.array([1.0, 2.0]), np.array([3.0, -1.0])
    product = dz.hvp(lambda x: x[0] ** 2 * x[1] + x[1] ** 3, x, v)
    expect("Hv for x₀²x₁ + x₁³ at (1, 2), v = (3, -1)", product, [10, -6])
    expect("Hv for a straight line", dz.hvp(lambda x: (3 * x).sum(), x, v), [0, 0])


def test_jacobian(dz):
    """The axes of y come first, and each pass starts from a single 1."""
    W = np.arange(6.0).reshape(2, 3)
    expect("the Jacobian of W @ x", dz.jacobian(lambda x: W @ x, np.ones(3)), W)
    right = np.eye(6).reshape(2, 3, 2, 3).transpose(1, 0, 2, 3)
    expect("the Jacobian of x.T, for shape (2, 3)", dz.jacobian(lambda x: x.T, W), right)


def test_hvp_and_jacobian_work_under_no_grad(dz):
    """They need a graph of f, so they turn recording on for themselves."""
    x = variable(dz, 2)
    with dz.no_grad():
        expect("the Jacobian of x³ at 2", dz.jacobian(lambda x: x**3, x), 12)
        expect("Hv for x³ at 2, v = 5", dz.hvp(lambda x: x**3, x, np.array(5.0)), 60)


def test_stop_gradient(dz):
    """Only the path through `stop_gradient` is cut, for `grad` and for `backward`."""
    x = variable(dz, 3)
    y = x * dz.stop_gradient(x)
    expect("x * stop_gradient(x) at 3", y, 9)
    expect("its gradient", dz.grad([y], [x])[0], 3, wrong={6: "Both paths were followed."})
    y.backward()
    expect("x.grad after backward", x.grad, 3)


def test_sqrt_and_abs(dz):
    """The slope of √x is 1 / (2√x), and that of |x| is the sign of x."""
    x = variable(dz, 4)
    (gx,) = dz.grad([dz.functions.sqrt(x)], [x], create_graph=True)
    expect("the slope of √x at 4", gx, 1 / 4)
    expect("its second derivative", dz.grad([gx], [x])[0], -1 / 32)
    x = variable(dz, [-2, 0, 3])
    expect("|x| at [-2, 0, 3]", dz.functions.abs(x), [2, 0, 3])
    expect("its slope", dz.grad([dz.functions.abs(x)], [x])[0], [-1, 0, 1])


def test_where_sends_each_gradient_one_way(dz):
    """The side not chosen gets 0, and broadcasting must be undone."""
    x, c = variable(dz, [-1, 0, 3]), variable(dz, 7)
    expect("x < 0 at [-1, 0, 3]", x < 0, [True, False, False])
    y = dz.functions.where(x > 0, x * x, c)
    expect("where(x > 0, x², 7)", y, [7, 7, 9])
    gx, gc = dz.grad([y], [x, c])
    expect("the gradient in x", gx, [0, 0, 6])
    expect("the gradient in the 7", gc, 2)


def test_gather_adds_up_repeated_picks(dz):
    """`gx[indices] += gy` counts a repeated index once: use `np.add.at`, on a copy of them."""
    x, indices = variable(dz, [[1, 2, 3], [4, 5, 6]]), np.array([2, 0, 2])
    y = dz.functions.gather(x, indices, axis=-1)
    indices[0] = 1
    expect("columns 2, 0, 2 of [[1, 2, 3], [4, 5, 6]]", y, [[3, 1, 3], [6, 4, 6]])
    expect("the gradient", dz.grad([y], [x])[0], [[1, 0, 2], [1, 0, 2]])


def test_gather_takes_indices_from_argmax(dz):
    """Indices may be a variable, which gets no gradient."""
    F, x = dz.functions, variable(dz, [1, 5, 2])
    expect("the gradient of x[argmax(x)]", dz.grad([F.gather(x, F.argmax(x))], [x])[0], [0, 1, 0])


def test_concat_and_split_undo_each_other(dz):
    """Cut the gradient at the running totals of the sizes, not at the sizes."""
    F, xs = dz.functions, [variable(dz, np.zeros((1, n))) for n in (2, 1, 3)]
    y = F.concat(xs, axis=-1)
    grads = dz.grad([y], xs, gys=[np.arange(6.0).reshape(1, 6)])
    for got, right in zip(grads, [[[0, 1]], [[2]], [[3, 4, 5]]]):
        expect("a gradient of pieces 2, 1 and 3 wide, from [[0, 1, 2, 3, 4, 5]]", got, right)
    x = variable(dz, [1, 2, 3, 4])
    expect("the gradient of the second half", dz.grad([F.split(x, 2)[1]], [x])[0], [0, 0, 1, 1])
    expect("the middle piece of [1, 2, 3, 4], cut at 1 and 3", F.split(x, [1, 3])[1], [2, 3])
    with pytest.raises(ValueError):
        F.split(x, 3)


def test_tensordot(dz):
    """Axes are paired in the order given. Those left of a come first, and then those of b."""
    a, b = np.random.default_rng(0).normal(size=(2, 2, 2, 2))
    for axes in [0, 1, 2, ([2, 0], [0, 1]), (-1, 1)]:
        right = np.tensordot(a, b, axes)
        expect(f"tensordot with axes={axes}", dz.functions.tensordot(a, b, axes), right)
    x = dz.Variable(a)
    expect("the gradient of a · b in a", dz.grad([dz.functions.tensordot(x, b, 3)], [x])[0], b)


@pytest.mark.snapshot_only
def test_functions_off_the_path_do_not_run(dz):
    class NoBackward(dz.Function):
        def forward(self, x):
            return x + 1

    x, w = variable(dz, 2), variable(dz, 3)
    expect("the gradient of x (w + 1) in x", dz.grad([x * NoBackward()(w)], [x])[0], 4)


@pytest.mark.snapshot_only
def test_a_chain_deeper_than_the_recursion_limit(dz):
    y = x = variable(dz, 1)
    for _ in range(1100):
        y = -y
    expect("the gradient of 1,100 negations", dz.grad([y], [x])[0], 1)


@pytest.mark.snapshot_only
def test_bad_arguments_are_explained(dz):
    x = variable(dz, [1, 2])
    for ys, xs in [(x * x, [x]), ([x * x], x), ([x * x], [x.data])]:
        with pytest.raises(TypeError, match="list of Variables"):
            dz.grad(ys, xs)
    with pytest.raises(ValueError, match=r"\(3,\).*\(2,\)"):
        dz.grad([x * x], [x], gys=[np.ones(3)])
    with pytest.raises(TypeError, match="integers"):
        dz.functions.gather(x, [0.5])
    with pytest.raises(ValueError, match=r"\(2, 3\) and \(3, 2\)"):
        dz.functions.tensordot(np.ones((2, 3)), np.ones((3, 2)))


@pytest.mark.snapshot_only
def test_a_starting_gradient_takes_the_dtype_of_its_y(dz):
    x = variable(dz, [1, 2], np.float32)
    (gx,) = dz.grad([-x], [x], gys=[np.array([1, 2], np.uint8)])
    expect("the gradient of -x, from uint8 [1, 2]", gx, [-1, -2])
    expect("the dtype of x's gradient", dz.grad([x], [x], gys=[np.ones(2)])[0].dtype, np.float32)


@pytest.mark.snapshot_only
def test_the_gradient_in_a_constant_is_refused(dz):
    """Functions skip a constant's gradient, so the answer would be a silent zero."""
    c = dz.stop_gradient(variable(dz, 3))
    with pytest.raises(ValueError, match="constant"):
        dz.grad([c * c], [c])


@pytest.mark.snapshot_only
def test_arguments_that_numpy_accepts(dz):
    F, x = dz.functions, variable(dz, [1, 2])
    expect("tensordot with axes=np.int64(1)", F.tensordot(x, x, np.int64(1)), 5)
    expect("gather with no indices", F.gather(x, []), [])
