"""Turn pictures into noise by a known rule, and build a model that can learn the way back.

A new module `diffusion` holds the rule and the way back. It works on plain arrays, whose first
axis counts the pictures. The model is a U-Net, in `models`.
"""

import importlib
import math
import os
import shutil

import numpy as np
import pytest

from dezero_steps.testing import expect, part

CC = os.environ.get("CC", "").strip() or "cc"
HAS_COMPILER = shutil.which(CC) or shutil.which(CC.split()[0])
ANGLES, LABELS = np.float32([0.3, 1.4]), np.array([2, -1])


def numbers(*shape):
    return np.random.default_rng(shape).uniform(-1, 1, shape).astype(np.float32)


def silu(x):
    return x / (1 + np.exp(-x))


def guessing(dz, guess):
    """A model for pictures (N, pixels), whose velocity leads back to guess(z, cos, sin, labels)."""

    def model(noisy, angles, labels):
        cos, sin = np.cos(angles)[:, None], np.sin(angles)[:, None]
        return dz.Variable((cos * noisy - guess(noisy, cos, sin, labels[:, None])) / sin)

    return model


def piece(dz, name):
    """A class of the U-Net's file, which `models` need not export."""
    if hasattr(dz.models, name):
        return getattr(dz.models, name)
    return getattr(importlib.import_module(f"{dz.__name__}.models.unet"), name)


def disturbed(layer):
    """Move every parameter off its first value, so that no bias is 0."""
    for param in layer.params():
        param.data += 0.1 * numbers(*param.shape)
    return layer


part(
    "rotate",
    """
    Make the module `diffusion`, and define `rotate(x, y, angles)`. The arrays `x` and `y` have one
    shape, (N, ...), and `angles` is (N,), in radians. With each picture's own angle θ, return

        cos θ · x + sin θ · y,    cos θ · y - sin θ · x
    """,
    covers="diffusion.py",
    where={"diffusion.py": "Make the file, with `rotate`."},
    hint="Broadcasting lines axes up from the right. Reshape the angles to (N, 1, ..., 1) first.",
)


def test_a_rotation_by_hand(dz):
    """The second result is the first one's derivative by the angle."""
    got = dz.diffusion.rotate(np.array([1.0]), np.array([0.5]), np.arccos([0.8]))
    wrong = {(0.2,): "The velocity has the wrong sign."}
    expect("the position for x = 1, y = 0.5 and cos θ = 0.8", got[0], [1.1])
    expect("the velocity for x = 1, y = 0.5 and cos θ = 0.8", got[1], [-0.2], wrong=wrong)


@pytest.mark.parametrize("shape", [(2, 2), (2, 1, 2, 2)])
def test_each_picture_has_its_own_angle(dz, shape):
    """These pictures are as wide as the batch is long, so a wrong axis raises no error."""
    x, y = numbers(*shape), numbers(*shape) + 1
    position, velocity = dz.diffusion.rotate(x, y, np.array([0, math.pi / 2]))
    expect("the positions at 0° and 90°", position, np.stack([x[0], y[1]]), atol=1e-6)
    expect("the velocities at 0° and 90°", velocity, np.stack([y[0], -x[1]]), atol=1e-6)


def test_the_opposite_angle_turns_back(dz):
    """Position and velocity together lose nothing. The inputs must stay as they were."""
    x, y = numbers(2, 3), numbers(2, 3) ** 2
    back = dz.diffusion.rotate(*dz.diffusion.rotate(x, y, ANGLES), -ANGLES)
    expect("x, there and back", back[0], numbers(2, 3), atol=1e-6)
    expect("y, there and back", back[1], numbers(2, 3) ** 2, atol=1e-6)
    expect("x afterwards", x, numbers(2, 3))


part(
    "noise",
    """
    In `diffusion`, set `NO_LABEL` to -1, and define `add_noise(x, labels, unlabelled=0.1)`, which
    makes a batch to train on. It draws from `np.random`:

    1. For each picture an angle, uniformly from 0 to π/2, and for each pixel a standard normal
       number. Both get the dtype of `x`.
    2. `rotate` turns the pictures towards that noise.
    3. Each label becomes `NO_LABEL` with probability `unlabelled`, in a new array. The labels
       that you are given may be of a type without a sign, such as uint8.

    Return the noisy pictures, the angles, the labels and the velocities, in that order.
    """,
    covers="NO_LABEL add_noise",
    where={"diffusion.py": "Add `NO_LABEL` and `add_noise`."},
    extra='Pictures that are not floats are a TypeError that mentions "floats".',
)


