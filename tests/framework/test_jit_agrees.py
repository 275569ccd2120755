"""The places where a compiled function is likeliest to part from eager mode."""

import copy
import gc
import pickle
import threading
import weakref
from types import SimpleNamespace

import numpy as np
import pytest

from tests.framework.harness import assert_close, on_steps, weights
from tests.framework.test_jit import needs_compiler, shared_cache  # noqa: F401

pytestmark = [on_steps(66), needs_compiler]


def variable(dz, values):
    return dz.Variable(np.array(values, float))


def assert_agrees(dz, f, *args):
    """Twice, since the first call is the one that traces."""
    jitted = dz.jit(f)
    for _ in range(2):
        np.testing.assert_allclose(jitted(*args).data, f(*args).data, rtol=1e-6, strict=True)


# Arrays and floats as arguments

MASKS = {
    "!=": lambda t, u: t != 0,
    "== between arrays": lambda t, u: t == u,
    "!= between results": lambda t, u: t + 1 != u[::-1] * 2,
    "a number first": lambda t, u: 0 == t,
    ">=, <=": lambda t, u: (t >= u) * (u <= 1),
    "an array with itself": lambda t, u: t == t,
    "bytes": lambda t, u: 1 - u,
}


@pytest.mark.parametrize("name", MASKS)
def test_array_arguments_compare_and_compute_as_arrays(dz, name):
    x = dz.Variable(np.array([1, 2, 4], np.float32))
    t, u = np.array([5, 0, 0]), np.array([1, 0, 1], np.uint8)
    assert_agrees(dz, lambda x, t, u: dz.functions.sum(x * MASKS[name](t, u)), x, t, u)


def test_a_variable_equals_an_array_by_elements_and_a_variable_by_identity(dz):
    x, y = variable(dz, [1, 2]), variable(dz, [1, 2])
    assert_agrees(dz, lambda x, t: x * (x == t), x, np.array([1.0, 3.0]))
    for args in [(x, x), (x, y)]:
        assert_agrees(dz, lambda a, b: a * (2 if a == b else 3), *args)


@pytest.mark.parametrize("test", [lambda p: p == 1.0, lambda p: p != 1, lambda p: p in (0.0, 1.0)])
def test_a_branch_on_a_float_is_refused(dz, test):
    with pytest.raises(TypeError, match="cannot branch"):
        dz.jit(lambda x, p: x if test(p) else -x)(np.ones(2), 1.0)


def test_a_float_keeps_its_digits_until_it_meets_an_array(dz):
    x, embed = dz.Variable(np.ones(2, np.float32)), dz.layers.EmbedID(3, 2)
    assert dz.jit(lambda x, b: x / (1 - b))(x, 0.99999).data.tolist() == [100000] * 2
    assert_agrees(dz, lambda x, a, b: x * (a**2 - b) ** -1, x, 1.00001, 1.0)
    assert_agrees(dz, lambda ids, s: embed(ids) * s, np.array([2, 0]), 0.1)
    assert_agrees(dz, lambda x, s: x * dz.functions.exp(s), x, 0.1)


# Models


def model_with_a_fast_method(dz):
    class Net(dz.Layer):
        def __init__(self):
            self.w = dz.Parameter(np.array(2.0))
            self.fast = dz.jit(self.slow)

        def slow(self, x):
            return x * self.w + 1

    return Net()


def test_a_copy_of_a_model_runs_and_trains_its_own_weights(dz):
    model = model_with_a_fast_method(dz)
    model.fast(np.array(3.0))
    twin = copy.deepcopy(model)
    twin.w.data = np.array(5.0)
    y = twin.fast(np.array(3.0))
    y.backward()
    assert (float(y), float(twin.w.grad), model.w.grad) == (16, 3, None)


