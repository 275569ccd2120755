"""Lazy graphs against eager mode: every function of the table, and the passes on random graphs."""

import contextlib
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from tests.framework.harness import about, assert_close, on_steps
from tests.framework.table import TABLE, is_float_array

# `accuracy` is no node of a graph, and looks at values at once.
on_rows = pytest.mark.parametrize(
    "row", [row for row in TABLE if row.name != "accuracy"], ids=lambda row: row.name
)

NEEDS_LABELS = {"softmax_cross_entropy_simple"}  # as an array, with which it indexes
FIXES_THE_BATCH = {"broadcast_to", "col2im", *NEEDS_LABELS}  # by another argument
# In some of their cases these compute with the size of axis 0 in Python, and so must refuse.
COUNTS_ROWS = {
    "squeeze",
    "stack",
    "unstack",
    "var",
    "std",
    "mean_squared_error_simple",
    "tensordot",
    "concat",
    "split",
    "attention",
    "attention_weights",
}


def arrays_in(row, case):
    """The positions of the arguments that can be fed: values, labels and indices, but no masks."""
    kinds = "f" if row.name in NEEDS_LABELS else "fiu"
    return [
        i for i, a in enumerate(case.args) if isinstance(a, np.ndarray) and a.dtype.kind in kinds
    ]


def derive(dz, row, case, variables):
    """Call the function on `variables`, by position. Return y and two orders of gradients."""
    args = [variables.get(i, arg) for i, arg in enumerate(case.args)]
    with contextlib.nullcontext() if case.train else dz.test_mode():
        y = getattr(dz.functions, row.name)(*args, **case.kwargs)
    xs, sin = [variables[i] for i in case.places], dz.functions.sin
    ys = y if isinstance(y, list) else [y]
    first = dz.grad([sin(y * 0.7) for y in ys], xs, create_graph=True)  # so each element matters
    return [*ys, *first, *dz.grad([sin(g + 0.3) for g in first], xs)]


def own_statistics(case):
    """Copy the running statistics of a case, which a call of batch_norm changes."""
    return replace(
        case, kwargs={k: v.copy() if is_float_array(v) else v for k, v in case.kwargs.items()}
    )


def eagerly(dz, row, case):
    case = own_statistics(case)
    np.random.seed(0)
    variables = {i: dz.Variable(case.args[i].copy()) for i in case.places}
    results = [v.data for v in derive(dz, row, case, variables)]
    return results + [v for v in case.kwargs.values() if is_float_array(v)]


def compare(dz, row, cases, batched=()):
    """Build one graph, and hold it and its simplified form to eager mode on each of `cases`."""
    case, xs = own_statistics(cases[0]), {}
    for i in arrays_in(row, case):
        shape = case.args[i].shape
        xs[i] = dz.placeholder((None, *shape[1:]) if i in batched else shape, case.args[i].dtype)
    nodes = derive(dz, row, case, xs)
    graphs = [nodes, dz.simplify(nodes)] if hasattr(dz, "simplify") else [nodes]
    statistics = {name: v for name, v in case.kwargs.items() if is_float_array(v)}

    for fed in cases:
        right = eagerly(dz, row, fed)
        for graph in graphs:
            for name, array in statistics.items():
                array[...] = fed.kwargs[name]
            np.random.seed(0)
            got = dz.evaluate(graph, {x: fed.args[i] for i, x in xs.items()})
            for a, b in zip([*got, *statistics.values()], right, strict=True):
                assert a.dtype == b.dtype
                assert_close(a, b, 1e-9 if a.dtype == np.float64 else 1e-4)
            for node, array in zip(graph, got):
                assert (node.dtype, node.ndim) == (array.dtype, array.ndim)
                assert all(size in (None, n) for size, n in zip(node.shape, array.shape))


def resized(case, batched, size):
    """The case with `size` rows in the arguments `batched`, each a little unlike the others."""
    args = list(case.args)
    for i in batched:
        args[i] = args[i][np.arange(size) % len(args[i])]
        if is_float_array(args[i]):
            args[i] = (args[i].T * np.linspace(0.9, 1, size)).T
    return replace(case, args=tuple(args))


