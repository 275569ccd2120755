"""The module `functions` of steps 32 to 51. Each is a pair of rules, or is composed."""

import numpy as np

from . import tools
from .core import Function, Variable, as_array, using_config

_unrecorded = Variable.backward


def _backward(self, retain_grad=False, create_graph=False):
    """Step 32, as a wrapper round the pass of step 18."""
    if self.grad is None:
        self.grad = Variable(np.ones_like(self.data))
    with using_config("enable_backprop", create_graph):
        _unrecorded(self, retain_grad)


Variable.backward = _backward


def op(name, forward, backward):
    """Make a class of `forward(*arrays, **settings)` and `backward(g, y, *inputs, **settings)`."""

    class Op(Function):
        def __init__(self, **settings):
            self.settings = settings

        def forward(self, *xs):
            return forward(*xs, **self.settings)

        def backward(self, gy):
            return backward(gy, self.outputs[0](), *self.inputs, **self.settings)

    Op.__name__ = name
    globals()[name] = Op
    return lambda *xs, **settings: Op(**settings)(*map(as_array, xs))


def binary(name, forward, backward):
    def summed(g, y, a, b):
        ga, gb = backward(g, y, a, b)
        return sum_to(ga, a.shape), sum_to(gb, b.shape)

    return op(name, forward, summed)


square = op("Square", np.square, lambda g, y, x: g * 2 * x)
add = binary("Add", np.add, lambda g, y, a, b: (g, g))
sub = binary("Sub", np.subtract, lambda g, y, a, b: (g, -g))
mul = binary("Mul", np.multiply, lambda g, y, a, b: (g * b, g * a))
div = binary("Div", np.divide, lambda g, y, a, b: (g / b, -g * y / b))
_pow = op("Pow", lambda x, c: x**c, lambda g, y, x, c: c * x ** (c - 1) * g)
exp = op("Exp", np.exp, lambda g, y, x: g * y)
sin = op("Sin", np.sin, lambda g, y, x: g * cos(x))
cos = op("Cos", np.cos, lambda g, y, x: -g * sin(x))
log = op("Log", np.log, lambda g, y, x: g / x)


def neg(x):
    return mul(x, -1)


def rsub(a, b):
    return sub(b, a)


def rdiv(a, b):
    return div(b, a)


def pow(x, c):
    return _pow(x, c=c)


Variable.__add__ = Variable.__radd__ = add
Variable.__mul__ = Variable.__rmul__ = mul
Variable.__neg__, Variable.__sub__, Variable.__rsub__ = neg, sub, rsub
Variable.__truediv__, Variable.__rtruediv__, Variable.__pow__ = div, rdiv, pow
tanh = op("Tanh", np.tanh, lambda g, y, x: g * (1 - y * y))


_reshape = op("Reshape", lambda x, to: x.reshape(to), lambda g, y, x, to: reshape(g, x.shape))
_transpose = op(
    "Transpose",
    lambda x, axes: x.transpose(axes),
    lambda g, y, x, axes: transpose(g, axes and np.argsort(np.mod(axes, x.ndim)).tolist()),
)


def reshape(x, shape):
    return _reshape(x, to=shape)


def transpose(x, axes=None):
    return _transpose(x, axes=axes)


def expand_dims(x, axis):
    return reshape(x, np.expand_dims(np.empty(x.shape), axis).shape)


def flatten(x):
    return reshape(x, (len(x), -1))


Variable.reshape = lambda x, *shape: reshape(x, shape[0] if len(shape) == 1 else shape)
Variable.transpose = lambda x, *axes: transpose(x, axes[0] if len(axes) == 1 else axes or None)
Variable.T = property(transpose)

_stretch = op(
    "BroadcastTo", lambda x, to: np.broadcast_to(x, to), lambda g, y, x, to: sum_to(g, x.shape)
)
_shrink = op(
    "SumTo", lambda x, to: tools.sum_to(x, to), lambda g, y, x, to: broadcast_to(g, x.shape)
)


def broadcast_to(x, shape):
    return _stretch(x, to=shape)


def sum_to(x, shape):
    return _shrink(x, to=shape)


def _spread(g, y, x, axis, keepdims):
    return broadcast_to(g if keepdims or axis is None else expand_dims(g, axis), x.shape)


_sum = op("Sum", np.sum, _spread)


def sum(x, axis=None, keepdims=False):
    return _sum(x, axis=axis, keepdims=keepdims)


