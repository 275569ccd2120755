"""A deep learning framework, built from NumPy."""

from . import core, functions, utils
from .config import Config, Settings, no_grad, using_config
from .core import (
    Array,
    Constant,
    Function,
    Operand,
    Variable,
    as_array,
    as_constant,
    as_input,
    as_tuple,
    as_variable,
)
from .functions.arithmetic import (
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
from .functions.elementary import Exp, Square, exp, square
from .utils import gradient_check, numerical_diff
