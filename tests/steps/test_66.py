"""Compile a function: trace it, and run each chain of elementwise functions as one loop in C.

The goal is `jit(f)`, and it takes many parts before that can run. So the early parts name pieces
of the course's design, and are checked by those names, in any module of a new package `compiler`.
They build on the records of lesson 64: a lazy variable's `node` has `f`, `inputs` and `outputs`.
If you prefer a design of your own, begin at the part called jit. Once there is a `jit`, the tests
of pieces that you do not have are skipped. So are those that run C, if there is no C compiler.
"""

import ctypes
import importlib.util
import math
import os
import pkgutil
import shutil
from types import SimpleNamespace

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
    folder = tmp_path_factory.getbasetemp() / "jit"
    monkeypatch.setenv("DEZERO_CACHE", str(folder))
    return folder


def definitions(dz):
    """All that the modules of `compiler` hold, whatever the files are called."""
    if importlib.util.find_spec(f"{dz.__name__}.compiler") is None:
        return {}
    package = importlib.import_module(f"{dz.__name__}.compiler")
    found = dict(vars(package))
    for module in pkgutil.iter_modules(getattr(package, "__path__", [])):
        found |= vars(importlib.import_module(f"{package.__name__}.{module.name}"))
    return found


def skip_another_design(dz):
    if hasattr(dz, "jit") and not hasattr(dz.Function, "formula"):
        pytest.skip("this jit has a design of its own")


def piece(dz, name):
    skip_another_design(dz)
    found = definitions(dz)
    if name not in found and hasattr(dz, "jit"):
        pytest.skip(f"this jit does without {name}")
    assert name in found, f"No module of `compiler` defines `{name}`."
    return found[name]


def affine(x):
    return x * 2 + 1


def count_loops(source):
    return source.replace("for (", "for(").count("for(")


def tight(lines):
    return ["".join(line.split()) for line in lines]


def column_times_row(dz):
    port = piece(dz, "Port")
    inputs = (port("x0", DOUBLE, (2, 1)), port("x1", DOUBLE, (3,)))
    body, outputs = ("double t0 = x0 * x1;",), (port("t0", DOUBLE, (2, 3)),)
    return piece(dz, "Loop")((2, 3), inputs, body, outputs)


def centred(dz):
    """The variables of (h - sum(h)) * 3, where h is 2x + 1."""
    a = dz.placeholder((3,)) * 2
    h = a + 1
    total = h.sum()
    d = h - total
    return [a, h, total, d, d * 3]


part(
    "build",
    """
    Define `build(source)`, which turns C text into a loaded library (lesson 66):

    1. Get the compiler's command, a list, from the supplied `find_compiler()`.
    2. Make a key: a hash of the source, that command and the supplied `FLAGS`.
    3. Unless the cache has a library for that key, write the source to a .c file, and run
       `[*command, *FLAGS, c_file, "-o", library, "-lm"]`. If that fails, raise a RuntimeError
       with the compiler's message. The cache is a folder under the one that DEZERO_CACHE names,
       or else under ~/.cache/dezero.
    4. Return `ctypes.CDLL(library)`.
    """,
    covers="compiler/toolchain.py",
    where={"compiler/toolchain.py": "Make the package and this file, with `build`."},
)


@runs_c
def test_c_is_compiled_once_and_can_be_called(dz, cache):
    """The library's name comes from the source, so a second build finds it."""
    build, source = piece(dz, "build"), "int twice(int n) { return 2 * n; }"
    expect("twice(21), built from C", build(source).twice(ctypes.c_int(21)), 42)

    def files():
        return {path: path.stat().st_mtime_ns for path in cache.rglob("*") if path.is_file()}

    before = files()
    expect("whether anything was kept under DEZERO_CACHE", bool(before), True)
    build(source)
    expect("whether a second build of the same source wrote a file", files() != before, False)


@runs_c
def test_a_mistake_in_c_is_reported(dz):
    """The error must hold what the compiler wrote to stderr."""
    build = piece(dz, "build")
    with pytest.raises(RuntimeError, match="misspelt"):
        build("int f(void) { return misspelt; }")


