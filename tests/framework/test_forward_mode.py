"""`grad` against `backward`, and `jvp` against reverse mode, on every function in the table."""

import gc
import tracemalloc

import numpy as np
import pytest

from tests.framework.harness import (
    LAST,
    about,
    apply,
    assert_close,
    converter,
    differentiate,
    first_objective,
    next_objective,
    on_steps,
    weights,
)
from tests.framework.table import TABLE

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

every_row = pytest.mark.parametrize("row", TABLE, ids=lambda row: row.name)


def on_table_from(first):
    """Run a test on each row: on the first step from `first` on that has it, and on the last."""
    return pytest.mark.parametrize(
        ("dz", "row"),
        [
            pytest.param(number, row, id=f"step{number}-{row.name}")
            for row in TABLE
            for number in sorted({max(first, row.since), LAST})
        ],
        indirect=["dz"],
    )


def directions(inputs):
    return [weights(x.shape, 7, i) for i, x in enumerate(inputs)]


def push(dz, row, case, convert=np.array):
    """The case's value and tangent, as every input moves."""
    return dz.jvp(
        lambda *xs: apply(dz, row, case, xs, convert),
        [convert(x) for x in case.inputs],
        [convert(t) for t in directions(case.inputs)],
    )


def assert_modes_agree(dz, f, inputs):
    """For random u and t, u · (J t) from `jvp` must equal (Jᵀ u) · t from `backward`."""
    xs, tangents = [dz.Variable(x) for x in inputs], directions(inputs)
    y = f(*xs)
    value, slope = dz.jvp(f, inputs, tangents)
    assert value.dtype == y.dtype and slope.shape == y.shape
    assert_close(value.data, y.data)

    u = weights(y.shape, 8)
    (y * u).backward()
    pulled = sum((x.grad.data * t).sum() for x, t in zip(xs, tangents) if x.grad is not None)
    assert_close((u * slope.data).sum(), pulled)


# The table


@on_table_from(62)
def test_grad_matches_backward_at_every_order(dz, row):
    for case in row.cases():
        with about(row, case):
            xs = [dz.Variable(x) for x in case.inputs]
            y = apply(dz, row, case, xs)
            terms = first_objective(y, np.array)
            for order, right in enumerate(differentiate(dz, row, case).grads, 1):
                grads = dz.grad(terms, xs, create_graph=True)
                for got, array in zip(grads, right, strict=True):
                    assert got.dtype == array.dtype
                    assert_close(got.data, array)
                terms = next_objective(grads, order, np.array)
            assert all(v.grad is None for v in [*xs, y])


@on_table_from(63)
def test_jvp_matches_reverse_mode(dz, row):
    for case in row.cases():
        with about(row, case):
            assert_modes_agree(dz, lambda *xs, case=case: apply(dz, row, case, xs), case.inputs)


@on_steps()
@every_row
def test_jvp_moves_one_input_while_the_others_stay(dz, row):
    for case in row.cases():
        for i, x in enumerate(case.inputs if len(case.inputs) > 1 else []):

            def f(moving, case=case, i=i):
                inputs = [dz.Variable(x) for x in case.inputs]
                inputs[i] = moving
                return apply(dz, row, case, inputs)

            with about(row, case):
                assert_modes_agree(dz, f, [x])


@on_steps()
@every_row
def test_a_tangent_has_the_dtype_of_its_value(dz, row):
    for case in row.cases():
        with about(row, case):
            value, slope = push(dz, row, case, converter(np.float32))
            assert slope.dtype == np.result_type(value.dtype, 1.0)
            assert_close(slope.data, push(dz, row, case)[1].data, 1e-3)


@on_steps()
@every_row
def test_jvp_stays_on_the_device(dz, cupy, row):
    for case in row.cases():
        with about(row, case):
            for got, right in zip(push(dz, row, case, cupy.asarray), push(dz, row, case)):
                assert isinstance(got.data, cupy.ndarray) and got.dtype == right.dtype
                if not case.random:
                    assert_close(got.data.get(), right.data)


# What a row cannot say: lists of inputs and of outputs, and state


