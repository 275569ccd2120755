"""`jit` and `fuse_updates` on the CPU, against eager mode."""

import copy
import os
import shlex
import shutil
import subprocess
import sys

import numpy as np
import pytest

from dezero_steps import catalog
from tests.framework.harness import about, assert_close, converter, on_steps, weights
from tests.framework.jit_cases import (
    FORMULAS,
    LAYOUTS,
    SPECIAL,
    TRACEABLE,
    assert_alike,
    halved,
    train_briefly,
    value_and_grads,
)

COMPILER = shlex.split(os.environ.get("CC", "")) or ["cc"]
needs_compiler = pytest.mark.skipif(
    shutil.which(COMPILER[0]) is None, reason="jit needs a C compiler"
)
pytestmark = [on_steps(), needs_compiler]
FLOATS = pytest.mark.parametrize("dtype", [np.float32, np.float64])


@pytest.fixture(autouse=True)
def shared_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("DEZERO_CACHE", str(tmp_path_factory.getbasetemp() / "jit"))
    monkeypatch.delenv("DEZERO_THREADS", raising=False)


@pytest.fixture(autouse=True)
def small_updates_are_fused(dz, monkeypatch):
    monkeypatch.setattr(dz.compiler.updates, "WORTH_A_LOOP", 0)


@pytest.fixture
def cache(dz, shared_cache, tmp_path, monkeypatch):
    """An empty cache, with no kernel in memory either."""
    folder = tmp_path / "my キャッシュ; $x"
    monkeypatch.setenv("DEZERO_CACHE", str(folder))
    dz.compiler.plan.kernel_for.cache_clear()
    return folder


def compare(dz, f, *arrays, fused=True):
    """Require the values, dtypes and gradients of eager mode. Return the jitted function."""
    jitted = dz.jit(f)
    assert_alike(value_and_grads(dz, jitted, arrays), value_and_grads(dz, f, arrays))
    if fused:
        assert "void kernel" in jitted.trace(*map(dz.Variable, arrays)).forward.source
    return jitted


def affine(x):
    return x * 2 + 1


# Every function


@pytest.mark.parametrize("third", [0, *(pytest.param(i, marks=pytest.mark.slow) for i in (1, 2))])
@pytest.mark.parametrize("row", TRACEABLE, ids=lambda row: row.name)
def test_functions_match_eager_mode(dz, row, third):
    """Every case in float64, and every ninth in float32 too: each new kernel takes a build."""
    cases = [case for case in row.cases() if not case.random]
    for dtype, chosen in [(np.float64, cases), (np.float32, cases[3::9])]:
        convert = converter(dtype)
        for case in chosen[third::3]:
            with about(row, case):
                f = halved(dz, row, case, convert)
                compare(dz, f, *map(convert, case.inputs), fused=False)


def test_accuracy_needs_values(dz):
    with pytest.raises(TypeError, match="needs a value"):
        dz.jit(dz.functions.accuracy)(np.eye(2), np.arange(2))


@FLOATS
@pytest.mark.parametrize("name", FORMULAS)
def test_nan_infinity_and_extremes(dz, name, dtype):
    """Every pair of special values, in arrays long enough for the vector instructions."""
    x, y = (grid.ravel() for grid in np.meshgrid(*[SPECIAL.astype(dtype)] * 2))
    compare(dz, lambda x, y: FORMULAS[name](dz.functions, x, y), x, y)


def test_every_formula_is_tried(dz):
    x, y = dz.placeholder((2,)), dz.placeholder((2,))
    results = [formula(dz.functions, x, y) for formula in FORMULAS.values()]
    kinds = {kind for kind in vars(dz.functions).values() if getattr(kind, "formula", None)}
    assert {type(f) for f in dz.gradients.ancestors(results)} >= kinds