part(
    "formulas",
    """
    Give `Function` a class attribute `formula`, None. An elementwise function sets it to what it
    does to one element, in C, with {0}, {1} for its inputs and {name} for an attribute of its own.
    `Add` has "{0} + {1}", and `Pow` may have "pow({0}, {c})".

    Do this for + - * / **, negation, `exp`, `log`, `sin`, `cos`, `tanh`, `sigmoid` and `relu`, and
    for what their backward passes call: copies, casts, broadcasts, comparisons and masks.
    C's `a ? b : c` is Python's `b if a else c`. `relu` must let nan through.
    Supplied functions bring their own formulas, and rely on your `Elementwise` and `Spec`.
    """,
    covers="""
    core.py functions/activations.py functions/arithmetic.py functions/copies.py
    functions/elementary.py functions/elementwise.py functions/masks.py functions/reductions.py
    """,
    where={
        "core.py": "Add `Function.formula`.",
        "functions/arithmetic.py": "Give each operator its formula.",
        "functions/elementary.py": "Likewise. C has exp, log, sin, cos, tanh, sqrt and fabs.",
        "functions/activations.py": "Likewise, for `Sigmoid`, `ReLU` and `LeakyReLU`.",
        "functions/masks.py": 'Likewise. Keeping x where a mask is true is "{1} ? {0} : 0".',
        "functions/copies.py": 'A copy or a cast has the formula "{0}".',
        "functions/elementwise.py": "So has `Identity`.",
        "functions/reductions.py": "So has `BroadcastTo`, as the loop does the broadcasting.",
    },
)


def test_formulas_agree_with_forward(dz):
    """Without ? and casts, a C expression can be read as Python, and that is how it is tried."""
    skip_another_design(dz)
    F, a, b = dz.functions, dz.Variable(np.array(0.7)), dz.Variable(np.array(1.9))
    results = [a + b, a - b, a * b, a / b, -a, a**5]
    for y in results + [f(a) for f in (F.exp, F.log, F.sin, F.cos, F.tanh, F.sigmoid)]:
        f = y.creator
        assert f.formula, f"{type(f).__name__} has no formula."
        text = f.formula.format(*[float(x.data) for x in f.inputs], **vars(f))
        expect(f"{type(f).__name__}'s formula, {text}", eval(text, dict(vars(math))), y.data)


part(
    "loop",
    """
    Describe a loop, with no graph in it (lesson 66b).

    - `Port(name, dtype, shape)` is an array, and what the loop calls one element of it.
    - `Loop(shape, inputs, body, outputs)` holds tuples of ports and of lines. Make it hashable.
    - `sizes()` gives the range of each index i0, i1, ...: `shape`, or one flat size if you can.
    - `position(port)` is the C for the current element's place. Line the port's axes up with the
      loop's last ones, and add index * (product of the port's later sizes) for each that is not 1.
    - `parameters()` lists `const double *in_x0` for each input, and then `double *out0`, ...
    - `statements()` lists `double x0 = in_x0[position];` for each input, then the body, and then
      `out0[position] = t0;` for each output. The supplied `C_TYPES` names each dtype.
    """,
    covers="Port Loop",
    where={"compiler/loops.py": "Make the file, with `Port` and `Loop`."},
)


def test_a_broadcast_axis_adds_nothing_to_a_position(dz):
    """The positions are worked out as Python, for element (1, 2) of a loop of shape (2, 3)."""
    loop = column_times_row(dz)
    expect("the sizes", tuple(loop.sizes()), (2, 3))
    for port, right in zip([*loop.inputs, *loop.outputs], [1, 2, 5]):
        text = loop.position(port)
        expect(f"the position {text} in shape {port.shape}", eval(text, {"i0": 1, "i1": 2}), right)


def test_a_loop_reads_computes_and_writes(dz):
    """There is a pointer and a statement for each port, around the body."""
    loop = column_times_row(dz)
    right = ["const double *in_x0", "const double *in_x1", "double *out0"]
    expect("the parameters", tight(loop.parameters()), tight(right))
    starts = [line.partition("=")[0].partition("[")[0] for line in tight(loop.statements())]
    expect("what the statements set", starts, ["doublex0", "doublex1", "doublet0", "out0"])


part(
    "describe",
    """
    - `can_fuse(node)`: has `node.f` a formula, is its result a float or a comparison's, and are
      all its dtypes in `C_TYPES`?
    - `describe_loop(group, outputs)` takes a list of such nodes, and the variables to store. It
      returns a `Loop`, and the list of variables that its inputs stand for. Node i gives the line
      `double t<i> = <its formula, filled in>;`. An operand is an earlier t; or a written number,
      from the supplied `c_number(value, dtype)`; or else the next of x0, x1, ..., once for each
      variable. Cast an operand of another dtype, as in `(double)x0`.
    """,
    covers="can_fuse describe_loop",
    where={"compiler/loops.py": "Add `can_fuse` and `describe_loop`."},
)


