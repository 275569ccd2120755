"""Give `jit` kernels for sums, windows and softmax, and let it choose how arrays lie in memory.

All of this belongs to the planned route of step 78. As there, the pieces are checked by their
names, in any module of `compiler`. If your `jit` has a design of its own, only the tests that call
`jit` itself are run. Those that run C are skipped if there is no C compiler.
"""

import importlib
import os
import pkgutil
import shutil

import numpy as np
import pytest

from dezero_steps.testing import expect, part, supply

CC = os.environ.get("CC", "").strip() or "cc"
HAS_COMPILER = shutil.which(CC) or shutil.which(CC.split()[0])
runs_c = pytest.mark.skipif(not HAS_COMPILER, reason="there is no C compiler")
DOUBLE = np.dtype(np.float64)


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    """One cache for all, so that each kernel is compiled once."""
    monkeypatch.setenv("DEZERO_CACHE", str(tmp_path_factory.getbasetemp() / "jit"))


def piece(dz, name):
    """Find a name in the modules of `compiler`, whatever the files are called."""
    package = importlib.import_module(f"{dz.__name__}.compiler")
    found = dict(vars(package))
    for module in pkgutil.iter_modules(getattr(package, "__path__", [])):
        found |= vars(importlib.import_module(f"{package.__name__}.{module.name}"))
    if not {"Loop", "make_steps", "Trace"} <= set(found):
        pytest.skip("this jit has a design of its own")
    assert name in found, f"No module of `compiler` defines `{name}`."
    return found[name]


def numbers(*shape):
    return np.random.default_rng(shape).uniform(-2, -1, shape)


def folding(dz, x, shape, folds):
    """Prepare a kernel that folds 2x down to a shape. Its outputs start full of stale values."""
    port = piece(dz, "Port")
    outputs = tuple(port("t0", x.dtype, shape, fold) for fold in folds)
    body = (f"{'double' if x.dtype == DOUBLE else 'float'} t0 = 2 * x0;",)
    loop = piece(dz, "Loop")(x.shape, (port("x0", x.dtype, x.shape),), body, outputs)
    ys = [np.full([size for size in shape if size > 1], 7, x.dtype) for _ in folds]
    return piece(dz, "Nest")(loop).prepare([x], ys), ys


def agrees_with_eager(dz, label, f, array):
    """Compare the value and the gradient, in a call that finds its buffers used already."""
    fast, results = dz.jit(f), []
    for g in (f, fast, fast):
        x = dz.Variable(array.copy())
        y = g(x)
        (y * numbers(*y.shape)).sum().backward()
        results.append((y.data, x.grad.data))
    for call, (y, gx) in zip(("first", "second"), results[1:]):
        expect(f"{label}, in the {call} call", y, results[0][0])
        expect(f"the gradient of {label}, in the {call} call", gx, results[0][1])
    return fast.trace(dz.Variable(array))


def kernels(plan):
    return plan.source.count("void kernel")


def channels_last(N, C, H, W):
    return numbers(N, H, W, C).transpose(0, 3, 1, 2)


def after_pass(dz, name, outputs, feed):
    """Run a pass, check that the values stay, and return the new program."""
    program = piece(dz, name)(dz.lazy.passes.Program.of(outputs))
    for got, right in zip(dz.evaluate(program.outputs, feed), dz.evaluate(outputs, feed)):
        expect(f"the value after {name}", got, right)
    return program


part(
    "totals",
    """
    Give `Port` a last field `fold`, None by default. An output whose `fold` is "+" or "max" takes
    in many elements (lesson 79). Its port's `shape` has 1 for each folded axis, so its steps along
    those are 0. Its array may lack those axes: in `Nest.prepare`, reshape it to the port's shape.

    A sum starts from 0, and a maximum from -INFINITY. `Nest` writes one of three things:

    1. The output moves in the innermost loop: fold each element straight into it.
    2. It stands still there, and moves in every other loop: fold into a local total, which is
       started before the innermost loop and stored after it. Name that in the pragma, as in
       `#pragma omp simd reduction(+:total0)`, or `reduction(max:total0)` for a maximum.
    3. It stands still there and in another loop: as in 2, but fold the total into the output.

    In cases 1 and 3 the kernel must first fill the output with the starting value. Such a kernel
    runs in one thread, and so does one that folds and has only a single loop.

    One line of plumbing: let `bind` put the supplied `ELEMENTARY` between `HEADER` and the source.
    """,
    covers="Port.fold Fold FOLDS is_written_once Nest.prepare Nest.write Nest.clearing _load",
    where={
        "compiler/loops.py": "Add `Port.fold`.",
        "compiler/nests.py": "Teach `Nest` to write folds, and when not to share them out.",
        "compiler/threads.py": "Add `ELEMENTARY` to what is built.",
    },
    extra="The local total of a sum is a double, even for float32.",
)