@FLOATS
def test_numbers_reach_the_c_exactly(dz, dtype):
    numbers = [0.1, 1 / 3, -2.5, 1e-30, 1e30, 1e-40, -0.0, 16777217, np.inf, -np.inf, np.nan]

    def f(x):
        return [-(x - c) * c for c in numbers]

    x = dz.Variable(weights((9,), 0).astype(dtype))
    with np.errstate(all="ignore"):
        for got, right in zip(dz.jit(f)(x), f(x), strict=True):
            np.testing.assert_array_equal(got.data, right.data, strict=True)


def test_a_product_is_rounded_before_it_is_added(dz):
    x = np.full(32, 1 + 2.0**-30)
    assert not dz.jit(lambda a, b: a * a - b)(x, x * x).data.any()


# Arrays of every kind


@pytest.mark.parametrize("name", LAYOUTS)
def test_layouts(dz, name):
    x, y = LAYOUTS[name](lambda *shape: weights(shape, len(shape), *shape))
    before = x.copy(), y.copy()
    compare(dz, lambda x, y: dz.functions.tanh(x * y) - x, x, y)
    assert np.array_equal(x, before[0]) and np.array_equal(y, before[1])


def test_one_trace_serves_contiguous_strided_and_unaligned_arrays(dz):
    f, x = dz.jit(affine), weights((40, 40), 0)
    unaligned = np.frombuffer(b"\0" + x.tobytes(), offset=1).reshape(x.shape)
    for array in [x, x.T, x[::-1], unaligned]:
        assert_close(f(array).data, affine(array))
    assert len(f.traces) == 1


@pytest.mark.parametrize("dtype", ["float16", "float32", "int32", "uint8", "bool"])
def test_mixed_dtypes(dz, dtype):
    x, y = weights((5,), 0), np.array([0, 1, 2, 1, 0]).astype(dtype)
    compare(dz, lambda x, y: (x * y + 1) * x - y * y, x, y)


def test_large_integers_do_not_pass_through_floats(dz):
    assert dz.jit(affine)(np.array([2**60 + 1])).data.tolist() == [2**61 + 3]


@pytest.mark.parametrize("threads", ["1", "3", "64"])
@pytest.mark.parametrize("shapes", [[(2**20 + 7,), ()], [(2, 2**19 + 1), (2, 1)]], ids=str)
def test_threads_cover_every_element_once(dz, monkeypatch, threads, shapes):
    monkeypatch.setenv("DEZERO_THREADS", threads)
    x, y = (np.asarray(weights(shape, int(threads))) for shape in shapes)
    assert np.array_equal(dz.jit(lambda x, y: x * y + 1)(x, y).data, x * y + 1)


@pytest.mark.parametrize("threads", ["0", "-1", "two"])
def test_a_bad_thread_count_is_named(dz, monkeypatch, threads):
    monkeypatch.setenv("DEZERO_THREADS", threads)
    with pytest.raises(ValueError, match="DEZERO_THREADS"):
        dz.jit(affine)(np.ones(2**20))


def test_random_graphs(dz):
    """Elementwise work, reductions and products, on shapes that broadcast, with shared results."""
    F = dz.functions
    operations = [
        lambda a, b: a + b,
        lambda a, b: a * b,
        lambda a, b: F.tanh(a) - b,
        lambda a, b: F.where(a > 0.1, a, b),
        lambda a, b: F.sigmoid(a) * F.stop_gradient(b),
        lambda a, b: F.sin(a.T) * 1,
        lambda a, b: F.mean(a) + b,
        lambda a, b: F.broadcast_to(a, (3, 3)) @ F.broadcast_to(b, (3, 3)),
    ]
    for seed in range(8):
        choices = np.random.default_rng(seed).integers(0, 1000, (9, 3))

        def f(*xs, choices=choices):
            xs = list(xs)
            for op, i, j in choices:
                xs.append(operations[op % len(operations)](xs[-1 - i % 3], xs[j % len(xs)]))
            return xs[-1] + xs[-2] * xs[-4]

        compare(dz, f, *[weights(shape, seed) for shape in [(3, 3), (3, 1), (3,)]], fused=False)