def mean(x, axis=None, keepdims=False):
    total = sum(x, axis, keepdims)
    return total / (x.size / total.size)


Variable.sum, average = sum, mean


def _products(g, y, x, W):
    def flip(m):
        return transpose(m, (*range(m.ndim - 2), -1, -2))

    a, b = x, W
    if W.ndim == 1:
        b, g = expand_dims(W, -1), expand_dims(g, -1)
    if x.ndim == 1:
        a, g = expand_dims(x, 0), expand_dims(g, -2)
    ga, gb = sum_to(g @ flip(b), a.shape), sum_to(flip(a) @ g, b.shape)
    return ga.reshape(x.shape), gb.reshape(W.shape)


matmul = op("MatMul", np.matmul, _products)
Variable.__matmul__ = Variable.matmul = Variable.dot = matmul
Variable.__rmatmul__ = lambda W, x: matmul(x, W)


def mean_squared_error_simple(a, b):
    return sum(sub(a, b) ** 2) / len(a)


def _both_ways(g, y, a, b):
    ga = (a - b) * g * (2 / len(a))
    return ga, -ga


mean_squared_error = op("MeanSquaredError", lambda a, b: ((a - b) ** 2).sum() / len(a), _both_ways)


def linear_simple(x, W, b=None):
    return matmul(x, W) if b is None else matmul(x, W) + b


_affine = op(
    "Linear",
    lambda x, W, b: x @ W + b,
    lambda g, y, x, W, b: (g @ W.T, x.T @ g, sum_to(g, b.shape)),
)


def linear(x, W, b=None):
    return matmul(x, W) if b is None else _affine(x, W, b)


def sigmoid_simple(x):
    return 1 / (1 + exp(-x))


sigmoid = op("Sigmoid", lambda x: 1 / (1 + np.exp(-x)), lambda g, y, x: g * y * (1 - y))


def _scatter(g, at, shape):
    total = np.zeros(shape, g.dtype)
    np.add.at(total, at, g)
    return total


_put = op("Put", _scatter, lambda g, y, x, at, shape: g[at])
_pick = op("Pick", lambda x, at: x[at], lambda g, y, x, at: _put(g, at=at, shape=x.shape))


def get_item(x, slices):
    return _pick(x, at=slices)


Variable.__getitem__ = get_item


def softmax_simple(x, axis=1):
    return exp(x) / sum(exp(x), axis, keepdims=True)


def _lowered(x, axis):
    return sub(x, tools.bare(x).max(axis, keepdims=True))


def softmax(x, axis=1):
    return softmax_simple(_lowered(x, axis), axis)


def log_softmax(x, axis=1):
    x = _lowered(x, axis)
    return x - log(sum(exp(x), axis, keepdims=True))


def softmax_cross_entropy(x, t):
    return -mean(log_softmax(x)[np.arange(len(t)), t])


def softmax_cross_entropy_simple(x, t):
    return -mean(log(softmax_simple(x))[np.arange(len(t)), t])


def binary_cross_entropy(p, t):
    return -sum(t * log(add(p, 1e-30)) + (1 - t) * log(sub(1, p) + 1e-30)) / len(t)


def sigmoid_cross_entropy(x, t):
    return binary_cross_entropy(sigmoid(x), t)


_clip = op("Clip", lambda x, ends: np.clip(x, *ends), lambda g, y, x, ends: g * (x.data == y.data))


def clip(x, x_min, x_max):
    return _clip(x, ends=(x_min, x_max))


def _winners(g, y, x, axis, keepdims):
    return _spread(g, y, x, axis, keepdims) * (x.data == _spread(y, y, x, axis, keepdims).data)


_max, _min = op("Max", np.max, _winners), op("Min", np.min, _winners)


def max(x, axis=None, keepdims=False):
    return _max(x, axis=axis, keepdims=keepdims)


def min(x, axis=None, keepdims=False):
    return _min(x, axis=axis, keepdims=keepdims)


Variable.max, Variable.min = max, min


def accuracy(y, t):
    return Variable(np.array(np.mean(y.data.argmax(1) == t.ravel())))


def leaky_relu(x, slope=0.2):
    return mul(x, np.where(tools.bare(x) > 0, 1, slope))


relu = op("ReLU", lambda x: np.maximum(x, 0), lambda g, y, x: g * (x.data > 0))
