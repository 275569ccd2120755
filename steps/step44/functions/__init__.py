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
from .copies import AsType, Copy, astype, copy
from .elementary import Cos, Exp, Log, Sin, Square, Tanh, cos, exp, log, sin, square, tanh
from .linalg import Linear, MatMul, linear, linear_simple, matmul
from .losses import MeanSquaredError, mean_squared_error, mean_squared_error_simple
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
