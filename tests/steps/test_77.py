"""Write a function for one example, and let `vmap` run it on many at once.

A rule relies on its function's `describe`. If you passed over the optional parts `reductions`
and `rearranging` of step 64, do them as the tasks below name their functions.
"""

import numpy as np
import pytest

from dezero_steps.testing import expect, part, supply

N = 3  # as long as some of the other axes, so that a wrong axis can pass in silence


def numbers(*shape):
    return np.random.default_rng(shape).uniform(0.5, 1.5, shape)


def rows(dz, array, mapped=True):
    shape = array.shape[1:] if mapped else array.shape
    return dz.Rows(shape, array.dtype, dz.Variable(array), mapped, N)


def rule_agrees(dz, label, f, *shapes, shared=()):
    """Call the rule of the last function that f calls, and compare it with a loop."""
    arrays = [numbers(*s) if i in shared else numbers(N, *s) for i, s in enumerate(shapes)]
    ys = [
        f(*[dz.Variable(np.array(x if i in shared else x[n])) for i, x in enumerate(arrays)])
        for n in range(N)
    ]
    function = ys[0].creator
    expect("whether `Function` has an attribute `batch`", hasattr(dz.Function, "batch"), True)
    expect(f"whether {label} declares `describe`", function.declares("describe"), True)
    bases = [base for base in type(function).__mro__ if base.__name__ == "Elementwise"]
    hidden = any(not getattr(base, "batch", None) for base in bases)
    cause = (
        f"{type(function).__name__} inherits from an `Elementwise` in your own files, which has no "
        "rule. Write `batch = lined_up` in that class."
    )
    wrong = {False: cause} if hidden else None
    expect(f"whether {label} declares `batch`", function.declares("batch"), True, wrong=wrong)
    before = dict(vars(function))
    got = function.batch(*[rows(dz, x, i not in shared) for i, x in enumerate(arrays)])
    kinds = [f"{s} {'shared' if i in shared else 'mapped'}" for i, s in enumerate(shapes)]
    expect(f"the rule of {label}, on {', '.join(kinds)}", got, np.stack([y.data for y in ys]))
    changed = [name for name, old in before.items() if getattr(function, name) is not old]
    expect(f"the attributes that the rule of {label} changed on its function", changed, [])


def cube(dz):
    """A function with no declarations, whose backward needs what its own forward noted."""

    class Cube(dz.Function):
        def forward(self, x, scale):
            self.sign = np.sign(x)
            return scale * np.abs(x) ** 3

        def backward(self, gy):
            x, scale = self.inputs
            return gy * scale * 3 * x**2 * self.sign, gy * x**3 * self.sign

    return lambda x, scale: Cube()(x, scale)


X = np.array([[1.0, -2.0], [-3.0, 4.0], [0.5, 1.0]])


def functions_behind(y):
    found, variables = set(), [y]
    while variables:
        f = variables.pop().creator
        if f is not None and f not in found:
            found.add(f)
            variables.extend(f.inputs)
    return len(found)


part(
    "rows",
    """
    In a new module `rows`, define `Rows(shape, dtype, value, mapped, count)`, which keeps its
    arguments under those names. It stands for one input of a function in `count` calls. `shape`
    and `dtype` are those of a single call, and so is the property `ndim`. If `mapped`, the
    variable `value` has a row for each call. If not, it is the one input that they all share.

    - `full()` is `value`, broadcast to (count, *shape).
    - `aligned(ndim)` is `value` as it is, if shared. If mapped, it is reshaped with axes of size 1
      after axis 0, until each row has `ndim` axes.
    - `shifted(axis)` is a tuple: where these axes of a row are in a mapped `value`. It takes a
      number or a tuple, negative ones too. None means all of a row's axes, and so never axis 0.
    """,
    covers="Rows",
    where={"rows.py": "Make the file, with `Rows`. Import `functions` last, as `core.py` does."},
    hint="The rules of `functions` will import this module, so it must not import them first.",
)