@runs_c
@pytest.mark.parametrize("axis", [0, 2, (0, 2)], ids=str)
def test_a_loop_keeps_a_sum_and_a_maximum(dz, axis):
    """The outputs hold stale values, as a reused buffer does, and all the elements are negative."""
    x = numbers(2, 3, 4)
    call, (total, peak) = folding(dz, x, x.sum(axis, keepdims=True).shape, ["+", "max"])
    call()
    expect(f"the sum of 2x over axis {axis} of (2, 3, 4)", total, 2 * x.sum(axis))
    expect(f"the maximum of 2x over axis {axis} of (2, 3, 4)", peak, 2 * x.max(axis))


@runs_c
@pytest.mark.parametrize("shape", [(1, 1), (1, 1024)], ids=str)
def test_threads_do_not_share_a_total(dz, shape, monkeypatch):
    """This loop is long enough to be shared out, but every round adds into the same elements."""
    monkeypatch.setenv("DEZERO_THREADS", "4")
    call, (total,) = folding(dz, np.ones((1024, 1024)), shape, ["+"])
    call()
    expect(f"the least of the sums of 2²⁰ twos into {shape}", total.min(), 2**21 / shape[1])


@pytest.mark.extra
@runs_c
def test_a_long_sum_keeps_its_digits(dz):
    """A float32 total that has grown large rounds off much of each small term."""
    call, (total,) = folding(dz, np.full(10**6, 0.05, np.float32), (1,), ["+"])
    call()
    expect("the float32 sum of a million times 0.1", total, 100_000)


part(
    "declare",
    """
    - Give `Function` the class attributes `fold` and `folded`, both None (lesson 79b). The
      functions behind `sum` and `sum_to` set `fold` to "+". Their method `folded(x)` returns the
      result's shape in a form that broadcasts against x, whatever `keepdims` is.
    - `can_fold(node)`: does `node.f` declare a `fold`, with an input in `C_TYPES` and a float
      result? A mean that only inherits from a sum declares none.
    - `loop_shape(node)` is the shape of such a node's input, and of any other node's result.
    - In `describe_loop`, such a node adds no line. Its result's port has the name of its operand,
      the shape from `folded`, and the `fold`. The loop runs over `loop_shape`. An operand that no
      line computes is an input of the loop, as for any other node.
    """,
    covers="core.py functions/reductions.py can_fold loop_shape describe_loop",
    where={
        "core.py": "Add `Function.fold` and `Function.folded`.",
        "functions/reductions.py": "Declare them for `Sum` and `SumTo`.",
        "compiler/loops.py": "Add `can_fold` and `loop_shape`, and use them in `describe_loop`.",
    },
)


def test_sums_declare_a_fold(dz):
    """A loop that took a mean for a sum would forget to divide."""
    F, x, n = dz.functions, dz.placeholder((2, 3)), dz.placeholder((2, 3), np.int64)
    ys = [x.sum(axis=1), F.sum_to(x, (3,)), F.mean(x), x * x, n.sum()]
    got = [bool(piece(dz, "can_fold")(y.node)) for y in ys]
    expect("can_fold of sum, sum_to, mean, * and a sum of integers", got, [True] * 2 + [False] * 3)
    shapes = [piece(dz, "loop_shape")(y.node) for y in (ys[0], ys[0] * 2)]
    expect("loop_shape of a sum of (2, 3)'s rows, and of twice that", str(shapes), "[(2, 3), (2,)]")


def test_a_sum_becomes_a_port(dz):
    """Shape (3,) would line up with the last axis, so the folded axis must stay, with size 1."""
    x = dz.placeholder((3, 3))
    h = x * x
    y = h.sum(axis=1)
    loop, _ = piece(dz, "describe_loop")([h.node, y.node], [y])
    (port,) = loop.outputs
    expect("the shape of the loop for (x * x).sum(axis=1)", tuple(loop.shape), (3, 3))
    expect("its lines", len(loop.body), 1)
    expect("its output's name and fold", f"{port.name} {port.fold}", "t0 +")
    expect("its output's shape", tuple(port.shape), (3, 1))


