"""Multiply matrices, and check the gradient of any function.

- `functions.matmul(x, W)` follows NumPy's `@` for matrices, vectors and batches, forward and
  backward. Give Variable `@` on either side, and the methods `matmul` and `dot`.
- `utils.numerical_grad(f, x, *args, **kwargs)` returns, as an array, the gradient in x of the sum
  of f(x, *args, **kwargs), found by nudging one element at a time.
- `utils.gradient_check(f, x, *args, rtol=1e-4, atol=1e-5, **kwargs)` says whether `backward` agrees
  with nudging, from a random starting gradient. Both take an array or a Variable, work in float64,
  and leave their arguments and NumPy's global random state as they were.
- `utils.array_equal(a, b)` and `utils.array_allclose(a, b, rtol=1e-4, atol=1e-5)` compare arrays
  or Variables.
"""

import numpy as np
import pytest

from dezero_steps.testing import expect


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


def test_square_matrices_vectors_and_batches(dz):
    """Make vectors matrices, transpose only the last two axes, and sum over a broadcast batch."""
    rng = np.random.default_rng(0)
    for left, right, first, second, result in (
        ((3, 3), (3, 3), "nd", "dh", "nh"),
        ((3,), (3,), "d", "d", ""),
        ((3, 2), (2,), "nd", "d", "n"),
        ((3,), (3, 4), "d", "dh", "h"),
        ((5, 2, 3), (5, 3, 4), "bnd", "bdh", "bnh"),
        ((5, 2, 3), (3, 4), "bnd", "dh", "bnh"),
        ((2, 3), (5, 3, 4), "nd", "bdh", "bnh"),
        ((5, 2, 3), (3,), "bnd", "d", "bn"),
        ((3,), (5, 3, 4), "d", "bdh", "bh"),
    ):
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
    x = dz.Variable(np.array([1.0, 2.0]))
    (x @ np.array([[1.0, 2.0], [3.0, 4.0]]) @ x).backward(create_graph=True)
    gx = x.grad
    x.cleargrad()
    (gx @ np.array([1.0, 10.0])).backward()
    expect("the Hessian of x @ [[1, 2], [3, 4]] @ x, times [1, 10]", x.grad, [52, 85])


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


def test_the_check_sees_past_a_constant_sum(dz):
    """A softmax always sums to 1, so a start from ones would accept a gradient of zeros."""

    class LazySoftmax(dz.Function):
        def forward(self, x):
            return np.exp(x) / np.exp(x).sum()

        def backward(self, gy):
            return gy * 0

    verdict = dz.utils.gradient_check(lambda x: LazySoftmax()(x), np.array([0.3, -0.2, 0.8]))
    expect("gradient_check of a softmax whose backward returns zeros", verdict, False)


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


def test_comparisons(dz):
    """Both comparisons take arrays or Variables, and equal arrays have equal shapes."""
    a = np.array([1.0, 2.0])
    x, utils = dz.Variable(a), dz.utils
    expect("array_equal(x, x.data)", utils.array_equal(x, a), True)
    expect("array_equal of shapes (2,) and (1, 2)", utils.array_equal(x, a[None]), False)
    expect("array_allclose(x + 1e-6, x)", utils.array_allclose(a + 1e-6, x), True)
    expect("array_allclose(x + 0.01, x)", utils.array_allclose(a + 0.01, x), False)
    expect("the same with atol=0.1", utils.array_allclose(a + 0.01, x, atol=0.1), True)


@pytest.mark.snapshot_only
def test_the_check_works_inside_no_grad(dz):
    with dz.no_grad():
        assert dz.utils.gradient_check(dz.functions.sin, np.array([0.3, 1.2]))