def test_rows_describe_one_call(dz):
    """A `describe` can be given these in place of variables."""
    x = rows(dz, numbers(N, 4, 5))
    assert (x.shape, x.dtype, x.ndim, x.mapped, x.count) == ((4, 5), np.float64, 2, True, N)
    expect("full() of mapped rows", x.full(), x.value.data)
    expect("full() of a shared [1, 2]", rows(dz, np.array([1.0, 2.0]), False).full(), [[1, 2]] * N)


def test_new_axes_go_after_the_examples_axis(dz):
    """NumPy would add them on the left, and so line the examples up with some other axis."""
    x = numbers(N, 5)
    expect("aligned(3) of mapped rows of shape (5,)", rows(dz, x).aligned(3), x.reshape(N, 1, 1, 5))
    expect("aligned(1) of the same", rows(dz, x).aligned(1), x)
    expect("aligned(3) of a shared matrix", rows(dz, x, False).aligned(3), x)


@pytest.mark.parametrize(
    "axis, right", [(0, (1,)), (-1, (3,)), ((2, -3), (3, 1)), (None, (1, 2, 3))]
)
def test_each_axis_is_one_further_on(dz, axis, right):
    """Make a negative axis positive first: -1 + 1 would be the examples' own axis."""
    expect(
        f"shifted({axis}) for rows of 3 axes", rows(dz, numbers(N, 2, 4, 5)).shifted(axis), right
    )


part(
    "elementwise",
    """
    Give `Function` a class attribute `batch = None`. A subclass may make it a method, its *rule*.
    That takes a `Rows` for each input, at least one of them mapped, and returns a variable with a
    row for each call. It computes with functions, so that gradients follow. It leaves `self` as it
    is, and calls a copy that is in no graph: `f.unlinked()`, which you must add if you lack it.

    Define the rule `rows.lined_up(f, *xs)`. Ask `f.describe(*xs)` how many axes one result has,
    align every input to that many, and call the copy on them.

    - The supplied `Elementwise` now has a `batch` that calls it. But an `Elementwise` in your own
      files hides the supplied one, and `start` writes one. Give that class `batch = lined_up`.
    - Give the rule to `greater` and the other comparisons as well.
    """,
    covers="Function.batch lined_up Comparison.batch",
    where={
        "core.py": "Add `Function.batch`.",
        "rows.py": "Add `lined_up`.",
        "functions/elementwise.py": "If `Elementwise` is defined here, give it the rule.",
        "functions/masks.py": "Write `batch = lined_up` in the class of the comparisons.",
    },
)


@pytest.mark.parametrize(
    "shapes, shared",
    [([(), (3,)], []), ([(), (3,)], [1]), ([(3, 3), (3,)], [0]), ([(2, 1), (4,)], [])],
)
def test_broadcasting_leaves_the_examples_apart(dz, shapes, shared):
    """Three numbers times a vector of three is three vectors, and not one."""
    rule_agrees(dz, "a * b", lambda a, b: a * b, *shapes, shared=shared)


def test_the_copy_keeps_its_settings(dz):
    """The exponent belongs to the function object."""
    rule_agrees(dz, "x ** 3", lambda x: x**3, (2,))
    rule_agrees(dz, "a > b", lambda a, b: a > b, (), (3,), shared=[1])


part(
    "reductions",
    """
    Give a rule to `sum`, `mean`, `max`, `min`, `softmax` and `log_softmax`. One serves them all:
    call a copy of the function whose axis has been `shifted`. It must now take a tuple of axes.
    A class that replaces an inherited `forward` or `backward` must name its rule again.

    Two more have rules of their own. With s the shape that was asked for:

    - `broadcast_to`: align x to len(s) axes, and broadcast it to (count, *s).
    - `sum_to`: sum to (count, 1, ..., 1, *s), with as many ones as the axes that a row loses, and
      reshape to (count, *s).
    """,
    covers="""
    along_shifted_axis functions/reductions.py functions/extremes.py functions/probabilities.py
    """,
    where={
        "rows.py": "Add the shared rule, `along_shifted_axis(f, x)`.",
        "functions/reductions.py": "Give `Sum` and `Mean` that rule, and write the other two.",
        "functions/extremes.py": "See that `Max` and `Min` have it.",
        "functions/probabilities.py": "Give it to `Softmax` and `LogSoftmax`.",
    },
)