part(
    "stages",
    """
    `group_nodes(nodes, folding=False)` gains an argument. With `folding`:

    1. A node that can fold counts as one that can fuse, and shapes are compared by `loop_shape`.
    2. But the gap from it to any node that uses it is 1.
    3. It never waits for a later stage, and what is computed from it does not count as ready.

    When `make_steps` makes steps for the planned route, it groups with `folding`, and gives even
    a sum that stands alone a kernel.
    """,
    covers="compiler/fusion.py has_loop make_steps",
    where={
        "compiler/fusion.py": "Add `folding`.",
        "compiler/plan.py": "Ask for it in `make_steps`, and let a lone sum have a loop.",
    },
)


def test_a_sum_ends_its_loop(dz):
    """The sum and the subtraction run over one shape, and yet cannot share a loop."""
    h = dz.placeholder((2, 3)) * 2
    total = h.sum(axis=1, keepdims=True)
    d = h - total
    nodes = [y.node for y in (h, total, d, d.sum())]
    for setting, right in [(True, ["0 1", "2 3"]), (False, ["0", "1", "2", "3"])]:
        groups = piece(dz, "group_nodes")(nodes, folding=setting)
        got = [" ".join(str(nodes.index(node)) for node in group) for group in groups]
        expect(f"with folding={setting}, the groups of 0: *, 1: sum, 2: -, 3: sum", got, right)


@runs_c
def test_jit_sums_as_it_goes(dz):
    """The squares need never be stored."""
    fast, x = dz.jit(lambda x: (x * x).sum(axis=1)), np.array([[1.0, 2.0], [3.0, 4.0]])
    expect("the sums of the squares in the rows of [[1, 2], [3, 4]]", fast(x), [5, 25])
    expect("the steps of its plan", len(str(fast.trace(x).forward).splitlines()), 1)


part(
    "recipes",
    """
    Say what each function that slides a window does for one channel, in C (lesson 79c). This needs
    the optional part `windows` of step 64, which declares those functions.

    - `element(k, array, indices)` returns the C for an element of array number k, from its strides
      in elements. For a plain array of shape (2, 3) and the indices "h w", that is
      `a1[h * 3 + w * 1]` if k is 1.
    - Make a table with a recipe for each of the four: the indices of its arrays; what to do
      `first`, at each place of the window; for a cell `inside` the image; and for one `outside`.

        patches            inside: patch = pixel       outside: patch = 0
        their backward     inside: pixel += patch
        pooling            first: y = -INFINITY        inside: y = pixel, if that is larger or nan
        its backward       first: open = 1             inside: if open and the pixel equals y,
                                                       add gy to its gradient, and set open = 0

    `open` is a flag for each channel, so in C it is an element of a local array.
    """,
    covers="compiler/windows.py",
    where={"compiler/windows.py": "Make the file, with `element` and the table."},
)


def test_an_element_is_found_by_the_strides(dz):
    """The C is read as Python here, with the array's memory as a flat list."""
    memory = np.arange(24, dtype=np.float32)
    for x in (memory.reshape(1, 2, 3, 4), memory.reshape(1, 3, 4, 2).transpose(0, 3, 1, 2)):
        text = piece(dz, "element")(2, x, "n c h w")
        got = eval(text, {"a2": memory, "n": 0, "c": 1, "h": 1, "w": 2})
        expect(f"{text} at (0, 1, 1, 2), for strides {x.strides}", got, x[0, 1, 1, 2])


part(
    "sliding",
    """
    Write a class that runs a recipe. Like `Nest`, it has `prepare(xs, ys)`, and a `source` that is
    the C it last prepared. With kernel (KH, KW), stride (SH, SW) and padding (PH, PW):

        for each image n from start to stop:
            if the output is an image, fill image n of it with 0
            for each place (oh, ow) of the window:
                for each channel c: `first`
                for each cell (i, j):
                    h = oh * SH + i - PH, and w = ow * SW + j - PW
                    for each channel c: `inside` if (h, w) is in the image, or else `outside`

    Wrap the lines with `kernel_source`, and `bind` them with a round for each image.

    On the planned route, `make_steps` gives such a kernel to each node that has a recipe, if its
    arrays are all float32 or all float64. The new step has it as its `run`, and no `f`, and a name
    such as `kernel[Pooling]`. Any other node stays as it is.
    """,
    covers="Sliding with_kernel",
    takes={"make_steps": 1},
    where={
        "compiler/windows.py": "Add the class, and a function that gives a node its kernel.",
        "compiler/plan.py": "Call that from `make_steps`.",
    },
)