def test_a_long_chain_is_cut_into_kernels(dz):
    def f(x):
        for _ in range(600):
            x = x * 0.999 + 0.001
        return x

    jitted = dz.jit(f)
    assert_close(jitted(np.arange(3.0)).data, f(np.arange(3.0)))
    assert len(jitted.trace(np.arange(3.0)).forward.steps) == 12


# Tracing


def test_it_traces_once_for_each_shape_and_dtype(dz):
    seen = []
    f = dz.jit(lambda x: seen.append((x.shape, x.dtype.name)) or affine(x))
    for x in [np.ones(2), np.zeros(2), np.ones(3), np.ones(2, np.float32), np.ones(2)]:
        assert_close(f(x).data, affine(x))
    assert seen == [((2,), "float64"), ((3,), "float64"), ((2,), "float32")]


def test_it_simplifies_and_leaves_products_to_blas(dz):
    F = dz.functions
    f = dz.jit(lambda x, W: F.tanh((x * 1) @ W) + F.tanh(x @ W))
    assert repr(f.trace(np.ones((2, 3)), np.ones((3, 4))).forward) == "MatMul\nkernel[Tanh Add]"


def test_floats_are_inputs_and_ints_are_fixed(dz):
    f, x = dz.jit(lambda x, scale, axis=0: x.sum(axis) * scale + 1), np.ones((2, 3), np.float32)
    for scale in [0.5, 2.0, np.float64(3)]:
        y = f(x, scale)
        assert y.dtype == np.float32 and y.data.tolist() == [2 * scale + 1] * 3
    assert len(f.traces) == 1
    assert f(x, axis=1, scale=2.0).data.tolist() == [7, 7]


def test_a_float_argument_is_not_rounded_to_an_unrelated_dtype(dz):
    f = dz.jit(lambda small, large, c: (small + 1, large * c))
    assert f(np.ones(1, np.float32), np.ones(1), 0.1)[1].data.tolist() == [0.1]


def test_it_decorates_a_method(dz):
    class Scale(dz.Layer):
        def __init__(self, value):
            self.w = dz.Parameter(np.array(value))

        @dz.jit
        def forward(self, x):
            return x * self.w + 1

    assert [float(Scale(w)(np.array(2.0))) for w in (3.0, 4.0)] == [7, 9]


BRANCHES = {
    "if": lambda x: x if x.sum() > 0 else -x,
    "if on data": lambda x: x if x.data.sum() > 0 else -x,
    "if on an element": lambda x: x if x.data[0] == 0 else -x,
    "float": lambda x: x * float(x.sum()),
    "max": lambda x: max(x[0], x[1]),
    "asarray": lambda x: x * np.asarray(x),
    "numpy on data": lambda x: x * np.exp(x.data),
    "mask": lambda x: x[x > 0],
}


@pytest.mark.parametrize("name", BRANCHES)
def test_looking_at_traced_data_is_a_clear_error(dz, name):
    f = dz.jit(BRANCHES[name])
    with pytest.raises(TypeError, match="cannot branch"):
        f(np.ones(2))
    assert dz.Config.enable_backprop and not f.traces


def test_traced_data_is_no_operand(dz):
    with pytest.raises(TypeError, match="holds an array, not Unknown"):
        dz.jit(lambda x: x * x.data)(np.ones(2))


def test_a_shape_that_depends_on_values_never_reaches_the_c(dz):
    class Positive(dz.Function):
        def forward(self, x):
            return x[x > 0]

    f = dz.jit(lambda x: affine(Positive()(x)))
    assert f(np.array([1.0, -1.0])).data.tolist() == [3]
    with pytest.raises(ValueError, match="Positive.*shapes must not depend on values"):
        f(np.array([1.0, 1.0]))