def test_a_jitted_layer_is_trained_saved_and_pickled(dz, tmp_path):
    def make(wrap):
        return dz.models.Sequential(wrap(dz.layers.Linear(2)), dz.layers.Linear(1))

    model, plain, x = make(dz.jit), make(lambda layer: layer), weights((3, 2), 0)
    y = model(x)
    assert list(dict(model.named_params())) == ["l0/W", "l0/b", "l1/W", "l1/b"]
    assert list(dz.jit(model).params()) == list(model.params())
    model.save_weights(tmp_path / "w.npz")
    plain.load_weights(tmp_path / "w.npz")
    for other in (plain, pickle.loads(pickle.dumps(model))):
        assert_close(other(x).data, y.data, 1e-6)


def test_traces_go_when_their_model_does(dz):
    class Net(dz.Layer):
        def __init__(self):
            self.w = dz.Parameter(np.ones(2))

        @dz.jit
        def forward(self, x):
            return x * self.w + 1

    loss, model = dz.jit(lambda model, x: model(x).sum()), Net()
    model(np.ones(2)), loss(model, np.ones(2))
    array = weakref.ref(model.w.data)
    del model
    gc.collect()
    assert array() is None and not loss.traces


def test_replaced_statistics_are_read_and_updated(dz):
    layer, x = dz.layers.BatchNorm(), np.array([[1.0], [3.0]])
    f = dz.jit(layer)
    for mean in (0.0, 100.0):
        f(x)
        layer.avg_mean.data = np.array([mean])
        with dz.test_mode():
            assert_close(f(x).data, layer(x).data)
        f(x)
        assert_close(layer.avg_mean.data, [0.9 * mean + 0.2])


def test_an_index_made_from_a_parameter_is_current_or_refused(dz):
    W, x = dz.Parameter(np.array([1.0, -1.0])), np.array([[10.0, 20.0]])
    f = dz.jit(lambda x: dz.functions.get_item(x, (slice(None), dz.functions.argmax(W))))
    assert f(x).data.tolist() == [10]
    W.data = -W.data
    assert f(x).data.tolist() == [20]
    index = dz.Variable(np.array([1]))
    for g in (lambda x: x[0][W > 0], lambda x: x[[0], index]):
        with pytest.raises(TypeError, match="cannot branch"):
            dz.jit(g)(x)


# The shape of the graph


def test_an_unchained_result_sends_nothing_back(dz):
    x = variable(dz, 1)
    a, b = dz.jit(lambda x: (x * 10 + 1, x * 2 + 1))(x)
    a.unchain()
    (a + b).backward()
    assert (float(x.grad), float(a.grad)) == (2, 1)


def test_truncated_backprop_through_a_jitted_cell(dz):
    w = dz.Parameter(np.array(0.5))

    def cell(x, h, c):
        c = c * w + x * h
        return dz.functions.tanh(c), c

    def slopes(cell):
        h, c = variable(dz, 0.3), variable(dz, 0.1)
        for _ in range(3):
            for x in (1.0, 2.0):
                h, c = cell(np.array(x), h, c)
            w.cleargrad()
            h.backward()
            h.unchain_backward()
            yield float(w.grad)

    assert_close(list(slopes(dz.jit(cell))), list(slopes(cell)))


def test_one_result_has_a_gradient_in_another(dz):
    def f(x):
        scores = x * 2 + 1
        return (scores * scores).sum(), scores

    loss, scores = dz.jit(f)(variable(dz, [1, 2]))
    assert dz.grad([loss], [scores])[0].data.tolist() == [6, 10]


def test_an_unused_result_spoils_no_gradient(dz):
    x = variable(dz, [0, 1])
    dz.jit(lambda x: (x * 2 + 1, dz.functions.sqrt(x) * 2))(x)[0].backward()
    assert x.grad.data.tolist() == [2, 2]


def test_unchaining_an_argument_inside_is_refused(dz):
    f = dz.jit(lambda h: h.unchain() or h * 2)
    assert float(f(variable(dz, 1))) == 2
    with pytest.raises(ValueError, match="unchain"):
        f(variable(dz, 1) * 3)


