"""Exercises of lesson 80."""

from typing import Any

import numpy as np

from dezero_steps.step80 import Variable
from dezero_steps.step80.diffusion import NO_LABEL, rotate

from .comparing import expect, shown
from .registry import Wrong, exercise

_ANGLES = np.array([0.4, 1.1])


def _numbers(seed: int, *shape: int) -> np.ndarray:
    return np.random.default_rng(seed).integers(-9, 10, shape) / 10


def _advice(got: Any, slips: dict[str, np.ndarray]) -> str:
    """The explanation of the slip that gives this result, if there is one."""
    data = got.data if isinstance(got, Variable) else got
    for why, slip in slips.items():
        if np.shape(data) == slip.shape and np.allclose(data, slip):
            return why
    return ""


_FROM_NOISE = """
import numpy as np

def from_noise(noisy, noise, angles):
    angles = angles.reshape(-1, 1, 1, 1)
    return (noise - np.sin(angles) * noisy) / np.cos(angles)
"""


@exercise(
    "80.from_noise",
    hints=(
        "One of the two equations for turning back holds only ε, z and v. Solve it for v.",
        "v = (ε - sin θ · z) / cos θ. Reshape the angles to (N, 1, 1, 1) first.",
    ),
    solution=_FROM_NOISE,
    reason="The division by cos θ is where a noise model's errors grow, near a right angle.",
    mistakes={
        _FROM_NOISE.replace(".reshape(-1, 1, 1, 1)", ""): "a column of pixels",
        _FROM_NOISE.replace("noise - np.sin(angles) * noisy", "noisy - np.sin(angles) * noise"): (
            "the clean picture"
        ),
    },
)
def from_noise(answer: Any) -> None:
    for shape in [(2, 1, 1, 2), (2, 3, 2, 4), (3, 1, 2, 2)]:
        x, noise = _numbers(0, *shape), 2 * _numbers(1, *shape)
        angles = np.linspace(0.4, 1.1, len(x))
        noisy, right = rotate(x, noise, angles)
        got, slips = answer(noisy, noise, angles), {"That is the clean picture.": x}
        if shape[-1] == len(angles):
            slips["Each angle went to a column of pixels, not to a picture."] = (
                noise - np.sin(angles) * noisy
            ) / np.cos(angles)
        given = f"z = {shown(noisy)} and ε = {shown(noise)}, at the angles {shown(angles)},"
        expect(given, got, right, _advice(got, slips))


_BLEND = """
import numpy as np

def blend(a, b, count):
    angles = np.linspace(0, np.pi / 2, count)
    return np.array([np.cos(angle) * a + np.sin(angle) * b for angle in angles])
"""


@exercise(
    "80.blend",
    hints=(
        "Which two weights have squares that add up to 1, all the way from (1, 0) to (0, 1)?",
        "Stack cos θ · a + sin θ · b, for each θ of `np.linspace(0, np.pi / 2, count)`.",
    ),
    solution=_BLEND,
    reason="Variances add, and cos² θ + sin² θ = 1, so every blend is as strong as its two ends.",
    mistakes={
        _BLEND.replace(
            "np.cos(angle) * a + np.sin(angle) * b", "a + (b - a) * angle / angles[-1]"
        ): ("a straight line"),
        _BLEND.replace("* a +", "* b +").replace("* b for", "* a for"): "from b to a",
    },
)
def blend(answer: Any) -> None:
    for count, shape in [(3, (2,)), (4, (1, 2, 4))]:
        a, b = _numbers(2, *shape), _numbers(3, *shape)
        angles = np.linspace(0, np.pi / 2, count)
        right = np.multiply.outer(np.cos(angles), a) + np.multiply.outer(np.sin(angles), b)
        slips = {
            "That is a straight line, whose middle is too faint.": np.linspace(a, b, count),
            "That goes from b to a.": right[::-1],
        }
        got = answer(a, b, count)
        expect(f"{count} blends from {shown(a)} to {shown(b)}", got, right, _advice(got, slips))


_AVOIDING = """
import numpy as np
from dezero_steps.step80.diffusion import NO_LABEL

def avoiding(model, unwanted):
    def steered(noisy, angles, labels):
        return model(noisy, angles, np.where(labels == NO_LABEL, unwanted, labels))

    return steered
"""