@pytest.mark.parametrize("name", ["sum", "mean", "max", "min", "softmax", "log_softmax"])
def test_a_reduction_stays_within_its_example(dz, name):
    """With axis None, each example has a total of its own."""
    f = getattr(dz.functions, name)
    for axis in (0, -1) if "soft" in name else (0, -1, None):
        rule_agrees(dz, f"{name} along {axis}", lambda x, axis=axis: f(x, axis=axis), (3, 2))


def test_summing_and_broadcasting_add_axes_after_the_first(dz):
    """Each is the other's backward, so a gradient needs both."""
    F = dz.functions
    rule_agrees(dz, "sum with keepdims", lambda x: F.sum(x, axis=0, keepdims=True), (3, 2))
    rule_agrees(dz, "broadcast_to (3, 2)", lambda x: F.broadcast_to(x, (3, 2)), (2,))
    for shape in [(2,), (3, 1), ()]:
        rule_agrees(dz, f"sum_to {shape}", lambda x, shape=shape: F.sum_to(x, shape), (3, 2))


part(
    "shapes",
    """
    - The rule of `reshape`, `expand_dims` and `flatten` reshapes `value` to (count, *s), where s
      is the shape that `describe` gives.
    - The rule of `transpose` keeps axis 0 first, and shifts the others. With no axes given, it
      reverses those of a row.
    """,
    covers="reshaped Reshape.batch ExpandDims.batch Flatten.batch Transpose.batch",
    where={
        "rows.py": "Add the shared rule, `reshaped(f, x)`.",
        "functions/shapes.py": "Give it to three classes, and write `Transpose.batch`.",
    },
)


def test_the_examples_axis_stays_in_front(dz):
    """Reversing all the axes of `value` would put it last."""
    F = dz.functions
    rule_agrees(dz, "reshape to (-1, 2)", lambda x: x.reshape(-1, 2), (2, 3))
    rule_agrees(dz, "expand_dims at 0", lambda x: F.expand_dims(x, 0), (2,))
    rule_agrees(dz, "flatten", F.flatten, (2, 3, 2))
    rule_agrees(dz, "x.T", lambda x: x.T, (3, 2))
    rule_agrees(dz, "transpose to (-1, 0, 1)", lambda x: x.transpose(-1, 0, 1), (3, 2, 4))


part(
    "matrices",
    """
    Give `matmul` a rule, for vectors, matrices and batches of them, with either side shared:

    1. If x is a vector, make it a matrix of one row. If W is, make it a matrix of one column.
       Do so both in `shape` and in `value`.
    2. Align both to the larger number of axes, and multiply them with `@`.
    3. Reshape the product to (count, *s), where s is the shape that `describe` gives.

    In the rule of `linear`, the bias may be the only mapped input, or be missing. Find the product,
    by that rule or by a plain `@` if both sides are shared. Then add the bias as `lined_up` would.
    """,
    covers="functions/linalg.py",
    where={"functions/linalg.py": "Add `MatMul.batch` and `Linear.batch`."},
    hint="`dataclasses.replace(x, shape=..., value=...)` makes a changed copy of a dataclass.",
)


@pytest.mark.parametrize("shared", [[], [0], [1]], ids=["both mapped", "x shared", "W shared"])
def test_a_stack_of_vectors_is_no_matrix(dz, shared):
    """`@` takes the last two axes for a matrix, so a vector needs a second axis of its own."""
    for x, W in [
        ((3,), (3,)),
        ((3,), (3, 2)),
        ((2, 3), (3,)),
        ((2, 1), (1, 3)),
        ((3, 2, 4), (4, 2)),
    ]:
        rule_agrees(dz, "x @ W", dz.functions.matmul, x, W, shared=shared)


