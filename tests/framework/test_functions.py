"""What must hold for every function in the table."""

import inspect

import numpy as np
import pytest

from tests.framework.harness import (
    about,
    apply,
    arrays_of,
    assert_close,
    converter,
    differentiate,
    on_steps,
    on_table,
    weights,
)
from tests.framework.table import TABLE, Row, named, unary

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@on_steps()
def test_every_public_function_has_one_row(dz):
    members = inspect.getmembers(dz.functions, inspect.isfunction)
    public = [name for name, _ in members if not name.startswith("_")]
    assert sorted(row.name for row in TABLE) == public
    assert all(any(case.smooth and not case.random for case in row.cases()) for row in TABLE)


def check_by_nudging(dz, row, case, eps=1e-6):
    """Nudge each input along a random direction, and see each objective move as predicted."""
    result = differentiate(dz, row, case)
    for i, x in enumerate(case.inputs):
        direction = weights(x.shape, 9, i)
        totals = []
        for nudge in [eps, -eps]:
            inputs = case.inputs
            inputs[i] = np.asarray(x + nudge * direction)
            objectives = differentiate(dz, row, case, inputs).objectives
            totals.append([sum(term.sum() for term in terms) for terms in objectives])
        for order, (grads, up, down) in enumerate(zip(result.grads, *totals), 1):
            assert grads[i].shape == x.shape
            predicted, found = (grads[i] * direction).sum(), (up - down) / (2 * eps)
            slack = 1e-7 * max(1, abs(up))  # the rounding error of a difference so small
            assert predicted == pytest.approx(found, 1e-6, slack), f"order {order}, input {i}"


@on_table
def test_derivatives_match_finite_differences(dz, row):
    for case in row.cases():
        if case.smooth:
            with about(row, case):
                check_by_nudging(dz, row, case)


@pytest.mark.parametrize(
    ("order", "backward"),
    [
        (1, lambda x, gy: gy * x * 2.001),
        (2, lambda x, gy: gy * x.data * 2),
        (2, lambda x, gy: gy.data * x * 2),
    ],
)
def test_finite_differences_catch_a_wrong_backward(dz, monkeypatch, order, backward):
    monkeypatch.setattr(dz.functions.Square, "backward", lambda f, gy: backward(f.inputs[0], gy))
    row = Row("square", 32, unary(), named("square"))
    with pytest.raises(AssertionError, match=f"order {order}"):
        check_by_nudging(dz, row, row.cases()[-1])


@on_table
def test_float32_stays_float32(dz, row):
    for case in row.cases():
        with about(row, case):
            single = differentiate(dz, row, case, convert=converter(np.float32))
            assert single.value.dtype == np.float32 or not row.keeps_dtype
            assert all(g.dtype == np.float32 for g in arrays_of(single)[1:])
            for got, right in zip(arrays_of(single), arrays_of(differentiate(dz, row, case))):
                assert_close(got, right, 1e-3)


@on_table
def test_each_gradient_has_the_dtype_of_its_input(dz, row):
    for case in row.cases():
        for narrow in range(len(case.inputs)):
            inputs = case.inputs
            inputs[narrow] = inputs[narrow].astype(np.float32)
            with about(row, case):
                (grads,) = differentiate(dz, row, case, inputs, order=1).grads
                assert [g.dtype for g in grads] == [x.dtype for x in inputs]


@on_table
def test_plain_arrays_are_accepted(dz, row):
    """With none or only one of the inputs in a variable, the value and its gradient are alike."""
    for case in row.cases():
        with about(row, case):
            right = differentiate(dz, row, case, order=1)
            y = apply(dz, row, case, case.inputs)
            assert isinstance(y, dz.Variable) and isinstance(y.data, np.ndarray)
            assert_close(y.data, right.value)
            numbers = set(range(len(case.inputs)))
            for i in numbers:
                got = differentiate(dz, row, case, order=1, constants=numbers - {i})
                assert_close(got.grads[0][i], right.grads[0][i])


@on_table
def test_inputs_are_left_unchanged(dz, row):
    for case, untouched in zip(row.cases(), row.cases()):
        with about(row, case):
            xs = [dz.Variable(x) for x in case.inputs]
            y = apply(dz, row, case, xs, convert=np.asarray)
            value, gy = y.data.copy(), np.ones(y.shape)
            y.grad = dz.Variable(gy)
            y.backward()
            np.testing.assert_equal(case.args, untouched.args)
            np.testing.assert_equal(y.data, value)
            np.testing.assert_equal(gy, np.ones(y.shape))


@on_table
def test_the_layout_in_memory_does_not_matter(dz, row):
    for case in row.cases():
        with about(row, case):
            scattered = [np.asfortranarray(np.stack([x, x]))[0, ...] for x in case.inputs]
            got, right = differentiate(dz, row, case, scattered), differentiate(dz, row, case)
            for a, b in zip(arrays_of(got), arrays_of(right)):
                assert_close(a, b)