@runs_c
def test_patches_and_their_backward_are_kernels(dz):
    """Every size differs between the two directions, and the patches overlap."""

    def patches(x):
        return dz.functions.im2col(x, (3, 2), (2, 1), (1, 0), to_matrix=False)

    trace = agrees_with_eager(dz, "im2col", patches, numbers(2, 3, 5, 4))
    expect(
        "the kernels, forward and back", [kernels(trace.forward), kernels(trace.backward)], [1, 1]
    )


@runs_c
def test_pooling_and_its_backward_are_kernels(dz):
    """The pixels are negative, so padding must not count as 0. And many are equal."""
    x = numbers(2, 3, 5, 4).round()
    trace = agrees_with_eager(dz, "pooling", lambda x: dz.functions.pooling(x, 3, 2, 1), x)
    expect(
        "the kernels, forward and back", [kernels(trace.forward), kernels(trace.backward)], [1, 1]
    )
    x[0, 0, 0, 0] = np.nan
    y = dz.jit(lambda x: dz.functions.pooling(x, 3, 2, 1))(dz.Variable(x))
    expect("the pool of a patch that holds a nan", y.data[0, 0, 0, 0], np.nan)


def test_integers_are_left_to_numpy(dz):
    """A recipe's C is written for floats."""
    y = dz.jit(lambda x: dz.functions.pooling(x, 2, 2))(np.arange(8).reshape(1, 1, 2, 4))
    expect("the 2 × 2 pools of [[0, 1, 2, 3], [4, 5, 6, 7]]", y, [[[[5, 7]]]])


part(
    "lookup",
    """
    Give the backward of `gather` along axis 0 a kernel, for contiguous floats and int64 indices.
    In one thread, it fills gx with 0, and adds row i of gy to row `indices[i]` of gx. A negative
    index counts from the end.
    """,
    covers="_suits_c _add_rows calls.prepare",
    where={"compiler/calls.py": "Add the kernel, and choose it in `prepare`."},
    optional=True,
)


@runs_c
def test_a_lookup_has_a_kernel_for_its_backward(dz, monkeypatch):
    """The function that `gather` calls in its backward is robbed of its own `forward` here."""
    W, ids, gather = dz.Variable(np.ones((3, 2))), np.array([2, 0, -1]), dz.functions.gather
    table = dz.placeholder((3, 2))
    scatter = dz.grad([gather(table, ids)], [table])[0].node.f
    monkeypatch.setattr(type(scatter), "forward", lambda *_: pytest.fail("NumPy did the work."))
    fast = dz.jit(lambda W, ids: gather(W, ids))
    for _ in range(2):
        (gW,) = dz.grad([fast(W, ids) * np.array([1.0, 10.0])], [W])
        expect("the gradient from rows 2, 0 and -1, times [1, 10]", gW, [[1, 10], [0, 0], [2, 20]])


part(
    "layouts",
    """
    Define `order_of(shape, arrays)`, a list of the axes from the slowest in memory to the fastest
    (lesson 79d). `axes_for` now nests its loops in that order, before it merges them.

    1. An array has a vote if it has just this shape, and no stride of 0 on an axis longer than 1.
    2. It votes for its axes sorted by the size of their strides, largest first. Axes of length 1
       come before all others.
    3. The order with most votes wins, and of equals the first. With no votes it is 0, 1, 2, ...

    `Buffers.take(y, order=None)` returns an array of y's shape whose axes lie in memory in that
    order, slowest first. A workspace chooses the order for each array that it takes:

    - A loop's output lies as its inputs do, by `order_of`. A folded one is plain.
    - A window's output has channels last, (0, 2, 3, 1). Patches are plain.
    - Anything else is plain. The course lets `concat`, and batch norm's tracking of its statistics,
      follow their first input.
    """,
    covers="""
    order_of axes_for Buffers.take Nest.order Sliding.order CHANNELS_LAST order_for Workspace.place
    """,
    where={
        "compiler/buffers.py": "Give `take` its `order`.",
        "compiler/nests.py": "Add and use `order_of`. Let `Nest` say how an output should lie.",
        "compiler/windows.py": "Likewise for the windows.",
        "compiler/calls.py": "Add a function that asks a node for that.",
        "compiler/workspace.py": "Call it, and pass the answer to `take`.",
    },
)


