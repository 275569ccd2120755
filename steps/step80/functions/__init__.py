"""Every differentiable function, gathered under one name: `from dezero import functions as F`."""

from .activations import (
    LeakyReLU,
    ReLU,
    Sigmoid,
    Softplus,
    gelu,
    leaky_relu,
    relu,
    sigmoid,
    sigmoid_simple,
    silu,
    softplus,
)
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
from .attending import attention, attention_weights, layer_norm
from .classification import (
    SigmoidCrossEntropy,
    SoftmaxCrossEntropy,
    accuracy,
    binary_cross_entropy,
    sigmoid_cross_entropy,
    softmax_cross_entropy,
    softmax_cross_entropy_simple,
)
from .convolution import conv1d, conv2d, conv2d_simple, deconv2d
from .copies import AsType, Copy, astype, copy
from .einstein import einsum
from .elementary import (
    Abs,
    Cos,
    Exp,
    Log,
    Sin,
    Sqrt,
    Square,
    Tanh,
    abs,
    cos,
    exp,
    log,
    sin,
    sqrt,
    square,
    tanh,
)
from .elementwise import Elementwise, Identity
from .extremes import Clip, Max, Maximum, Min, Minimum, clip, max, maximum, min, minimum
from .gathering import Concat, Gather, ScatterAdd, Unstack, concat, gather, split, stack, unstack
from .indexing import GetItem, GetItemGrad, embed_id, get_item
from .linalg import Linear, MatMul, linear, linear_simple, matmul, tensordot
from .losses import (
    MeanSquaredError,
    huber_loss,
    l1_loss,
    mean_squared_error,
    mean_squared_error_simple,
)
from .masks import (
    ArgMax,
    Comparison,
    Equal,
    Greater,
    GreaterEqual,
    Keep,
    NoGradient,
    NotEqual,
    StopGradient,
    Where,
    argmax,
    equal,
    greater,
    greater_equal,
    keep,
    not_equal,
    stop_gradient,
    where,
)
from .patches import Col2im, Im2col, col2im, im2col
from .picking import GatherEach, ScatterEach
from .pools import PickWinners, Pooling, Unpool, average_pooling, pooling, pooling_simple
from .probabilities import LogSoftmax, Softmax, log_softmax, softmax, softmax_simple
from .ranges import Checked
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
from .regularization import (
    DropoutMask,
    TrackStatistics,
    batch_norm,
    batch_nrom,
    dropout,
    group_norm,
)
from .resizing import Pad, pad, upsample
from .shapes import (
    ExpandDims,
    Flatten,
    Reshape,
    Transpose,
    expand_dims,
    flatten,
    reshape,
    squeeze,
    transpose,
)
from .statistics import Cumsum, cumsum, logsumexp, std, var
