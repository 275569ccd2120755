"""Build a graph first, and run it later. The new code goes in a new subpackage, `lazy`."""

import numpy as np
import pytest

from dezero_steps.testing import expect, part, supply


def example(dz):
    x, y = dz.placeholder((), name="apple"), dz.placeholder((), name="pear")
    return x, y, 2 * x**2 + 3 * y + 1


def on_the_way(dz, owner, name):
    """Get something that only leads up to `evaluate`. Whoever has that may do without it."""
    if hasattr(dz, "evaluate") and not hasattr(owner, name):
        pytest.skip(f"your `evaluate` does without `{name}`")
    return getattr(owner, name)


def agrees_with_eager(dz, label, f, array):
    """Compare f and its slope on a placeholder with the same on a variable."""
    x, v = dz.placeholder(array.shape), dz.Variable(array)
    y, right = f(x), f(v)
    value, slope = dz.evaluate([y, *dz.grad([y], [x])], {x: array})
    expect(f"{label} on a placeholder", value, right.data)
    expect(f"the gradient of {label}", slope, dz.grad([right], [v])[0].data)


def is_declared(dz, label, f, *shape):
    """The last function that f calls must describe its result, and its backward must build."""
    array = np.random.default_rng(0).uniform(0.1, 0.9, shape)
    y = f(dz.Variable(array))
    expect(f"whether {label} declares `describe`", y.creator.declares("describe"), True)
    spec = y.creator.describe(*y.creator.inputs)
    expect(f"the shape that {label} describes", spec.shape, y.shape)
    expect(f"the dtype that {label} describes", spec.dtype, y.dtype)
    if y.dtype.kind == "f":
        agrees_with_eager(dz, label, f, array)


part(
    "placeholder",
    """
    - Define `Lazy`, a `Variable` whose `data` is a supplied `UnknownArray(shape, dtype)`.
      Pass None to `Variable.__init__`, and set `data` afterwards. Its `node` starts as None.
    - At the top level, define `placeholder(shape=(), dtype=np.float64, name=None)`, which makes
      such a variable. None in the shape is a batch size that is left open.
    - `if x` must raise a TypeError. `bool(x.data)` does, so call that in `__bool__`, unless your
      `Variable` already does.
    """,
    covers="Lazy Placeholder placeholder",
    where={"lazy/graph.py": "Make the file, with `Lazy`, `Placeholder` and `placeholder`."},
)


def test_a_placeholder_has_a_shape_and_no_value(dz):
    """All that Python may learn of it is its shape, its dtype and its name."""
    x = dz.placeholder((None, 3), np.float32, "pixels")
    expect("whether a placeholder is a Variable", isinstance(x, dz.Variable), True)
    assert (x.shape, x.dtype, x.name) == ((None, 3), np.float32, "pixels")
    assert (dz.placeholder().shape, dz.placeholder().dtype) == ((), np.float64)
    with pytest.raises(TypeError):
        bool(dz.placeholder())


part(
    "describe",
    """
    Give `Function` three class attributes: `describe = None`, `repeatable = True` and
    `keeps_notes = False`. A subclass may make the first a method, which takes the input variables
    and returns the supplied `Spec(shape, dtype)` of its result, or a tuple of them.

    The supplied `Elementwise` now has that method. It broadcasts the shapes, and its dtype is
    `np.result_type` of the inputs' dtypes and of the class attribute `least`.

    - An `Elementwise` in your own files hides the supplied one, and `start 64` writes one to
      `functions/elementwise.py`. Replace it with `from dezero.supplied import Elementwise`.
    - The classes behind `+`, `-`, `*`, `/`, `**`, negation, `copy`, `exp`, `sin`, `cos` and `tanh`
      must be its subclasses.
    - Dividing integers gives floats, so `Div` sets `least = 1.0`. Functions such as `Exp` set
      `least = np.float16`. For `x ** c`, write a `describe` in which c widens the dtype.
    """,
    covers="""
    Function.describe Function.repeatable Function.keeps_notes Function.node is_opaque
    Div.least Pow.describe functions/elementary.py
    """,
    where={
        "core.py": "Add the three attributes to `Function`, and `node = None` for the next part.",
        "functions/arithmetic.py": "Add `Div.least` and `Pow.describe`.",
        "functions/elementary.py": "Add `least` to each class.",
        "lazy/opaque.py": """
        Make the file, with `is_opaque(f)`: f keeps notes, or does not declare `describe`.
        """,
    },
)


