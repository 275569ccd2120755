"""A deep learning framework, built from NumPy."""

from . import (
    core,
    cuda,
    dataloaders,
    datasets,
    functions,
    layers,
    models,
    optimizers,
    transforms,
    utils,
)
from .config import Config, Settings, no_grad, test_mode, using_config
from .core import (
    Array,
    Constant,
    Function,
    Operand,
    Parameter,
    Variable,
    as_array,
    as_constant,
    as_input,
    as_tuple,
    as_variable,
)
from .dataloaders import DataLoader, SeqDataLoader
from .datasets import Dataset
from .functions import stop_gradient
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
from .layers import Layer
from .models import Model
from .utils import gradient_check, numerical_diff
