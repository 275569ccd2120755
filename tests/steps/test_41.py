"""Multiply matrices, and check the gradient of any function."""

import numpy as np
import pytest

from dezero_steps.testing import expect, part


def expect_product(dz, left, right, first, second, result):
    """Try two shapes. The last three arguments name the axes, for `np.einsum`."""
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=left), rng.normal(size=right)
    x, W = dz.Variable(a), dz.Variable(b)
    y = x @ W
    given = f"x @ W with shapes {left} and {right}"
    expect(given, y, a @ b)
    gy = rng.normal(size=y.shape)
    y.grad = dz.Variable(gy)
    y.backward()
    expect(f"x.grad for {given}", x.grad, np.einsum(f"{result},{second}->{first}", gy, b))
    expect(f"W.grad for {given}", W.grad, np.einsum(f"{first},{result}->{second}", a, gy))


part(
    "matrices",
    """
    - In `functions`, define `matmul(x, W)`, whose forward is NumPy's x @ W. For two matrices, the
      gradients are gy @ W.T and x.T @ gy. Compute them with variables.
    - Give `Variable` the operator @, as `__matmul__` and `__rmatmul__`, so that an array may stand
      on either side. The methods `matmul(W)` and `dot(W)` do the same.
    """,
    covers="MatMul functions.matmul core.py",
    where={
        "functions/linalg.py": "Make the file, with `MatMul` and `matmul`.",
        "core.py": "Add the four methods to `Variable`.",
    },
)