def test_a_batch_turns_back_into_its_pictures_and_normal_noise(dz):
    """The velocity must belong to the same noise and the same angle as the noisy picture."""
    np.random.seed(0)
    x = numbers(100, 1, 8, 8)
    noisy, angles, _, velocity = dz.diffusion.add_noise(x, np.zeros(100, int))
    clean, noise = dz.diffusion.rotate(noisy, velocity, -angles)
    expect("the pictures, turned back", clean, numbers(100, 1, 8, 8), atol=1e-5)
    expect("the noise's mean", noise.mean(), 0, atol=0.06)
    expect("its spread within a picture", noise.std(axis=(1, 2, 3)).mean(), 1, atol=0.06)
    expect("its spread from picture to picture", noise.std(axis=0).mean(), 1, atol=0.06)


def test_the_angles_cover_a_quarter_turn_evenly(dz):
    """The way back passes through every angle, so the model must train on them all."""
    np.random.seed(0)
    angles = dz.diffusion.add_noise(numbers(2000, 1), np.zeros(2000, int))[1]
    expect("the shape of the angles", angles.shape, (2000,))
    got = np.quantile(angles, [0, 0.25, 0.5, 0.75, 1])
    expect("their least, quartiles and greatest", got, np.linspace(0, math.pi / 2, 5), atol=0.06)


@pytest.mark.parametrize("dtype", [np.int64, np.uint8])
def test_some_labels_are_hidden(dz, dtype):
    """Each picture has its own chance. In uint8, -1 would become 255."""
    np.random.seed(0)
    labels = (np.arange(2000) % 10).astype(dtype)
    expect("NO_LABEL", dz.diffusion.NO_LABEL, -1)
    for options, share in [({}, 0.1), ({"unlabelled": 0.7}, 0.7), ({"unlabelled": 0}, 0)]:
        got = dz.diffusion.add_noise(numbers(2000, 1), labels, **options)[2]
        expect(f"the share of -1, given {options}", np.mean(got == -1), share, atol=0.04)
        expect("the other labels", got[got != -1], labels[got != -1])
        expect("the caller's labels", labels, np.arange(2000) % 10)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_batch_keeps_the_dtype_of_its_pictures(dz, dtype):
    """`np.random` gives float64, which would spread through the whole network."""
    noisy, angles, _, velocity = dz.diffusion.add_noise(numbers(2, 3).astype(dtype), LABELS)
    for name, array in {"noisy pictures": noisy, "angles": angles, "velocities": velocity}.items():
        expect(f"the dtype of the {name}", array.dtype, np.dtype(dtype))


@pytest.mark.extra
def test_pictures_of_bytes_are_refused(dz):
    """Their angles and their noise would be rounded to whole numbers."""
    with pytest.raises(TypeError, match="floats"):
        dz.diffusion.add_noise(np.zeros((2, 3), np.uint8), LABELS)


part(
    "guidance",
    """
    In `diffusion`, define `guided_velocity(model, noisy, angles, labels, guidance)`. The call
    `model(noisy, angles, labels)` takes arrays and returns a variable. Under `no_grad` and
    `test_mode`, ask it for a velocity with the labels, and for a plain one with an array of
    `NO_LABEL` in their place. Return the array

        plain + guidance · (velocity - plain)

    If `guidance` is 1 that is the velocity itself, so call the model only once.
    """,
    covers="guided_velocity",
    where={"diffusion.py": "Add `guided_velocity`."},
)


@pytest.mark.parametrize(("guidance", "right"), [(0, [9, 19]), (1, [12, 23]), (2.5, [16.5, 29])])
def test_guidance_multiplies_the_difference_that_a_label_makes(dz, guidance, right):
    """This model adds the label to its input, so `NO_LABEL` gives the input less 1."""
    noisy, labels = np.array([10.0, 20.0]), np.array([2, 3])
    got = dz.diffusion.guided_velocity(
        lambda z, _, t: dz.Variable(z + t), noisy, ANGLES, labels, guidance
    )
    expect("the type of the result", type(got), np.ndarray)
    expect(f"guidance {guidance}, from [9, 19] towards [12, 23]", got, right)
    expect("the caller's labels", labels, [2, 3])


