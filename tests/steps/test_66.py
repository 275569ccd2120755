"""Compile a function: trace it, and run each chain of elementwise functions as one loop in C.

- Define `jit(f)` at the top level. Its result takes variables, arrays and floats, and gives what
  `f` gives. It traces `f` on placeholders once for each combination of shapes and dtypes.
- The result can be differentiated, reads parameters on every call, and draws new dropout masks.
  Branching on traced data raises a TypeError.
- `jit(f).trace(*args).forward.source` and `.backward.source` are the C, and need no compiler.
- Compile with the command in the environment variable `CC`, or else `cc`, and keep the results
  under `DEZERO_CACHE`. If there is no such command, raise a RuntimeError that says "compiler".
- Define `fuse_updates(optimizer)` at the top level. It returns an optimiser that takes the same
  steps, each in one loop.

The tests that run C skip if there is no compiler.
"""

import os
import shlex
import shutil

import numpy as np
import pytest

from dezero_steps.testing import expect

COMPILER = (shlex.split(os.environ.get("CC", "")) or ["cc"])[0]
runs_c = pytest.mark.skipif(shutil.which(COMPILER) is None, reason="there is no C compiler")


@pytest.fixture(autouse=True)
def temporary_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("DEZERO_CACHE", str(tmp_path_factory.getbasetemp() / "jit"))


def affine(x):
    return x * 2 + 1


def test_a_chain_becomes_one_loop(dz):
    """Neighbouring elementwise functions must share a loop, forward and backward."""
    trace = dz.jit(lambda x: x * dz.functions.tanh(2 * x + 1)).trace(dz.Variable(np.ones(5)))
    for name, source in [("forward", trace.forward.source), ("backward", trace.backward.source)]:
        loops = source.replace("for (", "for(").count("for(")
        expect(f"the loops in the {name} C of x * tanh(2x + 1)", loops, 1)
    expect("whether the forward C calls tanh", "tanh" in trace.forward.source, True)


@runs_c
def test_value_and_gradient(dz):
    """The compiled call must join the graph around it, and use the gradient that it is given."""
    x = dz.Variable(np.array([1.0, -2.0]))
    y = dz.jit(lambda x: x * x * x + x)(x)
    (y * 10).backward()
    expect("x³ + x at [1, -2]", y, [2, -10])
    expect("x.grad for 10 (x³ + x)", x.grad, [40, 130])


@runs_c
def test_it_traces_once_for_each_shape_and_dtype(dz):
    """Keep each trace under its arguments' shapes and dtypes, and not under their values."""
    calls = []
    f = dz.jit(lambda x: calls.append(1) or affine(x))
    for x in [np.ones(2), np.zeros(2), np.ones(3), np.ones(2, np.float32), np.ones(2)]:
        y = f(x)
        expect(f"2x + 1 at {x!r}", y, affine(x))
        expect("its dtype", y.dtype, x.dtype)
    expect("the traces for three kinds of argument", len(calls), 3, wrong={5: "None was kept."})


@runs_c
def test_views_and_odd_shapes(dz):
    """C sees only an address: put a view's elements in order first, and allow for no axes."""
    f, x = dz.jit(affine), np.arange(6.0).reshape(2, 3)
    for array in [x.T, x[:, ::2], x[0, ::-1], np.array(3.0), np.zeros((0, 3))]:
        expect(f"2x + 1 at {array.tolist()}", f(array), affine(array))


@runs_c
def test_broadcasting(dz):
    """A broadcast axis adds nothing to an element's position, and its gradient is summed."""
    a, b = dz.Variable(np.array([[1.0], [2.0]])), dz.Variable(np.array([1.0, 10.0, 100.0]))
    y = dz.jit(lambda a, b: a * b + 1)(a, b)
    y.backward()
    expect("[[1], [2]] * [1, 10, 100] + 1", y, [[2, 11, 101], [3, 21, 201]])
    expect("the column's gradient", a.grad, [[111], [111]])
    expect("the row's gradient", b.grad, [3, 3, 3])


@runs_c
def test_a_loop_ends_at_a_sum(dz):
    """What needs the sum cannot share a loop with what the sum needs."""

    def shares(x):
        h = affine(x)
        return h / h.sum() * 100

    expect("2x + 1 at [0, 1] as percentages", dz.jit(shares)(np.array([0.0, 1.0])), [25, 75])


@runs_c
def test_nan_and_infinity_get_through(dz):
    """`x > 0 ? x : 0` turns nan into 0, and -ffast-math assumes that there is none."""
    y = dz.jit(lambda x: dz.functions.relu(x) * 2)(np.array([np.nan, np.inf, -np.inf]))
    expect("2 relu(x) at [nan, inf, -inf]", y, [np.nan, np.inf, 0])


@runs_c
def test_parameters_and_floats_are_read_on_every_call(dz):
    """A parameter or a float argument is an input of the kernel, and not a number in its text."""
    w = dz.Parameter(np.array(2.0))
    f = dz.jit(lambda x, c: x * w + c)
    f(np.array(3.0), 1.0)
    w.data = np.array(5.0)
    y = f(np.array(3.0), 0.5)
    y.backward()
    frozen = {6.5: "w was frozen at 2.", 16: "c was frozen at 1.", 7: "Both were frozen."}
    expect("3w + c once w is 5 and c is 0.5", y, 15.5, wrong=frozen)
    expect("w.grad", w.grad, 3)


@runs_c
def test_dropout_is_not_frozen(dz):
    """Each call draws a mask, and its backward pass must use that same one."""
    np.random.seed(0)
    f, x = dz.jit(lambda x: dz.functions.dropout(x) * 3), dz.Variable(np.ones(64))
    first, second = f(x), f(x)
    first.backward()
    expect("whether two calls dropped the same", np.array_equal(first.data, second.data), False)
    expect("the gradient of 3 dropout(x) at ones", x.grad, first.data)


def test_branching_on_data_is_an_error(dz):
    """A trace has no values, so following either branch would be a guess."""
    f = dz.jit(lambda x: x if x.sum() > 0 else -x)
    with pytest.raises(TypeError):
        f(np.ones(2))


def test_a_missing_compiler_is_named(dz, monkeypatch):
    """Look for the command in `CC` when a kernel is built, and say plainly if there is none."""
    monkeypatch.setenv("CC", "no-such-command")
    with pytest.raises(RuntimeError, match="compiler"):
        dz.jit(lambda x: x * 66.25 + 1)(np.ones(2))


@runs_c
def test_a_fused_optimiser_takes_the_same_steps(dz):
    """The kernel must store the velocity as well as the parameter, and read the current rate."""
    layer = dz.Layer()
    layer.w = dz.Parameter(np.zeros(2))
    optimizer = dz.fuse_updates(dz.optimizers.MomentumSGD(momentum=0.5).setup(layer))
    for optimizer.lr in [1.0, 1.0, 2.0]:
        layer.w.grad = dz.Variable(np.array([1.0, -2.0]))
        optimizer.update()
    expect("w after rates 1, 1, 2 with momentum 0.5 on gradient [1, -2]", layer.w, [-5.25, 10.5])
