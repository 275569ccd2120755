"""Plan a whole training step: merge its matrix products, and lay out its memory and calls once.

The parts name pieces of the course's design, and find them in any module of `compiler`, as step
66 did. If your `jit` has a design of its own, only the tests that call `jit` itself are run.
A function that does not declare `describe` is opaque, and spoils a plan. So if you passed over
the optional parts `reductions`, `rearranging` and `indexing` of step 64, do them first.
"""

import copy
import importlib
import os
import pkgutil
import shutil
import tracemalloc
import weakref
from types import SimpleNamespace

import numpy as np
import pytest

from dezero_steps.testing import expect, part, supply

CC = os.environ.get("CC", "").strip() or "cc"
HAS_COMPILER = shutil.which(CC) or shutil.which(CC.split()[0])
runs_c = pytest.mark.skipif(not HAS_COMPILER, reason="there is no C compiler")
BIG = (300, 100)  # 240,000 bytes of float64


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    """One cache for all, so that each kernel is compiled once."""
    monkeypatch.setenv("DEZERO_CACHE", str(tmp_path_factory.getbasetemp() / "jit"))


def piece(dz, name):
    package = importlib.import_module(f"{dz.__name__}.compiler")
    found = dict(vars(package))
    for module in pkgutil.iter_modules(getattr(package, "__path__", [])):
        found |= vars(importlib.import_module(f"{package.__name__}.{module.name}"))
    if not {"Loop", "make_steps", "Trace"} <= set(found):
        pytest.skip("this jit has a design of its own")
    assert name in found, f"No module of `compiler` defines `{name}`."
    return found[name]


def numbers(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).uniform(-1, 1, shape)


def blanks(dz, *shapes):
    return [dz.placeholder(shape) for shape in shapes]


def program_of(dz, *ys):
    return dz.lazy.passes.Program.of(ys)


def nodes_of(program):
    return [f.node for f in program.functions]


def effect(dz, x):
    """Pass x through a function that is not pure."""

    class Effect(dz.Function):
        repeatable = False

        def forward(self, x):
            x += 1
            return x.copy()

        def describe(self, x):
            return SimpleNamespace(shape=x.shape, dtype=x.dtype)

    return Effect()(x)


def products(dz, nodes):
    kinds = (dz.functions.MatMul, dz.functions.Linear)
    return sum(isinstance(getattr(node, "f", None), kinds) for node in nodes)


def after_pass(dz, rewrite, xs, ys):
    """Check that a pass keeps the values and a sound order, and return the new nodes."""
    program = rewrite(program_of(dz, *ys))
    late = {y for node in nodes_of(program) for y in node.outputs}
    for node in nodes_of(program):
        assert late.isdisjoint(node.inputs), "A node comes before one whose result it reads."
        late -= set(node.outputs)

    def values(outputs):
        return dz.evaluate(outputs, {x: numbers(*x.shape, seed=i) for i, x in enumerate(xs)})

    for i, (got, right) in enumerate(zip(values(program.outputs), values(ys), strict=True)):
        expect(f"output {i} after the pass", got, right)
    return nodes_of(program)


def schedule(dz, xs, handed, lent=()):
    return piece(dz, "Schedule")(nodes_of(program_of(dz, *handed, *lent)), xs, handed, lent)