@pytest.mark.parametrize("shared", [[], [1, 2], [0, 2], [0, 1]])
def test_any_input_of_linear_may_be_mapped(dz, shared):
    """A mapped bias needs an axis of size 1 for the rows of the product."""
    rule_agrees(dz, "linear", dz.functions.linear, (3, 4), (4, 2), (2,), shared=shared)
    rule_agrees(dz, "linear with no bias", dz.functions.linear, (3, 4), (4, 2), shared=shared[:1])


part(
    "level",
    """
    Make a subpackage `batching`, which offers two classes.

    `Example(whole, home)` is a `Variable` that keeps both arguments, and stands for each row of
    the variable `whole`. Its `data` is the supplied `ManyArrays(shape, dtype, on_gpu)`, with the
    shape of one row: pass None to `Variable.__init__`, and set it afterwards. Its `backward`
    raises TypeError. `grad` must find its ones and zeros with no data, as for a lazy variable: let
    `filled(value)` return a constant of one row's shape, whose dtype is the `float_type` of the
    example's. If `core` has no `float_type(*dtypes)`, add it, since a supplied rule calls it too.
    It returns `np.result_type(*dtypes, 1.0)`.

    `Batching(count)` is a `Level`, whose `outer` is the level at the time that it is made. An
    example is its own if it is that example's `home`. `intercept(f, inputs)` does this:

    1. If f is `repeatable` and no input is its own, call f under `outer`, and return the result.
    2. Make a `Rows` of each input: mapped, with `whole` as its value, for its own examples, and
       shared for all else. Call f's rule on them, under `outer`.
    3. The rule gives a variable, or a list of them. Put each in a new `Example`.
    4. If recording is on, link f between `inputs` and those examples, as `Function.__call__` does.
    5. Return the example, or a list if there are several.
    """,
    covers="Example Batching",
    where={
        "batching/examples.py": "Make the file, with `Example`.",
        "batching/mapping.py": "Make the file, with `Batching`. Move 2 calls a method, `run`.",
    },
    extra="""
    - `==` and `!=` between an example and another variable compare their elements.
    - An example of a frozen variable is frozen, so its `needs_grad` is False.
    """,
)


def under_level(dz, f, whole):
    level = dz.batching.Batching(len(whole))
    x = dz.batching.Example(whole, level)
    with dz.using_config("level", level):
        return f(x)


def test_an_example_looks_like_one_row(dz):
    """It has a shape, but no single value for Python to branch on."""
    x = under_level(dz, lambda x: x, dz.Variable(X))
    assert (x.shape, x.dtype) == ((2,), np.float64)
    with pytest.raises(TypeError):
        bool(x.data)
    with pytest.raises(TypeError):
        x.backward()


def test_the_outer_graph_links_the_wholes(dz):
    """A rule calls ordinary functions under the outer level, so those are recorded as ever."""
    whole, w = dz.Variable(X), dz.Variable(np.array([2.0, 3.0]))
    y = under_level(dz, lambda x: (x * w**2).sum(), whole)
    expect("the shape of sum(x w²) for one example", y.shape, ())
    expect("its whole", y.whole, X @ [4, 9])
    expect("the gradient of the whole in w", dz.grad([y.whole], [w])[0], X.sum(0) * [4, 6])


def test_the_inner_graph_links_the_examples(dz):
    """The backward pass is made of calls too, and the level takes each of them."""
    w = dz.Variable(np.array([2.0, 3.0]))
    gw = under_level(dz, lambda x: dz.grad([(x * w**2).sum()], [w])[0], dz.Variable(X))
    expect("each example's gradient of sum(x w²) in w", gw.whole, X * [4, 6])


def test_what_is_shared_is_computed_once(dz):
    """A call on no example gives an ordinary variable, with an array."""
    w = dz.Variable(np.array([2.0, 3.0]))
    expect("w * w under the level", under_level(dz, lambda x: w * w, dz.Variable(X)), [4, 9])