@pytest.mark.parametrize("wrap", [list, tuple, lambda xs: dict(enumerate(xs))])
def test_arrays_in_a_container_are_refused(dz, wrap):
    with pytest.raises(TypeError, match="one to an argument"):
        dz.jit(lambda xs: xs[0] * xs[1])(wrap([np.ones(2), np.ones(2)]))


@pytest.mark.parametrize("result", [None, 1.0, [], {}, np.ones(2)], ids=repr)
def test_a_result_that_is_no_variable_is_refused(dz, result):
    with pytest.raises(TypeError, match="must return a Variable"):
        dz.jit(lambda x: result)(np.ones(2))


def test_results_keep_their_container(dz):
    for kind in (list, tuple):
        for count in (1, 2):
            ys = dz.jit(lambda x, kind=kind, count=count: kind([affine(x)] * count))(np.ones(1))
            assert type(ys) is kind and [float(y[0]) for y in ys] == [3] * count


def test_results_that_are_new_arrays_in_eager_mode_are_new_arrays(dz):
    """Simplifying must not hand back the caller's own array, or one array twice."""
    x = np.ones(2)
    ys = dz.jit(lambda x: [dz.functions.copy(x), x * 1, affine(x), affine(x)])(x)
    for y in ys:
        y.data += 10
    assert [x[0], *(y.data[0] for y in ys)] == [1, 11, 11, 13, 13]


def test_changing_a_result_does_not_change_the_next(dz):
    f = dz.jit(lambda x: dz.grad([x * 3], [x])[0])
    f(dz.Variable(np.array(1.0))).data[...] = 99
    assert float(f(dz.Variable(np.array(1.0)))) == 3


# Gradients


def test_the_backward_pass_is_compiled(dz, monkeypatch):
    f = dz.jit(lambda x: dz.functions.tanh(x) * x)
    x = dz.Variable(np.zeros(3))
    f(x).backward()
    assert repr(f.trace(x).backward).startswith("kernel[") and len(f.trace(x).backward.steps) == 1
    for kind in (dz.functions.Tanh, dz.functions.Mul):
        monkeypatch.delattr(kind, "forward")
        monkeypatch.delattr(kind, "backward")
    x = dz.Variable(np.ones(3))
    f(x).backward()
    assert_close(x.grad.data, np.full(3, np.tanh(1) + 1 / np.cosh(1) ** 2))


def test_calls_inside_an_eager_graph_keep_their_own_values(dz):
    def f(x, y):
        return dz.functions.sin(x @ y) * x

    def outer(f):
        return lambda x: f(f(x, x), x * 2) + f(x, x.T)

    x = weights((2, 2), 0)
    assert_alike(value_and_grads(dz, outer(dz.jit(f)), [x]), value_and_grads(dz, outer(f), [x]))


def test_higher_derivatives_and_forward_mode(dz):
    product = dz.jit(lambda a, b: a * a * b * b)

    def f(x):
        return product(x, x).sum()

    x, v = np.array([1.0, 2.0]), np.array([1.0, -1.0])
    assert_close(dz.hvp(f, x, v).data, 12 * x**2 * v)
    assert_close(dz.jvp(f, [x], [v])[1].data, 4 - 32)
    assert_close(dz.jacobian(lambda x: product(x, x), x).data, np.diag(4 * x**3))


def test_grad_inside_jit(dz):
    compare(dz, lambda x: dz.grad([dz.functions.sin(x) * x], [x], True)[0], weights((3,), 0))


def test_an_input_that_no_used_result_needs_gets_no_gradient(dz):
    a, b, c = (dz.Variable(np.ones(2)) for _ in range(3))
    dz.jit(lambda a, b, c: (affine(a), affine(b)))(a, b, c)[0].backward()
    assert (a.grad.data.tolist(), b.grad, c.grad) == ([2, 2], None, None)