def test_an_inner_gradient_through_an_arguments_past_is_refused(dz):
    w = dz.Parameter(np.array(3.0))
    f = dz.jit(lambda h: dz.grad([h * h * w], [w])[0])
    assert float(f(variable(dz, 1) * 2)) == 4
    for h in (w, w * 2):
        with pytest.raises(ValueError, match="inside the function"):
            f(h)


def test_a_gradient_follows_the_index_as_it_was(dz):
    w, index = dz.Parameter(np.zeros(3)), np.array([0])
    y = dz.jit(lambda index: w[index] * 2)(index)
    index[0] = 2
    assert dz.grad([y], [w])[0].data.tolist() == [2, 0, 0]


@pytest.mark.parametrize(("create_graph", "right"), [(False, 12), (True, 36)])
def test_an_inner_gradient_has_a_graph_only_if_asked(dz, create_graph, right):
    x = variable(dz, 2)
    y = dz.jit(lambda x: x * dz.grad([x**3], [x], create_graph)[0])(x)
    assert [float(dz.grad([y], [x], again)[0]) for again in (False, True)] == [right] * 2


@pytest.mark.parametrize("create_graph", [False, True])
def test_a_result_made_under_no_grad_passes_no_gradient(dz, create_graph):
    def f(x):
        with dz.no_grad():
            y = x * x + 1
        return y, x * 2 + 1

    x = variable(dz, 3)
    a, b = dz.jit(f)(x)
    (a + b).backward(create_graph=create_graph)
    assert a.creator is None and float(x.grad) == 2


VIEWS = {
    "copy of a view": lambda F, x: F.copy(x.T),
    "view of a copy": lambda F, x: F.copy(x).T,
    "slice of an identity": lambda F, x: (x * 1)[0],
    "stopped identity": lambda F, x: F.stop_gradient(-F.neg(x)),
}


@pytest.mark.parametrize("name", VIEWS)
def test_a_new_array_shares_no_memory(dz, name):
    x = dz.Variable(np.ones((2, 3)))
    assert not np.shares_memory(dz.jit(lambda x: VIEWS[name](dz.functions, x))(x).data, x.data)


def test_many_results_share_their_backward_kernel(dz):
    f, x = dz.jit(lambda x: [dz.functions.sin(x + i) for i in range(2, 30)]), variable(dz, 1)
    assert_close(dz.grad(f(x), [x])[0].data, np.cos(np.arange(3, 31)).sum())
    assert f.trace(x).backward.source.count("void kernel") == 1


# Functions that declare nothing

NOTEBOOKS = {
    "dict": (dict, lambda notes, x: notes.update(x=x), lambda notes: notes["x"]),
    "list": (list, list.append, lambda notes: notes[0]),
    "nested": (lambda: {"xs": []}, lambda n, x: n["xs"].append(x), lambda n: n["xs"][0]),
    "object": (SimpleNamespace, lambda notes, x: setattr(notes, "x", x), lambda notes: notes.x),
}


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_each_call_keeps_its_own_notes(dz, name):
    new, write, read = NOTEBOOKS[name]

    class Square(dz.Function):
        def __init__(self):
            self.notes = new()

        def forward(self, x):
            write(self.notes, x)
            return x * x

        def backward(self, gy):
            return gy * 2 * read(self.notes)

    f, xs = dz.jit(lambda x: Square()(x)), [variable(dz, x) for x in (1, 5, 7)]
    assert [float(g) for g in dz.grad([f(x) for x in xs], xs)] == [2, 10, 14]