def test_arithmetic_describes_its_results(dz):
    """What a function says beforehand must be what it then computes."""
    on_the_way(dz, dz.Function, "describe")
    F, column = dz.functions, dz.Variable(np.ones((2, 1), np.float32))
    t = dz.Variable(np.array([1, 2, 3]))
    results = [t + column, t * t, t - t, t / t, -t, t**2, t**0.5, F.copy(t)]
    for y in [*results, F.exp(t), F.sin(t), F.cos(column), F.tanh(t)]:
        f = y.creator
        name = type(f).__name__
        hidden = any(b.__name__ == "Elementwise" and not b.describe for b in type(f).__mro__)
        cause = (
            f"{name} inherits from an `Elementwise` in your own files, which has no `describe`. "
            "Put `from dezero.supplied import Elementwise` in the place of that class."
        )
        wrong = {False: cause} if hidden else None
        expect(f"whether {name} declares `describe`", f.declares("describe"), True, wrong=wrong)
        spec = f.describe(*f.inputs)
        expect(f"the shape that {name} describes", spec.shape, y.shape)
        expect(f"the dtype that {name} describes", spec.dtype, y.dtype)


part(
    "nodes",
    """
    A function that is called on a lazy variable joins the graph, and does not run. Define
    `Lazy.intercept(f, inputs)`, for now only for a function that declares `describe`:

    1. Make a lazy variable for each `Spec` that `f.describe(*inputs)` gives.
    2. Link f to its inputs and these outputs as `Function.__call__` does, even under `no_grad`.
    3. Make a `Node`, with `f`, its `inputs` and `outputs`, a `number` that counts up, and `run`:
       a function from the inputs' arrays to a list of the outputs' arrays.
    4. Store it as `node` on f and on each output. Under `no_grad`, clear each output's `creator`.
    5. Return the output, or a list if there are several.
    """,
    covers="""
    Function.unlinked Node Lazy.intercept lazy_results add_node run_forward lift
    """,
    where={
        "core.py": "See that a copy of a function does not keep its `node`.",
        "lazy/nodes.py": "Make the file, with `Node`.",
        "lazy/graph.py": "Add `Lazy.intercept`, and `add_node(f, inputs, outputs)` for moves 2-4.",
        "lazy/opaque.py": "Add `run_forward(f, *xs)`, which calls `forward` and lists the arrays.",
    },
)


def test_arithmetic_on_a_placeholder_builds_a_graph(dz):
    """A lazy result is described when it is made, and an open size stays open."""
    x, row = dz.placeholder((None, 1), np.float32), dz.Variable(np.ones(3, np.float32))
    y = dz.functions.tanh(x * row)
    assert (y.shape, y.dtype) == ((None, 3), np.float32)
    expect(
        "whether tanh(x * row) leads back to x", y.creator.inputs[0].creator.inputs[0] is x, True
    )
    with pytest.raises(ValueError):
        y + dz.Variable(np.ones(4))


part(
    "plan",
    """
    In `lazy.executor`, define `Plan(steps, inputs, outputs)`: a list of nodes in running order, and
    two lists of variables. Calling a plan with an array for each input returns a list with the
    array of each output. Import the module in `lazy/__init__.py`, if nothing else does yet.

    1. Start a table of values with the inputs. Any other variable that no step computes, such as a
       parameter, gives its `data` as it is at this call.
    2. Call each node's `run` on the values of its inputs, and store the results under its outputs.
    3. Drop each value after the last node that uses it, unless it is an output.
    """,
    covers="lazy/executor.py Opaque",
    where={
        "lazy/executor.py": "Make the file, with `Plan`.",
        "lazy/opaque.py": "Nothing is needed yet. The part `opaque` fills in the class `Opaque`.",
    },
)


def test_a_plan_runs_again_and_again(dz):
    """Each call starts from its own arguments, and from the parameters as they then are."""
    executor = on_the_way(dz, getattr(dz, "lazy", None), "executor")
    x, w = dz.placeholder(()), dz.Parameter(np.array(3.0))
    a = x * w
    y = a * a
    plan = executor.Plan([a.node, y.node], [x], [y, a])
    expect("a² and a, for a = 3x at 2", plan(np.array(2.0)), [36, 6])
    w.data = np.array(5.0)
    expect("the same at 1, once 3 has become 5", plan(np.array(1.0)), [25, 5])


part(
    "eval",
    """
    At the top level, define `evaluate(outputs, feed=None)`, where `feed` maps placeholders to
    arrays, lists or numbers. It returns a list of new arrays. `y.eval(feed=None)` gives just one.

    1. Walk back from the outputs through `node`, and sort the nodes that you find by number.
    2. The placeholders among their inputs and the outputs are needed, and no others. Give each
       one's value its dtype, with the supplied `_convert(array, dtype)`.
    3. Run a `Plan`, and copy its results.

    A missing or misshapen value is a ValueError. All open sizes in a run must be equal. A value of
    the wrong kind, such as text, or 1.5 for an integer, is a TypeError. Both name the placeholder.
    """,
    covers="node_of nodes_behind evaluate _read_feed Lazy.eval",
    where={
        "lazy/nodes.py": "Add `nodes_behind(ys)`, for move 1.",
        "lazy/evaluation.py": "Make the file, with `evaluate`.",
        "lazy/graph.py": "Add `Lazy.eval`.",
    },
)


