"""Layers, optimisers and hooks, against their counterparts in PyTorch."""

import numpy as np
import pytest

from tests.framework.harness import assert_close, on_steps, weights


def share(torch, links):
    """Give our parameters random float64 values, and theirs the same.

    A link is our parameter, their tensor, and the part of it that corresponds, as a function.
    """
    for i, (param, tensor, part) in enumerate(links):
        param.data = weights(param.shape, 1, i)
        with torch.no_grad():
            part(tensor).copy_(torch.tensor(param.data))


def whole(tensor):
    return tensor


def transposed(tensor):
    return tensor.T


def compare(dz, torch, ours, theirs, links, arrays):
    """Feed both layers the arrays in turn. Compare each output, and then every gradient."""
    xs = [dz.Variable(x) for x in arrays]
    tensors = [torch.tensor(x, requires_grad=x.dtype.kind == "f") for x in arrays]
    our_loss = their_loss = 0
    for i, (x, tensor) in enumerate(zip(xs, tensors)):
        y, right = ours(x), theirs(tensor)
        assert_close(y.data, right.detach().numpy())
        w = weights(y.shape, 2, i)
        our_loss += (y * w).sum()
        their_loss += (right * torch.tensor(w)).sum()
    our_loss.backward()
    their_loss.backward()
    for x, tensor in zip(xs, tensors):
        if tensor.requires_grad:
            assert_close(x.grad.data, tensor.grad.numpy())
    for param, tensor, part in links:
        assert_close(param.grad.data, part(tensor.grad).numpy())


@on_steps(45)
@pytest.mark.parametrize("bias", [True, False])
def test_linear(dz, torch, bias):
    ours = dz.layers.Linear(4, nobias=not bias, in_size=3)
    theirs = torch.nn.Linear(3, 4, bias).double()
    links = list(zip(ours.params(), theirs.parameters(), [transposed, whole]))
    assert len(links) == 1 + bias
    share(torch, links)
    compare(dz, torch, ours, theirs, links, [weights((5, 3), 0), weights((2, 5, 3), 0)])


@on_steps(57)
@pytest.mark.parametrize("bias", [True, False])
@pytest.mark.parametrize("window", [(3, 1, 0), (3, 2, 1), ((2, 3), (2, 1), (0, 1))], ids=str)
@pytest.mark.parametrize("names", [("Conv2d", "Conv2d"), ("Deconv2d", "ConvTranspose2d")], ids=min)
def test_convolutions(dz, torch, names, window, bias):
    ours = getattr(dz.layers, names[0])(4, *window, nobias=not bias, in_channels=3)
    theirs = getattr(torch.nn, names[1])(3, 4, *window, bias=bias).double()
    links = [(a, b, whole) for a, b in zip(ours.params(), theirs.parameters(), strict=True)]
    share(torch, links)
    compare(dz, torch, ours, theirs, links, [weights((2, 3, 6, 5), 0)])


@on_steps(54)
@pytest.mark.parametrize("shape", [(5, 3), (2, 3, 4, 2)], ids=str)
def test_batch_norm_in_training_and_then_in_test_mode(dz, torch, shape):
    ours = dz.layers.BatchNorm()
    with dz.test_mode():
        ours(np.zeros(shape))  # gives the vectors their length
    kind = torch.nn.BatchNorm1d if len(shape) == 2 else torch.nn.BatchNorm2d
    theirs = kind(3, eps=2e-5).double()
    links = [(ours.gamma, theirs.weight, whole), (ours.beta, theirs.bias, whole)]
    share(torch, links)

    compare(dz, torch, ours, theirs, links, [3 * weights(shape, i) + i for i in range(3)])
    with dz.test_mode():
        compare(dz, torch, ours, theirs.eval(), links, [weights(shape, 9)])
    assert_close(ours.avg_mean.data, theirs.running_mean.numpy())
    assert_close(ours.avg_var.data, theirs.running_var.numpy())


@on_steps(59)
def test_embed_id(dz, torch):
    ours, theirs = dz.layers.EmbedID(5, 3), torch.nn.Embedding(5, 3).double()
    links = [(ours.W, theirs.weight, whole)]
    share(torch, links)
    compare(dz, torch, ours, theirs, links, [np.array([[0, 4, 4], [1, 0, 4]])])


def compare_recurrent(dz, torch, ours, cell, gates):
    """PyTorch stacks the gates' weights in this order, and has a second bias that we zero."""
    links = []
    for i, gate in enumerate(gates):
        rows = slice(4 * i, 4 * i + 4)
        from_x, from_h = getattr(ours, f"x2{gate}"), getattr(ours, f"h2{gate}")
        links += [
            (from_x.W, cell.weight_ih, lambda tensor, rows=rows: tensor[rows].T),
            (from_x.b, cell.bias_ih, lambda tensor, rows=rows: tensor[rows]),
            (from_h.W, cell.weight_hh, lambda tensor, rows=rows: tensor[rows].T),
        ]
    assert len(links) == len(list(ours.params()))
    share(torch, links)
    torch.nn.init.zeros_(cell.bias_hh)

    def theirs(x):
        nonlocal state
        state = cell(x, state)
        return state[0] if isinstance(state, tuple) else state

    for sequence in range(2):
        state = None
        ours.reset_state()
        compare(dz, torch, ours, theirs, links, [weights((2, 3), sequence, t) for t in range(5)])


