"""Give a layer a state, and let the graph behind it be cut."""

import weakref

import numpy as np
import pytest

from dezero_steps.testing import expect, part, supply

H1 = np.tanh(1)
H2 = np.tanh(H1 / 2)
H3 = np.tanh(H2 / 2)


def echo(dz):
    """One unit, with h = tanh(x + h / 2)."""
    rnn = dz.layers.RNN(1, in_size=1)
    rnn.x2h.W.data[...], rnn.h2h.W.data[...] = 1, 0.5
    return rnn


def feed(rnn, *values):
    return [rnn(np.array([[value]], float)) for value in values]


def two_outputs(dz, x):
    """2x and 3x, from one function."""

    class Both(dz.Function):
        def forward(self, x):
            return 2 * x, 3 * x

        def backward(self, ga, gb):
            return ga * 2 + gb * 3

    return Both()(x)


part(
    "rnn",
    """
    Define `layers.RNN(hidden_size, in_size=None)`. One call is one time step: it takes x, shaped
    (N, in_size), returns tanh(x2h(x) + h2h(h)), and keeps that variable as `h` for the next call.
    - `x2h` and `h2h` are `Linear` layers with `hidden_size` outputs, and only `x2h` has a bias.
      Give `h2h` its input size at once, and `x2h` too if `in_size` is given.
    - `reset_state()` sets `h` to None, as it is at the start. That counts as zeros.
    """,
    covers="layers/recurrent.py",
    where={"layers/recurrent.py": "Make the file, with `RNN`."},
)


def test_the_state_is_handed_on_until_a_reset(dz):
    """Each call must store its output, for the next call to use."""
    rnn = echo(dz)
    expect("the states for 1, 0, 0", [h.data.item() for h in feed(rnn, 1, 0, 0)], [H1, H2, H3])
    rnn.reset_state()
    expect("the state for 1 after reset_state", feed(rnn, 1)[0], [[H1]])


def test_the_gradient_goes_back_through_time(dz):
    """Keep the state as a Variable. Keeping its array cuts the graph at every time step."""
    rnn = echo(dz)
    feed(rnn, 1, 0, 0)[-1].backward()
    right = (1 - H3**2) * (H2 + 0.5 * (1 - H2**2) * H1)
    expect("h2h.W.grad after 1, 0, 0", rnn.h2h.W.grad, [[right]])


@pytest.mark.parametrize("in_size", [2, None])
def test_the_state_may_be_wider_than_the_input(dz, in_size):
    """`h2h` reads the state, so its input has `hidden_size` columns, not `in_size`."""
    rnn, x = dz.layers.RNN(3, in_size=in_size), np.ones((4, 2), np.float32)
    rnn(x)
    h = rnn(x)
    expect("the shape of the second state", h.shape, (4, 3))
    expect("its dtype", h.dtype, x.dtype)
    assert sorted(param.shape for param in rnn.params()) == [(2, 3), (3,), (3, 3)]


part(
    "unchain",
    """
    - `Variable.unchain()` sets the creator to None. The value stays as it is.
    - `Variable.unchain_backward()` does so for all that the variable was computed from. The graph
      may be thousands of functions deep, and may use a variable many times.
    """,
    covers="Variable.unchain Variable.unchain_backward Function",
    where={"core.py": "Add the two methods. Only the last extra needs a change to `Function`."},
    extra="""
    - `unchain_backward` unchains the variable itself too.
    - If one of a function's several outputs is unchained, it sends nothing back through that
      function, and keeps its own gradient as any leaf does.
    """,
)


def test_unchain_cuts_one_link(dz):
    """Only this variable loses its creator, and it then keeps its gradient, as a leaf does."""
    x = dz.Variable(np.array(2.0))
    a = x * 3
    b = a * a
    b.unchain()
    (b * 5).backward()
    expect("b.grad for 5b", b.grad, 5)
    expect("x.grad behind the cut", x.grad, None)
    assert a.creator is not None


def test_the_value_crosses_a_cut_and_the_gradient_does_not(dz):
    """Unchaining the loss must reach the state behind it, and leave its value alone."""
    rnn = echo(dz)
    loss = feed(rnn, 1, 0)[-1] ** 2
    loss.unchain_backward()
    (h,) = feed(rnn, 0)
    h.backward()
    expect("the state after 1, 0, a cut and 0", h, [[H3]])
    expect("h2h.W.grad", rnn.h2h.W.grad, [[(1 - H3**2) * H2]])