def test_the_model_is_asked_in_test_mode_with_no_graph(dz):
    """Drawing needs no gradient and no dropout. Without guidance, one call is enough."""
    modes = []

    def model(noisy, angles, labels):
        modes.append(dz.Config.train or dz.Config.enable_backprop)
        return dz.Variable(noisy)

    dz.diffusion.guided_velocity(model, numbers(2, 3), ANGLES, LABELS, 1.0)
    expect("the number of calls for guidance 1", len(modes), 1)
    dz.diffusion.guided_velocity(model, numbers(2, 3), ANGLES, LABELS, 2.0)
    expect("whether a call was in training mode or recorded a graph", any(modes), False)


part(
    "denoise",
    """
    In `diffusion`, define the generator `denoise(model, noise, labels, steps=20, guidance=1.0)`.
    It starts with z = `noise` at θ = π/2, and reaches 0 in `steps` equal steps. From θ to the next
    smaller angle φ:

    1. v = `guided_velocity`, with an array that holds θ for each picture.
    2. The guess is cos θ · z - sin θ · v, clipped to lie from -1 to 1.
    3. The noise that this guess leaves over is (z - cos θ · guess) / sin θ.
    4. The new z is cos φ · guess + sin φ · that noise. Yield it, as a new array.
    """,
    covers="denoise",
    where={"diffusion.py": "Add `denoise`."},
    extra="""
    - For float32 noise, the angles and the pictures are float32.
    - Fewer than 1 step is a ValueError that mentions "steps".
    """,
    hint="`itertools.pairwise` over `np.linspace(π / 2, 0, steps + 1)` gives each θ and φ.",
)


def test_three_steps_by_hand(dz):
    """If the only pictures are -1 and 1, the best possible guess is tanh(z cos θ / sin² θ)."""
    model = guessing(dz, lambda z, cos, sin, _: np.tanh(z * cos / sin**2))
    noise = np.array([[0.5]])
    path = list(dz.diffusion.denoise(model, noise, np.array([0]), steps=3))
    expect("z at 60°, 30° and 0°, from 0.5", np.ravel(path), [0.433, 0.412, 0.891], atol=1e-3)
    expect("the caller's noise", noise, [[0.5]])


def test_the_exact_model_draws_from_the_data_distribution(dz):
    """For normal data the best guess has a formula, and noise ε must end as mean + spread · ε."""
    mean, spread = 0.2, 0.25

    def guess(z, cos, sin, _):
        return mean + cos * spread**2 * (z - cos * mean) / ((cos * spread) ** 2 + sin**2)

    noise = np.array([[-2.0, 0.0], [0.5, 1.5]])
    *_, got = dz.diffusion.denoise(guessing(dz, guess), noise, LABELS, steps=300)
    expect("pictures of mean 0.2 and spread 0.25", got, mean + spread * noise, atol=0.005)


def test_the_noise_is_worked_out_from_the_clipped_guess(dz):
    """A model that always guesses ±3 must take the same path as one that guesses ±1."""
    model, noise = guessing(dz, lambda *_: np.array([3.0, -3.0])), np.array([[0.5, 0.25]])
    path = list(dz.diffusion.denoise(model, noise, np.array([0]), steps=3))
    right = [
        math.cos(a) * np.array([[1, -1]]) + math.sin(a) * noise for a in np.radians([60, 30, 0])
    ]
    expect("z at 60°, 30° and 0°", np.array(path), np.array(right), atol=1e-5)


def test_labels_and_guidance_reach_the_model(dz):
    """This model draws a tenth of its label. There are 20 steps and no guidance unless we ask."""
    model = guessing(dz, lambda z, cos, sin, labels: labels / 10)
    noise, labels = numbers(2, 1), np.array([1, 3])
    path = list(dz.diffusion.denoise(model, noise, labels))
    expect("the number of steps", len(path), 20)
    expect("the pictures for labels 1 and 3", path[-1], [[0.1], [0.3]], atol=1e-5)
    *_, got = dz.diffusion.denoise(model, noise, labels, steps=1, guidance=2)
    expect("the same with guidance 2", got, [[0.3], [0.7]], atol=1e-5)