@pytest.mark.extra
def test_an_example_compares_as_the_array_that_it_stands_for(dz):
    """`argmax(y) == t` must mean the same whether t is an array or an example of one."""
    same = under_level(dz, lambda x: x == x * x, dz.Variable(X))
    expect("x == x * x", same.whole, X == X * X)


@pytest.mark.extra
def test_an_example_of_a_frozen_parameter_is_frozen(dz):
    """Its rows would be, in a loop."""
    W = dz.Parameter(X)
    W.requires_grad = False
    expect("its needs_grad", under_level(dz, lambda x: x, W).needs_grad, False)


part(
    "vmap",
    """
    At the top level, define `vmap(f, in_axes=0, out_axes=0)`, which returns a function. `in_axes`
    gives the axis of the examples in each positional argument, or None for one that is shared. It
    is a list or a tuple, or one value for them all. Keyword arguments are shared.

    1. Wrap each mapped array as a variable, and bring its axis to the front with the supplied
       `move_axis(x, source, destination)`. Raise ValueError unless they all have one length, or
       if `in_axes` has the wrong number of entries.
    2. Make a `Batching`, and call f once under it, with an `Example` for each mapped argument.
    3. Take the `whole` of each result, and move its axis 0 to `out_axes`. A result that is not one
       of this level's examples is the same for all: broadcast it first. Keep the lists and tuples
       that the results are in.
    """,
    covers="vmap _with_axis_first Batching.stacked Batching.on_unchain",
    where={"batching/mapping.py": "Add `vmap`."},
    extra="""
    - Unchaining an example unchains its whole, but leaves the caller's own variable as it was.
    - A result that is the same for all has an array of its own, which can be written to.
    """,
)


def test_f_runs_once_and_sees_one_example(dz):
    """The results are those of a loop, stacked."""
    seen = []

    def f(x, w, scale):
        seen.append(x.shape)
        return (x * w).sum() * scale, [x, w]

    w = dz.Variable(np.array([2.0, 3.0]))
    y, (xs, ws) = dz.vmap(f, in_axes=(0, None))(X, w, scale=10)
    expect("the shapes that f saw", seen, [(2,)])
    expect("10 sum(x w)", y, 10 * X @ [2, 3])
    expect("x, handed back", xs, X)
    expect("the shared w, handed back", ws, [[2, 3]] * 3)


def test_the_examples_may_lie_along_any_axis(dz):
    """Move it to the front on the way in, and to its place on the way out."""
    expect("the sum of each column", dz.vmap(dz.functions.sum, in_axes=1)(X), X.sum(0))
    expect("2x with out_axes=-1", dz.vmap(lambda x: 2 * x, out_axes=-1)(X), 2 * X.T)


def test_the_arguments_must_agree_on_the_count(dz):
    """Left to NumPy, one example would be broadcast against three."""
    with pytest.raises(ValueError):
        dz.vmap(lambda a, b: a + b)(X, X[:1])
    with pytest.raises(ValueError):
        dz.vmap(lambda a, b: a + b, in_axes=[0])(X, X)


def test_each_call_of_vmap_has_its_own_examples(dz):
    """To the inner level, an example of the outer one is shared."""
    a, b = np.array([1.0, 2.0, 3.0]), np.array([10.0, 20.0, 30.0])
    table = dz.vmap(lambda x: dz.vmap(lambda y: x - y)(b))(a)
    expect("a[i] - b[j]", table, a[:, None] - b)


def test_per_sample_gradients_need_no_loop(dz):
    """The graph behind the result is as large for two samples as for five."""
    W, b = dz.Variable(numbers(2, 4)), dz.Variable(numbers(4))

    def gradient(x):
        loss = dz.functions.sum(dz.functions.tanh(dz.functions.linear(x, W, b) / 4) ** 2)
        return dz.grad([loss], [W], create_graph=True)[0]

    x = numbers(5, 1, 2)
    many, few = dz.vmap(gradient)(x), dz.vmap(gradient)(x[:2])
    expect("the gradient in W for each sample", many, [gradient(row).data for row in x])
    expect("the functions behind five samples", functions_behind(many), functions_behind(few))