@on_steps(63)
@pytest.mark.parametrize("axis", [0, 1, -1])
@pytest.mark.parametrize("sections", [1, 3, [], [1], [2, 2, 5], [4, 1], [-2], [9]], ids=str)
def test_pieces_of_unequal_size_are_cut_and_joined(dz, sections, axis):
    F, x = dz.functions, weights((6, 6, 6), 0)
    for got, right in zip(F.split(x, sections, axis), np.split(x, sections, axis), strict=True):
        assert_close(got.data, right)

    def shuffle(x):
        pieces = F.split(x, sections, axis)
        return F.concat([F.sin(p * n) for n, p in enumerate(pieces[::-1], 1)] + [x], axis)

    assert_modes_agree(dz, shuffle, [x])
    t = weights(x.shape, 1)
    nudged = (shuffle(x + 1e-6 * t) - shuffle(x - 1e-6 * t)) / 2e-6
    assert_close(dz.jvp(shuffle, [x], [t])[1].data, nudged.data, 1e-7)


@on_steps(63)
def test_jvp_runs_through_a_layer_with_state(dz):
    lstm = dz.layers.LSTM(4, in_size=3)

    def last_output(xs):
        lstm.reset_state()
        return [lstm(x) for x in xs][-1]

    assert_modes_agree(dz, last_output, [weights((5, 2, 3), 0)])


@on_steps(63)
def test_jvp_updates_running_statistics_once(dz):
    x, plain, dual = weights((5, 3), 0), dz.layers.BatchNorm(), dz.layers.BatchNorm()
    plain(x)
    dz.jvp(dual, [x], [x])
    assert_close(dual.avg_mean.data, plain.avg_mean.data)
    assert all(p.grad is None for p in dual.params())


# A user's own Function


@on_steps(63)
def test_a_function_with_two_inputs_and_two_outputs(dz):
    F = dz.functions

    class Polar(dz.Function):
        def forward(self, r, angle):
            return r * np.cos(angle), r * np.sin(angle)

        def backward(self, gx, gy):
            r, angle = self.inputs
            cos, sin = F.cos(angle), F.sin(angle)
            return gx * cos + gy * sin, r * (gy * cos - gx * sin)

    values, slopes = dz.jvp(Polar(), [2.0, 0.0], [3.0, 5.0])
    assert_close([v.data for v in values + slopes], [2, 0, 3, 10])
    for used in [lambda x, y: x * y, lambda x, y: x, lambda x, y: y]:
        inputs = [weights(3, 0), weights(3, 1)]
        assert_modes_agree(dz, lambda r, angle, used=used: used(*Polar()(r, angle)), inputs)


def cube(dz, backward):
    class Cube(dz.Function):
        def forward(self, x):
            return x**3

        def backward(self, gy):
            return backward(self.inputs[0], gy)

    return Cube()


@on_steps(63)
@pytest.mark.parametrize(
    ("backward", "right"),
    [
        (lambda x, gy: gy * 3 * x * x, 12),
        (lambda x, gy: gy * (3 * x.data**2), 12),
        (lambda x, gy: gy, 1),
        (lambda x, gy: None, 0),
        (lambda x, gy: np.zeros_like(x.data), 0),
    ],
    ids=["variables", "x_as_array", "gy_itself", "none", "zeros"],
)
def test_jvp_follows_whatever_backward_says(dz, backward, right):
    assert_close(dz.jvp(cube(dz, backward), [2.0], [1.0])[1].data, right)


@on_steps(63)
@pytest.mark.parametrize(
    "backward",
    [lambda x, gy: gy.data * 3 * x.data**2, lambda x, gy: gy.data * 3 * x * x],
    ids=["x_as_array", "x_as_variable"],
)
def test_a_backward_that_unwraps_gy_is_named(dz, backward):
    with pytest.raises(TypeError, match=r"Cube\.backward .*gy\.data"):
        dz.jvp(cube(dz, backward), [2.0], [1.0])


# Memory


def peak_bytes(work):
    """The most memory that `work` holds at once, with the cycle collector off."""
    gc.disable()
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
        gc.enable()


@on_steps(63)
def test_memory_grows_with_depth_in_reverse_mode_only(dz):
    start, w = weights(20_000, 0), dz.Parameter(np.array(0.9))

    def chain(x, depth):
        for _ in range(depth):
            x = dz.functions.sin(x * w) + x
        return x

    def forward(depth):
        with dz.no_grad():  # or else the graph is kept, for a gradient in w
            return peak_bytes(lambda: dz.jvp(lambda x: chain(x, depth), [start], [start]))

    def reverse(depth):
        x = dz.Variable(start)
        return peak_bytes(lambda: dz.grad([chain(x, depth)], [x]))

    assert forward(100) < 1.2 * forward(5)
    assert reverse(100) > 10 * reverse(5)