@pytest.mark.extra
def test_float32_noise_stays_float32(dz):
    """`np.cos` of an angle from `np.linspace` is a float64, and widens what it multiplies."""
    model = guessing(dz, lambda z, cos, sin, _: cos * z)
    for z in dz.diffusion.denoise(model, numbers(2, 3), LABELS, steps=2, guidance=2.0):
        expect("the dtype of a step's pictures", z.dtype, np.dtype(np.float32))


@pytest.mark.extra
def test_no_steps_are_refused(dz):
    """There would be no picture to return."""
    with pytest.raises(ValueError, match="steps"):
        list(dz.diffusion.denoise(None, numbers(2, 3), LABELS, steps=0))


part(
    "condition",
    """
    Make the module `models.unet` (if your `models` is one file, use that), and define the Layer
    `Condition(size, classes)`. It holds `angle`, a Linear from 32 inputs to `size`, and `label`,
    an EmbedID(classes + 1, size). Give each layer of this step its input size when you make it.

    `forward(angles, labels)` takes two arrays (N,), and returns (N, size):

    1. The phases, (N, 16), are each angle times each of `np.geomspace(1, 32, 16)`.
    2. The waves, (N, 32), are the 16 sines of the phases, and then their 16 cosines.
    3. Return `silu(angle(waves) + label(labels + 1))`, so that `NO_LABEL` has row 0.
    """,
    covers="FREQUENCIES Condition",
    where={"models/unet.py": "Make the file, with `Condition`."},
    hint="Use `functions.sin`, `cos` and `concat`, since under `jit` the angles are a variable.",
)


def test_the_condition_adds_waves_of_the_angle_to_a_row_for_the_label(dz):
    """The table has one row more than there are classes, and the first is for no label."""
    layer = disturbed(piece(dz, "Condition")(5, 3))
    expect("the shape of label.W for size 5 and 3 classes", layer.label.W.shape, (4, 5))
    phases = np.outer(ANGLES, np.geomspace(1, 32, 16))
    waves = np.hstack([np.sin(phases), np.cos(phases)])
    right = silu(waves @ layer.angle.W.data + layer.angle.b.data + layer.label.W.data[[3, 0]])
    expect("the condition for labels 2 and -1", layer(ANGLES, LABELS), right, atol=1e-4)


part(
    "block",
    """
    Beside it, define the Layer `ConditionedBlock(channels, size)`. It holds `first` and `second`,
    3 × 3 Conv2ds with pad 1 from `channels` to `channels`, and `scale` and `shift`, Linears from
    `size` to `channels`. Multiply the new `second.W` by 0.1. `forward(x, condition)` returns

        x + second(silu(first(silu(x)) · (1 + scale(condition)) + shift(condition)))

    x is (N, channels, H, W). The scale and the shift are the same all over a channel's map.
    """,
    covers="ConditionedBlock",
    where={"models/unet.py": "Add `ConditionedBlock`."},
    hint="Reshape the scale and the shift from (N, channels) to (N, channels, 1, 1).",
)


def test_the_condition_scales_and_shifts_each_channel(dz):
    """Every axis has length 2 here, so a scale along the wrong one raises no error."""
    block = disturbed(piece(dz, "ConditionedBlock")(2, 3))
    x, condition = numbers(2, 2, 2, 2), dz.Variable(numbers(2, 3))
    scale, shift = (f(condition).data[:, :, None, None] for f in (block.scale, block.shift))
    inner = block.first(dz.Variable(silu(x))).data * (1 + scale) + shift
    right = x + block.second(dz.Variable(silu(inner))).data
    expect("the block's result", block(dz.Variable(x), condition), right, atol=1e-5)


def test_the_second_convolution_starts_small(dz):
    """A new block should pass x on, almost unchanged."""
    np.random.seed(0)
    block = piece(dz, "ConditionedBlock")(16, 3)
    expect("the shape of second.W", block.second.W.shape, (16, 16, 3, 3))
    ratio = block.second.W.data.std() / block.first.W.data.std()
    expect("the spread of second.W over that of first.W", ratio, 0.1, atol=0.02)