@exercise(
    "80.avoiding",
    hints=(
        "Guidance pushes away from whatever the model answers for `NO_LABEL`. Change that answer.",
        "Return a function of (noisy, angles, labels) that calls the model with "
        "`np.where(labels == NO_LABEL, unwanted, labels)`.",
    ),
    solution=_AVOIDING,
    reason="The sampler needs no change: to it, a model is any function of three arrays.",
    mistakes={
        _AVOIDING.replace("==", "!="): "the wrong ones",
        _AVOIDING.replace("np.where(labels == NO_LABEL, unwanted, labels)", "labels"): (
            "No label was replaced"
        ),
    },
)
def avoiding(answer: Any) -> None:
    def model(noisy: np.ndarray, angles: np.ndarray, labels: np.ndarray) -> Variable:
        return Variable(noisy * angles[:, None] + labels[:, None])

    noisy, angles = _numbers(4, 3, 2), np.array([0.4, 1.1, 0.7])
    for unwanted, asked in [(4, [0, NO_LABEL, 2]), (0, [NO_LABEL] * 3), (2, [1, 3, 1])]:
        steered, labels = answer(model, unwanted), np.array(asked)
        if not callable(steered):
            raise Wrong(f"Return a function that can stand for the model, not {shown(steered)}.")
        got, is_plain = steered(noisy.copy(), angles.copy(), labels), np.equal(asked, NO_LABEL)
        if labels.tolist() != asked:
            raise Wrong(f"The caller's labels changed from {asked} to {labels.tolist()}.")
        right, swapped, same = (
            model(noisy, angles, np.where(mask, unwanted, labels)).data
            for mask in (is_plain, ~is_plain, False)
        )
        slips = {"No label was replaced.": same, "You replaced the wrong ones.": swapped}
        given = f"Avoiding {unwanted}, a model of z · θ + label, on the labels {asked},"
        expect(given, got, right, _advice(got, slips))
        if not isinstance(got, Variable):
            raise Wrong("The numbers are right, but a model returns a variable. Leave out `.data`.")


_REACH = """
def reach(layers):
    width, spacing = 1, 1
    for kernel, stride in layers:
        width += (kernel - 1) * spacing
        spacing *= stride
    return width
"""


@exercise(
    "80.reach",
    hints=(
        "Keep two numbers: the width that one value sees, and how far apart its neighbours lie.",
        "Both start at 1. A layer adds (kernel - 1) × spacing to the width, and only then "
        "multiplies the spacing by its stride.",
    ),
    solution=_REACH,
    reason="A stride widens no view by itself. It makes every later kernel's step longer.",
    mistakes={
        _REACH.replace("spacing *= stride", "pass"): "as if every stride were 1",
        _REACH.replace("* spacing\n", "* spacing * stride\n"): "only the layers after it",
    },
)
def reach(answer: Any) -> None:
    for layers in [[(3, 1), (3, 1)], [(4, 2), (3, 1)], [(5, 3), (2, 2), (3, 1), (4, 2)], []]:
        kernels, strides = np.array(layers, int).reshape(-1, 2).T
        spacings = np.cumprod(strides)
        slips = {
            "That is as if every stride were 1.": 1 + np.sum(kernels - 1),
            "A stride spreads out only the layers after it.": 1 + (kernels - 1) @ spacings,
        }
        got, right = answer(list(layers)), 1 + (kernels - 1) @ (spacings // strides)
        expect(f"reach({layers})", got, right, _advice(got, slips))


_PIN = """
import numpy as np

def pin(velocity, noisy, angles, known, mask):
    angles = angles.reshape(-1, 1, 1, 1)
    return np.where(mask, (np.cos(angles) * noisy - known) / np.sin(angles), velocity)
"""


@exercise(
    "80.pin",
    hints=(
        "The guess is cos θ · z - sin θ · v. Which v makes that equal to `known`?",
        "Under the mask use (cos θ · z - known) / sin θ, with the angles shaped (N, 1, 1, 1).",
    ),
    solution=_PIN,
    reason="The pinned pixels reach the model in the next step's z, and it draws the rest to suit.",
    mistakes={
        _PIN.replace("(mask,", "(~mask,"): "outside the mask",
        _PIN.replace("(np.cos(angles) * noisy - known) / np.sin(angles)", "known"): (
            "not a velocity"
        ),
    },
)
def pin(answer: Any) -> None:
    for shape in [(2, 1, 1, 2), (2, 3, 2, 4)]:
        velocity, known, noise = (_numbers(seed, *shape) for seed in (5, 6, 7))
        noisy, towards = rotate(known, noise, _ANGLES)
        mask = np.arange(known.size).reshape(shape) % 3 == 0
        slips = {
            "You pinned the pixels outside the mask.": np.where(mask, velocity, towards),
            "`known` is a picture, not a velocity.": np.where(mask, known, velocity),
        }
        got = answer(velocity, noisy, _ANGLES.copy(), known, mask)
        given = (
            f"v = {shown(velocity)}, z = {shown(noisy)}, θ = {shown(_ANGLES)} and "
            f"known = {shown(known)}, with a mask on every third pixel,"
        )
        expect(given, got, np.where(mask, towards, velocity), _advice(got, slips))
