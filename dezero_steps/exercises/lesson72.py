"""Exercises of lesson 72."""

from typing import Any

import numpy as np

from dezero_steps.step72 import Layer, Parameter, Variable, layers, optimizers

from .comparing import expect
from .registry import Wrong, exercise


def _variable(given: str, y: Any) -> Variable:
    if not isinstance(y, Variable):
        raise Wrong(f"{given} gave a {type(y).__name__}. Return a variable, with its graph.")
    return y


def _advice(got: Variable | None, slips: dict[str, Any]) -> str:
    """The cause of the slip whose result this is, if there is one."""
    for cause, slip in slips.items():
        if got is not None and got.shape == np.shape(slip) and np.allclose(got.data, slip):
            return cause
    return ""


def _expect_gradient(given: str, x: Variable, right: Any, advice: str = "") -> None:
    if x.grad is None:
        raise Wrong(f"{given}: the values are right, but no gradient came back.")
    expect(f"{given}: the gradient", x.grad, right, advice)


_SWAP = """
def swap_axes(x, a, b):
    order = list(range(x.ndim))
    order[a], order[b] = order[b], order[a]
    return x.transpose(order)
"""


@exercise(
    "72.swap_axes",
    hints=(
        "Which order of the axes would change nothing? Begin with that list.",
        "Swap the entries a and b of `list(range(x.ndim))`, and give the list to `x.transpose`.",
    ),
    solution=_SWAP,
    reason="A list counts negative positions from its end, just as axes are counted.",
    mistakes={
        _SWAP.replace("x.transpose(order)", "x.T"): "reverses all the axes",
        _SWAP.replace("x.transpose(order)", "x.data.transpose(order)"): "Return a variable",
        _SWAP.replace("= order[b], order[a]", "= order[a], order[b]"): "Nothing has moved",
    },
)
def swap_axes(answer: Any) -> None:
    cases = [((2, 2), 0, 1), ((2, 3, 4), 1, 2), ((2, 3, 4, 5), -1, 0), ((2, 3, 4), 1, -2)]
    for shape, a, b in cases:
        data = np.arange(np.prod(shape)).reshape(shape) + 0.5
        x, given = Variable(data.copy()), f"Swapping axes {a} and {b} of shape {shape}"
        y = _variable(given, answer(x, a, b))
        slips = {"Nothing has moved.": data, "That reverses all the axes.": data.T}
        right = data.swapaxes(a, b)
        if y.shape != right.shape:
            raise Wrong(f"{given} gave shape {y.shape}, not {right.shape}. {_advice(y, slips)}")
        expect(given, y, right, _advice(y, slips))
        (y * right).backward()
        _expect_gradient(given, x, data)


_LSTM = """
import numpy as np

def load_lstm(layer, state):
    W_ih, W_hh = np.split(state["weight_ih"], 4), np.split(state["weight_hh"], 4)
    biases = np.split(state["bias_ih"] + state["bias_hh"], 4)
    for gate, from_x, from_h, b in zip("ifuo", W_ih, W_hh, biases):
        getattr(layer, f"x2{gate}").W.data = from_x.T
        getattr(layer, f"x2{gate}").b.data = b
        getattr(layer, f"h2{gate}").W.data = from_h.T
    return layer
"""


@exercise(
    "72.load_lstm",
    hints=(
        "The two biases are added to the same sum. Could one bias do the work of both?",
        'Cut each array with `np.split(array, 4)`, and loop over "ifuo". Transpose both matrices, '
        "and give the `x2…` layer the sum of the two biases.",
    ),
    solution=_LSTM,
    reason="Only the sum of the biases matters to the outputs. In training it is otherwise: "
    "PyTorch moves both, so their sum moves twice as far as our one bias.",
    mistakes={
        _LSTM.replace("from_h.T", "from_h"): "not transposed",
        _LSTM.replace(' + state["bias_hh"]', ""): "Both biases",
        _LSTM.replace("ifuo", "fiou"): "another gate's block",
    },
    guard_inputs=False,
)
def load_lstm(answer: Any) -> None:
    rng = np.random.default_rng(0)
    for H, size in [(2, 3), (3, 1)]:
        shapes = {"weight_ih": (size,), "weight_hh": (H,), "bias_ih": (), "bias_hh": ()}
        state = {name: rng.normal(size=(4 * H, *rest)).round(2) for name, rest in shapes.items()}
        W_ih, W_hh, b_ih, b_hh = (np.split(array.copy(), 4) for array in state.values())
        layer = layers.LSTM(H, in_size=size)
        if answer(layer, state) is not layer:
            raise Wrong("Return the layer that you were given.")
        if not np.array_equal(state["bias_ih"], np.concatenate(b_ih)):
            raise Wrong("`state` was changed, so loading it again would give another layer.")
        params = dict(layer.named_params())
        for i, gate in enumerate("ifuo"):
            for path, blocks in [(f"x2{gate}/W", W_ih), (f"h2{gate}/W", W_hh)]:
                slips = {"It is not transposed.": blocks[i]}
                other = "That is another gate's block: the order is i, f, u, o."
                advice = [_advice(params[path], {**slips, other: block.T}) for block in blocks]
                expect(f"With H = {H}, {path}", params[path], blocks[i].T, max(advice))
            b, alone = params[f"x2{gate}/b"], "Both biases are added to the gate."
            advice = [_advice(b, {alone: one[i]}) for one in (b_ih, b_hh)]
            expect(f"With H = {H}, x2{gate}/b", b, b_ih[i] + b_hh[i], max(advice))


