"""The engine on graphs that nobody wrote by hand: random ones, a very deep one, a very wide one.

The reference for random graphs is the complex step. For a function made of smooth operations,
f(x + ih) = f(x) + ih f'(x) up to terms in h², so with a tiny h the imaginary part gives the slope
to full precision. That needs only NumPy: no graph, no ordering and no derivative rules.
"""

import gc
import weakref
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dezero_steps import catalog

H = 1e-40
LIMIT = 20  # a program skips any instruction whose result is larger, so that nothing overflows
DEPTH = 100_000
BRANCHES = 8_000

# Each takes a library (NUMPY, or a snapshot's) and two values, and returns its new values.
FUNCTIONS = {
    "add": lambda lib, a, b: [lib.add(a, b)],
    "square": lambda lib, a, b: [lib.square(a)],
    "exp": lambda lib, a, b: [lib.exp(a)],
    "mix": lambda lib, a, b: lib.mix(a, b),
}
OPERATORS = {
    "a + b": lambda lib, a, b: [a + b],
    "a - b": lambda lib, a, b: [a - b],
    "a * b": lambda lib, a, b: [a * b],
    "-a": lambda lib, a, b: [-a],
    "a ** 3": lambda lib, a, b: [a**3],
    "2 ** a": lambda lib, a, b: [2**a],
    "2 - a": lambda lib, a, b: [2 - a],
    "a / 4": lambda lib, a, b: [a / 4],
    "array * a": lambda lib, a, b: [np.array(0.5) * a],
    "3 / (1 + a * a)": lambda lib, a, b: [3 / (1 + a * a)],
    "a / (1 + b * b)": lambda lib, a, b: [a / (1 + b * b)],
    "(1 + a * a) ** b": lambda lib, a, b: [(1 + a * a) ** b],
}
INSTRUCTIONS = FUNCTIONS | OPERATORS
NUMPY = SimpleNamespace(
    add=np.add, square=np.square, exp=np.exp, mix=lambda a, b: (a * 0.5 - b, a * 0.25 + b * 0.75)
)


def on_steps(*numbers):
    """Run a test on these steps, and on the last."""
    steps = dict.fromkeys([*map(catalog.get_step, numbers), catalog.steps()[-1]])
    return pytest.mark.parametrize("step", steps, ids=lambda step: step.module_name)


def library(dz):
    """A snapshot's functions, with one of a user's own that has two inputs and two outputs."""

    class Mix(dz.Function):
        def forward(self, a, b):
            return NUMPY.mix(a, b)

        def backward(self, gy0, gy1):
            return gy0 * 0.5 + gy1 * 0.25, gy1 * 0.75 - gy0

    return SimpleNamespace(add=dz.add, square=dz.square, exp=dz.exp, mix=lambda a, b: Mix()(a, b))


def run(program, lib, inputs):
    """Every value of a program, inputs first. Each instruction reads any two earlier values."""
    values = list(inputs)
    for name, i, j in program:
        values.extend(INSTRUCTIONS[name](lib, values[i], values[j]))
    return values


@st.composite
def cases(draw, step):
    """Input arrays, and a program in the operations that the step has."""
    shape = draw(st.sampled_from([(), (3,), (2, 2)]))
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    inputs = [np.array(rng.uniform(-1, 1, shape)) for _ in range(draw(st.integers(1, 3)))]
    names = list(INSTRUCTIONS if step.number >= 22 else FUNCTIONS)
    program, values = [], list(inputs)
    for _ in range(draw(st.integers(3, 20))):
        # Reading mostly recent values gives paths that part and meet again, at unequal lengths.
        back = st.integers(1, min(4, len(values))) | st.integers(1, len(values))
        name, i, j = draw(st.sampled_from(names)), -draw(back), -draw(back)
        results = INSTRUCTIONS[name](NUMPY, values[i], values[j])
        if np.abs(results).max() <= LIMIT:
            program.append((name, i, j))
            values.extend(results)
    return inputs, program


def slopes(program, inputs, output=-1):
    """The slope of one of a program's values in each input. Every operation is elementwise."""
    found = []
    for nudged in inputs:
        points = [x + (1j * H if x is nudged else 0j) for x in inputs]
        found.append(run(program, NUMPY, points)[output].imag / H)
    return np.array(found)


def assert_gradients(variables, right):
    got = [np.zeros_like(x.data) if x.grad is None else np.asarray(x.grad) for x in variables]
    np.testing.assert_allclose(np.array(got), right, rtol=1e-7, atol=1e-7, strict=True)


seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)


@on_steps(16, 22)
@seeded
@given(data=st.data())
def test_a_random_graph_has_the_reference_value_and_gradients(step, data):
    dz = step.load()
    inputs, program = data.draw(cases(step))
    xs = [dz.Variable(x.copy()) for x in inputs]
    y = run(program, library(dz), xs)[-1]  # the values that y does not need may now be freed
    y.backward()

    np.testing.assert_allclose(y.data, run(program, NUMPY, inputs)[-1], rtol=1e-12, atol=1e-12)
    assert_gradients(xs, slopes(program, inputs))
    np.testing.assert_array_equal([x.data for x in xs], inputs)


@on_steps(16, 22)
@seeded
@given(data=st.data())
def test_two_passes_over_one_random_graph_add_up(step, data):
    dz = step.load()
    inputs, program = data.draw(cases(step))
    xs = [dz.Variable(x.copy()) for x in inputs]
    values = run(program, library(dz), xs)
    first = data.draw(st.integers(len(xs), len(values) - 1))
    values[first].backward()
    values[-1].backward()

    assert_gradients(xs, slopes(program, inputs, first) + slopes(program, inputs))


def counting_function(dz):
    """A class for x + 1, and how many times the backward of each of its objects has run."""
    runs = Counter()

    class AddOne(dz.Function):
        def forward(self, x):
            return x + 1

        def backward(self, gy):
            runs[id(self)] += 1  # the object itself, as a key, would keep the graph alive
            return gy

    return AddOne, runs


def deep_chain(dz):
    add_one, runs = counting_function(dz)
    x = y = dz.Variable(np.zeros(1))
    for _ in range(DEPTH):
        y = add_one()(y)
    return x, y, runs


@on_steps(8)
def test_a_deep_chain_needs_no_recursion(step):
    x, y, runs = deep_chain(step.load())
    if step.number == 8:
        y.grad = np.ones(1)  # the default gradient comes a step later
    y.backward()
    assert y.data.tolist() == [DEPTH]
    assert np.asarray(x.grad).tolist() == [1]
    assert Counter(runs.values()) == {1: DEPTH}

    far_end = weakref.ref(x)
    del x, y
    gc.collect()
    assert far_end() is None


@on_steps(17)
@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
def test_a_deep_chain_is_freed_without_the_collector(step):
    gc.disable()
    try:
        x, y, _ = deep_chain(step.load())
        y.backward()
        far_end = weakref.ref(x)
        del x
        assert far_end() is not None
        del y
        assert far_end() is None
    finally:
        gc.enable()


@on_steps(16)
def test_each_backward_of_a_wide_graph_runs_once(step):
    dz = step.load()
    add_one, runs = counting_function(dz)
    x = dz.Variable(np.zeros(1))
    trunk = add_one()(x)
    y = add_one()(trunk)
    for _ in range(BRANCHES - 1):
        y = dz.add(y, add_one()(trunk))
    y.backward()

    assert np.asarray(x.grad).tolist() == [BRANCHES]
    assert Counter(runs.values()) == {1: BRANCHES + 1}