def with_open_batch(dz, row, case):
    """Find the most arguments whose axis 0 may change together, by asking eager mode."""
    first, *others = arrays_in(row, case)
    rows = case.args[first].shape[:1]
    if rows in [(), (0,)]:
        return None
    alike = [i for i in others if case.args[i].shape[:1] == rows]
    for count in range(len(alike), -1, -1):
        for chosen in combinations(alike, count):
            cases = [resized(case, (first, *chosen), size) for size in (1, 7)]
            with contextlib.suppress(ValueError, IndexError):
                for fed in cases:
                    eagerly(dz, row, fed)
                return cases, (first, *chosen)
    return None


@on_rows
def test_fixed_shapes(dz, row):
    for case in row.cases():
        with about(row, case):
            compare(dz, row, [case])


@on_rows
def test_open_batch(dz, row):
    trials = [(case, found) for case in row.cases() if (found := with_open_batch(dz, row, case))]
    assert bool(trials) != (row.name in FIXES_THE_BATCH)
    refusals = [TypeError] if row.name in COUNTS_ROWS else []
    for case, found in trials:
        with about(row, case), contextlib.suppress(*refusals):
            compare(dz, row, *found)


def test_accuracy_asks_for_values(dz):
    with pytest.raises(TypeError, match="needs a value"):
        dz.functions.accuracy(dz.placeholder((2, 2)), np.arange(2))


PROGRAMS = {  # each takes a matrix of two columns
    "concat columns": lambda F, x: F.concat([x, x * x], axis=1),
    "concat rows": lambda F, x: F.concat([x, x * x], axis=0),
    "split": lambda F, x: F.split(x, 2, axis=1)[1],
    "where": lambda F, x: F.where(x > 0, x * x, -x),
    "abs and sqrt": lambda F, x: F.sqrt(F.abs(x)),
    "gather rows": lambda F, x: F.gather(x, [0, 0]),
    "gather by argmax": lambda F, x: F.gather(x, F.argmax(x, axis=1), axis=1),
    "stop_gradient": lambda F, x: x * F.stop_gradient(x),
    "softmax": lambda F, x: F.softmax(x) * np.array([1.0, 3.0]),
    "row norms": lambda F, x: x / F.sqrt(F.sum(x * x, axis=1, keepdims=True)),
    "every pair of rows": lambda F, x: x @ x.T,
    "every other row": lambda F, x: x[::2],
}


@on_steps(64)
@pytest.mark.parametrize("name", PROGRAMS)
def test_programs_on_an_open_batch(dz, name):
    def orders(x):
        y = PROGRAMS[name](dz.functions, x)
        (gx,) = dz.grad([y * y * y], [x], create_graph=True)
        return [y, gx, *dz.grad([gx * gx], [x]), *dz.grad([y], [x])]

    x = dz.placeholder((None, 2))
    nodes = orders(x)
    for rows in (1, 3, 14):
        array = np.random.default_rng(rows).standard_normal((rows, 2))
        for got, right in zip(dz.evaluate(nodes, {x: array}), orders(dz.Variable(array))):
            assert_close(got, right.data)


# The passes, on random graphs.

PASSES = ["fold_constants", "drop_identities", "share_subexpressions", "remove_dead_code"]
NUMBERS = [0.0, -0.0, 1.0, 1.0, 1, -1.0, 2.0, 2]
AWKWARD = [0.0, -0.0, 1.0, -1.5, np.inf, -np.inf, np.nan, 1e30]


def without_gradient(dz, operation, *operands):
    with dz.no_grad():
        return operation(*operands)