def test_one_graph_runs_on_many_feeds(dz):
    """Each `eval` must start afresh from its own feed, and return a plain array."""
    x, y, z = example(dz)
    expect("z = 2x² + 3y + 1 at x = 2, y = 1", z.eval({x: 2.0, y: 1.0}), 12)
    again = z.eval({x: 0, y: 0})
    expect("the same z at 0, 0", again, 1, wrong={12: "The first run's values were kept."})
    expect("the type of z.eval(...)", type(again), np.ndarray)


def test_a_feed_takes_its_placeholders_dtype(dz):
    """The graph was described for that dtype. A placeholder that is not used needs no value."""
    x, unused = dz.placeholder((None,), np.float32), dz.placeholder(())
    y, _ = x * x, x * unused
    expect("the dtype of x * x, when float64 is fed", y.eval({x: np.ones(5)}).dtype, np.float32)


@pytest.mark.parametrize(
    ("value", "error"),
    [(None, ValueError), ([1.0, 2.0], ValueError), ("one", TypeError)],
    ids=["missing", "misshapen", "text"],
)
def test_a_bad_feed_names_its_placeholder(dz, value, error):
    """Check each needed placeholder before running, and put its name in the message."""
    x, y, z = example(dz)
    with pytest.raises(error, match="pear"):
        z.eval({x: 1.0} if value is None else {x: 1.0, y: value})


def test_a_feed_is_never_rounded(dz):
    """Casting 1.5 to an integer would hide a mix-up of labels and scores."""
    t = dz.placeholder((), dtype=np.int64, name="label")
    with pytest.raises(TypeError, match="label"):
        t.eval({t: 1.5})


def test_open_sizes_must_agree(dz):
    """There is one batch size in a run. NumPy would quietly stretch a batch of one."""
    a, b = dz.placeholder((None,), name="rows_a"), dz.placeholder((None,), name="rows_b")
    with pytest.raises(ValueError, match="rows_"):
        (a + b).eval({a: [1.0], b: [1.0, 2.0]})


part(
    "twins",
    """
    In `x * w**2`, with w a parameter, `w**2` has no lazy input and is computed at once. Yet each
    run must compute it from the w of that moment. Define `lift(x)`, and pass the `inputs` of every
    node, and the outputs in `evaluate`, through it:

    1. A variable that is lazy, or has no creator, is returned as it is.
    2. Otherwise, for each function behind x, earliest first: make lazy twins of its outputs, and
       add a node with a copy of the function. Keep the twins in a `WeakKeyDictionary`.
    3. Return the twin of x.

    The function's own `inputs` stay as they were given, since gradients go back to those.
    """,
    covers="_twins as_lazy",
    takes={"lift": 12},
    where={"lazy/graph.py": "Add `lift`, and call it in `add_node`."},
)


def test_what_comes_from_parameters_alone_is_renewed(dz):
    """A result that was computed while the graph was being built must not be kept."""
    x, w = dz.placeholder(()), dz.Parameter(np.array(3.0))
    y = x * (w**2 + w)
    w.data = np.array(5.0)
    got = y.eval({x: 1.0})
    expect("x (w² + w) at 1, once w is 5", got, 30, wrong={12: "The old w was built in."})


part(
    "opaque",
    """
    Let every other function, a user's own included, join the graph.

    - If it does not declare `describe`, find its specs by running a deep copy on made-up inputs:
      fractions between 0.25 and 0.75, cast to each lazy input's dtype. With an open size, try
      batches of 6 and of 12, and make None of each size that differs. Afterwards, put the state of
      `np.random` back as it was.
    - The `run` of an opaque function calls `forward` on a new copy each time, which is
      `copy.deepcopy(f, _shared_parts(f))` with the supplied helper. Take the original before f is
      linked into the graph.
    - Its node has one more output than f, of shape () and dtype `object`. `run` puts that copy
      there, as `np.array(copy, dtype=object)`, for the backward pass.
    """,
    covers="TRIAL_BATCHES Opaque.__init__ Opaque.__call__ try_out _trial _made_up",
    where={"lazy/opaque.py": "Add `try_out` and `Opaque`, for `intercept` and `add_node` to use."},
    extra="""
    An error in a trial gets a note (`add_note`) that says that the inputs were "made-up". A result
    whose shape is not the one described is a ValueError that names the function's class.
    """,
)


def test_eval_runs_what_it_needs_once(dz):
    """Walk back from the wanted nodes, and keep each result for all of its users."""
    seen = []

    class Spy(dz.Function):
        def forward(self, x):
            seen.append(float(x))
            return x + 1

    x = dz.placeholder(())
    a = Spy()(x)
    wanted, unwanted = [a * a, a + 1], Spy()(a)
    seen.clear()
    expect("a² and a + 1, for a = x + 1 at 2", dz.evaluate(wanted, {x: 2.0}), [9, 4])
    expect("the inputs that `forward` was given", seen, [2])
    expect("the node that was left out", unwanted.eval({x: 2.0}), 4)


