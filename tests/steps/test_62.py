"""Return gradients from a function, and neither read nor write any `.grad`."""

import gc
import weakref

import numpy as np
import pytest

from dezero_steps.testing import expect, part


def variable(dz, values, dtype=float):
    return dz.Variable(np.array(values, dtype))


def backpropagate(dz, seeds, xs):
    if hasattr(dz, "grad") and not hasattr(getattr(dz, "gradients", None), "backpropagate"):
        pytest.skip("your `grad` does without `gradients.backpropagate`")
    return dz.gradients.backpropagate(seeds, xs)


part(
    "walk",
    """
    In a new module `gradients`, define `backpropagate(seeds, xs)`. `seeds` is a list of pairs
    (y, gy) of variables, and `xs` a list of variables. It returns a dict with the gradient of each
    of `xs` that the ys depend on, and nothing else.

    1. Put the seeds in a dict from variable to gradient. Whatever arrives at a variable that has a
       gradient already is added to it, with `+`.
    2. List the functions that the ys came from, each once, sorted by generation.
    3. From the last to the first, call `backward` on the gradients of the function's outputs, and
       put each result that is not None in the dict, under its input. Pass over a function that has
       received no gradient, as one behind a `stop_gradient` may.

    An x may be in the middle of the graph, or be a y. This part is a way to the next: if you have
    a `grad` that does without it, its tests are skipped.
    """,
    covers="Grads ancestors linked_outputs pull_back backpropagate",
    where={
        "gradients.py": "Make the file, with `backpropagate` and its helpers.",
        "__init__.py": "Import the module: `from . import gradients`.",
    },
)


def test_the_walk_of_the_lesson(dz):
    """A function runs only once all the paths into its output have arrived."""
    x, w, unused = variable(dz, 3), variable(dz, 0), variable(dz, 1)
    a = x * x
    y = a * dz.functions.exp(w) + a
    grads = backpropagate(dz, [(y, variable(dz, 1))], [x, a, unused])
    expect("the number of gradients, for x, a and a variable that is not used", len(grads), 2)
    expect("the gradient in a of y = a exp(0) + a", grads[a], 2)
    expect("the gradient in x, where a = x² at 3", grads[x], 12)
    expect("x.grad afterwards", x.grad, None)


def test_seeds_add_up(dz):
    """One y may be computed from another, or be given twice."""
    x = variable(dz, 2)
    a = x * x
    seeds = [(a * 3, variable(dz, 1)), (a, variable(dz, 10)), (a, variable(dz, 100))]
    got = backpropagate(dz, seeds, [x])[x]
    expect("the gradient at 2, from 1 on 3x², and 10 and 100 on x²", got, 452)


part(
    "grad",
    """
    Define `grad(ys, xs, create_graph=False, gys=None)`, at the top level of the package. It takes
    lists of variables, and returns a list: the gradient of the sum of all `ys` in each of `xs`.

    - The pass starts from ones, or from `gys`, which has an array or a variable for each y. Such a
      variable is used as it is, so that the result can be differentiated in it.
    - The pass is recorded only with `create_graph`.
    - An x with no path to the ys gets zeros of its shape.
    """,
    covers="grad seeds_for filled_like as_gradient _check_arguments",
    where={"gradients.py": "Add `grad`."},
    extra="""
    - Each result has an array of its own, and the zeros for a float32 x are float32.
    - An output that is unused or freed counts as having a gradient of zeros.
    """,
)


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


def test_a_starting_gradient_can_be_differentiated(dz):
    """A variable in `gys` joins the recorded pass as it is."""
    x, v = variable(dz, [1, 2]), variable(dz, [1, 10])
    (gx,) = dz.grad([x * x], [x], create_graph=True, gys=[v])
    expect("the gradient of x² at [1, 2], starting from v = [1, 10]", gx, [2, 40])
    expect("the gradient of that in v", dz.grad([gx], [v])[0], [2, 4])


def test_no_path_gives_zeros(dz):
    """The zeros have the shape of x."""
    x, other = variable(dz, [1, 2]), variable(dz, 3)
    expect("the gradient in an unused x of shape (2,)", dz.grad([other * 2], [x])[0], [0, 0])


def test_grad_stops_at_stop_gradient(dz):
    """Only the path through `stop_gradient` is cut."""
    x = variable(dz, 3)
    (gx,) = dz.grad([x * dz.stop_gradient(x)], [x])
    expect("the slope of x * stop_gradient(x) at 3", gx, 3, wrong={6: "Both paths were followed."})


@pytest.mark.extra
def test_the_zeros_keep_float32(dz):
    """A gradient has the dtype of its variable."""
    x, other = variable(dz, [1, 2], np.float32), variable(dz, 3)
    expect("the dtype for an unused float32 x", dz.grad([other * 2], [x])[0].dtype, np.float32)


@pytest.mark.extra
def test_each_result_has_its_own_array(dz):
    """Add.backward returns one variable twice, and callers may change a result in place."""
    a, b, gy = variable(dz, [1, 2]), variable(dz, [3, 4]), np.array([1.0, 10.0])
    ga, gb = dz.grad([a + b], [a, b], gys=[gy])
    ga.data *= 5
    expect("b's gradient, after a's was scaled", gb, [1, 10])
    expect("the starting gradient, after a's was scaled", gy, [1, 10])


@pytest.mark.extra
def test_an_unused_output_counts_as_zeros(dz):
    """A function with two outputs needs both gradients, even when one output has been freed."""

    class Twice(dz.Function):
        def forward(self, x):
            return x * 2, x * 3

        def backward(self, gy0, gy1):
            return gy0 * 2 + gy1 * 3

    x = variable(dz, 1)
    expect("the gradient of the second of (2x, 3x)", dz.grad([Twice()(x)[1]], [x])[0], 3)


part(
    "matrices",
    """
    Define two more functions at the top level. Each takes x as an array or a variable, puts its
    data in a new variable, and returns a variable. Both must work under `no_grad`.

    - `hvp(f, x, v)` is the Hessian of f at x, times the array v. Record the gradient of f, and take
      the gradient of that, starting from v.
    - `jacobian(f, x)` has shape y.shape + x.shape, where y = f(x). Take one gradient for each
      element of y, starting from 1 there and 0 elsewhere.
    """,
    covers="as_leaf hvp jacobian",
    where={"gradients.py": "Add `hvp` and `jacobian`."},
)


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