def test_no_grad_inside_and_outside(dz):
    def f(x):
        with dz.no_grad():
            scale = x * x + 1
        return scale * x

    jitted = compare(dz, f, weights((3,), 0))
    with dz.no_grad():
        y = jitted(dz.Variable(np.array(2.0)))
    assert float(y) == 10 and y.creator is None


def test_a_function_of_your_own_whose_forward_keeps_notes(dz):
    class Sign(dz.Function):
        def forward(self, x):
            self.sign = np.sign(x)
            return x * self.sign

        def backward(self, gy):
            return gy * self.sign

    f = dz.jit(lambda x: affine(Sign()(x)))
    a, b = dz.Variable(np.array([1.0, -1])), dz.Variable(np.array([-1.0, 1]))
    (f(a) + f(b)).backward()
    assert_close([a.grad.data, b.grad.data], [[2, -2], [-2, 2]])


def test_a_subclass_is_not_taken_for_its_parent(dz):
    class Exp2(dz.functions.Exp):
        def forward(self, x):
            return 2**x

    assert float(dz.jit(lambda x: affine(Exp2()(x)))(np.array(3.0))) == 17


def test_jit_inside_jit(dz):
    inner = dz.jit(affine)
    compare(dz, lambda x: inner(x) * x, weights((3,), 0))


def test_an_inner_jit_that_is_given_only_a_parameter(dz):
    inner, w = dz.jit(affine), dz.Parameter(np.array(3.0))
    f = dz.jit(lambda x: inner(w) * x)
    assert float(f(np.array(2.0))) == 14
    w.data = np.array(4.0)
    y = f(np.array(2.0))
    y.backward()
    assert (float(y), float(w.grad)) == (18, 4)


def test_a_result_computed_earlier_must_be_an_argument(dz):
    """Captured, it would be computed again on every call, from parameters that have moved."""
    w = dz.Parameter(np.array(3.0))
    h = w * w
    with pytest.raises(ValueError, match="computed outside it"):
        dz.jit(lambda x: x * h + 1)(np.array(2.0))
    w.data = np.array(100.0)
    y = dz.jit(lambda x, h: x * h + 1)(np.array(2.0), h)
    assert (float(y), float(dz.grad([y], [h])[0])) == (19, 2)


# Randomness


def test_dropout_draws_anew_and_backward_uses_the_same_mask(dz):
    f = dz.jit(lambda x: dz.functions.dropout(x * 2, 0.75) * 0.5)
    xs = [dz.Variable(np.ones(1000)) for _ in range(2)]
    ys = [f(x) for x in xs]
    assert not np.array_equal(ys[0].data, ys[1].data)
    for x, y, create_graph in zip(xs, ys, [False, True]):
        y.backward(create_graph=create_graph)
        assert set(y.data) == {0, 4} and np.array_equal(x.grad.data, y.data)
    with dz.test_mode():
        assert set(f(xs[0]).data) == {1}
    assert set(f(xs[0]).data) == {0, 4}


def test_two_dropouts_stay_apart_and_follow_the_seed(dz):
    f = dz.jit(lambda x: dz.functions.dropout(x) * 2 - dz.functions.dropout(x))
    results = []
    for _ in range(2):  # only the first call traces
        np.random.seed(1)
        results.append(f(np.ones(50)).data)
    assert np.array_equal(*results) and set(results[0]) == {-2, 0, 2, 4}


def test_dropout_on_a_parameter_draws_anew(dz):
    w = dz.Parameter(np.ones(100))
    f = dz.jit(lambda x: dz.functions.dropout(w) * x)
    assert not np.array_equal(f(2.0).data, f(2.0).data)


def test_other_random_numbers_are_refused(dz):
    with pytest.raises(ValueError, match="np.random"):
        dz.jit(lambda x: x + np.random.randn(2))(np.ones(2))


# Parameters and models