def test_shapes_and_dtypes_are_known_at_once(dz):
    """A lazy result is described when it is made, and an open size stays open."""
    x = dz.placeholder((None, 3), dtype=np.float32)
    y = dz.functions.tanh(x @ np.ones((3, 2), np.float32)) * 2.0
    assert (y.shape, y.T.shape, y.sum(axis=0).shape) == ((None, 2), (2, None), (2,))
    expect("the dtype of a float32 graph", y.dtype, np.float32)
    expect("its dtype when float64 is fed", y.eval({x: np.ones((5, 3))}).dtype, np.float32)
    with pytest.raises(ValueError):
        x @ np.ones((4, 2))


def test_python_cannot_branch_on_a_lazy_value(dz):
    """Without an error, `if x > 0` would build one branch and use it for every x."""
    x = dz.placeholder(())
    with pytest.raises(TypeError):
        bool(x > 0)
    y = dz.functions.where(x > 0, x, -2 * x)
    expect("where(x > 0, x, -2x) at 3 and -3", [y.eval({x: 3.0}), y.eval({x: -3.0})], [3, 6])


def test_a_trial_draws_no_random_numbers(dz):
    """Building a graph must not change the numbers that a seed gives."""

    class Noise(dz.Function):
        def forward(self, x):
            return x + np.random.random(x.shape)

    np.random.seed(0)
    Noise()(dz.placeholder((None,)))
    expect("the next random number", np.random.random(), np.random.RandomState(0).random_sample())


@pytest.mark.extra
def test_a_failed_trial_says_that_its_numbers_were_made_up(dz):
    """Nobody fed an array of 6 rows, so the error must say where it came from."""

    class Row20(dz.Function):
        def forward(self, x):
            return x[20]

    with pytest.raises(IndexError, match="made-up"):
        Row20()(dz.placeholder((None,)))


@pytest.mark.extra
def test_a_shape_that_was_guessed_wrongly_is_an_error(dz):
    """All the made-up numbers are positive, so the trial finds three."""

    class Positives(dz.Function):
        def forward(self, x):
            return x[x > 0]

    x = dz.placeholder((3,))
    y = Positives()(x)
    with pytest.raises(ValueError, match="Positives"):
        (y.sum() / len(y)).eval({x: [1.0, -1.0, 3.0]})


part(
    "gradients",
    """
    If one of its ys is lazy, `grad` returns lazy variables, which it can differentiate again
    without `create_graph`. Run the usual backward pass with recording on, and it builds nodes.

    - The starting ones, and the zeros for an x that is not reached, have no array to copy.
      Broadcast a number to the shape, so that they depend on no placeholder. Only if a size is
      open, use a function of the variable, whose `forward` is `np.full_like`.
    - A result that is not lazy, such as a plain 3, needs `eval` too: lift it, or add a `Copy` node.
    - The pass follows `creator`, so it stops at what was made under `no_grad`. `eval` does not.
    """,
    covers="""
    Node.backward Lazy.intercept_grad Lazy.filled FilledLike pull_back_lazily gradients.py Backward
    """,
    where={
        "gradients.py": """
        Let a lazy variable take over `grad`, and the making of ones and zeros. Have `pull_back`
        call `f.node.backward`, if f has a node.
        """,
        "lazy/graph.py": "Add `Lazy.intercept_grad`, `Lazy.filled` and `FilledLike`.",
        "lazy/nodes.py": "Add `Node.backward(gys)`, which for now just calls f's `backward`.",
        "lazy/derivatives.py": "Make the file. The next part fills in its class, `Backward`.",
    },
)


def test_a_gradient_needs_only_what_it_depends_on(dz):
    """The starting gradient must not depend on z, or every gradient needs every placeholder."""
    x, y, z = example(dz)
    gx, gy = dz.grad([z], [x, y])
    expect("dz/dy of z = 2x² + 3y + 1, with nothing fed", gy.eval(), 3)
    expect("dz/dx, with only x = 2 fed", gx.eval({x: 2.0}), 8)
    expect("d²z/dx², with nothing fed", dz.grad([gx], [x])[0].eval(), 4)
    expect("d²z/dxdy, with nothing fed", dz.grad([gx], [y])[0].eval(), 0)


def test_parameters_are_read_when_the_graph_runs(dz):
    """Neither the graph nor its gradient may hold a copy of a parameter's first value."""
    x, w = dz.placeholder(()), dz.Parameter(np.array(3.0))
    y = x * w**2
    (gw,) = dz.grad([y], [w])
    w.data = np.array(5.0)
    expect("x w² at x = 1, once w has gone from 3 to 5", y.eval({x: 1.0}), 25)
    expect("its slope in w", gw.eval({x: 1.0}), 10, wrong={6: "The old w was built in."})


