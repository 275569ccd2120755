"""Inputs that lie outside the table: other dtypes, huge scores, empty batches, wrong shapes."""

import contextlib
import re
import warnings

import numpy as np
import pytest

from tests.framework.harness import assert_close, on_steps


@on_steps(47)
def test_large_float32_scores_keep_their_digits(dz):
    x = np.float32([[1e8, 1e8]])
    assert_close(dz.functions.log_softmax(x).data, np.log([[0.5, 0.5]]), 1e-6)
    assert_close(dz.functions.softmax_cross_entropy(x, [0]).data, np.log(2), 1e-6)


@on_steps(47)
@pytest.mark.parametrize(
    ("name", "targets"),
    [
        ("sigmoid", []),
        ("softmax", []),
        ("log_softmax", []),
        ("softmax_cross_entropy", [[0]]),
        ("sigmoid_cross_entropy", [[[0, 1]]]),
    ],
)
def test_unsigned_scores_do_not_wrap_round(dz, name, targets):
    f = getattr(dz.functions, name)
    assert_close(f(np.uint8([[1, 2]]), *targets).data, f(np.array([[1.0, 2]]), *targets).data, 1e-6)


@on_steps(47)
def test_a_slice_may_run_backward(dz):
    x = dz.Variable(np.arange(4.0))
    (x[::-2] * np.array([10, 20])).backward()
    assert_close(x.grad.data, [0, 20, 0, 10])


@on_steps(54)
def test_an_empty_batch_leaves_the_running_statistics_alone(dz):
    mean, var = np.zeros(2), np.ones(2)
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        with contextlib.suppress(ValueError):  # refusing it is as good as ignoring it
            dz.functions.batch_norm(np.ones((0, 2)), np.ones(2), np.zeros(2), mean, var)
    assert_close([mean, var], [[0, 0], [1, 1]])


@on_steps(55)
@pytest.mark.parametrize(("shape", "to_matrix"), [((4, 9), True), ((1, 1, 3, 3, 2, 2), False)])
def test_col2im_refuses_patches_in_another_layout(dz, shape, to_matrix):
    with pytest.raises(ValueError, match=re.escape(str(shape))):
        dz.functions.col2im(np.ones(shape), (1, 1, 4, 4), 2, to_matrix=to_matrix)