def test_it_sees_current_parameters(dz):
    w = dz.Parameter(np.array([1.0, 2.0]))
    f, x = dz.jit(lambda x: x * (w * w).T + 1), np.ones(2)
    assert f(x).data.tolist() == [2, 5]
    w.data += 1
    assert f(x).data.tolist() == [5, 10]
    w.data = np.array([3.0, 4.0])
    y = f(x)
    y.backward()
    assert (y.data.tolist(), w.grad.data.tolist()) == ([10, 17], [6, 8])
    w.data = np.array([[5.0], [6.0]], np.float32)
    assert f(x).data.tolist() == [[26, 37]]


def test_no_grad_around_a_call_freezes_no_parameter(dz):
    w = dz.Parameter(np.array(3.0))
    f = dz.jit(lambda x: x * (w * 2))
    with dz.no_grad():
        before = f(np.array(1.0))
        w.data = np.array(5.0)
        assert (float(before), float(f(np.array(1.0)))) == (6, 10)


def test_batch_norm_tracks_once_a_call_and_sees_loaded_statistics(dz, tmp_path):
    eager, layer = dz.layers.BatchNorm(), dz.layers.BatchNorm()
    f, x = dz.jit(layer), weights((5, 3), 0) + 2
    for _ in range(2):
        for function in (eager, f):
            function(dz.Variable(x)).backward()
        with dz.test_mode():
            assert_close(f(x).data, eager(x).data, 1e-6)
    eager(x * 10)
    eager.save_weights(tmp_path / "weights.npz")
    layer.load_weights(tmp_path / "weights.npz")
    for _ in range(2):
        with dz.test_mode():
            assert_close(f(x).data, eager(x).data, 1e-6)
        for function in (eager, f):
            function(dz.Variable(x))


def test_state_left_over_from_a_trace_is_explained(dz):
    f = dz.jit(dz.layers.RNN(2, in_size=2))
    with pytest.raises(ValueError, match="reset_state"):
        f(np.ones((1, 2)))
        f(dz.Variable(np.ones((1, 2))))


def test_labels_and_ids_are_read_on_every_call(dz):
    W, F = dz.Parameter(weights((4, 3), 0)), dz.functions

    def loss(ids, t):
        return F.softmax_cross_entropy(F.embed_id(ids, W), t)

    f = dz.jit(loss)
    for ids, t in [([0, 1], [2, 2]), ([3, 3], [0, 1])]:
        ids, t = np.array(ids), np.array(t)
        got, right = f(ids, t), loss(ids, t)
        assert_close(got.data, right.data)
        assert_close(dz.grad([got], [W])[0].data, dz.grad([right], [W])[0].data)
    with pytest.raises(ValueError, match="label"):
        f(ids, np.array([0, 7]))


@pytest.mark.parametrize("family", ["mlp", "cnn", "lstm"])
def test_training_matches_eager_mode(dz, family):
    got, right = (list(train_briefly(dz, family, jit)) for jit in (True, False))
    assert got[-1] < got[0]
    assert_close(got, right, 1e-4)


# Fused optimisers


def optimise(dz, optimizer, arrays, rates=(0.1, 0.1, 0.1, 0.03)):
    """Take a step at each rate, and return the parameters."""
    layer = dz.Layer()
    layer.ws = [dz.Parameter(array.copy(order="K")) for array in arrays]
    originals = [w.data for w in layer.ws]
    optimizer.setup(layer).add_hook(dz.optimizers.WeightDecay(0.1))
    for step, optimizer.lr in enumerate(rates):
        for w in layer.ws:
            w.grad = dz.Variable(np.array(weights(w.shape, step), w.dtype))
        optimizer.update()
    assert all(w.data is array for w, array in zip(layer.ws, originals))
    return originals


