"""Merged products, planned memory and the kernels beyond elementwise ones, against eager mode."""

import copy
import os
import threading
import tracemalloc

import numpy as np
import pytest

from tests.framework.harness import assert_close, weights
from tests.framework.programs import Network, arguments
from tests.framework.test_jit import needs_compiler, shared_cache  # noqa: F401
from tests.framework.test_random_programs import assert_same, train

pytestmark = needs_compiler


@pytest.fixture(params=["copied", "loose"])
def sizes(request, dz, monkeypatch):
    """Run a test twice, the second time with every array taken for a big one."""
    if request.param == "loose":
        monkeypatch.setattr(dz.compiler.workspace, "BIG", 0)
        monkeypatch.setattr(dz.compiler.threads, "WORK_PER_THREAD", 1)


@pytest.mark.parametrize("seed", range(int(os.environ.get("DEZERO_SEEDS", 6))))
def test_random_networks(dz, seed, sizes):
    def planned(program):
        fast = dz.jit(program)
        assert type(fast.trace(*arguments(dz, seed)).forward) is dz.compiler.schedule.Schedule
        return fast

    assert_same(
        list(train(dz, seed, planned, Network)), list(train(dz, seed, lambda f: f, Network))
    )


def two_layers(dz):
    W = dz.Parameter(weights((3, 3), 0))
    return W, lambda x: dz.functions.tanh(dz.functions.tanh(x @ W) @ W).T


def test_results_and_gradients_that_are_kept_never_change(dz, sizes):
    _, f = two_layers(dz)
    fast, kept, right = dz.jit(f), [], []
    for seed in range(4):
        for g, into in [(fast, kept), (f, right)]:
            x = dz.Variable(weights((2, 3), seed))
            y = g(x)
            y.backward(create_graph=seed == 1)
            into += [y.data, x.grad.data]
    assert_same(kept, right)


def test_a_view_that_is_kept_keeps_its_memory_and_a_dropped_result_gives_it_back(dz):
    fast, x = dz.jit(lambda x: x * x + 1), weights((300, 300), 0)
    corner = fast(x).data[:2, :2]
    addresses = {fast(x + i).data.ctypes.data for i in range(5)}
    assert_close(corner, x[:2, :2] ** 2 + 1)
    assert len(addresses) == 1


def test_a_graph_of_gradients_and_a_copy_outlast_their_call(dz, sizes):
    W, f = two_layers(dz)

    def slopes(g):
        x = dz.Variable(weights((2, 3), 1))
        (gx,) = dz.grad([g(x)], [x], create_graph=True)
        x2, y2 = copy.deepcopy((x, g(x)))
        for seed in range(3):  # these borrow the workspaces again
            g(dz.Variable(weights((2, 3), 2, seed))).backward()
        return [s.data for s in dz.grad([gx * gx], [x, W]) + dz.grad([y2], [x2])]

    assert_same(slopes(dz.jit(f)), slopes(f))


def test_threads_never_share_a_workspace(dz, sizes):
    _, f = two_layers(dz)
    fast, wrong = dz.jit(f), []

    def work(seed):
        x = dz.Variable(weights((40, 3), seed))
        right = dz.grad([f(x) ** 2], [x])[0].data
        wrong.append(
            max(abs(dz.grad([fast(x) ** 2], [x])[0].data - right).max() for _ in range(50))
        )

    threads = [threading.Thread(target=work, args=[seed]) for seed in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(wrong) == 4 and max(wrong) < 1e-12


def test_a_training_step_allocates_no_activations(dz):
    W, f = two_layers(dz)
    fast, x = dz.jit(lambda x: f(x).sum()), weights((50_000, 3), 0)
    fast(x).backward()
    tracemalloc.start()
    fast(x).backward()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 10


@pytest.mark.parametrize(("name", "units"), [("exp", 2), ("tanh", 3)])
def test_our_elementary_functions_are_within_a_few_units_in_the_last_place(dz, name, units):
    tiny = np.logspace(-40, 1, 2000)
    x = np.float32([*np.linspace(-110, 88.7, 20_001), *tiny, *-tiny])
    f, right = dz.jit(getattr(dz.functions, name)), getattr(np, name)(np.float64(x))
    assert (abs(f(x).data - right) <= units * abs(np.spacing(np.float32(right)))).all()
    odd = np.resize(np.float32([np.nan, np.inf, -np.inf, 200, -0.0]), x.shape)
    with np.errstate(over="ignore"):
        np.testing.assert_array_equal(f(odd).data, getattr(np, name)(odd))


def test_softmax_keeps_a_nan_and_a_mask_and_a_stray_label_is_refused(dz):
    F, x = dz.functions, np.array([[0, -np.inf, 1000], [1, np.nan, 0]])
    np.testing.assert_array_equal(dz.jit(F.softmax)(x).data, [[0, 0, 1], [np.nan] * 3])
    loss = dz.jit(F.softmax_cross_entropy)
    with pytest.raises(ValueError, match="label -1 is not among"):
        loss(np.zeros((2, 3)), np.array([0, -1]))
    assert_close(loss(np.zeros((2, 3)), np.array([0, 1])).data, np.log(3))