def test_many_seeds_give_a_jacobian(dz):
    """The graph is an ordinary one. Only the gradients that go back through it are examples."""
    x = dz.Variable(np.array([2.0, 3.0]))
    y = (x @ X.T) ** 2
    J = dz.vmap(lambda seed: dz.grad([y], [x], gys=[seed])[0])(np.eye(3))
    expect("the Jacobian of (A x)²", J, 2 * (X @ [2, 3])[:, None] * X)


@pytest.mark.extra
def test_unchaining_an_example_cuts_both_graphs(dz):
    """But an argument is the caller's, so give the example a new variable as its whole."""

    def f(x):
        square = x * x
        square.unchain()
        y = square * x
        return y, x

    x = dz.Variable(X)
    expect("the slope of x² x, with x² cut", dz.grad([dz.vmap(f)(x)[0]], [x])[0], X**2)
    doubled = x * 2
    dz.vmap(lambda x: x.unchain() or x)(doubled)
    expect("whether the argument keeps its creator", doubled.creator is not None, True)


@pytest.mark.extra
def test_a_shared_result_can_be_written_to(dz):
    """The rows of a broadcast are all one piece of memory."""
    y = dz.vmap(lambda x: dz.Variable(np.zeros(2)))(X)
    y.data[0] = 1
    expect("three rows of zeros, after y.data[0] = 1", y, [[1, 1], [0, 0], [0, 0]])


part(
    "unstack",
    """
    Define `functions.unstack(x, axis=0)`, the opposite of `stack`. It returns a list of the slices
    of x along that axis, each without the axis, even if there is only one. The axis may be
    negative. All the slices are outputs of one function, whose backward stacks their gradients.

    Give that function a `describe`, which returns a tuple with a `Spec` for each slice, and a rule,
    which unstacks `value` along the next axis, and so returns a list.
    """,
    covers="Unstack unstack",
    where={"functions/gathering.py": "Add `Unstack` and `unstack`."},
)


def test_the_slices_come_from_one_function(dz):
    """A function for each would make a whole array of zeros for each gradient."""
    x = dz.Variable(X)
    left, right = dz.functions.unstack(x, axis=-1)
    expect("the first column", left, X[:, 0])
    expect("whether the two columns have one creator", left.creator is right.creator, True)
    expect("the gradient of 3 times the second", dz.grad([3 * right], [x])[0], [[0, 3]] * 3)
    (only,) = dz.functions.unstack(X[:1])
    expect("the one row of a matrix of shape (1, 2)", only, X[0])


def test_a_rule_may_return_several_wholes(dz):
    """The level makes an example of each."""
    left, right = dz.vmap(dz.functions.unstack)(X)
    expect("the first element of each example", left, X[:, 0])
    expect("the second", right, X[:, 1])


part(
    "loop",
    """
    If f declares no `batch`, or `is_opaque(f)`, the level must call it once for each example, in
    order, under `outer`.

    1. Take each mapped value apart with `unstack`. Pass each shared one through `Identity`,
       so that no two inputs of a turn are one variable.
    2. In each turn, call `copy.deepcopy(f, dict(shared))` on that turn's inputs, with recording
       on, even under `no_grad`. Find `shared` once, with the supplied `_shared_parts(f)`.
    3. Keep each turn's inputs and outputs, in a dict of the level's, under f.
    4. Join each output's turns with `functions.stack`. Those are the wholes.
    """,
    covers="Turn each_turn loop",
    takes={"Batching.run": 3},
    where={
        "batching/looping.py": "Make the file, with `Turn`, `each_turn` and `loop`.",
        "batching/mapping.py": "In `Batching.run`, fall back on the loop.",
    },
)