@FLOATS
@pytest.mark.parametrize(
    "name", ["SGD", "MomentumSGD", "AdaGrad", "AdaDelta", "Adam", "AdamW", "RMSprop"]
)
def test_fused_updates_give_the_very_same_numbers(dz, name, dtype):
    arrays = [np.array(weights(shape, 0), dtype) for shape in [(7, 5), (), (0, 2), (1,)]]
    arrays.append(arrays[0].T)
    make = getattr(dz.optimizers, name)
    got, right = optimise(dz, dz.fuse_updates(make()), arrays), optimise(dz, make(), arrays)
    for a, b in zip(got, right, strict=True):
        np.testing.assert_array_equal(a, b, strict=True)


def test_one_kernel_serves_every_size_and_learning_rate(dz, cache):
    optimise(dz, dz.fuse_updates(dz.optimizers.Adam()), [np.ones(3), np.ones((2, 4))])
    assert len(list(cache.rglob("*.so"))) == 1


def test_fusing_twice_is_fusing_once(dz):
    """As when a notebook's cell is run again."""
    twice = dz.fuse_updates(dz.fuse_updates(dz.optimizers.Adam()))
    right = optimise(dz, dz.optimizers.Adam(), [np.ones(3)])
    assert_close(optimise(dz, twice, [np.ones(3)]), right)


def test_a_copy_of_a_fused_optimiser_has_its_own_settings(dz):
    twin = copy.deepcopy(dz.fuse_updates(dz.optimizers.SGD()))
    right = optimise(dz, dz.optimizers.SGD(), [np.ones(3)])
    assert_close(optimise(dz, twin, [np.ones(3)]), right)


def test_a_read_only_parameter_is_not_skipped_in_silence(dz):
    layer = dz.Layer()
    layer.w = dz.Parameter(np.ones(2))
    layer.w.grad = dz.Variable(np.ones(2))
    optimizer = dz.fuse_updates(dz.optimizers.SGD().setup(layer))
    optimizer.update()
    layer.w.data.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        optimizer.update()


UNFUSABLE = {
    "a function": lambda g: np.linalg.norm(g),
    "a ufunc": lambda g: np.sign(g),
    "a method": lambda g: g.mean(),
    "another array": lambda g: g * np.ones(2),
}


@pytest.mark.parametrize("name", UNFUSABLE)
def test_an_update_that_cannot_be_fused_is_refused_and_changes_nothing(dz, name):
    class Odd(dz.optimizers.Optimizer):
        def update_one(self, param):
            param.data -= UNFUSABLE[name](param.grad.data)

    layer = dz.Layer()
    layer.w = dz.Parameter(np.ones(2))
    layer.w.grad = dz.Variable(np.ones(2))
    optimizer = dz.fuse_updates(Odd().setup(layer))
    optimizer.update()
    before = layer.w.data.tolist()
    with pytest.raises((TypeError, AttributeError), match="fuse_updates needs elementwise"):
        optimizer.update()
    assert layer.w.data.tolist() == before and layer.w.grad.data.tolist() == [1, 1]


# The compiler and its cache


def test_without_a_compiler_it_says_so_and_the_c_can_still_be_read(dz, cache, monkeypatch):
    f = dz.jit(affine)
    with monkeypatch.context() as patch:
        patch.delenv("CC", raising=False)
        patch.setenv("PATH", str(cache))
        assert "x0 * 2.0" in f.trace(np.ones(2)).forward.source
        with pytest.raises(dz.compiler.NoCompiler, match="needs a C compiler.*'cc'.*set CC"):
            f(np.ones(2))
    assert f(np.ones(2)).data.tolist() == [3, 3]


@pytest.fixture
def builds(tmp_path, monkeypatch):
    """Makes CC a command with arguments that logs each build. Returns a way to count them."""
    log, script = tmp_path / "log", tmp_path / "my cc.sh"
    log.touch()
    script.write_text(f'echo built >> {shlex.quote(str(log))}\nexec {shlex.join(COMPILER)} "$@"\n')
    monkeypatch.setenv("CC", shlex.join(["sh", str(script)]))
    return lambda: log.read_text().count("built")