def test_each_node_gives_one_line(dz):
    """x is used twice and read once, and only the last result is stored."""
    describe_loop, x = piece(dz, "describe_loop"), dz.placeholder((3,))
    h = dz.functions.tanh(x)
    y = x * h
    loop, inputs = describe_loop([h.node, y.node], [y])
    right = ["double t0 = tanh(x0);", "double t1 = x0 * t0;"]
    expect("the body for x * tanh(x)", tight(loop.body), tight(right))
    expect("whether its only input is x", [v is x for v in inputs], [True])
    expect("its outputs", [port.name for port in loop.outputs], ["t1"])


def test_only_elementwise_work_can_be_fused(dz):
    """A sum has no formula, and C's integers do not behave as NumPy's do."""
    can_fuse, x, n = piece(dz, "can_fuse"), dz.placeholder((3,)), dz.placeholder((3,), np.int64)
    got = [bool(can_fuse(y.node)) for y in (x * x, x.sum(), n * n)]
    expect("can_fuse of a product, a sum and a product of integers", got, [True, False, False])


part(
    "source",
    """
    Define `CKernel(loop)`. Its `source` is a C function `void kernel(...)`, which takes
    `loop.parameters()`. It has a `for (long i0 = 0; i0 < 2; i0++)` for each of `loop.sizes()`,
    one inside another, around `loop.statements()`. Nothing is compiled yet.
    """,
    covers="CKernel",
    where={"compiler/c_kernel.py": "Make the file, with `CKernel` and its `source`."},
)


def test_there_is_a_for_for_each_index(dz):
    """The statements go inside the innermost."""
    source = piece(dz, "CKernel")(column_times_row(dz)).source
    expect("the loops for a column times a row", count_loops(source), 2)
    expect("whether the source holds the body", "double t0 = x0 * x1;" in source, True)


part(
    "kernel",
    """
    Calling a `CKernel` on one array for each input returns a list of the output arrays.

    1. On the first call, `build` the supplied `HEADER` followed by `source`.
    2. Raise a ValueError if an array has not its port's shape and dtype.
    3. Copy any that is not contiguous, and make an empty array for each output.
    4. Call `kernel` with the address of each, as `ctypes.c_void_p(array.ctypes.data)`.

    Sharing the work among threads is up to you.
    """,
    covers="CKernel.function CKernel.__call__ CKernel.launch",
    where={"compiler/c_kernel.py": "Add `CKernel.__call__`."},
)


@runs_c
def test_a_kernel_runs_on_arrays(dz):
    """C sees only an address, so a view must be put in order, and a wrong array refused."""
    kernel, column = piece(dz, "CKernel")(column_times_row(dz)), np.array([[1.0], [2.0]])
    (y,) = kernel(column, np.arange(6.0)[::2])
    expect("[[1], [2]] times the view [0, 2, 4]", y, [[0, 2, 4], [0, 4, 8]])
    for wrong in (np.ones(4), np.ones(6, np.float32)[:3]):
        with pytest.raises(ValueError):
            kernel(column, wrong)


part(
    "stages",
    """
    Define `group_nodes(nodes)`, which returns lists of nodes in an order in which they can run
    (lesson 66c). Cut the list at each node that is not pure: it is a group by itself. In between:

    1. The gap from a node to one that uses it is 0 if both can fuse and have one shape, or else 1.
    2. A node's stage is the largest stage + gap among the nodes that it takes from, or 0.
    3. Nodes that can fuse, and have the same stage and shape, are a group. Any other is alone.
    4. Groups run in order of stage.
    """,
    covers="compiler/fusion.py",
    where={"compiler/fusion.py": "Make the file, with `group_nodes`."},
)


def test_a_sum_divides_the_stages(dz):
    """The subtraction takes h directly, but must wait for the sum of h."""
    group_nodes = piece(dz, "group_nodes")
    nodes = [y.node for y in centred(dz)]
    got = [" ".join(str(nodes.index(node)) for node in group) for group in group_nodes(nodes)]
    expect("the groups of 0: x * 2, 1: + 1, 2: sum, 3: h - sum, 4: * 3", got, ["0 1", "2", "3 4"])