def test_the_product_and_its_gradients(dz):
    """The gradients of x @ W are gy @ W.T and x.T @ gy."""
    x = dz.Variable(np.array([[1.0, 2.0]]))
    W = dz.Variable(np.array([[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]))
    y = dz.functions.matmul(x, W)
    expect("[[1, 2]] @ [[1, 2, 3], [4, 5, 6]]", y, [[9, 12, 15]])
    y.grad = dz.Variable(np.array([[1.0, 10.0, 100.0]]))
    y.backward()
    expect("x.grad from [[1, 10, 100]]", x.grad, [[321, 654]])
    expect("W.grad from [[1, 10, 100]]", W.grad, [[1, 10, 100], [2, 20, 200]])


def test_square_matrices(dz):
    """Where all the sizes are equal, the shapes do not show a missing transpose."""
    expect_product(dz, (3, 3), (3, 3), "nd", "dh", "nh")


def test_every_spelling(dz):
    """`array @ variable` calls `__rmatmul__`, which must keep the array on the left."""
    a, b = np.array([[1.0, 2.0], [3.0, 4.0]]), np.array([[0.0, 1.0], [5.0, 2.0]])
    x, W = dz.Variable(a), dz.Variable(b)
    products = {"array @ W": a @ W, "x @ array": x @ b, "dot": x.dot(W), "matmul": x.matmul(W)}
    for given, y in products.items():
        expect(given, y, [[10, 5], [20, 11]])
        expect(f"whether {given} gives a Variable", isinstance(y, dz.Variable), True)


def test_second_derivatives(dz):
    """MatMul's backward must multiply Variables, not their arrays."""
    x = dz.Variable(np.array([[1.0, 2.0]]))
    (x @ np.array([[1.0, 2.0], [3.0, 4.0]]) @ x.T).backward(create_graph=True)
    gx = x.grad
    x.cleargrad()
    (gx * np.array([1.0, 10.0])).backward()
    expect("the Hessian of x @ [[1, 2], [3, 4]] @ x.T, times [1, 10]", x.grad, [[52, 85]])


part(
    "vectors-and-batches",
    """
    NumPy's @ also takes vectors, and batches of matrices that lie in the last two axes. Extend the
    rule of `matmul` to those, with your own functions:

    1. If W is a vector, add a last axis to W and to gy.
    2. Then, if x is a vector, add a first axis to x, and an axis at position -2 to gy.
    3. Take the two products, transposing only the last two axes.
    4. Sum each to the shape that its input has after 1 and 2, and reshape it to the original.
    """,
    covers="transpose_matrices",
    takes={"MatMul.backward": 12},
    where={"functions/linalg.py": "Extend `MatMul.backward`."},
)


def test_vectors(dz):
    """A vector on the right counts as a column, and one on the left as a row."""
    expect_product(dz, (3, 2), (2,), "nd", "d", "n")
    expect_product(dz, (3,), (3, 4), "d", "dh", "h")
    expect_product(dz, (3,), (3,), "d", "d", "")


def test_batches(dz):
    """Transpose only the last two axes, and sum over a batch that was broadcast."""
    expect_product(dz, (5, 2, 3), (5, 3, 4), "bnd", "bdh", "bnh")
    expect_product(dz, (5, 2, 3), (3, 4), "bnd", "dh", "bnh")
    expect_product(dz, (2, 3), (5, 3, 4), "nd", "bdh", "bnh")
    expect_product(dz, (5, 2, 3), (3,), "bnd", "d", "bn")
    expect_product(dz, (3,), (5, 3, 4), "d", "bdh", "bh")


def test_second_derivatives_through_vectors(dz):
    """Axes must be added and removed by the framework's functions, or the graph is cut."""
    x = dz.Variable(np.array([1.0, 2.0]))
    (x @ np.array([[1.0, 2.0], [3.0, 4.0]]) @ x).backward(create_graph=True)
    gx = x.grad
    x.cleargrad()
    (gx @ np.array([1.0, 10.0])).backward()
    expect("the Hessian of x @ [[1, 2], [3, 4]] @ x, times [1, 10]", x.grad, [52, 85])


part(
    "gradient-check",
    """
    Define these in `utils`. In the first two, x is an array or a variable, of any dtype: work on a
    float64 copy, and hand it to f as a variable.

    - `numerical_grad(f, x, *args, **kwargs)` returns an array of x's shape: the gradient in x of
      the sum of f(x, *args, **kwargs). Nudge one element at a time, by 1e-4 each way.
    - `gradient_check(f, x, *args, rtol=1e-4, atol=1e-5, **kwargs)` returns whether the gradient
      from `backward` agrees with that, within the tolerances of np.allclose.
    - `array_equal(a, b)` and `array_allclose(a, b, rtol=1e-4, atol=1e-5)` are np.array_equal and
      np.allclose, for arrays or variables.
    """,
    covers="utils/checks.py",
    where={"utils/checks.py": "Add the four functions, in place of any old `gradient_check`."},
    extra="""
    - `gradient_check` starts from a random gy, and compares with the numerical gradient of f * gy.
    - It leaves NumPy's global random state alone, and no gradient on a variable among `args`.
    """,
)


def test_numerical_grad_nudges_one_element_at_a_time(dz):
    """Nudging all the elements at once is right only for elementwise functions."""
    W = np.array([[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]])
    got = dz.utils.numerical_grad(dz.functions.matmul, np.array([[1, 2]]), W)
    expect("numerical_grad of x @ [[1, 2, 3], [4, 5, 6]]", got, [[6, 15]])


def test_the_check_accepts_functions_that_mix_elements(dz):
    """The check needs `numerical_grad`, and must pass further arguments on to f."""
    data = np.array([[1.0, 2.0], [3.0, 4.0]])
    check, F = dz.utils.gradient_check, dz.functions
    expect("gradient_check of transpose", check(F.transpose, dz.Variable(data)), True)
    expect("gradient_check of sum with axis=1", check(F.sum, data, axis=1), True)
    expect("gradient_check of matmul", check(F.matmul, data, data), True)


def test_the_check_refuses_a_wrong_rule(dz):
    """The verdict comes from comparing `backward` with nudging, within the tolerances."""

    class Triple(dz.Function):
        def forward(self, x):
            return 3 * x

        def backward(self, gy):
            return gy * 3.03

    check, data = dz.utils.gradient_check, np.array([1.0, 2.0])
    expect("gradient_check of a slope 1% too large", check(lambda x: Triple()(x), data), False)
    expect("the same with rtol=0.05", check(lambda x: Triple()(x), data, rtol=0.05), True)


def test_the_check_works_on_a_copy(dz):
    """A gradient left on x by one check would be added to by the next."""
    x = dz.Variable(np.array([100, 2], np.float32))
    for turn in ("first", "second"):
        verdict = dz.utils.gradient_check(lambda x: x * x, x)
        expect(f"the {turn} gradient_check of x * x at the float32 [100, 2]", verdict, True)
    expect("the dtype of x afterwards", x.dtype, np.float32)


def test_comparisons(dz):
    """Both comparisons take arrays or Variables, and equal arrays have equal shapes."""
    a = np.array([1.0, 2.0])
    x, utils = dz.Variable(a), dz.utils
    expect("array_equal(x, x.data)", utils.array_equal(x, a), True)
    expect("array_equal of shapes (2,) and (1, 2)", utils.array_equal(x, a[None]), False)
    expect("array_allclose(x + 1e-6, x)", utils.array_allclose(a + 1e-6, x), True)
    expect("array_allclose(x + 0.01, x)", utils.array_allclose(a + 0.01, x), False)
    expect("the same with atol=0.1", utils.array_allclose(a + 0.01, x, atol=0.1), True)


@pytest.mark.extra
def test_the_check_sees_past_a_constant_sum(dz):
    """A softmax always sums to 1, so a start from ones would accept a gradient of zeros."""

    class LazySoftmax(dz.Function):
        def forward(self, x):
            return np.exp(x) / np.exp(x).sum()

        def backward(self, gy):
            return gy * 0

    verdict = dz.utils.gradient_check(lambda x: LazySoftmax()(x), np.array([0.3, -0.2, 0.8]))
    expect("gradient_check of a softmax whose backward returns zeros", verdict, False)


@pytest.mark.extra
def test_the_check_leaves_no_trace(dz):
    """Work on float64 copies, and draw from a random generator of your own."""
    _, words, position, *_ = np.random.get_state()
    for dtype in (np.float64, np.float32, np.int64):
        x, W = dz.Variable(np.array([100, 2], dtype)), dz.Variable(np.array([3, 4], dtype))
        for _ in range(2):
            verdict = dz.utils.gradient_check(lambda x, W: (x * x) @ W, x, W)
            expect(f"gradient_check on {dtype.__name__}", verdict, True)
        expect("x afterwards", x, [100, 2], rtol=0, atol=0)
        expect("the dtype of x afterwards", x.dtype, dtype)
        expect("x.grad afterwards", x.grad, None)
        expect("W.grad afterwards", W.grad, None)
    _, words_after, position_after, *_ = np.random.get_state()
    untouched = position == position_after and np.array_equal(words, words_after)
    expect("whether the global random state is untouched", untouched, True)


@pytest.mark.snapshot_only
def test_the_check_works_inside_no_grad(dz):
    with dz.no_grad():
        assert dz.utils.gradient_check(dz.functions.sin, np.array([0.3, 1.2]))