def allocated(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def two_layers(dz):
    W = dz.Parameter(numbers(3, 3))
    return W, lambda x: dz.functions.tanh(x @ W) @ W


part(
    "patch",
    """
    Let a pass put several new nodes in the place of one (lesson 78).

    - In a `with building():` block every call becomes a node, even a call on parameters alone.
    - `patch(program, better)` takes a dict from some of a program's values to new lazy variables,
      which are computed from its other values. It returns a program that uses those in their
      place, and leaves the old graph as it is. Settle each of the program's values in turn:

      1. An input of the program stands for itself, even if it has a node, as a value that was
         saved for a backward pass has. So does a variable with no node, such as a new number.
      2. If y is in `better`, settle `better[y]`, and y stands for what that stands for.
      3. Otherwise settle the inputs of y's node, and then add that node: as it is if they all
         stand for themselves, or else a copy on their stand-ins, made as in step 65's `rewrite`.

      Use a stack, since a long chain is too deep for recursion. Last, drop the nodes that are pure
      and that nothing needs.
    - Give `Program` a dict `moved`, empty by default. `patch` fills it with the stand-in of each
      old value. What an earlier patch had moved is followed on to its newest stand-in.
    """,
    covers="Builder building patch live Program.moved",
    where={
        "compiler/patching.py": "Make the file, with `building` and `patch`.",
        "lazy/passes.py": "Add `Program.moved`.",
    },
)


def test_building_makes_a_node_of_a_call_on_a_parameter(dz):
    """Otherwise the call would run now, and keep today's weights for ever."""
    w = dz.Parameter(np.array(2.0))
    with piece(dz, "building")():
        y = w * w
    expect("whether w * w has a node", getattr(y, "node", None) is not None, True)
    expect("w * w after the block", w * w, 4)


def test_what_a_new_node_needs_is_brought_forward(dz):
    """x * x stood before x + 1, but is now computed from it, as (x + 1)(x - 1) + 1."""
    patch, x = piece(dz, "patch"), dz.placeholder((3,))
    square = x * x
    y, later = dz.functions.sin(square), x + 1
    better = {square: later * (x - 1) + 1}
    nodes = after_pass(dz, lambda program: patch(program, better), [x], [y, later])
    expect("the nodes that are left", len(nodes), 5, wrong={6: "One is unused, or there twice."})
    expect("whether the old sine still reads the old square", y.node.inputs[0] is square, True)


def test_moved_follows_a_value_through_two_patches(dz):
    """The backward pass knows values only as they were traced."""
    patch, x = piece(dz, "patch"), dz.placeholder((3,))
    double = x + x
    y = dz.functions.sin(double)
    once = patch(program_of(dz, y), {double: x * 2})
    twice = patch(once, {once.moved[double]: x / 0.5})
    expect("whether y has moved to the last output", twice.moved[y] is twice.outputs[0], True)


def test_an_effect_stays_though_nothing_reads_it(dz):
    """Batch norm must go on moving its statistics."""
    patch, x = piece(dz, "patch"), dz.placeholder((3,))
    program = program_of(dz, effect(dz, x), y := x + x)
    program.outputs = [y]
    expect("the nodes that are left", len(patch(program, {y: x * 2}).functions), 2)


def test_a_long_chain_can_be_patched(dz):
    """Here the first value needs 1,200 new nodes, one behind another."""
    patch, x = piece(dz, "patch"), dz.placeholder(())
    y, chain = x * 1201, x
    for _ in range(1200):
        chain = chain + x
    expect("the nodes", len(patch(program_of(dz, y), {y: chain}).functions), 1200)


part(
    "outer",
    """
    - A node is a *product* if its function is `MatMul`, or `Linear` with no bias, and both its
      inputs are matrices with the dtype of its result.
    - Define the pass `spread_outer_products(program)`. It patches each product of a column (n, 1)
      and a row (1, m) into a broadcast `*`, which can join a loop.
    """,
    covers="is_matmul is_product spread_outer_products",
    where={"compiler/products.py": "Make the file, with `spread_outer_products`."},
)


def test_a_column_times_a_row_is_no_product(dz):
    """Only an inner size of 1 leaves nothing to sum. A row times a column is a real product."""
    spread = piece(dz, "spread_outer_products")
    column, row = xs = blanks(dz, (3, 1), (1, 3))
    ys = [column @ row, dz.functions.linear(column, row), row @ column]
    expect("the products that are left of three", products(dz, after_pass(dz, spread, xs, ys)), 1)


part(
    "columns",
    """
    Give `Function` a class attribute `is_view = False`. Set it on the classes behind indexing,
    `reshape`, `transpose`, `expand_dims`, `flatten` and `broadcast_to` (lesson 78b).

    Define the pass `merge_columns(program)`: x @ A and x @ B become slices of one product,
    x @ concat([A, B], 1).

    1. A value is *computed* if a node makes it, unless that is a view of one that is not computed.
    2. Take the products that are *small*, of at most 2**22 multiplications, and whose right input
       is not computed. Group them by their left input and by their *stretch*, which is the number
       of nodes before them that are not pure.
    3. Merge each group of two or more. Join the same matrices only once for all the groups of a
       stretch. An effect may change them, so the next stretch needs a join of its own.
    """,
    covers="""
    Function.is_view functions/indexing.py functions/reductions.py functions/shapes.py
    stretches SMALL is_small joiners cut_up merge_columns
    """,
    where={
        "core.py": "Add `Function.is_view`.",
        "functions/indexing.py": "Set it on `GetItem`.",
        "functions/reductions.py": "Set it on `BroadcastTo`.",
        "functions/shapes.py": "Set it on `Reshape`, `Transpose`, `ExpandDims` and `Flatten`.",
        "compiler/patching.py": "Number the stretches.",
        "compiler/products.py": "Add `merge_columns`.",
    },
)


def test_views_declare_themselves(dz):
    """A view computes nothing."""
    F, x = dz.functions, dz.placeholder((2, 3))
    ys = [x[1:], x.reshape(3, 2), x.T, F.expand_dims(x, 0), F.flatten(x.reshape(2, 3, 1))]
    for y in [*ys, F.broadcast_to(x, (4, 2, 3))]:
        expect(f"whether {type(y.node.f).__name__} is a view", y.node.f.declares("is_view"), True)
    expect("whether x * x is a view", (x * x).node.f.declares("is_view"), False)


def test_products_with_one_left_input_are_merged(dz):
    """The widths differ, and one of the matrices is a view. Both groups use the same join."""
    merge = piece(dz, "merge_columns")
    x, h, A, B, C = xs = blanks(dz, (2, 3), (2, 3), (3, 4), (1, 3), (3, 2))
    nodes = after_pass(dz, merge, xs, [v @ W for W in (A, B.T, C) for v in (x, h)])
    expect("the products that are left of six", products(dz, nodes), 2)
    joins = sum(isinstance(node.f, type(dz.functions.concat([x, h]).node.f)) for node in nodes)
    expect("the joins", joins, 1, wrong={2: "Each group joined the matrices for itself."})


def test_a_join_is_not_used_past_an_effect(dz):
    """The effect adds 1 to B, so the last two products need a new join."""
    merge, (x, A, B) = piece(dz, "merge_columns"), blanks(dz, (2, 2), (2, 2), (2, 2))
    nodes = nodes_of(merge(program_of(dz, x @ A, x @ B, effect(dz, B), x @ A, x @ B)))
    expect("the products that are left of four", products(dz, nodes), 2)
    joins = sum(isinstance(node.f, type(dz.functions.concat([x, A]).node.f)) for node in nodes)
    expect("the joins", joins, 2, wrong={1: "The join from before the effect was used after it."})


def test_some_columns_must_stay_apart(dz):
    """A merged product could not wait for its own result, nor stand on both sides of an effect."""
    merge, (x, A, B) = piece(dz, "merge_columns"), blanks(dz, (2, 2), (2, 2), (2, 2))
    big, C, D = blanks(dz, (200, 200), (200, 200), (200, 200))
    for label, ys in {
        "x @ (x @ A).T": [x @ (x @ A).T],
        "x @ A, an effect, x @ B": [x @ A, effect(dz, B), x @ B],
        "two large products": [big @ C, big @ D],
    }.items():
        expect(f"the products of {label}", products(dz, nodes_of(merge(program_of(dz, *ys)))), 2)


part(
    "rows",
    """
    Define the pass `merge_rows(program)`: a @ W and b @ W become slices of concat([a, b]) @ W.
    For each W that is the right input of several products, patch the program once:

    1. The candidates are the products of W that are small, or have at most 64 rows.
    2. Count the candidates *behind* each value: the largest count among its node's inputs, plus 1
       if that node is a candidate. An input of the program has 0.
    3. Merge the candidates that have the same count and the same stretch.
    """,
    covers="THIN count_uses merge_rows _merge_rows_of",
    where={
        "compiler/patching.py": "Count how often each value is read.",
        "compiler/products.py": "Add `merge_rows`.",
    },
)


def test_a_recurrence_keeps_its_own_products_and_merges_the_rest(dz):
    """Each h @ U needs the one before. The x @ W do not, and nor do the h @ V of the head."""
    merge, xs = piece(dz, "merge_rows"), blanks(dz, *[(2, 3)] * 4, *[(3, 3)] * 3)
    (h, *steps, W, U, V), ys = xs, []
    for x in steps:
        h = dz.functions.tanh(x @ W + h @ U)
        ys.append(h @ V)
    expect("the products that are left of nine", products(dz, after_pass(dz, merge, xs, ys)), 5)


def test_rows_are_merged_level_by_level(dz):
    """Two chains of two products each, on batches of different sizes."""
    merge = piece(dz, "merge_rows")
    a, b, W = xs = blanks(dz, (1, 3), (2, 3), (3, 3))
    nodes = after_pass(dz, merge, xs, [a @ W @ W, b @ W @ W])
    expect("the products of a @ W @ W and b @ W @ W", products(dz, nodes), 2)
    nodes = nodes_of(merge(program_of(dz, a @ W, effect(dz, W), b @ W)))
    expect("the products of a @ W, an effect, b @ W", products(dz, nodes), 2)


part(
    "sums",
    """
    Define the pass `merge_sums(program)` (lesson 78c): a @ A + b @ B becomes
    concat([a, b], 1) @ concat([A, B], 0).

    1. A value is *private* if it is read just once, counting the program's outputs, and by a node
       in the stretch in which it was made.
    2. List the terms of each `Add` whose inputs have its own shape and dtype. An input that is a
       private sum gives up its terms. Any other is one term.
    3. In each sum that is left, take the terms that are private products, and are small or have an
       inner size of at most 64. If there are several, merge them, and add the other terms to that.

    `speed_up(program, is_backward)` spreads outer products, merges sums if `is_backward`, and then
    merges columns and rows.
    """,
    covers="private_makers long_sums merge_sums speed_up",
    where={
        "compiler/products.py": "Add `merge_sums`.",
        "compiler/plan.py": "Add `speed_up`.",
    },
)


def test_a_sum_of_products_is_one_product(dz):
    """The inner sizes differ, and a term that is no product stands among them."""
    merge = piece(dz, "merge_sums")
    a, A, b, B, c = xs = blanks(dz, (2, 3), (3, 2), (2, 4), (4, 2), (2, 2))
    nodes = after_pass(dz, merge, xs, [(a @ A + c) + (b @ B + c @ c)])
    expect("the products that are left of three", products(dz, nodes), 1)


def test_a_term_that_is_needed_elsewhere_stays(dz):
    """It would have to be computed twice. Nor can products of different shapes be joined."""
    merge = piece(dz, "merge_sums")
    a, b, W, row = xs = blanks(dz, (2, 2), (2, 2), (2, 2), (1, 2))
    first = a @ W
    nodes = after_pass(dz, merge, xs, [first + b @ W, first])
    expect("whether a @ W + b @ W was left alone, as a @ W is an output", len(nodes), 3)
    nodes = after_pass(dz, merge, xs, [a @ W + row @ W])
    expect("the products of a sum that broadcasts", products(dz, nodes), 2)


def test_only_a_backward_pass_has_its_sums_merged(dz):
    """Backward may read each product of the forward pass, so those must go on existing."""
    speed_up, (a, b, A, B) = piece(dz, "speed_up"), blanks(dz, *[(2, 2)] * 4)
    column, row = blanks(dz, (2, 1), (1, 2))
    for label, ys, right in [
        ("a @ A + b @ B", [a @ A + b @ B], [2, 1]),
        ("each of a and b times each of A and B", [a @ A, a @ B, b @ A, b @ B], [1, 1]),
        ("a column times a row", [column @ row], [0, 0]),
    ]:
        got = [
            products(dz, nodes_of(speed_up(program_of(dz, *ys), back))) for back in (False, True)
        ]
        expect(f"the products of {label}, forward and backward", got, right)


part(
    "waiting",
    """
    Keep the loops whole around the merged products.

    - While tracing on the CPU, and if the supplied `has_compiler()`, turn `Linear` with a bias into
      `Linear` without one, and then `+`. It is then a product, and the bias can join a loop.
    - In `group_nodes`, let a node wait until the latest stage that its users allow, as in lesson
      66c, if it is *ready*: elementwise or a view, on nothing but inputs and ready nodes.
    - Let an elementwise node wait too if it takes from just one node that is not ready, across a
      gap of 1. One array is stored either way.
    """,
    covers="group_by_stage Tracer.__init__ Tracer.intercept",
    where={
        "compiler/fusion.py": "Let more nodes wait.",
        "compiler/tracing.py": "Split the bias from a `Linear`.",
    },
)


def test_work_on_an_early_product_waits_for_a_late_one(dz):
    """Otherwise each `+ b` after a merged product would be a loop of its own."""
    group_nodes, (x, W, b) = piece(dz, "group_nodes"), blanks(dz, (2, 2), (2, 2), (2,))
    for label, early in [("x @ W + b", x @ W + b), ("exp(x.T)", dz.functions.exp(x.T))]:
        y = early + x @ x @ x @ x
        last = group_nodes(nodes_of(program_of(dz, y)))[-1]
        expect(f"whether {label} shares the last loop", early.node in last, True)


@runs_c
def test_a_bias_is_traced_as_an_addition(dz):
    """The function is called as `linear(x, W, b)`."""
    xs = [dz.Variable(numbers(*shape)) for shape in [(2, 3), (3, 4), (4,)]]
    nodes = piece(dz, "Tracer")(dz.functions.linear, xs, ()).nodes
    expect("the number of inputs of each node", [len(node.inputs) for node in nodes], [2, 2])


part(
    "axes",
    """
    Describe loops that use arrays where they lie (lesson 78d).

    - `Axis(size, steps)` is a named tuple for one `for`. `steps` is a tuple: how many elements each
      array moves on by in a round. That is its stride over its `itemsize`, once it is broadcast.
    - `axes_for(shape, arrays)` lists them, outermost first. Leave out axes of size 1. Merge an axis
      into the one before if, for every array, that one's step is this one's step times its size.
      If none is left, give one of size 1, with steps of 0.
    - `place(axes, k)` is the C for the current element of array k, such as `i0 * 8 + i1`, or `0`.
    """,
    covers="Axis steps_of axes_for place",
    where={"compiler/nests.py": "Make the file, with `Axis`, `axes_for` and `place`."},
)


def test_axes_merge_only_where_every_array_runs_straight_on(dz):
    """A slice of the columns jumps at the end of each row, and a broadcast row starts again."""
    axes_for, y = piece(dz, "axes_for"), np.empty((2, 3))
    for label, shape, arrays, right in [
        ("two plain arrays", (2, 3), [y, y], [(6, (1, 1))]),
        ("3 columns of 8", (2, 3), [np.empty((2, 8))[:, :3], y], [(2, (8, 3)), (3, (1, 1))]),
        ("a float32 row", (2, 3), [np.empty(3, np.float32), y], [(2, (0, 3)), (3, (1, 1))]),
        ("a column", (2, 1), [y[:, :1]], [(2, (3,))]),
        ("a number", (), [np.empty(())], [(1, (0,))]),
    ]:
        got = [(axis.size, tuple(axis.steps)) for axis in axes_for(shape, arrays)]
        expect(f"the axes for {label}", str(got), str(right))


def test_a_place_is_a_sum_of_indices_times_steps(dz):
    """The places are worked out as Python, where i0 is 1 and i1 is 2."""
    axis, place = piece(dz, "Axis"), piece(dz, "place")
    axes = [axis(2, (11, 1, 0, 0)), axis(3, (1, 21, -1, 0))]
    got = [eval(place(axes, k), {"i0": 1, "i1": 2}) for k in range(4)]
    expect("the places for the steps (11, 1), (1, 21), (0, -1) and (0, 0)", got, [13, 43, -2, 0])


part(
    "bind",
    """
    Define `bind(source, arrays, rounds, work)`. The source defines
    `void kernel(long start, long stop, void **arrays)`. Build it, after the supplied `HEADER`, and
    return a call with no arguments that runs it from 0 to `rounds`. Make the table of addresses
    now: `(ctypes.c_void_p * n)(*addresses)`. The call must keep the arrays alive.

    `work` is the number of elements, or 0 if the rounds must stay in one thread. Sharing them among
    threads is up to you.
    """,
    covers="_load bind",
    where={"compiler/threads.py": "Make the file, with `bind`."},
)


@runs_c
def test_a_bound_call_reads_its_arrays_afresh_and_keeps_them_alive(dz):
    """The table holds addresses, and an address alone keeps nothing alive."""
    source = """void kernel(long start, long stop, void **arrays) {
        double *x = arrays[0], *y = arrays[1];
        for (long i = start; i < stop; i++) y[i] += x[i];
    }"""
    x, y = np.array([1.0, 2.0, 3.0]), np.zeros(3)
    call = piece(dz, "bind")(source, [x, y], 2, 0)
    expect("y before the call", y, [0, 0, 0])
    call()
    x *= 10
    call()
    expect("y after adding [1, 2, 3] and [10, 20, 30], for 2 rounds", y, [11, 22, 0])
    alive = weakref.ref(x)
    del x
    expect("whether x is alive while the call is", alive() is not None, True)


part(
    "nest",
    """
    Define `Nest(loop)`, which runs a `Loop` on arrays with any strides.

    - `prepare(xs, ys)` returns a call, from `bind`, that computes the arrays ys from xs. Write a
      `for` for each of `axes_for(loop.shape, [*xs, *ys])`, the first from `start` to `stop`. Inside
      go the reads, the body and the writes, as in step 66 but at each array's `place`. The supplied
      `kernel_source(loop.parameters(), lines)` wraps them. Your lines open and close their own
      braces, and have `#pragma omp simd` before the last `for`.
    - Keep the source for each set of strides, so that it is written only once.
    - The property `source` is the last such source, or else the one for arrays in plain order.
    """,
    covers="Nest",
    where={"compiler/nests.py": "Add `Nest`."},
)


@runs_c
def test_a_nest_reads_and_writes_views_where_they_lie(dz):
    """Nothing may be copied: x changes after `prepare`, and y is part of a larger array."""
    y = dz.placeholder((2, 3)) * dz.placeholder((3,))
    nest = piece(dz, "Nest")(piece(dz, "describe_loop")([y.node], [y])[0])
    expect("the loops in its source, before any call", nest.source.count("for"), 2)
    x, row = np.zeros((2, 8)), np.array([100.0, 10.0, 1.0])[::-1]
    for out in [np.zeros((2, 4)), np.zeros((2, 5))]:
        call = nest.prepare([x[:, 4:7], row], [out[:, :3]])
        x[...] = np.arange(16).reshape(2, 8)
        call()
        expect("columns 4 to 6 times [1, 10, 100]", out[:, :3], [[4, 50, 600], [12, 130, 1400]])
        expect("the sum of what lies beside the result", abs(out[:, 3:]).sum(), 0)


part(
    "steps",
    """
    Give `make_steps` an argument `planned=False`. If it is true, the `run` of each loop is a
    `Nest`, and a pure node that can fuse gets a loop even when it is alone, unless it is a view.
    """,
    covers="nest_for _fused has_loop make_steps",
    where={"compiler/plan.py": "Add `planned` to `make_steps`."},
)


def test_a_planned_step_has_a_nest_even_when_alone(dz):
    """NumPy would put the result of tanh in a new array."""
    make_steps, nest, x = piece(dz, "make_steps"), piece(dz, "Nest"), dz.placeholder((2, 2))
    program = program_of(dz, dz.functions.tanh(dz.functions.broadcast_to(x, (3, 2, 2)) @ x))
    for planned, right in [(True, [False, False, True]), (False, [False] * 3)]:
        got = [isinstance(step.run, nest) for step in make_steps(program, planned=planned)]
        expect(f"which of a broadcast, @ and tanh has a nest, with planned={planned}", got, right)


part(
    "buffers",
    """
    Define `Buffers()`, which hands out memory during one walk through a plan (lesson 78e). It owns
    blocks of bytes, and counts each block's tenants. One with none is free.

    - `take(y)` returns an array of the variable's shape and dtype. Its block is the smallest free
      one that has from 1 to 4 times the bytes needed, or else a new one of just that size.
    - `share(view, x)` makes `view` one more tenant of the block of x.
    - `release(x)` ends the tenancy of x.
    - The property `nbytes` is the size of all the blocks.

    `share` and `release` do nothing for an x that has no block, such as an input.
    """,
    covers="LINE Buffers",
    where={"compiler/buffers.py": "Make the file, with `Buffers`."},
)


def test_a_block_is_free_once_its_last_tenant_has_left(dz):
    """A view can outlive the value that it is a view of."""
    buffers = piece(dz, "Buffers")()
    x, view, outsider, a = blanks(dz, *[(2, 3)] * 4)
    first = buffers.take(x)
    expect("the array's shape", first.shape, (2, 3))
    buffers.share(view, x)
    buffers.share(dz.placeholder(()), outsider)
    for gone in (x, outsider):
        buffers.release(gone)
    expect("whether a view's block was given away", np.shares_memory(buffers.take(a), first), False)
    buffers.release(view)
    last = buffers.take(dz.placeholder((5,), np.float32))
    expect("whether it was, once the view had left", np.shares_memory(last, first), True)
    expect("the dtype of its new array", last.dtype, np.dtype(np.float32))
    expect("the bytes of two blocks for six float64 each", buffers.nbytes, 96)


def test_the_smallest_block_that_fits_is_taken(dz):
    """Blocks for 40, 20 and 5 numbers are free."""
    buffers, xs = piece(dz, "Buffers")(), blanks(dz, (40,), (20,), (5,))
    arrays = [buffers.take(x) for x in xs]
    for x in xs:
        buffers.release(x)
    for size, right in [(10, [False, True, False]), (9, [False] * 3), (10, [True, False, False])]:
        new = buffers.take(dz.placeholder((size,)))
        expect(f"which block {size} get next", [np.shares_memory(new, a) for a in arrays], right)


part(
    "calls",
    """
    - `as_view(node, xs)` runs a node whose `f` declares `is_view` on the arrays xs, and returns the
      result if `np.may_share_memory` with `xs[0]`. Otherwise it returns None. A loop's `f` is None.
    - `prepare(node, xs, ys)` computes nothing. It returns a call with no arguments, which computes
      the arrays ys from whatever xs then hold. Use `node.run.prepare` if there is one, and
      `np.matmul` and `np.concatenate` with `out=`. Any other node runs as usual, and its results
      are copied into ys. If one has the wrong shape, raise a ValueError, as the supplied
      `refuse_kind(name, result, y)` does.
    """,
    covers="compiler/calls.py",
    where={"compiler/calls.py": "Make the file, with `as_view` and `prepare`."},
)


def test_a_view_is_one_only_if_numpy_makes_it_so(dz):
    """The elements of a transposed matrix do not lie in the order that a reshape needs."""
    as_view, x, array = piece(dz, "as_view"), dz.placeholder((2, 3)), numbers(2, 3)
    view = as_view(x.reshape(6).node, [array])
    expect("whether a reshape shares its input's memory", np.shares_memory(view, array), True)
    expect(
        "as_view of a reshape of a transpose", as_view(x.reshape(6).node, [numbers(3, 2).T]), None
    )
    expect("as_view of x + x", as_view((x + x).node, [array, array]), None)


def test_a_prepared_call_writes_into_the_arrays_that_it_was_given(dz):
    """The input is a transposed array, which gets its values only after `prepare`."""
    F, prepare, x = dz.functions, piece(dz, "prepare"), dz.placeholder((2, 2))
    taller = dz.placeholder((3, 2))
    (gx,) = dz.grad([taller[1:]], [taller])
    for y in [x @ x, F.concat([x, x], 1), x.reshape(4), F.softmax(x), gx]:
        array, out = np.zeros((2, 2)).T, np.full(y.shape, 7.0)
        xs = [array] * len(y.node.inputs)
        call = prepare(y.node, xs, [out])
        array[...] = numbers(2, 2)
        call()
        expect(f"the result of {type(y.node.f).__name__}", out, y.node.run(*xs)[0])
    with pytest.raises(ValueError):
        prepare(F.softmax(x).node, [numbers(1, 2)], [np.empty((2, 2))])()


part(
    "schedule",
    """
    Define `Schedule(steps, inputs, handed, lent=())`, a subclass of `Plan` (lesson 78f). Its
    outputs are those that are *handed* to the caller to keep, and then those that are only *lent*.
    It cannot run yet. It has these attributes:

    - `steps` and `handed`, as given, and `results`, the list of all its outputs.
    - `inputs`: those given, and then the *leaves*: all else that is read and not computed.
    - `finished`: for each step, a list of the values that it is the last to read or write. No
      result is ever finished.
    - `volatile`: the set of the leaves if any step has an `f` that is not pure, or else empty.
    """,
    covers="compiler/schedule.py",
    where={"compiler/schedule.py": "Make the file, with `Schedule.__init__`."},
)


def test_a_schedule_knows_when_each_value_is_finished(dz):
    """The steps are a = x @ W, b = a @ W, c = b @ a and d = c @ c. d is handed, and b is lent."""
    x, W = dz.placeholder((2, 2)), dz.Parameter(numbers(2, 2))
    a = x @ W
    b = a @ W
    c = b @ a
    d = c @ c
    plan, names = schedule(dz, [x], [d], [b]), dict(zip([x, W, a, b, c, d], "xWabcd"))

    def spell(values):
        return "".join(names[v] for v in values)

    expect("what each step finishes", [spell(v) for v in plan.finished], ["x", "W", "a", "c"])
    expect("the inputs", spell(plan.inputs), "xW")
    expect("the results", spell(plan.results), "db")
    expect("what is volatile", spell(plan.volatile), "")
    expect("and with an effect", spell(schedule(dz, [x], [effect(dz, a)]).volatile), "W")


part(
    "workspace",
    """
    Define `Workspace(plan, given, steady)`, for a schedule and an array for each of `plan.inputs`.

    1. Give each input an array of its own. Only a `Literal`, or an array whose `id` is in `steady`,
       is used where it lies.
    2. Walk the steps. If `as_view` gives an array, that is the output's, which shares the block of
       its input. Otherwise take a buffer for each output. Only then release what is `finished`.
    3. `prepare` a call for each step that was not a view.
    4. Set the attribute `steady` to the set of the ids of all these arrays.

    `run(given)` copies the inputs into the arrays that step 1 made, makes the calls, and returns a
    list of the results: copies of the handed ones, and its own arrays for the rest. An input of
    another shape or dtype is a ValueError. Under `profile`, time each call as a `Plan` does.
    """,
    covers="compiler/workspace.py",
    where={"compiler/workspace.py": "Make the file, with `Workspace`."},
)


def test_a_workspace_runs_again_on_new_values(dz):
    """A slice of the first product is read last, so no later product may take its block."""
    x, W = blanks(dz, (2, 2), (2, 2))
    first = x @ W
    part_of_it = first[::-1]
    y = first @ W @ W @ W @ part_of_it
    given = [numbers(2, 2), numbers(2, 2, seed=1)]
    space = piece(dz, "Workspace")(schedule(dz, [x, W], [y]), given, ())
    runs = [given, [numbers(2, 2, seed=2).T, numbers(2, 2, seed=3)]]
    for (got,), arrays in zip([space.run(arrays) for arrays in runs], runs):
        expect("a result, read after both runs", got, y.eval(dict(zip([x, W], arrays))))
    expect("the first input, afterwards", given[0], numbers(2, 2))
    for wrong in [np.ones((1, 2)), np.ones((2, 2), np.float32)]:
        with pytest.raises(ValueError):
            space.run([wrong, given[1]])


def test_what_is_lent_or_steady_is_not_copied(dz):
    """A second workspace reads the first one's array where it lies."""
    make, x = piece(dz, "Workspace"), dz.placeholder((2, 2))
    plan = schedule(dz, [x], [], [x @ x])
    first = make(plan, [np.eye(2)], ())
    (lent,) = first.run([np.eye(2)])
    second = make(plan, [lent], first.steady)
    expect("whether a second run lends the same array", first.run([2 * np.eye(2)])[0] is lent, True)
    expect("the square of the square of 2I", second.run([lent])[0], 16 * np.eye(2))


part(
    "loose",
    """
    Some values are *loose*: they have another array in each run, so their calls are prepared
    afresh, and their views are made again. A workspace keeps none of them after a run, and their
    ids are not in its `steady`.

    - An input that would be copied in is loose if it has over 2**17 bytes, or is `volatile`. It is
      read where it lies, and is copied only if it is not in plain order (C-contiguous).
    - A view of a loose value is loose.
    - A handed result of over 2**17 bytes, unless it is a view, is written straight into the array
      that the caller gets. If it is handed twice, the second is a copy.

    That array comes from `Spare(y).take()`, which reuses a block once nothing can see it. Wrap the
    block as `np.frombuffer(block.data, dtype)`: every view holds on to that wrapper, and
    `weakref.finalize` tells you when it has gone.
    """,
    covers="Spare Workspace.view_again Workspace.call_afresh",
    takes={
        "Workspace.__init__": 6,
        "Workspace.place": 5,
        "Workspace.make_call": 4,
        "Workspace.run": 6,
        "Workspace.forget_loose": 3,
        "BIG": 1,
    },
    where={
        "compiler/buffers.py": "Add `Spare`.",
        "compiler/workspace.py": "Let values be loose.",
    },
)


def test_a_spare_block_returns_when_its_last_view_has_gone(dz):
    """A corner of an array keeps all its memory in use."""
    spare = piece(dz, "Spare")(dz.placeholder(BIG))
    corner = spare.take()[:2, :2]
    expect("whether memory in use was given again", np.shares_memory(spare.take(), corner), False)
    assert allocated(spare.take) < 10_000, "A block that was dropped was not used again."


def test_big_arrays_are_neither_copied_nor_kept(dz):
    """x is read through a view, and the result is handed twice."""
    x, W = blanks(dz, BIG, (100, 100))
    y, runs = x[::-1] @ W, [[numbers(*BIG, seed=i), numbers(100, 100)] for i in range(2)]
    space = piece(dz, "Workspace")(schedule(dz, [x, W], [y, y]), runs[0], ())
    results = [space.run(given) for given in runs]
    for i, (one, other) in enumerate(results):
        expect("a result, read after both runs", one, runs[i][0][::-1] @ runs[i][1])
        expect("whether its twin shares its memory", np.shares_memory(one, other), False)
    alive = weakref.ref(runs.pop()[0])
    expect("whether the workspace keeps the last input alive", alive() is not None, False)


def test_an_effect_reaches_the_real_parameter(dz):
    """This one changes its input in place. A change to a copy would be lost."""
    count = dz.Parameter(np.zeros(2))
    with piece(dz, "building")():
        y = effect(dz, count)
    space = piece(dz, "Workspace")(schedule(dz, [], [y]), [count.data], ())
    for _ in range(3):
        space.run([count.data])
    expect("a parameter to which each of three runs adds 1", count, [3, 3])


part(
    "loans",
    """
    Calling a schedule, as `plan(*arrays, after=None)`, adds the `data` of its leaves to the arrays,
    and runs an idle workspace, or else a new one (lesson 78g). Take it from a list with a single
    `pop`, so that two threads cannot get the same.

    The results come as a `Loan`, a subclass of `list`. Its `__del__` puts the workspace back in
    that list. A deep copy of a loan is a plain list of copies.

    `after` may be the loan of an earlier call. Then pass the `steady` of that call's workspace to a
    new one. As it will read those very arrays, it must be idle in a list of its own, which the
    earlier workspace keeps for this plan. Ignore an `after` that is no loan.
    """,
    covers="Loan Schedule.__call__",
    takes={"Workspace.__init__": 1},
    where={
        "compiler/schedule.py": "Add `Loan` and `Schedule.__call__`.",
        "compiler/workspace.py": "Give a workspace a list of followers for each later plan.",
    },
)


def test_a_workspace_is_not_used_while_it_is_on_loan(dz):
    """What is lent must stay as it is for as long as the list lives."""
    x, W = dz.placeholder((2, 2)), dz.Parameter(np.eye(2))
    plan = schedule(dz, [x], [], [x @ W])
    first = plan(np.ones((2, 2)))
    W.data = 2 * np.eye(2)
    second = plan(np.ones((2, 2)))
    expect("two results, with W = I and then 2I", [first[0][0, 0], second[0][0, 0]], [1, 2])
    array, copied = first[0], copy.deepcopy(first)
    del first
    expect("whether a dropped loan's array is used again", plan(np.eye(2))[0] is array, True)
    expect("a deep copy of that loan", copied[0], np.ones((2, 2)))


def test_a_later_plan_follows_the_right_workspace(dz):
    """Two loans are out, and each is followed twice."""
    x = dz.placeholder((2, 2))
    early, late = schedule(dz, [x], [], [x @ x]), schedule(dz, [x], [x @ x])
    loans = [early(n * np.eye(2)) for n in (2, 3)]
    got = [late(loan[0], after=loan)[0][0, 0] for loan in loans * 2]
    expect("the fourth powers of 2, 3, 2 and 3", got, [16, 81, 16, 81])


part(
    "forward",
    """
    A trace's `forward` becomes a `Schedule`, if the supplied `has_compiler()`, no function is
    opaque or a `Backward`, and no value is empty or on the GPU. Otherwise it stays as it was.
    Lesson 78h has the details:

    1. Call `speed_up`, and follow each traced value through `moved`.
    2. Call `make_steps` with `planned=True`.
    3. Hand over the values that get variables of their own. Lend the others that are saved.
    4. Each `Compiled` must hold the loan itself, and not a list made from it.
    """,
    covers="can_schedule Trace.plan_forward Trace.call",
    where={
        "compiler/plan.py": "Add `can_schedule`.",
        "compiler/compiled.py": "Plan the forward pass, and keep its loan.",
    },
)


@runs_c
def test_jit_merges_products_and_reads_the_weights_afresh(dz):
    """The join of the weights is a step of the plan, and so is done in every call."""
    A, B = dz.Parameter(numbers(3, 2)), dz.Parameter(numbers(3, 4))
    f, x = dz.jit(lambda x: (x @ A, x @ B)), numbers(2, 3)
    f(x)
    B.data = B.data * 2
    expect("x @ B, once B has changed", f(x)[1], x @ B.data)
    plan = f.trace(x).forward
    expect("whether the plan is a Schedule", isinstance(plan, piece(dz, "Schedule")), True)
    expect("its products", products(dz, plan.steps), 1)


@runs_c
def test_two_calls_can_share_one_backward(dz):
    """The second call must overwrite neither the first one's result, nor what that has saved."""
    W, f = two_layers(dz)
    a, b, fast = dz.Variable(numbers(2, 3)), dz.Variable(numbers(2, 3, seed=1)), dz.jit(f)
    kept = fast(a).data
    got, right = (dz.grad([g(a) * g(b)], [a, b, W]) for g in (fast, f))
    for name, one, other in zip("abW", got, right):
        expect(f"the gradient of f(a) * f(b) in {name}", one, other.data)
    fast(b)
    expect("a result that was kept from the first call", kept, f(a).data)


part(
    "backward",
    """
    Plan each piece's backward in the same way, with `speed_up(program, True)`. All its results are
    handed. `Compiled.backward` passes its saved list as `after`: a loan, or else a plain list.

    Anything else that reads saved arrays may keep them for longer than the loan lasts, and so gets
    a deep copy: a backward plan that is no schedule, the replay under `create_graph`, and
    `Compiled.forward`, which moves them to a new list.
    """,
    covers="compiler/pieces.py Trace.backward",
    where={
        "compiler/pieces.py": "Plan the backward pass, and copy what may outlast a loan.",
        "compiler/compiled.py": "Let `Trace.backward` be a plan of the same kind as `forward`.",
    },
)


@runs_c
def test_a_warm_step_allocates_no_activations(dz):
    """Two values of 240,000 bytes lie between a small input and a small result."""
    A, B, C = (dz.Parameter(numbers(*shape)) for shape in [(2, 30), (30, 30), (30, 2)])
    f, x = dz.jit(lambda x: x @ A @ B @ C), dz.Variable(numbers(1000, 2))
    for _ in range(2):
        dz.grad([f(x)], [x])
    peak = allocated(lambda: dz.grad([f(x)], [x]))
    assert peak < 240_000, f"A warm forward and backward pass allocated {peak:,} bytes."


@runs_c
def test_gradients_that_are_kept_never_change(dz):
    """Each backward pass runs in the same workspace."""
    _, f = two_layers(dz)
    fast, xs = dz.jit(f), [dz.Variable(numbers(2, 3, seed=i)) for i in range(3)]
    for x in xs:
        dz.grad([fast(x)], [x])
    for x, got in zip(xs, [dz.grad([fast(x)], [x])[0] for x in xs]):
        expect("a gradient, read after all three", got, dz.grad([f(x)], [x])[0].data)


part(
    "trimmings",
    """
    Three small savings, which show once the rest is fast.

    - Give `Function` an attribute `gives_new_arrays = False`. If it is true, `Variable.backward`
      does not copy a leaf's first gradient. `Compiled.backward` sets it when it runs a schedule.
    - `fuse_updates` leaves a parameter of under 2**14 elements on the CPU to the optimiser's rule.
    - Cache `float_type`.
    """,
    covers="core.py compiler/updates.py",
    where={
        "core.py": "Add `Function.gives_new_arrays`, and ask it in `Variable.backward`.",
        "compiler/updates.py": "Write no loop for a small parameter.",
    },
    optional=True,
)


def test_a_gradient_that_nobody_else_holds_is_not_copied(dz):
    """Any other is, since users change a leaf's gradient in place."""
    array = np.ones(2)

    class Fixed(dz.Function):
        def forward(self, x):
            return x.copy()

        def backward(self, gy):
            return dz.Variable(array)

    for declared in (False, True):
        f, x = Fixed(), dz.Variable(np.ones(2))
        if declared:
            f.gives_new_arrays = True
        f(x).backward()
        expect(f"whether x.grad is that array, if {declared}", x.grad.data is array, declared)


def test_a_small_parameter_is_updated_without_a_kernel(dz, monkeypatch, tmp_path):
    """There is no compiler here, and the cache is empty."""
    monkeypatch.setenv("DEZERO_CACHE", str(tmp_path))
    monkeypatch.setenv("CC", "no-such-command")
    layer = dz.Layer()
    layer.w = dz.Parameter(np.zeros(7))
    optimizer = dz.fuse_updates(dz.optimizers.SGD(1.0).setup(layer))
    for _ in range(2):
        layer.w.grad = dz.Variable(np.ones(7))
        optimizer.update()
    expect("w after two steps of -1", layer.w, [-2] * 7)


@pytest.mark.snapshot_only
def test_the_course_skips_none_of_its_own_pieces(dz):
    assert dz.compiler.plan.Loop and dz.compiler.plan.make_steps and dz.compiler.compiled.Trace


supply(
    "has_compiler kernel_source refuse_kind Call WORK_PER_THREAD _compiling helpers _together",
    """
    Plumbing, which you import from `dezero.supplied`. `has_compiler()` says whether there is a C
    compiler. `kernel_source(pointers, lines)` writes a kernel that takes each of the declared
    pointers from its table of addresses, and then runs the lines. `refuse_kind(name, array,
    expected)` raises the ValueError for an array of the wrong shape or dtype.
    `helpers(os.getpid())` is a pool of threads that stay, for loops of several `WORK_PER_THREAD`.
    """,
)