part(
    "steps",
    """
    - Define `make_steps(program)`, for a program that has `nodes` and `outputs`. It returns a list
      of nodes. A group of one stays as it is. A larger one becomes a node whose `run` is a
      `CKernel`, and whose `outputs` are only what another group reads or the program returns.
    - Give a plan the property `source`: the sources of its kernels, joined.
    """,
    covers="compiler/plan.py Plan.source",
    where={
        "compiler/plan.py": "Make the file, with `make_steps`.",
        "lazy/executor.py": "Add `Plan.source`.",
    },
)


def test_only_what_leaves_a_group_is_stored(dz):
    """x * 2 and h - sum are used only inside their loops."""
    make_steps, ys = piece(dz, "make_steps"), centred(dz)
    steps = make_steps(SimpleNamespace(nodes=[y.node for y in ys], outputs=ys[-1:]))
    stored = [i for step in steps for i, y in enumerate(ys) if any(y is v for v in step.outputs)]
    expect("what is stored of 0: x * 2, 1: + 1, 2: sum, 3: h - sum, 4: * 3", stored, [1, 2, 4])
    expect("the loops in the first step", count_loops(steps[0].run.source), 1)


part(
    "arguments",
    """
    - `as_argument(x)` wraps an array or a float in a constant variable, and returns anything else
      as it is (lesson 66d).
    - `stand_in(x)` gives a placeholder with the shape, dtype and `needs_grad` of the variable x.
    """,
    covers="compiler/arguments.py",
    where={"compiler/arguments.py": "Make the file, with `as_argument` and `stand_in`."},
    extra="`==` between the stand-ins of two arrays compares their elements.",
)


def test_arrays_and_floats_get_stand_ins(dz):
    """An int may be an axis or a count, so it stays as it is."""
    as_argument, stand_in = piece(dz, "as_argument"), piece(dz, "stand_in")
    for value in (np.ones((2, 3), np.float32), 0.5):
        x, array = stand_in(as_argument(value)), np.asarray(value)
        expect(f"the shape of the stand-in for {value!r}", x.shape, array.shape)
        expect("its dtype", x.dtype, array.dtype)
    expect("the type of as_argument(3)", type(as_argument(3)), int)


@pytest.mark.extra
def test_stand_ins_of_arrays_compare_as_arrays(dz):
    """Two variables are equal only if they are one, but two arrays are compared by elements."""
    t, u = (piece(dz, "stand_in")(piece(dz, "as_argument")(np.ones(3))) for _ in range(2))
    expect("the shape of t == u", getattr(t == u, "shape", None), (3,))


part(
    "tracer",
    """
    Define `Tracer(f, values, names)`, a level. `values` are f's arguments, of which the last
    `len(names)` go by name. Making it calls f once, with a stand-in for each variable, while
    `Config.level` is the tracer and backprop is enabled. Afterwards:

    - `arguments` lists the stand-ins, and `outputs` the variables that f returned.
    - `packed(variables)` puts others in the same form: a list, a tuple or a lone variable.

    A result that is not made of variables is a TypeError.
    """,
    covers="compiler/tracing.py levels.py gradients.py",
    where={
        "compiler/tracing.py": "Make the file, with `Tracer.__init__` and `packed`.",
        "levels.py": "Let a level know whether it is inside a tracer.",
        "gradients.py": "While one is, `grad` takes its eager path, even for lazy variables.",
    },
)


def test_the_function_runs_on_stand_ins(dz):
    """Only variables are replaced, and the level in force is put back afterwards."""
    make, x, seen = piece(dz, "Tracer"), dz.Variable(np.ones(3)), []
    outside = dz.Config.level
    tracer = make(lambda a, n: seen.extend([a, n, dz.Config.level]) or (a,), [x, 7], ("n",))
    expect("whether f got the stand-in", seen[0] is tracer.arguments[0] is not x, True)
    expect("the int that it got", seen[1], 7)
    expect("whether the level inside was the tracer", seen[2] is tracer, True)
    expect("whether the level was put back", dz.Config.level is outside, True)
    expect("the type that packed gives for a tuple", type(tracer.packed([x])), tuple)
    with pytest.raises(TypeError):
        make(lambda a: 1.0, [x], ())


part(
    "intercept",
    """
    Give `Tracer` its `intercept(f, inputs)`. It makes lazy results and a node for the call, as a
    lazy variable would, even if no input is lazy. The list `nodes` gets each node, in order.
    `captured` collects each input that is neither a stand-in, a result nor a written number.
    """,
    covers="Tracer.intercept Tracer.capture",
    where={"compiler/tracing.py": "Add `Tracer.intercept`."},
    extra="Capturing a variable that has a creator is a ValueError.",
)


