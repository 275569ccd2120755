"""`vmap` against a Python loop: every function of the table, random programs, and nesting."""

import contextlib

import numpy as np
import pytest

from tests.framework.harness import about, assert_close, weights
from tests.framework.programs import COLUMNS, Program, own_functions
from tests.framework.table import TABLE, is_float_array
from tests.framework.test_jit import needs_compiler, shared_cache  # noqa: F401
from tests.framework.test_random_programs import EFFECTS, assert_same, seeds, weighted

COUNT = 3
# These read their labels' values in Python, as does indexing with anything but one array.
NEED_VALUES = {"accuracy", "softmax_cross_entropy_simple", "get_item"}


def by_loop(dz, f, in_axes):
    """What `vmap` must equal."""

    def looped(*args):
        count = next(len(x) for x, axis in zip(args, in_axes) if axis is not None)
        rows = [
            f(*[x if axis is None else x[i] for x, axis in zip(args, in_axes)])
            for i in range(count)
        ]
        return [dz.functions.stack(column) for column in zip(*rows)]

    return looped


def observed(dz, mapper, f, arrays, in_axes):
    """Results, and the gradients that a backward pass from them leaves on every argument."""
    xs = [dz.Variable(x) if is_float_array(x) else x for x in arrays]
    ys = mapper(f, in_axes)(*xs)
    floats = [x for x in xs if isinstance(x, dz.Variable)]
    return [y.data for y in [*ys, *dz.grad([weighted(ys, 1)], floats)]]


def many(x):
    """Examples like x, and still in its function's domain."""
    if is_float_array(x):
        return np.stack([x * (1 - 0.01 * i) for i in range(COUNT)])
    return np.stack([np.roll(x, i) for i in range(COUNT)])


@pytest.mark.parametrize(
    "row", [row for row in TABLE if row.name != "accuracy"], ids=lambda row: row.name
)
def test_every_function_has_a_rule_that_agrees_with_a_loop(dz, row, monkeypatch):
    if not row.name.startswith("batch_n"):  # whose statistics move once for each example
        monkeypatch.setattr(dz.batching.mapping, "loop", None)
    cases = [case for case in row.cases() if not case.random]
    for number, case in enumerate(cases):
        places = [i for i, x in enumerate(case.args) if isinstance(x, np.ndarray)]
        places = case.places if row.name in NEED_VALUES else places

        def f(*xs, case=case, places=places):
            given = dict(zip(places, xs))
            args = [given.get(i, x) for i, x in enumerate(case.args)]
            named = {k: np.array(v) if is_float_array(v) else v for k, v in case.kwargs.items()}
            with contextlib.nullcontext() if case.train else dz.test_mode():
                result = getattr(dz.functions, row.name)(*args, **named)
            ys = [1.0 * y for y in (result if isinstance(result, list) else [result])]
            floats = [given[i] for i in case.places]
            return ys + dz.grad([dz.functions.sin(y) for y in ys], floats, create_graph=True)

        for mapped in {tuple(places), (places[number % len(places)],)}:
            in_axes = [0 if i in mapped else None for i in places]
            arrays = [many(case.args[i]) if i in mapped else case.args[i] for i in places]
            with about(row, case):
                right = observed(dz, lambda f, axes: by_loop(dz, f, axes), f, arrays, in_axes)
                for got, expected in zip(
                    observed(dz, dz.vmap, f, arrays, in_axes), right, strict=True
                ):
                    assert_close(got, expected)


def examples(seed, *lead):
    x, y = (weights((*lead, 4, COLUMNS), seed, i) for i in range(2))
    return [x, y, np.random.default_rng(seed).integers(0, COLUMNS, (*lead, 4))]


def with_gradients(dz, program):
    def f(x, y, labels):
        ys = program(x, y, labels, 0.5)
        slopes = dz.grad([weighted(ys, 0)], [x, program.W], create_graph=True)
        return ys + slopes + dz.grad([weighted(slopes, 2)], [x], create_graph=True)

    return f


@seeds
@pytest.mark.parametrize("around", ["nothing", pytest.param("jit", marks=needs_compiler), "vmap"])
def test_random_programs(dz, seed, around):
    f = with_gradients(dz, Program(dz, seed, EFFECTS, length=8))
    in_axes, arrays = [0, 0, 0], examples(seed, 2, 2) if around == "vmap" else examples(seed, 2)

    def mapper(f, axes):
        outer = {"nothing": lambda f: f, "jit": dz.jit, "vmap": dz.vmap}[around]
        return outer(dz.vmap(f, axes))

    def looper(f, axes):
        return by_loop(dz, by_loop(dz, f, axes) if around == "vmap" else f, axes)

    assert_same(observed(dz, mapper, f, arrays, in_axes), observed(dz, looper, f, arrays, in_axes))


@seeds
def test_it_commutes_with_forward_mode(dz, seed):
    program = Program(dz, seed, (*EFFECTS, "no_grad", "plain_grad", "unchain_later"), length=8)
    x, y, labels = examples(seed, 2)
    y = dz.Variable(y)

    def push(x, y, labels):
        return dz.jvp(lambda x: program(x, y, labels, 0.5), [x], [y])[1]

    right = [t.data for t in by_loop(dz, push, [0, 0, 0])(x, y, labels)]
    assert_same([t.data for t in dz.vmap(push)(x, y, labels)], right)
    mapped = dz.vmap(lambda x, y, labels: program(x, y, labels, 0.5))
    assert_same([t.data for t in dz.jvp(lambda x: mapped(x, y, labels), [x], [y])[1]], right)


@seeds
@pytest.mark.parametrize("compiled", [False, pytest.param(True, marks=needs_compiler)])
def test_many_gradients_go_back_through_one_graph(dz, seed, compiled):
    program = Program(dz, seed, length=8)
    x, y, labels = examples(seed)
    x = dz.Variable(x)
    result = (dz.jit(program) if compiled else program)(x, dz.Variable(y), labels, 0.5)[0]

    def pull(gy):
        return dz.grad([result], [x, program.W], gys=[gy])

    gys = weights((COUNT, *result.shape), seed)
    assert_same([g.data for g in dz.vmap(pull)(gys)], [g.data for g in by_loop(dz, pull, [0])(gys)])


def test_each_example_draws_its_own_mask_even_for_a_shared_input(dz):
    masks = dz.vmap(lambda _, x: dz.functions.dropout(x), (0, None))(np.zeros(8), np.ones(50)).data
    assert len({mask.tobytes() for mask in masks}) == 8


def test_an_own_function_runs_once_for_each_example_in_order(dz):
    log, Noisy = [], own_functions(dz)[2]
    rng, x = np.random.default_rng(0), dz.Variable(np.ones((COUNT, 2)))
    y = dz.vmap(lambda x: Noisy(rng, log)(x))(x)
    y.backward()
    noise = np.random.default_rng(0).uniform(0.5, 1.5, (COUNT, 2))
    assert log == [(2,)] * COUNT
    assert_same([y.data, x.grad.data], [noise, noise])


def test_each_sample_gets_its_own_gradient_on_the_gpu(dz, cupy):
    model, x, t = dz.models.MLP((4, 3)), weights((5, 1, 2), 0), np.arange(5).reshape(5, 1) % 3
    model(x[0])

    def slopes(x, t):
        return dz.grad([dz.functions.softmax_cross_entropy(model(x), t)], list(model.params()))

    right = [g.data for g in dz.vmap(slopes)(x, t)]
    model.to_gpu()
    for got, expected in zip(dz.vmap(slopes)(cupy.asarray(x), cupy.asarray(t)), right):
        assert_close(got.data.get(), expected, 1e-5)