def test_each_turn_keeps_its_own_notes(dz):
    """One function object would remember only the last example's signs."""
    x, scale = dz.Variable(X), dz.Variable(np.array([2.0, 1.0]))
    y = dz.vmap(cube(dz), in_axes=(0, None))(x, scale)
    expect("scale |x|³", y, [2, 1] * np.abs(X) ** 3)
    gx, gscale = dz.grad([y], [x, scale])
    expect("its gradient in x", gx, [6, 3] * X * np.abs(X))
    expect("its gradient in the shared scale", gscale, (np.abs(X) ** 3).sum(0))


def test_a_function_in_a_loop_sees_one_example_at_a_time(dz):
    """It may have several outputs, and a log that others read is not copied."""
    log = []

    class Ends(dz.Function):
        def __init__(self, log):
            self.log = log

        def forward(self, x):
            self.log.append(x.tolist())
            return np.array(x.min()), np.array(x.max())

    low, high = dz.vmap(lambda x: Ends(log)(x))(X)
    expect("what forward was given", np.array(log), X)
    expect("the least of each", low, X.min(1))
    expect("the greatest of each", high, X.max(1))


def test_a_function_that_is_not_repeatable_runs_for_each_example(dz):
    """Even on a shared input, a loop would have called it each time."""
    tickets = iter([1.0, 2.0, 3.0])

    class Ticket(dz.Function):
        repeatable = False

        def forward(self, x):
            return x + next(tickets)

    expect("three tickets", dz.vmap(lambda x: Ticket()(np.array(10.0)))(X), [11, 12, 13])


part(
    "pullback",
    """
    Let a `grad` inside `vmap` go back through a loop. f itself never ran, so its `backward` is of
    no use. Override `Batching.run_backward(f, gys)`: if f has turns, return the results of
    `Pullback(f, turns, level)(*f.inputs, *gys)`, and otherwise do as `Level` does.

    `Pullback` is a `Function` with no `forward`. The level that made it always takes it, even if
    all its inputs are shared, and runs this loop in place of the usual one:

    1. Take the `Rows` of the gradients apart into turns, as `loop` does with inputs.
    2. In each of f's turns, with recording on, backpropagate from its outputs, seeded with that
       turn's gradients, to its inputs and no further. An input that gets nothing gets zeros.
    3. That makes a new turn. Its inputs are the old inputs and then the gradients, and its outputs
       are the results, each passed through `Identity`. Keep and stack these as for any loop.

    An opaque f with no turns ran once, on shared inputs. If one of its `gys` is the level's
    example, give it `count` turns that are all that one call. That call's inputs did not go through
    `Identity`, so one variable may be among them twice. Move 2 then finds its total gradient: give
    that to its first place, and zeros to the others.
    """,
    covers="Pullback Batching.run_backward",
    where={
        "batching/looping.py": "Add `Pullback`.",
        "batching/mapping.py": "Add `Batching.run_backward`, and have the level take a `Pullback`.",
    },
    extra="""
    If f's `backward` computes with `gy.data`, differentiating its `Pullback` raises TypeError.
    """,
    hint="Since a `Pullback` has turns of its own, second derivatives need no more code.",
)


def test_a_gradient_inside_goes_back_through_each_turn(dz):
    """Each example has its own gradient in the shared scale, so nothing is summed."""
    f, scale = cube(dz), dz.Variable(np.array([2.0, 1.0]))
    gx, gscale = dz.vmap(lambda x: dz.grad([f(x, scale)], [x, scale]))(X)
    expect("the gradient of scale |x|³ in x", gx, [6, 3] * X * np.abs(X))
    expect("each example's gradient in scale", gscale, np.abs(X) ** 3)


def test_one_variable_may_be_both_inputs(dz):
    """A turn must report each input's own share, for the pass outside adds them up."""
    f = cube(dz)
    (gx,) = dz.vmap(lambda x: dz.grad([f(x, x)], [x]))(X)
    expect("the gradient of x |x|³", gx, 4 * np.abs(X) ** 3)


def test_a_pullback_has_a_pullback(dz):
    """Its turns were recorded, so it is a loop like any other."""
    f = cube(dz)

    def curvature(x):
        (gx,) = dz.grad([f(x, np.ones(2))], [x], create_graph=True)
        return dz.grad([gx], [x])[0]

    expect("the second derivative of |x|³", dz.vmap(curvature)(X), 6 * np.abs(X))