def test_a_failing_compiler_is_quoted_and_leaves_nothing(dz, cache, monkeypatch):
    monkeypatch.setenv("CC", "sh -c 'echo out of cheese >&2; exit 1'")
    with pytest.raises(RuntimeError, match="could not compile a kernel:\nout of cheese") as error:
        dz.jit(affine)(np.ones(2))
    assert not isinstance(error.value, dz.compiler.NoCompiler)  # on which lessons would skip
    assert [path for path in cache.rglob("*") if path.is_file()] == []


def test_a_cache_that_cannot_be_written_names_the_setting(dz, cache):
    cache.write_text("a file, not a folder")
    with pytest.raises((OSError, RuntimeError), match="DEZERO_CACHE"):
        dz.jit(affine)(np.ones(2))


def start(dz):
    program = (
        f"import numpy, {dz.__name__} as dz; print(dz.jit(lambda x: x * 2 + 1)(numpy.ones(2)))"
    )
    command = [sys.executable, "-c", program]
    return subprocess.Popen(command, cwd=catalog.ROOT, stdout=subprocess.PIPE, text=True)


def finish(*processes):
    assert [p.communicate()[0] for p in processes] == ["variable([3. 3.])\n"] * len(processes)


def test_processes_share_a_cache(dz, cache, builds):
    finish(start(dz), start(dz), start(dz))
    count = builds()
    assert count >= 1 and [path.suffix for path in (cache / "kernels").iterdir()] == [".so"]
    finish(start(dz))
    assert builds() == count


@pytest.mark.parametrize("size", [0, 4096, -100])
def test_a_damaged_library_is_built_again(dz, cache, size):
    """A crash just after a build can leave a file cut short. Loading one would crash Python."""
    finish(start(dz))
    (library,) = cache.rglob("*.so")
    library.write_bytes(library.read_bytes()[:size])
    finish(start(dz))


@pytest.mark.parametrize(
    ("folder", "setting"), [("a b", "{}"), ("a\\b", "{}"), ("a\\b", "{} -w"), ("a b", '"{}" -w')]
)
def test_the_compiler_may_have_any_path(dz, cache, tmp_path, monkeypatch, folder, setting):
    script = tmp_path / folder / "gcc"
    script.parent.mkdir()
    script.write_text(f'#!/bin/sh\nexec {shlex.join(COMPILER)} "$@"\n')
    script.chmod(0o755)
    monkeypatch.setenv("CC", setting.format(script))
    assert dz.jit(affine)(np.ones(2)).data.tolist() == [3, 3]


@pytest.mark.parametrize("machine", ["arm64", "AMD64"])
def test_native_instructions_are_not_asked_for_on_arm_or_windows(dz, machine):
    """Apple's clang 14 refuses -march=native on ARM. MinGW's GCC misaligns the stack for AVX."""
    program = (
        f"import platform; platform.machine = lambda: {machine!r}\n"
        f"from {dz.__name__}.compiler.toolchain import FLAGS; print(FLAGS)"
    )
    flags = subprocess.check_output([sys.executable, "-c", program], cwd=catalog.ROOT, text=True)
    assert "-O3" in flags and "native" not in flags


def test_names_never_reach_the_c(dz):
    text = '*/ "; }\n#error 名前 {0} %s \\'
    w = dz.Parameter(np.ones(2), name=text)

    def f(**named):
        y = named[text] * w
        y.name = text
        return y + 1

    f.__name__ = text
    x, jitted = dz.Variable(np.ones(2), name=text), dz.jit(f)
    plain = dz.jit(lambda x, w: x * w + 1).trace(*[dz.Variable(np.ones(2)) for _ in range(2)])
    trace = jitted.trace(**{text: x})
    assert trace.forward.source == plain.forward.source
    assert trace.backward.source == plain.backward.source
    assert jitted(**{text: x}).data.tolist() == [2, 2]