@on_steps(59)
def test_rnn(dz, torch):
    compare_recurrent(dz, torch, dz.layers.RNN(4, in_size=3), torch.nn.RNNCell(3, 4).double(), "h")


@on_steps(60)
def test_lstm(dz, torch):
    cell = torch.nn.LSTMCell(3, 4).double()
    compare_recurrent(dz, torch, dz.layers.LSTM(4, in_size=3), cell, "ifuo")


OPTIMISERS = [  # our name and arguments, then theirs
    ("SGD", (), "SGD", {"lr": 0.01}),
    ("SGD", (0.3,), "SGD", {"lr": 0.3}),
    ("MomentumSGD", (), "SGD", {"lr": 0.01, "momentum": 0.9}),
    ("MomentumSGD", (0.1, 0.5), "SGD", {"lr": 0.1, "momentum": 0.5}),
    ("AdaGrad", (), "Adagrad", {"lr": 0.001, "eps": 1e-8}),
    ("AdaGrad", (0.1, 0.01), "Adagrad", {"lr": 0.1, "eps": 0.01}),
    ("AdaDelta", (), "Adadelta", {"rho": 0.95, "eps": 1e-6}),
    ("AdaDelta", (0.5, 0.01), "Adadelta", {"rho": 0.5, "eps": 0.01}),
    ("Adam", (), "Adam", {}),
    ("Adam", (0.1, 0.5, 0.8, 0.01), "Adam", {"lr": 0.1, "betas": (0.5, 0.8), "eps": 0.01}),
]
LATER_OPTIMISERS = [  # from step 72
    ("AdamW", (), "AdamW", {}),
    (
        "AdamW",
        (0.1, 0.5, 0.8, 0.01, 0.3),
        "AdamW",
        {"lr": 0.1, "betas": (0.5, 0.8), "eps": 0.01, "weight_decay": 0.3},
    ),
    ("RMSprop", (), "RMSprop", {}),
    ("RMSprop", (0.1, 0.5, 0.01), "RMSprop", {"lr": 0.1, "alpha": 0.5, "eps": 0.01}),
]


@on_steps()
def test_every_optimiser_is_compared(dz):
    base = dz.optimizers.Optimizer
    kinds = [x for x in vars(dz.optimizers).values() if isinstance(x, type) and issubclass(x, base)]
    compared = {row[0] for row in OPTIMISERS + LATER_OPTIMISERS}
    assert {kind.__name__ for kind in kinds} == {"Optimizer", *compared}


@on_steps(46)
@pytest.mark.parametrize("hooks", [False, True], ids=["plain", "hooks"])
@pytest.mark.parametrize("row", OPTIMISERS, ids=lambda row: row[0])
def test_optimisers_take_the_same_steps(dz, torch, row, hooks):
    compare_steps(dz, torch, row, hooks)


@on_steps(72)
@pytest.mark.parametrize("row", LATER_OPTIMISERS, ids=lambda row: row[0])
def test_later_optimisers_take_the_same_steps(dz, torch, row):
    compare_steps(dz, torch, row, hooks=False)


def compare_steps(dz, torch, row, hooks):
    name, args, their_name, settings = row
    starts = [weights(shape, 3) for shape in [(3, 2), (2,), ()]]
    layer = dz.Layer()
    layer.W, layer.b, layer.c = params = [dz.Parameter(start.copy()) for start in starts]
    tensors = [torch.tensor(start, requires_grad=True) for start in starts]

    decay = {"weight_decay": 0.1} if hooks else {}
    ours = getattr(dz.optimizers, name)(*args).setup(layer)
    theirs = getattr(torch.optim, their_name)(tensors, **settings, **decay)
    if hooks:
        ours.add_hook(dz.optimizers.ClipGrad(1.5))
        ours.add_hook(dz.optimizers.WeightDecay(0.1))

    for step in range(12):
        layer.cleargrads()
        theirs.zero_grad()
        for i, (param, tensor) in enumerate(zip(params, tensors)):
            if i == 0 or step % 3:  # two of the parameters miss some steps
                w = weights(param.shape, step, i)
                (param * param * w).backward()
                (tensor * tensor * torch.tensor(w)).sum().backward()
        if hooks:
            torch.nn.utils.clip_grad_norm_(tensors, 1.5)  # which adds 1e-6 to the norm
        ours.update()
        theirs.step()
        for param, tensor in zip(params, tensors):
            assert_close(param.data, tensor.detach().numpy(), 1e-5 if hooks else 1e-12)