_PAD = """
from dezero_steps.step72 import functions as F

def pad_like_torch(x, sizes):
    pairs = list(zip(sizes[::2], sizes[1::2]))
    untouched = [(0, 0)] * (x.ndim - len(pairs))
    return F.pad(x, untouched + pairs[::-1])
"""


@exercise(
    "72.pad_like_torch",
    hints=(
        "Cut the tuple into pairs. Which axis does the first pair belong to, and what do the "
        "axes without a pair get?",
        "Reverse the list of pairs, but not each pair. Put `(0, 0)` in front until there are "
        "`x.ndim` of them.",
    ),
    solution=_PAD,
    reason="PyTorch counts from the last axis so that one tuple suits inputs with and without a "
    "batch axis.",
    mistakes={
        _PAD.replace("pairs[::-1]", "pairs"): "belongs to the last axis",
        _PAD.replace("sizes[::2], sizes[1::2]", "sizes[1::2], sizes[::2]"): "(before, after)",
    },
)
def pad_like_torch(answer: Any) -> None:
    for shape, sizes, widths in [
        ((2,), (1, 2), [(1, 2)]),
        ((1, 2), (1, 2, 0, 1), [(0, 1), (1, 2)]),
        ((2, 2), (0, 1), [(0, 0), (0, 1)]),
        ((2, 1, 2, 3), (1, 2, 3, 4), [(0, 0), (0, 0), (3, 4), (1, 2)]),
        ((1, 2, 1), (1, 0, 0, 2, 3, 1), [(3, 1), (0, 2), (1, 0)]),
    ]:
        data = np.arange(np.prod(shape)).reshape(shape) + 1.5
        x, given = Variable(data.copy()), f"Padding shape {shape} by {sizes}"
        y, right = _variable(given, answer(x, sizes)), np.pad(data, widths)
        slips = {
            "Each pair is (before, after).": np.pad(data, [pair[::-1] for pair in widths]),
            "The first pair belongs to the last axis.": np.pad(data, widths[::-1]),
        }
        if y.shape != right.shape:
            raise Wrong(f"{given} gave shape {y.shape}, not {right.shape}. {_advice(y, slips)}")
        expect(given, y, right, _advice(y, slips))
        (y * right).backward()
        _expect_gradient(given, x, data)


_BALANCED = """
def balanced(a, b):
    return a + (a / b).detach() * b
"""


@exercise(
    "72.balanced",
    hints=(
        "With no cut, a + (a / b) b is just 2a, and b would never be trained. What must be cut?",
        "Detach the quotient, and nothing else.",
    ),
    solution=_BALANCED,
    reason="The value is always 2a. The gradient is a's plus k times b's, which is what we wanted.",
    mistakes={
        _BALANCED.replace(".detach()", ""): "passes through k",
        _BALANCED.replace("(a / b).detach()", "(a / b.detach())"): "both a and b",
        _BALANCED.replace("* b", "* b.detach()"): "b itself",
    },
)
def balanced(answer: Any) -> None:
    for start in ([3.0, 0.5], [0.25, 2.0]):
        x = Variable(np.array(start))
        a, b = x[0] ** 2, x[1] ** 2
        given = f"With a = u² and b = v², at (u, v) = {tuple(start)}"
        y = _variable(given, answer(a, b))
        expect(f"{given}, the loss", y, 2 * start[0] ** 2)
        y.backward()
        ga, gb = 2 * start[0], 2 * start[0] ** 2 / start[1]
        slips = {
            "The gradient passes through k, which cancels b.": [2 * ga, 0],
            "k is made of both a and b, so cut both.": [2 * ga, gb],
            "b itself must pass its gradient.": [ga, 0],
        }
        _expect_gradient(given, x, [ga, gb], _advice(x.grad, slips))


