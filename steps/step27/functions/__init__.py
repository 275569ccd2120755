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
from .elementary import Exp, Sin, Square, exp, sin, square