OPERATIONS = [  # each takes the framework, two nodes and a number
    lambda dz, a, b, c: a + b,
    lambda dz, a, b, c: b + a,
    lambda dz, a, b, c: a - b,
    lambda dz, a, b, c: a * b,
    lambda dz, a, b, c: a / (b * b + 1),
    lambda dz, a, b, c: a * c,
    lambda dz, a, b, c: c * a,
    lambda dz, a, b, c: a + c,
    lambda dz, a, b, c: a / (c or 1),
    lambda dz, a, b, c: c / (a * a + 1),
    lambda dz, a, b, c: a * dz.functions.cos(dz.functions.sub(c, 1.0)),
    lambda dz, a, b, c: dz.functions.neg(-a),
    lambda dz, a, b, c: a**1,
    lambda dz, a, b, c: a**2,
    lambda dz, a, b, c: dz.functions.copy(a),
    lambda dz, a, b, c: dz.functions.tanh(a),
    lambda dz, a, b, c: dz.functions.leaky_relu(a, c),
    lambda dz, a, b, c: dz.functions.astype(a, np.float32),
    lambda dz, a, b, c: dz.functions.stop_gradient(a),
    lambda dz, a, b, c: dz.functions.where(a > b, a, c),
    lambda dz, a, b, c: dz.functions.sum(a),
    lambda dz, a, b, c: dz.functions.mean(a, axis=0 if a.ndim else None),
    lambda dz, a, b, c: without_gradient(dz, dz.functions.mul, a, c),
    lambda dz, a, b, c: -without_gradient(dz, dz.functions.neg, a),
]


class RandomGraph:
    """Operations on earlier results, often repeated, and then a gradient of some of them."""

    def __init__(self, dz, seed):
        self.rng = rng = np.random.default_rng(seed)
        shapes = [((), np.float64), ((3,), np.float32), ((None, 3), np.float64)]
        self.xs = [dz.placeholder(*kind) for kind in shapes]
        self.changing = [dz.Parameter(np.array(1.0)), np.array(1.0), np.ones(3)]
        self.nodes = [*self.xs, *(self.xs[0] * leaf for leaf in self.changing)]
        calls = []
        for _ in range(14):
            if calls and rng.random() < 0.3:
                operation, a, b, c = self.pick(calls)
                calls.append(
                    self.pick([(operation, a, b, c), (operation, b, a, self.pick(NUMBERS))])
                )
            else:
                calls.append(tuple(map(self.pick, (OPERATIONS, self.nodes, self.nodes, NUMBERS))))
            operation, *operands = calls[-1]
            self.nodes.append(operation(dz, *operands))
        self.outputs = self.nodes[-5:] + dz.grad(self.nodes[-3:], self.xs[:1])

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def feed(self, values):
        """Change the parameter and the arrays, which are not fixed, and draw a feed."""
        for leaf in self.changing:
            np.asarray(leaf)[...] = self.rng.choice(values, leaf.shape)
        return {
            x: self.rng.choice(values, [size or 4 for size in x.shape]).astype(x.dtype)
            for x in self.xs
        }


def run(program, feed):
    """Run the program's own list of nodes, in the order given."""
    values = dict(feed)
    for node in program.nodes:
        values.update(zip(node.outputs, node.run(*[values.get(x, x.data) for x in node.inputs])))
    return [values.get(y, y.data) for y in program.outputs]


@on_steps(65)
@pytest.mark.parametrize("name", PASSES)
def test_each_pass_keeps_every_bit_of_every_value(dz, name):
    removed = 0
    for seed in range(40):
        graph = RandomGraph(dz, seed)
        before = dz.lazy.Program.of(graph.nodes + graph.outputs)
        before.outputs = graph.outputs  # which leaves some functions dead
        after = getattr(dz.lazy, name)(before)
        removed += len(before.functions) - len(after.functions)
        for values in (AWKWARD, np.linspace(-2, 2, 50)):
            feed = graph.feed(values)
            with np.errstate(all="ignore"):
                pairs = list(zip(run(after, feed), dz.evaluate(graph.outputs, feed), strict=True))
            for got, right in pairs:
                np.testing.assert_array_equal(got, right, f"seed {seed}", strict=True)
                assert (np.signbit(got) == np.signbit(right))[~np.isnan(right)].all(), seed
    assert removed >= 40


@on_steps(65)
def test_simplify_keeps_gradients(dz):
    for seed in range(40):
        graph = RandomGraph(dz, seed)
        xs, feed = [*graph.xs, graph.changing[0]], graph.feed(np.linspace(-2, 2, 50))
        got, right = (
            dz.evaluate(dz.grad(ys, xs), feed) for ys in (dz.simplify(graph.outputs), graph.outputs)
        )
        for a, b in zip(got, right):
            assert_close(a, b, 1e-4)  # some are float32, and are now added in another order