def old_fashioned(dz):
    class Triple(dz.Function):
        def forward(self, x):
            return 3 * x

        def backward(self, gy):
            return dz.Variable(3 * gy.data)

    return lambda x: Triple()(x)


def test_many_gradients_go_back_through_one_opaque_call(dz):
    """Its backward may read `gy.data`, which an example does not have."""
    x = dz.Variable(np.ones(2))
    y = old_fashioned(dz)(x)
    expect("the Jacobian of 3x", dz.vmap(lambda v: dz.grad([y], [x], gys=[v])[0])(X), 3 * X)


def test_one_variable_may_be_both_inputs_of_a_shared_call(dz):
    """The pass outside adds up what each input gets, so a total must be reported only once."""
    x = dz.Variable(np.array([1.0, -2.0]))
    y = cube(dz)(x, x)
    J = dz.vmap(lambda v: dz.grad([y], [x], gys=[v])[0])(np.eye(2))
    expect("the Jacobian of x |x|³ at (1, -2)", J, [[4, 0], [0, 32]])


@pytest.mark.extra
def test_a_backward_that_left_the_graph_gives_no_tangent(dz):
    """Zeros would be a wrong answer."""
    with pytest.raises(TypeError):
        dz.vmap(lambda x: dz.jvp(old_fashioned(dz), [x], [x]))(X)


supply(
    """
    ManyArrays move_axis as_one_batch loss_of_each_row _swapped refuse
    functions/picking.py Gather.batch ScatterAdd.batch Concat.batch GetItem.batch GetItemGrad.batch
    ArgMax.batch SoftmaxCrossEntropy.batch SigmoidCrossEntropy.batch MeanSquaredError.batch
    DropoutMask.batch Im2col.batch Col2im.batch Pooling.batch Unpool.batch PickWinners.batch
    Pad.batch Cumsum.batch
    """,
    """
    - `ManyArrays(shape, dtype, on_gpu)`, an `UnknownArray` whose error speaks of `vmap`.
    - `move_axis(x, source, destination)`, which leaves the other axes in their order.
    - The rules of the remaining functions: indexing, `gather`, `concat`, `argmax`, the losses,
      dropout, patches and pooling. Each is added to your class in `functions`, if that has the
      course's name for it, and is used once the class has a `describe`.

    Some of those rules read attributes: `axis` (from 0 up in `Gather` and `ScatterAdd`), `slices`
    (a tuple), and `shape` (of a backward's result). If yours mean something else, write
    `batch = None` in that class, and it goes through the loop.
    """,
)


@pytest.mark.parametrize(
    "f",
    [
        lambda F, x, t: F.softmax_cross_entropy(x, t),
        lambda F, x, t: F.mean_squared_error(x, x * x),
        lambda F, x, t: F.gather(x, t, axis=-1),
        lambda F, x, t: F.concat([x[1:, ::-1], x[[0, 0]]], axis=0),
        lambda F, x, t: x * F.argmax(x, axis=0),
        lambda F, x, t: F.pooling(x.reshape(1, 1, 2, 4), 2, 2),
        lambda F, x, t: F.im2col(x.reshape(1, 1, 2, 4), 2),
    ],
    ids=["cross-entropy", "squared error", "gather", "indexing", "argmax", "pooling", "im2col"],
)
def test_a_supplied_rule_agrees_with_a_loop(dz, f):
    """It reads your function's attributes, by the course's names."""

    def both(x, t):
        y = f(dz.functions, x, t)
        return [y, *dz.grad([y**2], [x])]

    x, t = numbers(N, 2, 4), np.array([[0, 3], [1, 1], [2, 0]])
    right = [both(dz.Variable(x[i]), t[i]) for i in range(N)]
    for i, got in enumerate(dz.vmap(both)(x, t)):
        expect(["the value", "the gradient"][i], got, [pair[i].data for pair in right])