def test_a_call_on_a_parameter_alone_is_noted(dz):
    """Otherwise exp(w) would be computed now, and keep today's value for ever."""
    w, x = dz.Parameter(np.ones(3)), dz.Variable(np.ones(3))
    tracer = piece(dz, "Tracer")(lambda x: x * dz.functions.exp(w) + 1, [x], ())
    expect("the nodes of x * exp(w) + 1", len(tracer.nodes), 3)
    expect("whether only w was captured", [v is w for v in tracer.captured], [True])


@pytest.mark.extra
def test_a_result_from_outside_is_refused(dz):
    """Its value would be frozen, though what it came from may change."""
    make, h = piece(dz, "Tracer"), dz.Parameter(np.ones(3)) * 2
    with pytest.raises(ValueError):
        make(lambda x: x * h, [dz.Variable(np.ones(3))], ())


part(
    "pieces",
    """
    Define `cut_into_pieces(outputs, position)`, which returns a list of pieces (lesson 66f). A
    piece is what the eager engine will see as one function. One piece for the whole graph will do.

    - `functions` lists those that creators lead to from `outputs`, in the order in which they ran.
    - `inputs` lists what they take from outside, once each, and without written numbers.
    - `outputs` lists only what the piece hands on, and none of the values in its middle.
    - `position` is the dict that was given. The next part fills it in.
    """,
    covers="Piece cut_into_pieces",
    where={"compiler/pieces.py": "Make the file, with `Piece` and `cut_into_pieces`."},
    extra="""
    Each result ends a piece of its own, and so does a function that serves several pieces. A piece
    comes after those that it takes from.
    """,
)


def test_one_result_is_one_piece(dz):
    """A piece's inputs and outputs are only what crosses its edge, each listed once."""
    cut, x = piece(dz, "cut_into_pieces"), dz.placeholder((3,))
    y = affine(x) * x
    (only,) = cut([y], {})
    expect("the functions in the piece of (2x + 1) x", len(only.functions), 3)
    expect("whether its only input is x", [v is x for v in only.inputs], [True])
    middle = {(False, False, True): "The values in the middle were listed too."}
    expect("whether each of its outputs is y", [v is y for v in only.outputs], [True], wrong=middle)


@pytest.mark.extra
def test_shared_work_is_a_piece_of_its_own(dz):
    """Both results send a gradient to h, which must wait for them."""
    cut, h = piece(dz, "cut_into_pieces"), affine(dz.placeholder((3,)))
    sizes = [len(each.functions) for each in cut([h * 3, h * 4], {})]
    expect("the functions in each piece of (3h, 4h), where h is 2x + 1", sizes, [2, 1, 1])


part(
    "trace",
    """
    Define `Trace(tracer, doubts)`; `doubts` may be ignored (lesson 66e). Its `forward` is a plan
    from the tracer's arguments: simplify the traced nodes, drop the dead ones that are pure, and
    `make_steps`. While backprop is enabled, keep the pieces of the graph as traced, and let the
    plan return all that its steps store, for the backward pass to use. The pieces' `position`
    says where a call will keep the array of each such variable, and of each argument.

    Its keys are variables as traced, but the passes make a copy of the graph. To find each one's
    copy, list them all as the program's outputs: the simplified outputs come in the same order.
    """,
    covers="Trace kind_of",
    where={"compiler/compiled.py": "Make the file, with `Trace` and its `forward`."},
)


def test_a_trace_is_simplified_and_then_fused(dz):
    """The second tanh is shared with the first before any C is written."""
    tanh, x = dz.functions.tanh, dz.Variable(np.ones(3))
    tracer = piece(dz, "Tracer")(lambda x: tanh(x) + tanh(x), [x], ())
    source = piece(dz, "Trace")(tracer, 0).forward.source
    expect("the calls of tanh in the C of tanh(x) + tanh(x)", source.count("tanh("), 1)


part(
    "jit",
    """
    Define `jit(f)` at the top level. It returns an object with a method `trace(*args)`, for
    variables, arrays and floats. That traces f once for each combination of shapes and dtypes, and
    keeps the result, whose `forward.source` is the C. It needs no compiler. Put the training and
    backprop modes in the key too, and any other argument, such as an int, by its value.
    Branching on traced data raises a TypeError.
    """,
    covers="compiler/jitted.py",
    where={"compiler/jitted.py": "Make the file, with `jit` and `Jitted.trace`."},
)