def test_the_arrays_vote_on_an_order(dz):
    """A bias that is broadcast has no say, however it is laid out."""
    shape = (2, 3, 4, 5)
    plain, last, bias = numbers(*shape), channels_last(*shape), numbers(3, 1, 1)
    for label, arrays, right in [
        ("a plain array and two with channels last", [plain, last, last], [0, 2, 3, 1]),
        ("a broadcast one and one with channels last", [np.broadcast_to(bias, shape), last], None),
        ("channels last, with the rows reversed", [last[:, :, ::-1]], None),
        ("only a bias", [bias], [0, 1, 2, 3]),
    ]:
        got = list(piece(dz, "order_of")(shape, arrays))
        expect(f"the order for {label}", got, right or [0, 2, 3, 1])


def test_loops_follow_the_memory(dz):
    """Arrays that all lie alike need only one loop, whatever their order."""
    x = channels_last(2, 3, 4, 5)
    expect(
        "the loops for two arrays, channels last", len(piece(dz, "axes_for")(x.shape, [x, x])), 1
    )


def test_a_buffer_can_lie_in_any_order(dz):
    """The shape is as ever. Only the strides change, and this order is not its own inverse."""
    array = piece(dz, "Buffers")().take(dz.placeholder((2, 3, 4, 5), np.float64), (0, 2, 3, 1))
    expect("the shape of (2, 3, 4, 5) in the order (0, 2, 3, 1)", array.shape, (2, 3, 4, 5))
    expect("its strides", array.strides, channels_last(2, 3, 4, 5).strides)


@runs_c
def test_a_layout_passes_from_kernel_to_kernel(dz):
    """If the loop's input and output both have channels last, a single `for` covers them."""
    F, x, nest = dz.functions, numbers(2, 3, 5, 4), piece(dz, "Nest")
    fast = dz.jit(lambda x: F.pooling(x, 3, 2, 1) * 2)
    expect("twice the pools", fast(x), F.pooling(x, 3, 2, 1) * 2)
    (source,) = [s.run.source for s in fast.trace(x).forward.steps if isinstance(s.run, nest)]
    expect("the loops that double them", source.replace("for (", "for(").count("for("), 1)


part(
    "bias",
    """
    Define the pass `add_bias_last(program)`. Walk the nodes, and keep a table of the values that
    are a product plus a bias:

    1. An addition goes in, if one operand is a matrix product with the shape of the result, and
       the other has one axis.
    2. For a transpose or a reshape of such a value, which nothing else uses, apply it to the
       product instead, and add the bias afterwards. That result goes into the table too.
    3. A transpose is applied to the bias as well, once that has leading axes of size 1. A reshape
       can move only while the bias has one axis, and only if it keeps the size of the last axis.

    `speed_up` runs this before the passes of step 78.
    """,
    covers="add_bias_last",
    where={
        "compiler/lowering.py": "Make the file, with `add_bias_last`.",
        "compiler/plan.py": "Call it from `speed_up`.",
    },
)


def layer(dz):
    x, W, b = (dz.placeholder(shape, np.float64) for shape in [(6, 2), (2, 3), (3,)])
    return x @ W + b, {v: numbers(*v.shape) for v in (x, W, b)}


def test_the_bias_moves_past_the_views(dz):
    """Two axes have the bias's length, so a bias that is not transposed would still broadcast."""
    h, feed = layer(dz)
    y = h.reshape(2, 3, 3).transpose(0, 2, 1)
    program = after_pass(dz, "add_bias_last", [y], feed)
    expect("the last function", type(program.outputs[0].node.f), type(h.node.f))


def test_the_bias_stays_where_it_must(dz):
    """A reshape may mix up the columns, and a value that is used twice would be added twice."""
    h, feed = layer(dz)
    for label, outputs in [("reshaped to (3, 6)", [h.reshape(3, 6)]), ("used twice", [h.T, h])]:
        last = after_pass(dz, "add_bias_last", outputs, feed).outputs[0].node.f
        expect(f"the last function, for (6, 3) {label}", type(last), type(outputs[0].node.f))