part(
    "unet",
    """
    Define the Model `UNet(channels=16, classes=10, colours=1)`, and export it from `models`. With
    C for `channels`, it holds these layers. Each block takes a condition of size 4C.

        condition   Condition(4C, classes)
        enter       Conv2d     colours to C    kernel 4, stride 2, pad 1
        before      a ConditionedBlock of C
        down        Conv2d     C to 2C         kernel 2, stride 2
        middle      a list of two ConditionedBlocks of 2C
        up          Deconv2d   2C to C         kernel 2, stride 2
        after       a ConditionedBlock of C
        leave       Deconv2d   C to colours    kernel 4, stride 2, pad 1

    `forward(noisy, angles, labels)` makes the condition once. It sends the pictures,
    (N, colours, H, W), through the other layers in that order, except that `after` gets the sum
    of what `up` and `before` gave.
    """,
    covers="UNet",
    where={"models/unet.py": "Add `UNet`."},
    extra="""
    - For float32 pictures and angles, the result is float32.
    - Pictures that do not have four axes, or whose height or width 4 does not divide, are a
      ValueError that mentions "halved".
    - Under `jit`, the loss and its gradients are the same as without. The angles and labels are
      then variables with no values, so `Condition` must use `functions`, and not `np.sin`.
    """,
)


def test_the_detail_skips_the_middle(dz):
    """What `before` gives is used twice: on the way down, and again on the way up."""
    model, x = disturbed(dz.models.UNet(2, classes=3, colours=3)), dz.Variable(numbers(2, 3, 8, 12))
    condition = model.condition(ANGLES, LABELS)
    detail = model.before(model.enter(x), condition)
    deep = model.middle[1](model.middle[0](model.down(detail), condition), condition)
    right = model.leave(model.after(model.up(deep) + detail, condition))
    got = model(x, ANGLES, LABELS)
    expect("the shape of the velocities", got.shape, (2, 3, 8, 12))
    expect("the velocities", got, right, atol=1e-5)


def test_a_new_unet_has_all_its_weights(dz):
    """The two blocks of `middle` are different layers, and no layer waits for its first input."""
    sizes = [param.size for param in dz.models.UNet().params() if param.data is not None]
    expect("the number of weights in UNet()", sum(sizes), 66_241)


def test_every_parameter_of_the_unet_learns(dz):
    """Using `.data` of the condition would cut its layers out of the graph."""
    model = dz.models.UNet(2)
    y = model(dz.Variable(numbers(2, 1, 4, 4)), ANGLES, LABELS)
    dz.functions.sum(y * y).backward()
    idle = sum(param.grad is None or not param.grad.data.any() for param in model.params())
    expect("parameters with no gradient", idle, 0)


@pytest.mark.extra
def test_the_velocities_are_float32(dz):
    """`np.geomspace` gives float64, which would spread through the condition to every block."""
    y = dz.models.UNet(2)(numbers(2, 1, 4, 4), ANGLES, LABELS)
    expect("the dtype of the velocities", y.dtype, np.dtype(np.float32))


@pytest.mark.extra
@pytest.mark.parametrize("shape", [(2, 1, 6, 8), (2, 1, 8, 5), (2, 64)])
def test_a_size_that_would_not_come_back_is_refused(dz, shape):
    """A width of 5 would come back as 4, with no error."""
    with pytest.raises(ValueError, match="halved"):
        dz.models.UNet(2)(numbers(*shape), ANGLES, LABELS)


@pytest.mark.extra
@pytest.mark.skipif(not HAS_COMPILER, reason="there is no C compiler")
def test_the_unet_under_jit_is_the_same(dz, monkeypatch, tmp_path_factory):
    """The second batch has other angles and labels, which the trace must not have frozen."""
    monkeypatch.setenv("DEZERO_CACHE", str(tmp_path_factory.getbasetemp() / "jit"))
    np.random.seed(0)
    model = disturbed(dz.models.UNet(2))

    def loss_of(noisy, angles, labels, velocity):
        return ((model(noisy, angles, labels) - velocity) ** 2).mean()

    def results(f, batch):
        model.cleargrads()
        loss = f(*batch)
        loss.backward()
        return np.concatenate([loss.data.ravel(), *(p.grad.data.ravel() for p in model.params())])

    fast = dz.jit(loss_of)
    for labels in (LABELS, np.array([7, 7])):
        batch = dz.diffusion.add_noise(numbers(2, 1, 8, 8), labels)
        got, right = results(fast, batch), results(loss_of, batch)
        expect("the loss and the gradients under jit", got, right, rtol=1e-3, atol=1e-5)