def test_a_chain_becomes_one_loop(dz):
    """Neighbouring elementwise functions must share a loop."""
    trace = dz.jit(lambda x: x * dz.functions.tanh(2 * x + 1)).trace(dz.Variable(np.ones(5)))
    expect("the loops in the C of x * tanh(2x + 1)", count_loops(trace.forward.source), 1)
    expect("whether it calls tanh", "tanh" in trace.forward.source, True)


def test_it_traces_once_for_each_shape_and_dtype(dz):
    """Keep each trace under its arguments' shapes and dtypes, and not under their values."""
    calls = []
    f = dz.jit(lambda x: calls.append(1) or affine(x))
    for x in [np.ones(2), np.zeros(2), np.ones(3), np.ones(2, np.float32), np.ones(2)]:
        f.trace(x)
    expect("the traces for three kinds of argument", len(calls), 3, wrong={5: "None was kept."})


def test_branching_on_data_is_an_error(dz):
    """A trace has no values, so following either branch would be a guess."""
    f = dz.jit(lambda x: x if x.sum() > 0 else -x)
    with pytest.raises(TypeError):
        f.trace(np.ones(2))


part(
    "call",
    """
    Calling `jit(f)` gives what f gives, in the same dtype. Find the trace, run its `forward` on the
    arguments' arrays, and wrap the results in variables. Parameters and floats are read on every
    call. For each piece, `record` a `Compiled` function between the real inputs and outputs, which
    keeps the arrays that the plan returned. Without the extra, a float counts as a float64 array.

    If the command in the environment variable `CC`, or else `cc`, does not exist, raise a
    RuntimeError that says "compiler", as the supplied `find_compiler` does.
    """,
    covers="Jitted.__call__ Trace.call Compiled",
    where={
        "compiler/jitted.py": "Add `Jitted.__call__`.",
        "compiler/compiled.py": "Add `Trace.call`.",
        "compiler/pieces.py": "Add `Compiled`, as yet without its backward.",
    },
    extra="""
    A float keeps all its digits until it meets an array, and then takes that array's dtype.
    """,
)


@runs_c
def test_views_and_odd_shapes(dz):
    """C sees only an address: put a view's elements in order first, and allow for no axes."""
    f, x = dz.jit(affine), np.arange(6.0).reshape(2, 3)
    for array in [x.T, x[0, ::-1], np.array(3.0), np.zeros((0, 3)), np.ones(2, np.float32)]:
        y = f(array)
        expect(f"2x + 1 at {array.tolist()}", y, affine(array))
        expect("its dtype", y.dtype, array.dtype)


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
    frozen = {6.5: "w was frozen at 2.", 16: "c was frozen at 1.", 7: "Both were frozen."}
    expect("3w + c once w is 5 and c is 0.5", f(np.array(3.0), 0.5), 15.5, wrong=frozen)


def test_a_missing_compiler_is_named(dz, monkeypatch, tmp_path):
    """Look for the command in `CC` when a kernel is built. This test's cache is empty."""
    monkeypatch.setenv("DEZERO_CACHE", str(tmp_path))
    monkeypatch.setenv("CC", "no-such-command")
    with pytest.raises(RuntimeError, match="compiler"):
        dz.jit(lambda x: x * 66.25 + 1)(np.ones(2))


@pytest.mark.extra
@runs_c
def test_a_float_keeps_its_digits(dz):
    """In float32, 1 - 0.99999 has only two digits right."""
    y = dz.jit(lambda x, b: x / (1 - b))(dz.Variable(np.ones(2, np.float32)), 0.99999)
    expect("float32 ones / (1 - b) at b = 0.99999", y, [100000, 100000], rtol=1e-6)
    expect("its dtype", y.dtype, np.dtype(np.float32))


part(
    "backward",
    """
    A compiled call can be differentiated (lesson 66f). When a piece is first asked:

    1. Make a placeholder gy for each output, and backpropagate lazily to the piece's inputs.
    2. Write out that graph as far back as the arrays that forward saved, simplify, `make_steps`.

    `Compiled.backward` runs that plan on its saved arrays and the real gy. So dropout's mask, new
    in each call, is the one that forward drew. A trace's `backward.source` is the C of all this.

    A plan's results have no graph. So if you skip the next part, it is wise to raise an error
    under `create_graph`, or second derivatives will silently be zero.
    """,
    covers="Piece.reads Piece.backward Compiled.backward Trace.backward",
    where={
        "compiler/pieces.py": "Add `Piece.backward` and `Compiled.backward`.",
        "compiler/compiled.py": "Add `Trace.backward`.",
    },
    extra="`grad` of one result in another is what it would be without `jit`.",
)