def test_a_long_shared_graph_is_cut_quickly(dz):
    """Use a loop, not recursion, and do not walk again behind a variable that is already cut."""
    ys = [dz.Variable(np.array(0.0))]
    for _ in range(1100):
        ys.append(ys[-1] + ys[-1])
    ys[-1].unchain_backward()
    chained = sum(y.creator is not None for y in ys[:-1])
    expect("the variables behind it that still have a creator", chained, 0)


@pytest.mark.extra
def test_a_cut_frees_the_past(dz):
    """Nothing may go on holding the old graph."""
    rnn = echo(dz)
    first = weakref.ref(feed(rnn, 1, 0, 0)[0])
    rnn.h.unchain_backward()
    assert first() is None


@pytest.mark.extra
@pytest.mark.parametrize("retain_grad", [False, True])
def test_an_unchained_output_sends_nothing_back(dz, retain_grad):
    """The function still runs for its other output, and still knows the one that was cut."""
    x = dz.Variable(np.array(1.0))
    a, b = two_outputs(dz, x)
    b.unchain()
    (a * 10 + b * 100).backward(retain_grad=retain_grad)
    leaked = {320: "The gradient of b went back through the function."}
    expect("x.grad for 10a + 100b, with a = 2x, b = 3x and b cut", x.grad, 20, wrong=leaked)
    expect("b.grad", b.grad, 100)


@pytest.mark.extra
def test_an_unchained_output_adds_up_its_gradients(dz):
    """It is a leaf now, so a later pass through the function must not clear it."""
    x = dz.Variable(np.array(1.0))
    a, b = two_outputs(dz, x)
    b.unchain()
    (b * 100).backward()
    (a * 10 + b * 5).backward()
    expect("b.grad after passes for 100b and for 10a + 5b", b.grad, 105)
    expect("x.grad, with a = 2x", x.grad, 20)


part(
    "embedding",
    """
    - `functions.embed_id(x, W)` looks up a row of W for each whole number in the array x. A row
      that is picked twice gets both gradients.
    - `layers.EmbedID(in_size, out_size)` holds such a `W`: a float32 parameter shaped
      (in_size, out_size), drawn from the standard normal distribution.
    """,
    covers="embed_id EmbedID",
    where={"functions/indexing.py": "Add `embed_id`.", "layers/dense.py": "Add `EmbedID`."},
)


def test_a_row_picked_twice_gets_both_gradients(dz):
    """An embedding is indexing, whose backward adds up over repeated indices."""
    W = dz.Variable(np.array([[1.0, 2], [3, 4], [5, 6]]))
    y = dz.functions.embed_id(np.array([2, 0, 2]), W)
    y.backward()
    expect("rows 2, 0, 2", y, [[5, 6], [1, 2], [5, 6]])
    expect("W.grad", W.grad, [[1, 1], [0, 0], [2, 2]])


def test_an_embedding_adds_an_axis(dz):
    """W has a row for each of the `in_size` numbers, and is a parameter."""
    layer, ids = dz.layers.EmbedID(5, 3), np.array([[4, 0], [1, 1]])
    expect("EmbedID(5, 3) of a 2×2 array", layer(ids), layer.W.data[ids])
    assert [(param.shape, param.dtype) for param in layer.params()] == [((5, 3), np.float32)]


supply(
    "SinCurve",
    """
    `datasets.SinCurve`: 999 values of a wave, each labelled with the next. The training set is a
    noisy sine, and the test set a cosine.
    """,
)


@pytest.mark.parametrize("train, curve, noise", [(True, np.sin, 0.0501), (False, np.cos, 1e-6)])
def test_each_value_is_labelled_with_the_next(dz, train, curve, noise):
    """The labels are the same wave, one place later."""
    wave = dz.datasets.SinCurve(train=train)
    right = curve(np.linspace(0, 2 * np.pi, 1000))[:-1, None]
    expect("the values", wave.data, right, atol=noise)
    expect("the labels", wave.label[:-1], wave.data[1:])
