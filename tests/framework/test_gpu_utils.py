"""The helpers in `utils` on a device, against the CPU: on the stand-in and on a real GPU."""

import numpy as np
import pytest

from tests.framework.harness import on_steps

X = np.array([[0.5, -1, 2], [3, 0.25, -2]], np.float32)
CALLS = {
    "numerical_diff": lambda dz, x: dz.utils.numerical_diff(dz.functions.sin, dz.Variable(x)),
    "numerical_diff_0d": lambda dz, x: dz.utils.numerical_diff(
        lambda v: v * v, dz.Variable(x)[0, 0]
    ),
    "numerical_grad": lambda dz, x: dz.utils.numerical_grad(dz.functions.sin, x),
    "gradient_check": lambda dz, x: dz.utils.gradient_check(dz.functions.sin, x),
    "array_allclose": lambda dz, x: dz.utils.array_allclose(x, X),
    "array_equal": lambda dz, x: dz.utils.array_equal(x, X),
    "logsumexp": lambda dz, x: dz.utils.logsumexp(x),
    "sum_to": lambda dz, x: dz.utils.sum_to(x, (1, 3)),
    "get_dot_graph": lambda dz, x: len(dz.utils.get_dot_graph(dz.Variable(x) * 2).splitlines()),
}


@on_steps(52)
@pytest.mark.parametrize("name", CALLS)
def test_a_helper_matches_the_cpu(dz, cupy, name):
    got, right = CALLS[name](dz, cupy.asarray(X)), CALLS[name](dz, X)
    assert isinstance(got, cupy.ndarray) == isinstance(right, (np.ndarray, np.floating))
    np.testing.assert_allclose(dz.cuda.as_numpy(got), right, rtol=1e-5)


@on_steps(69)
def test_sample_draws_the_same_tokens(dz, cupy):
    def draw(scores):
        return [dz.utils.sample(scores, np.random.default_rng(seed), 2, 2) for seed in range(20)]

    assert draw(cupy.asarray(X[0])) == draw(X[0])
