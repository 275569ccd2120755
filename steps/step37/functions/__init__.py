"""Every differentiable function, gathered under one name: `from dezero import functions as F`."""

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
