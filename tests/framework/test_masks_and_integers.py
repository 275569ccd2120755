"""A mask selects and does not multiply, a loss does not wrap round, and comparisons compare."""

import operator

import numpy as np
import pytest

from tests.framework.harness import assert_close, on_steps

SHUT = {  # each lets no gradient through to the -4 of [-4, 9]
    "relu": lambda F, x: F.relu(x),
    "leaky_relu of slope 0": lambda F, x: F.leaky_relu(x, 0),
    "clip": lambda F, x: F.clip(x, 0, None),
    "max": lambda F, x: F.max(x.reshape(1, 2), axis=1),
    "pooling": lambda F, x: F.pooling(x.reshape(1, 1, 1, 2), (1, 2)),
}


@on_steps(56)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", SHUT)
def test_an_infinite_slope_stops_at_a_shut_gate(dz, name):
    x = dz.Variable(np.array([-4.0, 9.0]))
    y = SHUT[name](dz.functions, x)
    y.grad = dz.Variable(np.full(y.shape, np.inf))
    y.backward()
    assert x.grad.data.tolist() == [0, np.inf]


@on_steps(54)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_dropped_element_has_no_value_and_no_slope(dz):
    x = dz.Variable(np.full(50, 2.0))
    y = dz.functions.dropout(x) ** 0.5
    y.backward()
    assert set(zip(y.data, x.grad.data)) == {(0, 0), (2, 0.5)}
    assert set(dz.functions.dropout(np.full(50, np.inf)).data) == {0, np.inf}


@on_steps(47)
@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.longdouble, np.uint8, bool])
def test_keep_is_where(dz, dtype):
    rng = np.random.default_rng(0)
    x, mask = rng.uniform(0, 9, (4, 6)).astype(dtype)[:, ::-2], rng.random(3) < 0.6
    right = np.where(mask, x, np.zeros((), dtype))
    np.testing.assert_array_equal(dz.functions.keep(x, mask).data, right, strict=True)


@on_steps(42)
@pytest.mark.parametrize("name", ["mean_squared_error", "mean_squared_error_simple"])
@pytest.mark.parametrize("dtype", [np.uint8, np.int8, np.uint16, np.int32, bool])
def test_squared_errors_of_integers_are_those_of_floats(dz, name, dtype):
    top = 1 if dtype is bool else np.iinfo(dtype).max
    a, b = np.random.default_rng(0).integers(0, top, (2, 6), endpoint=True).astype(dtype)
    x = dz.Variable(a)
    loss = getattr(dz.functions, name)(x, b)
    loss.backward()
    assert_close(loss.data, ((1.0 * a - b) ** 2).mean())
    assert_close(x.grad.data, (1.0 * a - b) / 3)


@on_steps(61)
@pytest.mark.parametrize("name", ["eq", "ne", "lt", "le", "gt", "ge"])
@pytest.mark.parametrize("other", [1, 1.0, np.float32(1), np.array([0, 2, 2])], ids=repr)
def test_comparisons_are_numpys(dz, name, other):
    compare, x = getattr(operator, name), np.array([0.0, 1.0, np.nan])
    assert compare(dz.Variable(x), other).data.tolist() == compare(x, other).tolist()
    assert compare(other, dz.Variable(x)).data.tolist() == compare(other, x).tolist()


@on_steps(61)
def test_two_variables_are_equal_only_if_they_are_one(dz):
    x, y = (dz.Variable(np.ones(2)) for _ in range(2))
    assert (x == x, x == y, x != y, x in [None, "x", y], {x: 1, y: 2}[y]) == (1, 0, 1, 0, 2)