def test_the_backward_pass_is_one_loop_too(dz):
    """The gradient is another lazy graph, and goes through the same machinery."""
    trace = dz.jit(lambda x: x * dz.functions.tanh(2 * x + 1)).trace(dz.Variable(np.ones(5)))
    expect("the loops in the backward C of x * tanh(2x + 1)", count_loops(trace.backward.source), 1)


@runs_c
def test_value_and_gradient(dz):
    """The compiled call must join the graph around it, and use the gradient that it is given."""
    x = dz.Variable(np.array([1.0, -2.0]))
    y = dz.jit(lambda x: x * x * x + x)(x)
    (y * 10).backward()
    expect("x³ + x at [1, -2]", y, [2, -10])
    expect("x.grad for 10 (x³ + x)", x.grad, [40, 130])


@runs_c
def test_broadcasting(dz):
    """A broadcast input's gradient is summed. A parameter that f finds for itself gets one too."""
    a, b = dz.Variable(np.array([[1.0], [2.0]])), dz.Parameter(np.array([1.0, 10.0, 100.0]))
    y = dz.jit(lambda a: a * b + 1)(a)
    y.backward()
    expect("[[1], [2]] * [1, 10, 100] + 1", y, [[2, 11, 101], [3, 21, 201]])
    expect("the column's gradient", a.grad, [[111], [111]])
    expect("the row's gradient", b.grad, [3, 3, 3])


@runs_c
def test_dropout_is_not_frozen(dz):
    """Each call draws a mask, and its backward pass must use that same one."""
    np.random.seed(0)
    f, x = dz.jit(lambda x: dz.functions.dropout(x) * 3), dz.Variable(np.ones(64))
    first, second = f(x), f(x)
    first.backward()
    expect("whether two calls dropped the same", np.array_equal(first.data, second.data), False)
    expect("the gradient of 3 dropout(x) at ones", x.grad, first.data)


@pytest.mark.extra
@runs_c
def test_one_result_has_a_gradient_in_another(dz):
    """This needs a piece for each result."""

    def f(x):
        scores = affine(x)
        return (scores * 3).sum(), scores

    loss, scores = dz.jit(f)(dz.Variable(np.ones(2)))
    expect("the gradient of sum(3 scores) in scores", dz.grad([loss], [scores])[0], [3, 3])


part(
    "replay",
    """
    Under `create_graph`, `Compiled.backward` computes all the values inside its piece, records the
    functions between them as eager mode would have, and backpropagates through those.
    """,
    covers="Piece.values Compiled.replay Compiled.forward",
    where={"compiler/pieces.py": "Add `Compiled.replay`, and call it from `backward`."},
    optional=True,
)


@runs_c
def test_a_second_derivative(dz):
    """A kernel's result has no graph, so the first backward pass must not use one."""
    x = dz.Variable(np.array([1.0, -2.0]))
    (gx,) = dz.grad([dz.jit(lambda x: x * x * x + x)(x)], [x], create_graph=True)
    expect("the second derivative of x³ + x at [1, -2]", dz.grad([gx], [x])[0], [6, -12])


part(
    "opaque",
    """
    A function that cannot describe its results is run while tracing, on the real arguments: first
    run the nodes so far. That run counts as the first call's, so each call runs it exactly once.
    """,
    covers="Tracer.run_now Tracer.catch_up",
    where={"compiler/tracing.py": "Add `Tracer.run_now`, and call it from `intercept`."},
    optional=True,
)


def test_an_opaque_function_sees_only_real_values(dz):
    """Made-up data might not suit it, and a second run would repeat its effects."""
    seen = []

    class Spy(dz.Function):
        def forward(self, x):
            seen.append(float(x))
            return x + 1

    f = dz.jit(lambda x: Spy()(x * 2))
    expect("2x + 1 at 1 and at 5", [f(np.array(x)).data for x in (1.0, 5.0)], [3, 11])
    expect("what its forward was given", seen, [2, 10])


