"""Diffusion: turn pictures into noise by a known rule, and teach a model the way back.

Pictures have values from -1 to 1. At angle 0 a picture is clean, and at a right angle it is noise.
"""

import math
from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np

from . import cuda
from .config import no_grad, test_mode
from .core import Array, Variable

NO_LABEL = -1  # "draw anything"


def rotate(x: Array, y: Array, angles: Array) -> tuple[Array, Array]:
    """Turn each picture in x towards its partner in y. Return where it is, and its velocity."""
    xp = cuda.get_array_module(x)
    angles = angles.reshape(-1, *[1] * (x.ndim - 1))
    cos, sin = xp.cos(angles), xp.sin(angles)
    return cos * x + sin * y, cos * y - sin * x


def add_noise(x: Array, labels: Array, unlabelled: float = 0.1) -> tuple[Array, ...]:
    """Make a batch to train on: noisy pictures, their angles and labels, and the velocities.

    A share of the labels becomes `NO_LABEL`. Call this outside `jit`, since it draws at random.
    """
    if x.dtype.kind != "f":
        raise TypeError(f"pictures must be floats from -1 to 1, but are {x.dtype}")
    xp = cuda.get_array_module(x)
    angles = xp.asarray(np.random.uniform(0, math.pi / 2, len(x)), x.dtype)
    noisy, velocity = rotate(x, xp.asarray(np.random.randn(*x.shape), x.dtype), angles)
    is_hidden = xp.asarray(np.random.rand(len(x)) < unlabelled)
    return noisy, angles, xp.where(is_hidden, NO_LABEL, labels.astype(np.int64)), velocity


def guided_velocity(
    model: Callable[..., Variable], noisy: Array, angles: Array, labels: Array, guidance: float
) -> Array:
    """Ask the model, and multiply by `guidance` the difference that the labels make."""
    with no_grad(), test_mode():
        velocity = model(noisy, angles, labels).data
        if guidance == 1:
            return velocity
        nothing = cuda.get_array_module(labels).full(labels.shape, NO_LABEL, labels.dtype)
        plain = model(noisy, angles, nothing).data
    return plain + guidance * (velocity - plain)


def denoise(
    model: Callable[..., Variable],
    noise: Array,
    labels: Array,
    steps: int = 20,
    guidance: float = 1.0,
) -> Iterator[Array]:
    """Turn noise into pictures with these labels. Yield them after each step, until clean."""
    if steps < 1:
        raise ValueError(f"steps must be at least 1, but is {steps}")
    xp, noisy = cuda.get_array_module(noise), noise
    for angle, smaller in pairwise(np.linspace(math.pi / 2, 0, steps + 1)):
        angles = xp.full(len(noisy), angle, noisy.dtype)
        velocity = guided_velocity(model, noisy, angles, labels, guidance)
        clean = rotate(noisy, velocity, -angles)[0].clip(-1, 1)  # the model's guess
        noise = (noisy - math.cos(angle) * clean) / math.sin(angle)  # whatever that leaves over
        noisy = math.cos(smaller) * clean + math.sin(smaller) * noise
        yield noisy