def test_no_grad_cuts_the_gradient_and_keeps_the_value(dz):
    """Such a result has no `creator`, and still has the `node` that computes it."""
    x = dz.placeholder(())
    with dz.no_grad():
        a = x * x
    y = x * a
    value, slope = dz.evaluate([y, *dz.grad([y], [x])], {x: 2.0})
    expect("x a at 2, where a = x² was made under no_grad", value, 8)
    expect("the slope of x a at 2", slope, 4, wrong={12: "The gradient went back through a."})


def test_a_result_is_an_array_of_its_own(dz):
    """Optimisers change gradients in place, so `eval` must not hand out the graph's constants."""
    x = dz.placeholder((2,))
    (gx,) = dz.grad([x + 1], [x])
    gx.eval()[...] = 7
    expect("the gradient of x + 1, after the last result was overwritten", gx.eval(), [1, 1])


part(
    "put-off",
    """
    If a function is opaque, or one of its inputs or outputs has an open size, its `backward` must
    wait for values. In its place, add one call of a new function, `Backward(f)`.

    - Its inputs are f's inputs, f's outputs, their gradients (zeros where there is none) and, if f
      is opaque, the node's extra output.
    - It describes one output for each input of f that needs a gradient: the same shape, and floats.
    - Its `forward` wraps each array in a new variable. It takes the copy of f that ran, or else a
      new one, and sets its `inputs` and `outputs`. It calls `backward` under `no_grad`, and
      returns the arrays, with zeros in place of None.

    An opaque f that ran eagerly, on parameters alone, has no node, and its notes are about old
    values. So give `backpropagate` a `pull` that lifts f's output, and uses that twin's node.
    """,
    covers="Backward.__init__ Backward.describe Backward.compute Backward.forward put_off",
    where={"lazy/derivatives.py": "Write `Backward`, and `put_off` for `Node.backward` to call."},
)


def test_the_batch_size_is_not_built_into_a_gradient(dz):
    """The backward of a mean divides by the batch size, which is known only when it runs."""
    x = dz.placeholder((None,))
    (gx,) = dz.grad([dz.functions.mean(x * x)], [x])
    expect("the gradient of mean(x²) at [3]", gx.eval({x: [3.0]}), [6])
    expect("the same at [1, 2, 3, 4]", gx.eval({x: [1.0, 2, 3, 4]}), [0.5, 1, 1.5, 2])


def test_a_column_broadcasts_over_an_open_batch(dz):
    """Undoing a broadcast needs the input's shape, in which a size may be open."""
    x, c = dz.placeholder((None, 2)), dz.placeholder((None, 1))
    (gc,) = dz.grad([x * c], [c])
    feed = {x: [[1.0, 2.0], [3.0, 4.0]], c: [[1.0], [1.0]]}
    expect("the gradient of x * c in the column c", gc.eval(feed), [[3], [7]])


def test_a_classifier_has_its_eager_gradient(dz):
    """The loss's backward reads the labels, so it must wait until they are fed."""
    W = dz.Parameter(np.zeros((2, 2)))
    x, t = dz.placeholder((None, 2)), dz.placeholder((None,), dtype=np.int64)
    loss = dz.functions.softmax_cross_entropy(x @ W, t)
    value, gW = dz.evaluate([loss, *dz.grad([loss], [W])], {x: [[1.0, 2.0]], t: [1]})
    expect("the loss of two equal scores", value, np.log(2))
    expect("its gradient in W for x = [1, 2] and label 1", gW, [[0.5, -0.5], [1, -1]])


@pytest.mark.parametrize("reads", ["variables", "values", "a note", "a note in a dict"])
def test_a_users_function_works(dz, reads):
    """A backward that reads `.data`, or what forward stored, must be put off until the run."""

    class Cube(dz.Function):
        def __init__(self):
            self.notes = {}

        def forward(self, x):
            if reads == "a note":
                self.square = x * x
            if reads == "a note in a dict":
                self.notes["square"] = x * x
            return x**3

        def backward(self, gy):
            if reads == "a note":
                return gy * 3 * self.square
            if reads == "a note in a dict":
                return gy * 3 * self.notes["square"]
            x = self.inputs[0]
            return gy * 3 * (x if reads == "variables" else x.data) ** 2

    x = dz.placeholder((2,))
    (gx,) = dz.grad([Cube()(x)], [x])
    expect("the slope of x³ at [2, -1]", gx.eval({x: [2.0, -1.0]}), [12, 3])
    expect("and then at [1, 3]", gx.eval({x: [1.0, 3.0]}), [3, 27])