part(
    "guards",
    """
    - `@jit` can decorate a method, and a layer that holds `jit(layer)` finds its parameters.
    - If f draws from `np.random` on every call, raise a ValueError: the numbers would be frozen.
    - So too if f unchains an argument that has a creator, which its stand-in lacks.
    """,
    covers="""
    Jitted.__get__ Jitted.__getstate__ Jitted.__getattr__ Piece.__deepcopy__ _search
    Tracer.fingerprint RETRACES Tracer.on_unchain Tracer.before_backward Trace.check_pasts
    """,
    where={
        "compiler/jitted.py": "Add `__get__`. Let a copy start with no traces.",
        "compiler/compiled.py": "Refuse a call that would reach into an argument's past.",
        "compiler/pieces.py": "Let a deep copy of a graph share its pieces.",
        "compiler/tracing.py": "Tell two traces apart. Note what f unchains or differentiates.",
        "layers/base.py": "Look inside a wrapped layer.",
    },
    optional=True,
)


def test_jit_fits_into_a_model(dz):
    """A method needs `__get__`, and the search for parameters must unwrap what it finds."""

    class Scale(dz.Layer):
        @dz.jit
        def forward(self, x):
            return x * self.w

    layer, model = Scale(), dz.Layer()
    layer.w = dz.Parameter(np.array(2.0))
    expect("a jitted forward, x * 2, at 3", layer(np.array(3.0)), 6)
    model.fast = dz.jit(layer)
    expect("the parameters of a model that holds jit(layer)", len(list(model.params())), 1)


def test_random_numbers_are_not_frozen(dz):
    """A new layer draws too, but only once: trace again, and compare."""
    with pytest.raises(ValueError):
        dz.jit(lambda x: x + np.random.rand())(np.ones(2))


def test_an_argument_cannot_be_unchained(dz):
    """Only the stand-in would lose its creator."""
    with pytest.raises(ValueError):
        dz.jit(lambda h: h.unchain() or h * 2)(dz.Variable(np.ones(2)) * 3)


part(
    "recorder",
    """
    Write C by watching NumPy (lesson 66g). `Recorder(like)` has the lists `arrays` and `body`.
    Its `read(value)` adds value to `arrays`, in the dtype of the array `like`, and returns an
    `Element` whose `name` is x0, x1, ...

    An element's `__array_ufunc__` reads any plain number, adds a line such as
    `double t0 = x0 * x1;`, and returns an element named t0. With `out`, it renames that element
    instead. Follow + - * /, negation, square, sqrt and abs. Anything else is a TypeError.
    `np.empty_like` of an element gives another.
    """,
    covers="compiler/updates.py",
    where={"compiler/updates.py": "Make the file, with `Recorder` and `Element`."},
)


def test_arithmetic_on_elements_writes_lines(dz):
    """`w -= ...` must rename w itself, since others hold that same object."""
    recorder = piece(dz, "Recorder")(np.ones(2))
    w = same = recorder.read(np.ones(2))
    w -= 0.1 * recorder.read(np.ones(2))
    right = ["double t0 = x2 * x1;", "double t1 = x0 - t0;"]
    expect("the lines for w -= 0.1 * g", tight(recorder.body), tight(right))
    expect("the name of w afterwards", same.name, "t1")
    with pytest.raises(TypeError):
        np.maximum(w, 0)


part(
    "fuse-updates",
    """
    Define `fuse_updates(optimizer)` at the top level. It returns an optimiser that takes the same
    steps, each in one loop. Let a parameter's first update run as usual, to set up its memory.
    From then on, put elements in place of its data, memory and gradient; run the optimiser's own
    rule; put the arrays back; and run the recorded loop, with data and memory as its outputs.
    """,
    covers="_update_in_one_loop _update_one fuse_updates",
    where={"compiler/updates.py": "Add `fuse_updates`."},
)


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


@pytest.mark.snapshot_only
def test_the_course_skips_none_of_its_own_pieces(dz):
    names = """build Port Loop can_fuse describe_loop CKernel group_nodes make_steps as_argument
    stand_in Tracer cut_into_pieces Trace Recorder"""
    assert set(names.split()) <= set(definitions(dz)) and hasattr(dz.Function, "formula")


supply(
    """
    FLAGS NoCompiler find_compiler HEADER ELEMENTS_PER_THREAD thread_limit pointer_to
    C_TYPES OVER_ZERO c_number
    """,
    """
    The plumbing of C, which you import from `dezero.supplied`. `find_compiler()` gives the command
    as a list, or raises `NoCompiler`. `FLAGS` are its options, and `HEADER` opens every kernel.
    `C_TYPES` maps a dtype to its name in C, and `c_number(value, dtype)` writes a number.
    `thread_limit()` is the most threads that a kernel may use.
    """,
)