part(
    "spell-out",
    """
    Define `Peak(axis, keepdims)` in `compiler`, a function that gives the largest value along some
    axes (lesson 79e). It has a `forward`, a `describe` and a `folded`, as a sum does, and its
    `fold` is "max". It needs no backward.

    Define the pass `spell_out(program)`, and run it first in `speed_up`. It replaces each of these
    functions, if its first input and its result are both float32 or both float64. With
    s = x - Peak(x), and with sums and peaks that keep their axes:

        mean(x)           sum(x) / the number of terms in each sum
        softmax(x)        exp(s) / sum(exp(s)), with exp(s) computed once
        log_softmax(x)    s - log(sum(exp(s)))

    The mean's own sum keeps its axes only if the mean did.
    """,
    covers="compiler/lowering.py speed_up",
    where={
        "compiler/lowering.py": "Add `Peak`, and `spell_out` with a table of spellings.",
        "compiler/plan.py": "Call it from `speed_up`.",
    },
    extra="""
    So too for `mean_squared_error`, and for `softmax_cross_entropy`: spell out log_softmax, pick
    each row's label with `GatherEach(1)`, sum, and divide by minus the number of rows. A label that
    is not a class must still raise a ValueError, so check the labels in a function of their own.
    """,
)


def test_a_peak_can_fold(dz):
    """It is to a maximum what `sum` is to a sum."""
    x = dz.placeholder((2, 2), np.float64)
    y = piece(dz, "Peak")(1, keepdims=True)(x)
    expect(
        "the peaks of [[1, 5], [-3, -4]]", y.eval({x: np.array([[1.0, 5], [-3, -4]])}), [[5], [-3]]
    )
    expect("whether it can fold", bool(piece(dz, "can_fold")(y.node)), True)
    expect("its fold", y.node.f.fold, "max")


@pytest.mark.parametrize("name", ["mean", "softmax", "log_softmax"])
def test_only_loops_are_left(dz, name):
    """The scores are so large that `exp` overflows unless the peak is subtracted."""
    x = dz.placeholder((2, 3), np.float64)
    y = getattr(dz.functions, name)(x, axis=0)
    program = after_pass(dz, "spell_out", [y], {x: 1000 - numbers(2, 3)})
    can_fuse, can_fold = piece(dz, "can_fuse"), piece(dz, "can_fold")
    left = [node.name for node in program.nodes if not (can_fuse(node) or can_fold(node))]
    expect(f"the functions of {name} that can neither fuse nor fold", left, [])


@runs_c
def test_jit_runs_both_passes(dz):
    """The bias joins the loop that finds the peaks. Two more loops finish the softmax."""
    W, b, x = dz.Parameter(numbers(2, 3)), dz.Parameter(numbers(3)), numbers(4, 2)

    def f(x):
        return dz.functions.softmax((x @ W + b).reshape(2, 2, 3), axis=-1)

    fast = dz.jit(f)
    expect("the softmax of a reshaped x @ W + b", fast(x), f(dz.Variable(x)))
    expect("its kernels", kernels(fast.trace(x).forward), 3)


@pytest.mark.extra
def test_the_losses_are_spelled_out(dz):
    """NumPy would take the label -1 for the last class."""
    F, x, t = dz.functions, dz.placeholder((2, 3), np.float64), dz.placeholder((2,), np.int64)
    feed = {x: numbers(2, 3), t: np.array([2, 0])}
    losses = [F.mean_squared_error(x, x * x), F.softmax_cross_entropy(x, t)]
    program = after_pass(dz, "spell_out", losses, feed)
    left = {type(node.f) for node in program.nodes} & {type(y.node.f) for y in losses}
    expect("the losses that are left whole", len(left), 0)
    with pytest.raises(ValueError):
        dz.evaluate(program.outputs, feed | {t: np.array([2, -1])})


supply(
    "compiler/elementary.py X86_FLAGS",
    """
    `ELEMENTARY` is C text for `exp` and `tanh` in float32, which the C compiler can copy into a
    loop. It goes between `HEADER` and a kernel's source. `FLAGS` now asks for the widest vectors.
    """,
)


@runs_c
def test_our_exp_copes_with_a_mask(dz):
    x = np.float32([-np.inf, -20, 0, 1, 80, np.nan])
    expect(f"exp of {x}", dz.jit(lambda x: dz.functions.exp(x))(x), np.exp(x), atol=0)
