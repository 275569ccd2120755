"""Passes that open the way for longer loops."""

from collections.abc import Callable

import numpy as np

from .. import functions as F
from ..core import Array, Function, Variable
from ..functions.classification import check_labels
from ..functions.losses import batch_size, check_matching
from ..lazy.nodes import node_of
from ..lazy.passes import Program
from ..specs import Spec
from .patching import building, count_uses, patch
from .products import is_matmul


class Peak(F.Reduction):
    """The largest value, for softmax to subtract. It may overlook a nan, as `exp` will not."""

    fold = "max"

    def forward(self, x: Array) -> Array:
        return x.max(axis=self.axis, keepdims=self.keepdims)

    def describe(self, x: Variable) -> Spec:
        return Spec(self.shape_left(x), x.dtype)


class Labels(Function):
    """The labels as a vector, once they have been checked against the scores."""

    def forward(self, x: Array, t: Array) -> Array:
        return check_labels(x, t)

    def describe(self, x: Variable, t: Variable) -> Spec:
        return Spec(x.shape[:1], t.dtype)


def _mean(f: F.Mean, x: Variable) -> Variable:
    total = F.sum(x, f.axis, f.keepdims)
    return total / (x.size // total.size)


def _softmax(f: F.Softmax, x: Variable) -> Variable:
    y = F.exp(x - Peak(f.axis, keepdims=True)(x))
    return y / y.sum(f.axis, keepdims=True)


def _log_softmax(f: F.LogSoftmax, x: Variable) -> Variable:
    x = x - Peak(f.axis, keepdims=True)(x)
    return x - F.log(F.exp(x).sum(f.axis, keepdims=True))


def _cross_entropy(f: F.SoftmaxCrossEntropy, x: Variable, t: Variable) -> Variable:
    if x.ndim != 2:
        raise ValueError(f"scores of shape {x.shape} need one label a row, not shape {t.shape}")
    labels = Labels()(x, t)
    return F.GatherEach(1)(_log_softmax(F.LogSoftmax(1), x), labels).sum() / -len(x)


def _squared_error(f: F.MeanSquaredError, x0: Variable, x1: Variable) -> Variable:
    check_matching(x0, x1)
    return F.sum((x0 - x1) ** 2) / batch_size(x0 - x1)


SPELLINGS: dict[type, Callable[..., Variable]] = {
    F.Mean: _mean,
    F.Softmax: _softmax,
    F.LogSoftmax: _log_softmax,
    F.SoftmaxCrossEntropy: _cross_entropy,
    F.MeanSquaredError: _squared_error,
}


def spell_out(program: Program) -> Program:
    """Write softmax and the like as elementwise steps and sums, which can join their neighbours."""
    better = {}
    with building():
        for node in program.nodes:
            is_float = node.inputs[0].dtype == node.outputs[0].dtype in (np.float32, np.float64)
            if type(node.f) in SPELLINGS and is_float:
                better[node.outputs[0]] = SPELLINGS[type(node.f)](node.f, *node.inputs)
    return patch(program, better)


def add_bias_last(program: Program) -> Program:
    """Reshape and transpose a product before its bias is added, so that no view cuts the loop."""
    uses, better = count_uses(program), {}
    pending: dict[Variable, tuple[Variable, Variable]] = {}  # each is a product plus a bias
    with building():
        for node in program.nodes:
            x, y = node.inputs[0], node.outputs[0]
            if type(node.f) is F.Add:
                for product, b in (node.inputs, node.inputs[::-1]):
                    maker = node_of(product)
                    if maker and is_matmul(maker) and b.ndim == 1 and product.shape == y.shape:
                        pending[y] = product, b
            elif type(node.f) in (F.Reshape, F.Transpose) and x in pending and uses[x] == 1:
                product, b = pending[x]
                if type(node.f) is F.Transpose:
                    b = node.f.unlinked()(b.reshape((*[1] * (x.ndim - b.ndim), *b.shape)))
                elif b.ndim != 1 or y.shape[-1:] != x.shape[-1:]:
                    continue
                pending[y] = node.f.unlinked()(product), b
                better[y] = F.add(*pending[y])
    return patch(program, better)