def test_it_runs_once_a_call_and_the_same_object_runs_backward(dz):
    log = []

    class Dropout(dz.Function):
        def __init__(self, log):
            self.log, self.rng = log, np.random.default_rng()

        def forward(self, x):
            self.log.append(self)
            self.mask = self.rng.random(x.shape)
            return x * self.mask

        def backward(self, gy):
            self.log.append(self)
            return gy * self.mask

    f, x = dz.jit(lambda x: Dropout(log)(x) + Dropout(log)(x)), dz.Variable(np.ones(8))
    masks = []
    for _ in range(3):
        log.clear()
        y = f(x)
        assert_close(dz.grad([y], [x])[0].data, y.data)
        assert len(log) == 4 and set(log[:2]) == set(log[2:]) and log[0] is not log[1]
        masks.append(y.data[0])
    assert len(set(masks)) == 3


def test_it_sees_only_real_values(dz):
    class Cholesky(dz.Function):
        def forward(self, a):
            return np.linalg.cholesky(a)

    assert_agrees(dz, lambda a: Cholesky()(a @ a.T + np.eye(3)) * 2, weights((3, 3), 0))


def test_it_may_change_a_copy_in_place(dz):
    class Double(dz.Function):
        def forward(self, x):
            x *= 2
            return x

    assert_agrees(dz, lambda x: Double()(dz.functions.copy(x * 1)) + x, variable(dz, [1, 2]))


def test_it_may_give_a_parameter_a_new_array(dz):
    w = dz.Parameter(np.array(1.0))

    class Bump(dz.Function):
        def forward(self, x):
            w.data = np.array(w.data + 1)
            return x

    f = dz.jit(lambda x: [x * w, Bump()(x) * 0 + x * w])
    assert [float(y) for _ in range(3) for y in f(5.0)] == [5, 10, 10, 15, 15, 20]


def test_it_runs_in_the_mode_in_which_it_was_called(dz):
    class Mode(dz.Function):
        def forward(self, x):
            return x + dz.Config.train

    assert_agrees(dz, dz.test_mode()(lambda x: Mode()(x)), np.zeros(1))


def test_a_declared_function_of_your_own_is_fused(dz):
    class Cube(dz.Elementwise):
        formula = "{0} * {0} * {0}"

        def forward(self, x):
            return x**3

        def backward(self, gy):
            return gy * 3 * self.inputs[0] ** 2

    f, x = dz.jit(lambda x: Cube()(x) + Cube()(x)), variable(dz, 2)
    assert (float(f(x)), float(dz.grad([f(x)], [x])[0])) == (16, 24)
    assert repr(f.trace(x).forward) == "kernel[Cube Add]"


def test_a_subclass_that_changes_only_backward_is_opaque(dz):
    class Leaky(dz.functions.ReLU):
        def backward(self, gy):
            return gy * np.where(self.inputs[0].data > 0, 1.0, 0.5)

    x = variable(dz, [-1, 1])
    assert dz.grad([dz.jit(lambda x: Leaky()(x) * 2)(x)], [x])[0].data.tolist() == [1, 2]


# Random numbers


def test_another_thread_may_draw_during_tracing(dz):
    layer = dz.layers.Conv2d(1, 1, in_channels=1)

    def f(x):
        thread = threading.Thread(target=np.random.rand)
        thread.start()
        thread.join()
        return layer(x) * 2

    assert_agrees(dz, f, np.ones((1, 1, 2, 2)))


@pytest.mark.parametrize(
    "f",
    [lambda x: x if np.random.rand() < 0.5 else -x, lambda x: x[np.random.permutation(4)]],
    ids=["branch", "index"],
)
def test_a_random_choice_is_refused(dz, f):
    with pytest.raises(ValueError, match="np.random"):
        dz.jit(f)(np.arange(4.0))


def test_a_lazy_graph_may_hold_a_compiled_call_on_a_parameter(dz):
    w, p = dz.Parameter(np.array(3.0)), dz.placeholder()
    y = p * dz.jit(lambda w: dz.functions.exp(w) * w)(w)
    nodes = [y, *dz.grad([y], [w])]
    w.data = np.array(1.0)
    assert_close(dz.evaluate(nodes, {p: 2.0}), [2 * np.e, 4 * np.e])