def test_a_note_about_a_parameter_is_renewed(dz):
    """An opaque function of parameters alone runs while the graph is built, and again later."""

    class Cube(dz.Function):
        def forward(self, w):
            self.square = w * w
            return self.square * w

        def backward(self, gy):
            return gy * 3 * self.square

    x, w = dz.placeholder(()), dz.Parameter(np.array(2.0))
    (gw,) = dz.grad([x * Cube()(w)], [w])
    w.data = np.array(5.0)
    wrong = {12: "The note from the old w was built in. Go back through the twin's node."}
    expect("the slope of x w³ in w at x = 1, once w is 5", gw.eval({x: 1.0}), 75, wrong=wrong)


def test_an_unused_output_has_a_gradient_of_zero(dz):
    """A function with two outputs must still run when only one of them is kept."""

    class Multiples(dz.Function):
        def forward(self, x):
            return 2 * x, 3 * x

        def backward(self, g2, g3):
            return 2 * g2 + 3 * g3

    x = dz.placeholder(())
    y = Multiples()(x)[1]
    expect("3x and its slope at 2", dz.evaluate([y, *dz.grad([y], [x])], {x: 2.0}), [6, 3])


part(
    "any-order",
    """
    Give `Backward` a `backward`, so that what was put off can be differentiated too.

    1. With recording on, pass each input through `Identity`, so that no two are one variable.
    2. Run f's `backward` on those, as `forward` does, but recorded.
    3. Backpropagate the arriving gradients from its results to the variables of move 1, and no
       further back. Return what each receives.

    That needs values, so the backward of a `Backward` is always put off in its turn.
    """,
    covers="Backward.backward",
    where={"lazy/derivatives.py": "Add `Backward.backward`."},
)


def test_a_backward_that_was_put_off_has_derivatives(dz):
    """In x * x, one variable is both inputs. The rule of `exp` reads its output."""
    x = dz.placeholder((None,))
    orders = [x * x * x + dz.functions.exp(x)]
    for _ in range(3):
        orders += dz.grad([orders[-1]], [x])
    got = dz.evaluate(orders[1:], {x: [0.0, 2.0]})
    right = np.array([[0, 12], [0, 12], [6, 6]]) + np.exp([0, 2])
    expect("three derivatives of x³ + exp(x), on an open batch at [0, 2]", got, right)


part(
    "promises",
    """
    A subclass of `Elementwise` is not opaque, so its `backward` is called on lazy variables. Go
    through those that you have. The tests try `relu`, `leaky_relu`, `clip`, `sigmoid` and `astype`.

    - Where a `backward` reads `.data`, compare the variables instead, as in `x > 0`. Or set
      `keeps_notes = True` on the class, which has it put off.
    - Where the inherited `describe` gives the wrong dtype, set `least`, or write your own.
    """,
    covers="""
    functions/activations.py GeneralPow.backward Clip.backward Clip.describe AsType.describe
    """,
    where={
        "functions/activations.py": "Add `least`, and take `.data` out of each `backward`.",
        "functions/arithmetic.py": "Take `.data` out of `GeneralPow.backward`, if you have it.",
        "functions/extremes.py": "Take `.data` out of `Clip.backward`, and describe the result.",
        "functions/copies.py": "Give `AsType` a `describe`.",
    },
)


def test_rules_that_choose_work_without_values(dz):
    """Which elements pass a gradient is known only when the graph runs."""
    F, array = dz.functions, np.array([-2.0, 0.5, 3.0])
    agrees_with_eager(dz, "relu(x)", F.relu, array)
    agrees_with_eager(dz, "leaky_relu(x)", F.leaky_relu, array)
    agrees_with_eager(dz, "clip(x, 0, 1)", lambda x: F.clip(x, 0.0, 1.0), array)


def test_a_dtype_that_changes_is_described(dz):
    """The inherited `describe` would keep the input's dtype."""
    t = dz.placeholder((2,), np.int64)
    expect("the dtype of sigmoid(int64)", dz.functions.sigmoid(t).dtype, np.float64)
    expect("the dtype after astype", dz.functions.astype(t, np.float32).dtype, np.float32)


part(
    "effects",
    """
    What Python does outside a `forward` happens once, while the graph is built. Move these inside:

    - `dropout` draws its mask in a function, `DropoutMask`, which sends back no gradient.
    - `batch_norm` moves its running statistics in a function that lets x through.
    - `W[t]`, where t is a variable of integers, calls `gather`, which takes t as an input.

    The first two declare `describe`, so that no trial runs them, and set `repeatable = False`.
    """,
    covers="""
    functions/regularization.py layers/normalization.py get_item forward_mode.py
    """,
    where={
        "functions/regularization.py": "Add `DropoutMask`, and declare `TrackStatistics`.",
        "functions/indexing.py": "Send an index that is a variable to `gather`.",
        "layers/normalization.py": "For the extra, pass the statistics as variables, not arrays.",
        "forward_mode.py": "For the extra, if `jvp` can start again, forbid that after an effect.",
    },
    extra="""
    - A graph reads the statistics of a `BatchNorm` afresh, even if their `data` has been replaced.
    - `jvp` raises ValueError, and does not start again, once a function that is not `repeatable`
      has run.
    """,
)


