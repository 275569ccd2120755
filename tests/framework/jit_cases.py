"""What the tests of `jit` try on both devices. This file imports only NumPy."""

import numpy as np

from tests.framework.harness import arguments, weights
from tests.framework.table import TABLE

TRACEABLE = [row for row in TABLE if row.name != "accuracy"]  # which looks at its values
SPECIAL = np.array([np.nan, np.inf, -np.inf, 0.0, -0.0, 1, -1, 0.3, -2.5, 1e-30, 1e30, 800, -800])

# Each function that has a formula in C, with something beside it to make a group of two.
FORMULAS = {
    "add, sub": lambda F, x, y: x + y - y,
    "mul, neg": lambda F, x, y: -x * y,
    "div": lambda F, x, y: -x / y,
    "times zero": lambda F, x, y: x * 0 + y,
    "square, sqrt, abs": lambda F, x, y: F.sqrt(x) * F.abs(y) + F.square(y),
    "exp, log": lambda F, x, y: F.exp(x) + F.log(y),
    "sin, cos": lambda F, x, y: F.sin(x) * F.cos(y),
    "tanh, sigmoid": lambda F, x, y: F.tanh(x) + F.sigmoid(y),
    "relu, leaky_relu": lambda F, x, y: F.relu(x) + F.leaky_relu(y, -0.5),
    "maximum, minimum": lambda F, x, y: F.maximum(x, y) - F.minimum(x, y * 2),
    "softplus": lambda F, x, y: F.softplus(x) * y,
    "pow 2, 3": lambda F, x, y: x**2 * y**3,
    "pow 0.5, -1": lambda F, x, y: x**0.5 * y**-1,
    "pow 0, -2.5": lambda F, x, y: x**0 * y**-2.5,
    "greater, where": lambda F, x, y: F.where(x > y, x, y * 2),
    "comparisons": lambda F, x, y: F.keep(x, x >= y) + F.equal(x, y) * y - F.not_equal(x, y) * x,
    "where on floats": lambda F, x, y: F.where(x, y, -y),
    "copies": lambda F, x, y: F.astype(F.copy(x), np.float32) * F.stop_gradient(F.Identity()(y)),
    "broadcast_to": lambda F, x, y: F.broadcast_to(x, (2, *x.shape)) * y,
}

# Pairs of arrays, given a way to make one of any shape.
LAYOUTS = {
    "0-d": lambda new: (new(), new()),
    "0-d beside a matrix": lambda new: (new(), new(3, 4)),
    "ones in the shape": lambda new: (new(1, 5, 1), new(5, 1)),
    "a row": lambda new: (new(3, 4), new(4)),
    "a column and a row": lambda new: (new(3, 1), new(1, 4)),
    "alternate axes": lambda new: (new(2, 1, 4, 1), new(3, 1, 5)),
    "one more than a block": lambda new: (new(257), new(1)),
    "empty": lambda new: (new(0), new(0)),
    "no rows": lambda new: (new(0, 3), new(3)),
    "no columns": lambda new: (new(3, 0), new(3, 1)),
    "transposed": lambda new: (new(3, 4).T, new(4, 3)),
    "every other": lambda new: (new(10)[::2], new(6)[1:]),
    "reversed": lambda new: (new(3, 4)[::-1, ::-1], new(4, 2)[:, 1]),
    "stretched": lambda new: (np.broadcast_to(new(4), (3, 4)), new(3, 4)),
}


def halved(dz, row, case, convert):
    """Make a function of the case's inputs. It halves the result: a lone function is not fused."""

    def f(*xs):
        args, kwargs = arguments(case, xs, convert)
        with dz.using_config("train", case.train):
            y = getattr(dz.functions, row.name)(*args, **kwargs)
        if isinstance(y, list):  # several results count as one, laid end to end
            y = dz.functions.concat([piece.reshape(-1) for piece in y])
        return y * 0.5

    return f


@np.errstate(all="ignore")
def value_and_grads(dz, f, arrays):
    """Return f's value, and then each input's gradient for a random gradient of that value."""
    xs = [dz.Variable(dz.as_array(array)) for array in arrays]
    y = f(*xs)
    gy = np.asarray(weights(y.shape, 1), np.result_type(y.dtype, 1.0))
    grads = dz.grad([y], xs, gys=[dz.cuda.get_array_module(y).asarray(gy)])
    return [v.data for v in [y, *grads]]


def assert_alike(got, right):
    """Two lists of host arrays agree in shape, dtype and value, and in each nan and infinity."""
    coarse = any(b.dtype.itemsize < 8 for b in right)
    for a, b in zip(got, right, strict=True):
        tolerance = 1e-2 if b.dtype == np.float16 else 1e-4 if coarse else 1e-10
        np.testing.assert_allclose(a, b, rtol=tolerance, atol=tolerance / 10, strict=True)


def problem(dz, family):
    """Return a new model, its loss as a function of a batch and its labels, and one such pair."""
    F, L = dz.functions, dz.layers
    if family == "mlp":
        model, x = dz.models.MLP((8, 3), activation=F.tanh), weights((6, 4), 0)
    elif family == "cnn":
        layers = [L.Conv2d(2, 3, pad=1, nobias=True), L.BatchNorm(), F.relu]
        layers += [lambda x: F.pooling(x, 2, 2), F.flatten, L.Linear(3)]
        model, x = dz.models.Sequential(*layers), weights((6, 1, 4, 4), 0)
    else:
        model, x = dz.models.Sequential(L.LSTM(4), L.Linear(3)), weights((3, 6, 2), 0)

    def loss(x, t):
        if family != "lstm":
            return F.softmax_cross_entropy(model(x), t)
        model.l0.reset_state()
        return sum(F.softmax_cross_entropy(model(x[i]), t) for i in range(len(x)))

    return model, loss, x.astype(np.float32), np.arange(6) % 3


def train_briefly(dz, family, jit, on_gpu=False):
    """Yield the loss at each of five steps, still on its device."""
    np.random.seed(0)
    model, loss_of, x, t = problem(dz, family)
    optimizer = dz.optimizers.Adam(0.02).setup(model)
    if on_gpu:
        model.to_gpu()
        x, t = dz.cuda.as_cupy(x), dz.cuda.as_cupy(t)
    if jit:
        loss_of, optimizer = dz.jit(loss_of), dz.fuse_updates(optimizer)
    for _ in range(5):
        loss = loss_of(x, t)
        model.cleargrads()
        loss.backward()
        optimizer.update()
        yield loss.data