_WEIGHTED = """
def weighted_mse(y, t, w):
    return ((y - t) ** 2 * w.reshape(-1, 1)).mean()
"""


@exercise(
    "72.weighted_mse",
    hints=(
        "Broadcasting lines up the last axes. With which axis of (N, D) would w line up?",
        "Multiply `(y - t) ** 2` by `w.reshape(-1, 1)`, and take `.mean()`.",
    ),
    solution=_WEIGHTED,
    reason="As a column, w gives each row one weight. As a vector it would weigh the columns, "
    "and with no error when N equals D or D is 1.",
    mistakes={
        _WEIGHTED.replace(".reshape(-1, 1)", ""): "weighs the columns",
        _WEIGHTED.replace(".mean()", ".sum() / len(y)"): "divides by the rows",
    },
    harmless={"y - t -> t - y": "The difference is squared."},
)
def weighted_mse(answer: Any) -> None:
    rng = np.random.default_rng(0)
    for N, D in [(2, 2), (3, 2), (3, 1)]:
        data, t = rng.normal(size=(2, N, D)).round(1)
        y, w = Variable(data.copy()), np.array([0.5, 3.0, 1.25])[:N]
        given = f"y = {data.tolist()}, t = {t.tolist()} and w = {w.tolist()}"
        loss, squares = _variable(given, answer(y, t, w)), (data - t) ** 2
        right = (squares.T * w).mean()
        slips = {"That divides by the rows, and not by all the elements.": right * D}
        if D in (1, N):
            slips["That weighs the columns. Make w a column first."] = (squares * w).mean()
        expect(given, loss, right, _advice(loss, slips))
        loss.backward()
        _expect_gradient(given, y, 2 * ((data - t).T * w).T / (N * D))


_TWO = """
from dezero_steps.step72 import optimizers

def two_optimizers(model, lr, decay):
    matrices = [param for param in model.params() if param.ndim >= 2]
    rest = [param for param in model.params() if param.ndim < 2]
    decaying = optimizers.AdamW(lr, weight_decay=decay).setup(matrices)
    plain = optimizers.AdamW(lr, weight_decay=0).setup(rest)
    return decaying, plain
"""


@exercise(
    "72.two_optimizers",
    hints=(
        "`setup` takes a list of parameters. Sort `model.params()` into two lists by `ndim`.",
        "Return `AdamW(lr, weight_decay=decay).setup(matrices)`, and the same for the rest with "
        "`weight_decay=0`, since the default is not 0.",
    ),
    solution=_TWO,
    reason="Each parameter belongs to exactly one optimiser, and the loop calls `update` on both.",
    mistakes={
        _TWO.replace(", weight_decay=0)", ")"): "default decay",
        _TWO.replace("setup(rest)", "setup(model)"): "2 of your optimisers",
        _TWO.replace(">= 2", "== 2"): "0 of your optimisers",
    },
    harmless={"return (decaying, plain) -> return (plain, decaying)": "Either may come first."},
)
def two_optimizers(answer: Any) -> None:
    for lr, decay in [(0.1, 0.5), (0.25, 0.125)]:
        params = [Parameter(np.full((2,) * ndim, 2.0)) for ndim in range(4)]
        model: Any = Layer()
        model.weights = params
        pair = answer(model, lr, decay)
        kinds = [type(x) for x in pair] if isinstance(pair, tuple | list) else []
        if kinds != [optimizers.AdamW] * 2 or any(x.target is None for x in pair):
            raise Wrong("Return two `AdamW`s, and call `setup` on each.")
        for param in params:
            param.grad = Variable(np.ones(param.shape))
        for optimizer in pair:
            optimizer.update()
        for param in params:
            given = f"a parameter of shape {param.shape}"
            if (count := sum(param is p for x in pair for p in x.target.params())) != 1:
                raise Wrong(f"{count} of your optimisers train {given}. Exactly one should.")
            default = np.full(param.shape, 2 * (1 - lr * 0.01) - lr)
            right = np.full(param.shape, 2 * (1 - lr * decay * (param.ndim >= 2)) - lr)
            expect(
                f"With lr = {lr} and decay = {decay}, a step from 2 of {given}",
                param,
                right,
                _advice(param, {"That is AdamW's default decay, 0.01.": default}),
            )