def test_dropout_draws_once_in_each_run(dz):
    """The mask must be a node: new in every run, and shared by a value and its gradient."""
    x = dz.placeholder((64,))
    y = dz.functions.dropout(x)
    nodes, feed = [y, *dz.grad([y], [x])], {x: np.ones(64)}
    (first, slope), (second, _) = dz.evaluate(nodes, feed), dz.evaluate(nodes, feed)
    expect("the gradient of dropout(ones), beside its value", slope, first)
    assert not np.array_equal(first, second)


def test_building_has_no_side_effects(dz):
    """Finding a shape must not draw random numbers, or move running statistics."""
    mean, var = np.zeros(1), np.ones(1)
    x = dz.placeholder((None, 1))
    np.random.seed(0)
    y = dz.functions.dropout(dz.functions.batch_norm(x, np.ones(1), np.zeros(1), mean, var))
    expect("the next random number", np.random.random(), np.random.RandomState(0).random_sample())
    expect("the running mean after building", mean, [0])
    y.eval({x: [[1.0], [3.0]]})
    expect("the running mean after one batch of mean 2", mean, [0.2])


def test_indices_can_be_fed(dz):
    """An index that is a variable must be an input of the function, and not one of its settings."""
    W, t = dz.Parameter(np.array([10.0, 20.0, 30.0])), dz.placeholder((None,), dtype=np.int64)
    y = W[t]
    value, gW = dz.evaluate([y, *dz.grad([y], [W])], {t: [2, 2, 0]})
    expect("[10, 20, 30][[2, 2, 0]]", value, [30, 30, 10])
    expect("its gradient", gW, [1, 0, 2])


@pytest.mark.extra
def test_statistics_are_read_when_the_graph_runs(dz):
    """Loading weights replaces a parameter's array."""
    layer, x = dz.layers.BatchNorm(), dz.placeholder((None, 1))
    with dz.test_mode():
        y = layer(x)
    layer.avg_mean.data = np.array([100.0])
    expect("batch norm of 101, once the mean is 100", y.eval({x: [[101.0]]}), [[1]], rtol=1e-4)


@pytest.mark.extra
def test_jvp_does_not_repeat_an_effect(dz):
    """Starting again would draw a second mask."""

    def f(x):
        return dz.grad([dz.functions.dropout(x * x)], [x], create_graph=True)[0]

    with pytest.raises(ValueError):
        dz.jvp(f, [np.ones(2)], [np.ones(2)])


part(
    "reductions",
    """
    These last four parts declare the rest of the library, so that it needs no trials, and step 65
    may simplify it. A declared function's `backward` must not read `.data`.

    Give a `describe` to `sum`, `mean`, `max`, `min`, `broadcast_to`, `sum_to`, `matmul`, `linear`,
    `softmax`, `log_softmax` and the three losses. The supplied `sum_type` gives a sum's dtype.
    """,
    covers="""
    functions/reductions.py functions/extremes.py functions/linalg.py functions/probabilities.py
    functions/losses.py functions/classification.py
    """,
    where={
        "functions/reductions.py": "Add a helper for the shape that is left, and each `describe`.",
        "functions/extremes.py": "Describe `Max` and `Min`, and take `.data` out of `backward`.",
        "functions/linalg.py": "Describe `MatMul` and `Linear`.",
        "functions/probabilities.py": "Describe both classes.",
        "functions/losses.py": "Describe `MeanSquaredError`.",
        "functions/classification.py": "Describe both losses. Keep the labels in their variable.",
    },
    optional=True,
)


def test_reductions_and_products_are_declared(dz):
    """An axis goes, or with `keepdims` becomes 1."""
    F = dz.functions
    is_declared(dz, "sum", lambda x: F.sum(x, axis=-1), 2, 3)
    is_declared(dz, "max", lambda x: F.max(x, axis=0, keepdims=True), 2, 3)
    is_declared(dz, "matmul", lambda x: x @ np.ones((3, 4)), 2, 3)
    is_declared(dz, "softmax", F.softmax, 2, 3)
    is_declared(dz, "the loss", lambda x: F.softmax_cross_entropy(x, np.array([2, 0])), 2, 3)


part(
    "rearranging",
    """
    Give a `describe` to `reshape`, `transpose`, `expand_dims`, `flatten`, the comparisons,
    `argmax`, `where` and `stop_gradient`. A size that is worked out from an open one is None, as
    the supplied `count(shape)` is.
    """,
    covers="functions/shapes.py functions/masks.py",
    where={
        "functions/shapes.py": "Describe each class.",
        "functions/masks.py": "Describe each class. The comparisons can share a base class.",
    },
    optional=True,
)


