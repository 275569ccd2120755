"""Finding the shapes and dtypes of a function's outputs, with no real input to give it."""

import copy
import pickle
from collections.abc import Sequence

import numpy as np

from .. import cuda
from .. import functions as F
from ..core import Array, Function, Variable, as_array, as_tuple
from .unknown import Shape, Unknown, describe

ELEMENTWISE = {F.Add, F.Sub, F.Mul, F.Div, F.Neg, F.Pow, F.GeneralPow, F.Square, F.Sqrt, F.Abs}
ELEMENTWISE |= {F.Exp, F.Log, F.Sin, F.Cos, F.Tanh, F.Sigmoid, F.ReLU, F.LeakyReLU, F.Clip}
ELEMENTWISE |= {F.Greater, F.Where, F.Copy, F.AsType, F.StopGradient}

# What a node knows about its place in a graph, as opposed to its settings.
LINKS = ("inputs", "outputs", "output_types", "generation", "results")


def fresh(f: Function) -> Function:
    """Copy a function, without its links to a graph."""
    twin = copy.copy(f)
    for name in LINKS:
        vars(twin).pop(name, None)
    return twin


def _dummy(x: Variable, shape: Shape) -> Array:
    """Make up an input that any function should accept: fractions, or else zeros."""
    fractions = np.random.default_rng(0).uniform(0.25, 0.75, shape)
    return cuda.get_array_module(x).asarray(fractions.astype(x.dtype))


def _shape_by_rule(f: Function, shapes: list[Shape]) -> Shape | None:
    """Give the output's shape for the commonest functions, and None for the rest."""
    if type(f) in ELEMENTWISE:
        return np.broadcast_shapes(*shapes)
    if type(f) in (F.MatMul, F.Linear) and len(shapes[0]) == len(shapes[1]) == 2:
        if shapes[0][1] != shapes[1][0]:
            raise ValueError(f"cannot multiply matrices of shapes {shapes[0]} and {shapes[1]}")
        return np.broadcast_shapes((shapes[0][0], shapes[1][1]), *shapes[2:])
    return None


def _try_out(f: Function, xs: list[Array]) -> list[Array]:
    """Run a deep copy of f, and note on f what its forward does besides returning."""
    twin = copy.deepcopy(fresh(f))
    settings, random_state = dict(vars(twin)), np.random.get_state()
    try:
        ys = as_tuple(twin.forward(*xs))
        if pickle.dumps(np.random.get_state()) != pickle.dumps(random_state):
            f.repeatable = False
    except Exception as error:
        shapes = ", ".join(str(x.shape) for x in xs)
        error.add_note(f"{type(f).__name__} was being tried on made-up arrays of shape {shapes}")
        raise
    finally:
        np.random.set_state(random_state)
    f.keeps_notes = any(settings.get(name) is not value for name, value in vars(twin).items())
    return [as_array(y) for y in ys]


@np.errstate(all="ignore")
def rehearse(f: Function, inputs: Sequence[Variable]) -> list[Unknown]:
    """Describe f's outputs: by rule if there is one, and otherwise by a run on made-up numbers."""
    cuda.check_same_device(type(f).__name__, inputs)
    on_gpu = cuda.is_on_gpu(inputs[0])
    trials = list(zip(*[describe(x).trial_shapes for x in inputs]))
    results = {}
    for shapes in dict.fromkeys(trials):  # only one, unless a size is open
        if (shape := _shape_by_rule(f, list(shapes))) is not None:
            y = fresh(f).forward(*[_dummy(x, (1, 1)) for x in inputs])  # just for the dtype
            results[shapes] = [(shape, y.dtype)]
        else:
            xs = [
                _dummy(x, s) if isinstance(x.data, Unknown) else x.data
                for x, s in zip(inputs, shapes)
            ]
            results[shapes] = [(y.shape, y.dtype) for y in _try_out(f, xs)]
    first, second = (results[shapes] for shapes in trials)
    return [Unknown((a, b), dtype, on_gpu) for (a, dtype), (b, _) in zip(first, second)]
