"""Every differentiable function, gathered under one name: `from dezero import functions as F`."""

from .activations import Sigmoid, sigmoid, sigmoid_simple
from .arithmetic import (
    Add,
    Div,
    GeneralPow,
    Mul,
    Neg,
    Pow,
    Sub,
    add,
    div,
    mul,
    neg,
    pow,
    rdiv,
    rsub,
    sub,
)
from .classification import (
    SigmoidCrossEntropy,
    SoftmaxCrossEntropy,
    accuracy,
    binary_cross_entropy,
    sigmoid_cross_entropy,
    softmax_cross_entropy,
    softmax_cross_entropy_simple,
)
from .copies import AsType, Copy, astype, copy
from .elementary import Cos, Exp, Log, Sin, Square, Tanh, cos, exp, log, sin, square, tanh
from .extremes import Clip, Max, Min, clip, max, min
from .indexing import GetItem, GetItemGrad, get_item
from .linalg import Linear, MatMul, linear, linear_simple, matmul
from .losses import MeanSquaredError, mean_squared_error, mean_squared_error_simple
from .masks import Keep, keep
from .probabilities import LogSoftmax, Softmax, log_softmax, softmax, softmax_simple
from .reductions import (
    BroadcastTo,
    Mean,
    Reduction,
    Sum,
    SumTo,
    average,
    broadcast_to,
    mean,
    sum,
    sum_to,
)
from .shapes import (
    ExpandDims,
    Flatten,
    Reshape,
    Transpose,
    expand_dims,
    flatten,
    reshape,
    transpose,
)
