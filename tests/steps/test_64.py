"""Build a graph first, and run it later.

- Define `placeholder(shape=(), dtype=np.float64, name=None)` at the top level. It gives a variable
  with a shape and a dtype, but no value. None in the shape is a batch size that is left open.
- Any function called on such a *lazy* variable, a user's own included, joins the graph and returns
  lazy variables, which know their `shape` and `dtype`.
- `node.eval(feed)` returns an array, where `feed` maps placeholders to values. It runs only the
  functions behind that node, needs only the placeholders behind it, and reads parameters afresh.
  Define `evaluate(nodes, feed)` at the top level too, which computes a list of nodes in one run.
- A missing or misshapen feed is a ValueError, and one of the wrong kind a TypeError. Both name the
  placeholder. Asking a lazy variable for its value, as `if` does, is a TypeError.
- `grad` of lazy variables returns lazy variables, to any order.
- Dropout draws a new mask in each run, and `W[t]` accepts a placeholder of integers.
"""

import numpy as np
import pytest

from dezero_steps.testing import expect


def example(dz):
    x, y = dz.placeholder((), name="apple"), dz.placeholder((), name="pear")
    return x, y, 2 * x**2 + 3 * y + 1


def test_one_graph_runs_on_many_feeds(dz):
    """Each `eval` must start afresh from its own feed, and return a plain array."""
    x, y, z = example(dz)
    expect("z = 2x² + 3y + 1 at x = 2, y = 1", z.eval({x: 2.0, y: 1.0}), 12)
    again = z.eval({x: 0, y: 0})
    expect("the same z at 0, 0", again, 1, wrong={12: "The first run's values were kept."})
    expect("the type of z.eval(...)", type(again), np.ndarray)


def test_a_gradient_needs_only_what_it_depends_on(dz):
    """The starting gradient must not depend on z, or every gradient needs every placeholder."""
    x, y, z = example(dz)
    gx, gy = dz.grad([z], [x, y])
    expect("dz/dy of z = 2x² + 3y + 1, with nothing fed", gy.eval(), 3)
    expect("dz/dx, with only x = 2 fed", gx.eval({x: 2.0}), 8)
    expect("d²z/dx², with nothing fed", dz.grad([gx], [x])[0].eval(), 4)
    expect("d²z/dxdy, with nothing fed", dz.grad([gx], [y])[0].eval(), 0)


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


def test_python_cannot_branch_on_a_lazy_value(dz):
    """Without an error, `if x > 0` would build one branch and use it for every x."""
    x = dz.placeholder(())
    with pytest.raises(TypeError):
        bool(x > 0)
    y = dz.functions.where(x > 0, x, -2 * x)
    expect("where(x > 0, x, -2x) at 3 and -3", [y.eval({x: 3.0}), y.eval({x: -3.0})], [3, 6])


def test_parameters_are_read_when_the_graph_runs(dz):
    """Neither the graph nor its gradient may hold a copy of a parameter's first value."""
    x, w = dz.placeholder(()), dz.Parameter(np.array(3.0))
    y = x * w**2
    (gw,) = dz.grad([y], [w])
    w.data = np.array(5.0)
    expect("x w² at x = 1, once w has gone from 3 to 5", y.eval({x: 1.0}), 25)
    expect("its slope in w", gw.eval({x: 1.0}), 10, wrong={6: "The old w was built in."})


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


def test_a_result_is_an_array_of_its_own(dz):
    """Optimisers change gradients in place, so `eval` must not hand out the graph's constants."""
    x = dz.placeholder((2,))
    (gx,) = dz.grad([x + 1], [x])
    gx.eval()[...] = 7
    expect("the gradient of x + 1, after the last result was overwritten", gx.eval(), [1, 1])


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
def test_a_shape_that_was_guessed_wrongly_is_an_error(dz):
    class Positives(dz.Function):
        def forward(self, x):
            return x[x > 0]

    x = dz.placeholder((3,))
    y = Positives()(x)
    with pytest.raises(ValueError, match="Positives"):
        (y.sum() / len(y)).eval({x: [1.0, -1.0, 3.0]})


@pytest.mark.snapshot_only
def test_a_failed_rehearsal_says_that_its_numbers_were_made_up(dz):
    with pytest.raises(IndexError, match="made-up"):
        dz.placeholder((None,))[20]


@pytest.mark.snapshot_only
@pytest.mark.filterwarnings("error")
def test_made_up_numbers_cause_no_warning(dz):
    t = dz.placeholder((), dtype=np.int64)
    expect("t / 2 at 3", (t / 2).eval({t: 3}), 1.5)


@pytest.mark.snapshot_only
def test_a_long_chain_needs_no_recursion(dz):
    x = y = dz.placeholder(())
    for _ in range(1100):
        y = -y
    expect("x, negated 1,100 times, at 2", y.eval({x: 2.0}), 2)
