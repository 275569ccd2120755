"""A deep learning framework, built from NumPy."""

from . import (
    core,
    cuda,
    dataloaders,
    datasets,
    diffusion,
    functions,
    layers,
    models,
    optimizers,
    parallel,
    retired,
    rows,
    state,
    transforms,
    utils,
)
from .batching import vmap
from .checkpointing import checkpoint
from .compiler import fuse_updates, jit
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
from .forward_mode import jvp
from .functions import Elementwise, stop_gradient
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
from .gradients import grad, hvp, jacobian
from .guards.anomalies import AnomalyError, detect_anomaly
from .guards.reports import GradientWarning
from .layers import Layer
from .lazy import evaluate, placeholder, simplify
from .models import GPT, Model
from .parallel import DataParallel
from .profiling import Profile, profile
from .rows import Rows
from .specs import Spec
from .state import load_state, save_state
from .utils import gradient_check, numerical_diff