def test_rearranging_is_declared(dz):
    """No made-up batch may decide whether a reshape fits."""
    F = dz.functions
    is_declared(dz, "transpose", F.transpose, 2, 3)
    is_declared(dz, "greater", lambda x: x > 0.5, 2, 3)
    assert dz.placeholder((None, 3)).reshape(4, -1).shape == (4, None)


part(
    "indexing",
    """
    Give a `describe` to `concat`, and to `gather` and `GetItem` and their backwards. Any position
    may lie within an open size, and a slice of an open size is open.
    """,
    covers="functions/gathering.py functions/indexing.py",
    where={
        "functions/gathering.py": "Describe each class.",
        "functions/indexing.py": "Describe both classes.",
    },
    optional=True,
)


def test_indexing_is_declared(dz):
    """Whether there is a row 7 is for the run to find out."""
    is_declared(dz, "gather", lambda x: dz.functions.gather(x, [2, 2, 0, 1], axis=1), 2, 3)
    is_declared(dz, "concat", lambda x: dz.functions.concat([x, x], axis=-1), 2, 3)
    is_declared(dz, "x[1:, 0]", lambda x: x[1:, 0], 3, 2)
    p = dz.placeholder((None, 3))
    assert (p[7].shape, p[2:9, 1:].shape) == ((3,), (None, 2))


part(
    "windows",
    """
    Give a `describe` to `Im2col`, `Col2im` and `Pooling`. The backward of `pooling` finds the
    winners from values, so move that into the `forward` of a new function of gy, x and y.
    """,
    covers="functions/patches.py functions/pools.py",
    where={
        "functions/patches.py": "Describe both classes.",
        "functions/pools.py": "Add `Unpool`, and `PickWinners` as its backward.",
    },
    optional=True,
)


def test_pooling_is_declared(dz):
    """The winners must be found again in every run."""
    is_declared(dz, "pooling", lambda x: dz.functions.pooling(x, 2, 2), 1, 2, 4, 4)


supply(
    "specs.py lazy/unknown.py _called _convert _shared_parts",
    """
    - `Spec(shape, dtype)`, and rules for shapes with open sizes: `broadcast(*shapes)`,
      `count(shape)` and `sum_type(dtype)`. `Elementwise` gains `describe` and `least`.
    - `UnknownArray(shape, dtype)`, which raises `NotYetKnown`, a TypeError, if asked for a value.
    - `_convert(array, dtype)`, which casts or raises, and `_called(x)`, which names a placeholder.
    - `_shared_parts(f)`: what copies of f must share, as a memo for `copy.deepcopy`.
    """,
)


@pytest.mark.snapshot_only
def test_a_loop_over_rows_needs_their_number(dz):
    assert len([row for row in dz.placeholder((3, 2))]) == 3
    with pytest.raises(TypeError):
        sum(dz.placeholder((None, 2)))


@pytest.mark.snapshot_only
def test_no_grad_builds_a_graph_that_runs_but_has_no_gradient(dz):
    x = dz.placeholder(())
    with dz.no_grad():
        y = x * 3
    expect("3x and its slope, at 2", dz.evaluate([y, *dz.grad([y], [x])], {x: 2.0}), [6, 0])


@pytest.mark.snapshot_only
def test_whole_numbers_are_fed_as_they_are_or_refused(dz):
    t = dz.placeholder((2,), dtype=np.uint8, name="label")
    expect("[3, 1] fed as uint8", t.eval({t: [3, 1]}), [3, 1])
    narrow = dz.placeholder((), dtype=np.int8, name="label")
    with pytest.raises((TypeError, ValueError), match="label"):
        narrow.eval({narrow: 300})


@pytest.mark.snapshot_only
def test_misuse_is_explained(dz):
    x = dz.placeholder((None,))
    with pytest.raises(TypeError, match="list"):
        dz.evaluate(x * 2, {x: [1.0]})
    with pytest.raises(TypeError, match="feed"):
        x.eval(2.0)
    with pytest.raises(TypeError, match="grad"):
        x.backward()
    with pytest.raises(ValueError, match="shape"):
        dz.placeholder((-1, 3))


@pytest.mark.snapshot_only
@pytest.mark.filterwarnings("error")
def test_made_up_numbers_cause_no_warning(dz):
    class Inverse(dz.Function):
        def forward(self, t):
            return 1 / t

    t = dz.placeholder((), dtype=np.int64)
    expect("1 / t at 4, tried at 0", Inverse()(t).eval({t: 4}), 0.25)


@pytest.mark.snapshot_only
def test_a_long_chain_needs_no_recursion(dz):
    x = y = dz.placeholder(())
    for _ in range(1100):
        y = -y
    expect("x, negated 1,100 times, at 2", y.eval({x: 2.0}), 2)
