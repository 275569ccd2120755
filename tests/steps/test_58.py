"""Build a residual network, and run weights that others have trained on a photo of your own."""

import io
import tarfile

import numpy as np
import pytest
from PIL import Image
from safetensors.numpy import save_file

from dezero_steps.testing import expect, part, supply

PIXELS = np.arange(72, dtype=np.uint8).reshape(4, 6, 3)
MEAN, STD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


def small_resnet(dz, depths, bottleneck=False):
    return type("Small", (dz.models.ResNet,), {"depths": depths, "bottleneck": bottleneck})


def published():
    """One block, whose branch gives zeros. The stem's output is 1 everywhere, and fc adds it up."""
    arrays = {"fc.weight": np.ones((1000, 64)), "fc.bias": np.arange(1000)}
    for prefix, k, shape, shift in [
        ("", 1, (64, 3, 7, 7), 1),
        ("layer1.0.", 1, (64, 64, 3, 3), 0),
        ("layer1.0.", 2, (64, 64, 3, 3), 0),
    ]:
        arrays[f"{prefix}conv{k}.weight"] = np.zeros(shape)
        for name, value in {
            "weight": 1,
            "bias": shift,
            "running_mean": 0,
            "running_var": 1,
        }.items():
            arrays[f"{prefix}bn{k}.{name}"] = np.full(64, value)
        arrays[f"{prefix}bn{k}.num_batches_tracked"] = np.array(7)
    return {name: array.astype(np.float32) for name, array in arrays.items()}


def trained(bottleneck):
    """Random arrays for two stages of one block each, under their published names."""
    rng, arrays = np.random.default_rng(0), {}

    def unit(conv, norm, out, channels, size):
        W = rng.random((out, channels, size, size), np.float32) - 0.5
        arrays[f"{conv}.weight"] = W * 4 / (size * channels**0.5)
        for name, low in [("weight", 0.5), ("bias", -0.5), ("running_mean", -0.5)]:
            arrays[f"{norm}.{name}"] = rng.random(out, np.float32) + low
        arrays[f"{norm}.running_var"] = rng.random(out, np.float32) + 1

    unit("conv1", "bn1", 64, 3, 7)
    channels = 64
    for block, width in [("layer1.0", 64), ("layer2.0", 128)]:
        branch = [(width, 1), (width, 3), (4 * width, 1)] if bottleneck else [(width, 3)] * 2
        if branch[-1][0] != channels:
            unit(f"{block}.downsample.0", f"{block}.downsample.1", branch[-1][0], channels, 1)
        for k, (out, size) in enumerate(branch, 1):
            unit(f"{block}.conv{k}", f"{block}.bn{k}", out, channels, size)
            channels = out
    arrays["fc.weight"] = (rng.random((1000, channels), np.float32) - 0.5) / channels**0.5
    arrays["fc.bias"] = rng.random(1000, np.float32)
    return arrays


def scores_by_hand(F, arrays, x, bottleneck):
    """What those arrays should compute, from `conv2d`, `pooling` and NumPy alone."""

    def unit(x, conv, norm, stride=1):
        W = arrays[f"{conv}.weight"]
        gamma, beta, mean, var = (
            arrays[f"{norm}.{name}"][:, None, None]
            for name in ("weight", "bias", "running_mean", "running_var")
        )
        y = F.conv2d(x, W, None, stride, W.shape[2] // 2).data
        return gamma * (y - mean) / np.sqrt(var + 1e-5) + beta

    x = F.pooling(unit(x, "conv1", "bn1", 2).clip(0), 3, 2, 1).data
    for block, stride in [("layer1.0", 1), ("layer2.0", 2)]:
        y = x
        for k, step in enumerate([1, stride, 1] if bottleneck else [stride, 1], 1):
            y = unit(y.clip(0), f"{block}.conv{k}", f"{block}.bn{k}", step)
        if y.shape != x.shape:
            x = unit(x, f"{block}.downsample.0", f"{block}.downsample.1", stride)
        x = (x + y).clip(0)
    return x.mean(axis=(2, 3)) @ arrays["fc.weight"].T + arrays["fc.bias"]


part(
    "features",
    """
    In `models`, define `ImageNetModel`, a `Model` that is empty for now, and its subclass `ResNet`.
    Subclasses of that set two class attributes: `depths`, the number of blocks in each stage, and
    `bottleneck`, which is True unless they say otherwise. `ResNet.features(x)` runs:
    1. the stem: unit(64, 7, stride 2), ReLU, and 3×3 max pooling with stride 2 and pad 1;
    2. the stages. In stage s, from 0, the width w is 64 × 2ˢ. A block's stride is 2 if it is the
       first of a stage after stage 0, and otherwise 1.

    unit(channels, k, stride) is a k×k `Conv2d` with pad k // 2 and no bias, and then a `BatchNorm`.
    (The published weights were trained with an eps of 1e-5, which is close to our default.)

    A block computes relu(branch(x) + x). Its branch is these units, with a ReLU between each two:
        plain:       unit(w, 3, stride), unit(w, 3, 1)
        bottleneck:  unit(w, 1, 1), unit(w, 3, stride), unit(4 w, 1, 1)
    If the branch changes the shape, x first goes through a shortcut, unit(its channels, 1, stride).
    `params()` must reach the parameters of every unit.
    """,
    covers="ImageNetModel ConvNorm ResidualBlock ResNet",
    where={
        "models/pretrained.py": "Make the file, with `ImageNetModel`.",
        "models/resnet.py": "Make the file, with a layer for a unit, one for a block and `ResNet`.",
    },
    hint="""
    Only the first block of a stage can need a shortcut: in stage 0 if it is a bottleneck, and in
    later stages always.
    """,
)


def test_a_silent_branch_leaves_the_input(dz):
    """With the filters of its branch at zero, a block passes on what the stem gave it."""
    model, x = small_resnet(dz, (1,))(), np.ones((1, 3, 8, 8), np.float32)
    with dz.test_mode():
        model.features(x)
        for param in model.params():
            if np.ndim(param.data) == 4:
                param.data[...] = 1 / 147 if param.shape == (64, 3, 7, 7) else 0
        maps = model.features(x)
    expect("the largest feature, where the stem's is 1", maps.data.max(), 1, rtol=1e-3)


@pytest.mark.parametrize(
    "depths, bottleneck, shape, filters",
    [((1, 2), False, (2, 128, 2, 3), 8), ((2,), True, (2, 256, 4, 6), 8)],
)
def test_the_shortcut_follows_a_change_of_shape(dz, depths, bottleneck, shape, filters):
    """Where a branch changes the size or the channels, a 1×1 convolution does so for x."""
    model = small_resnet(dz, depths, bottleneck)()
    with dz.test_mode():
        maps = model.features(np.ones((2, 3, 16, 24), np.float32))
    expect("the shape of the maps for (2, 3, 16, 24)", maps.shape, shape)
    found = sum(np.ndim(param.data) == 4 for param in model.params())
    expect(f"the convolutions that params() finds for depths {depths}", found, filters)


part(
    "scores",
    """
    - Give `ResNet` a `Linear` layer with 1,000 outputs. `classify(maps)` applies it to the mean of
      each map, and `forward(x)` is `classify(features(x))`.
    - Define `models.ResNet18`: `depths` is (2, 2, 2, 2), `bottleneck` is False, and `hub_name` is
      "timm/resnet18.a1_in1k".
    """,
    covers="ResNet.classify ResNet.forward ResNet18",
    where={"models/resnet.py": "Add the two methods, and `ResNet18`."},
)


def test_the_scores_come_from_the_means(dz):
    """No weight is tied to a place, so maps of any size will do."""
    model = small_resnet(dz, (1,))()
    with dz.test_mode():
        scores = model(np.ones((2, 3, 8, 8), np.float32))
    expect("the shape of the scores", scores.shape, (2, 1000))
    maps = np.random.default_rng(0).random((1, 64, 3, 5), np.float32)
    right = model.classify(dz.Variable(maps.mean(axis=(2, 3), keepdims=True)))
    got = model.classify(dz.Variable(maps))
    expect("the scores of 3×5 maps, beside those of their means", got, right, atol=1e-4)
    assert issubclass(dz.models.ResNet18, dz.models.ResNet)


part(
    "weights",
    """
    `ResNet(pretrained=False)` ends by calling `load_pretrained(pretrained)`, unless that is False.
    - `ImageNetModel.load_pretrained(source)` gets a dict of arrays from the supplied
      `read_tensors(source)`, with `self.hub_name` in place of True. It passes them through
      `self.translate(tensors)`, which gives them the names of `named_params()`, and puts each into
      its parameter as `load_weights` does, also into one that has no data yet.
    - Define `ResNet.translate`. With B for "layer{stage from 1}.{block from 0}", the file has:

          unit               convolution      batch norm
          the stem           conv1            bn1
          unit k, from 1     B.conv{k}        B.bn{k}
          a shortcut         B.downsample.0   B.downsample.1

      A convolution has ".weight". A batch norm has ".weight" (gamma), ".bias" (beta),
      ".running_mean" and ".running_var", and maybe ".num_batches_tracked", which you drop.
      The last layer has "fc.bias", and "fc.weight" as (out, in), the transpose of ours.
    """,
    covers="ImageNetModel.load_pretrained ImageNetModel.translate ResNet.translate",
    where={
        "models/pretrained.py": "Add `load_pretrained`.",
        "models/resnet.py": "Add `translate`, and the argument `pretrained`.",
    },
    extra="A file that lacks an array is a ValueError that names the layer.",
    hint="""
    Write `from dezero.supplied import read_tensors`. Print the names in `named_params()`, and build
    a dict from their names to yours, with loops like those that made the blocks.
    """,
)


def test_the_input_goes_round_the_branch(dz, tmp_path):
    """A block adds its input to its branch. A published linear layer is (out, in)."""
    save_file(published(), tmp_path / "model.safetensors")
    model = small_resnet(dz, (1,))(pretrained=tmp_path)
    with dz.test_mode():
        scores = model(np.ones((1, 3, 8, 8), np.float32))
    expect("the first scores", scores.data[0, :2], [64, 65])


@pytest.mark.parametrize("bottleneck", [False, True])
def test_published_arrays_give_the_published_scores(dz, tmp_path, bottleneck):
    """Each array, stride and ReLU must stand where it did in the network that was trained."""
    arrays = trained(bottleneck)
    save_file(arrays, tmp_path / "model.safetensors")
    x = np.random.default_rng(1).random((1, 3, 16, 12), np.float32)
    with dz.test_mode():
        scores = small_resnet(dz, (1, 1), bottleneck)(pretrained=tmp_path)(x)
    right = scores_by_hand(dz.functions, arrays, x, bottleneck)
    given = f"five scores of two stages with bottleneck={bottleneck}"
    expect(given, scores.data[0, :5], right[0, :5], atol=1e-3)


@pytest.mark.extra
def test_a_missing_array_is_refused(dz, tmp_path):
    """Skipping a name that is not found leaves random weights, and a model that is quietly bad."""
    arrays = published()
    del arrays["fc.bias"]
    save_file(arrays, tmp_path / "model.safetensors")
    with pytest.raises(ValueError, match="fc"):
        small_resnet(dz, (1,))(pretrained=tmp_path)


part(
    "photo",
    """
    Give `ImageNetModel` a static method `preprocess(image)`, for a Pillow image of any size:
    1. The supplied `upright_rgb(image)` turns it upright, and makes it RGB on white.
    2. Pillow's `ImageOps.fit(image, (224, 224))` scales its middle square.
    3. Make that a float32 array (3, 224, 224), as the supplied `ToArray()` does, and divide by 255.
    4. Return that through step 49's `Normalize`, with the means (0.485, 0.456, 0.406) and the
       deviations (0.229, 0.224, 0.225).
    Import Pillow inside the method, so that the framework still needs only NumPy.
    """,
    covers="ImageNetModel.preprocess",
    where={"models/pretrained.py": "Add `preprocess`."},
    extra="The result is float32, so that the network computes in float32.",
    hint="Write `from dezero.supplied import ToArray, upright_rgb`.",
)


@pytest.mark.parametrize(
    "mode, colour, rgb",
    [("RGB", (255, 0, 51), (1, 0, 0.2)), ("L", 51, (0.2,) * 3), ("RGBA", (9, 9, 9, 0), (1,) * 3)],
)
def test_a_photo_is_scaled_as_in_training(dz, mode, colour, rgb):
    """Convert to RGB on white, divide by 255, and then standardise each channel."""
    x = dz.models.ResNet18.preprocess(Image.new(mode, (6, 4), colour))
    expect("the shape", x.shape, (3, 224, 224))
    expect(f"the {mode} colour {colour}", x[:, 0, 0], (rgb - MEAN) / STD, atol=1e-5)


@pytest.mark.extra
def test_a_photo_is_float32(dz):
    """Bytes divided by 255 are float64, and so is float32 minus a float64 array of means."""
    x = dz.models.ResNet18.preprocess(Image.fromarray(PIXELS))
    expect("the dtype of a prepared photo", x.dtype, np.dtype(np.float32))


def test_a_photo_is_turned_upright(dz):
    """A phone stores the pixels sideways, with an EXIF tag that Pillow does not apply by itself."""
    photo = Image.fromarray(PIXELS)
    sideways = photo.transpose(Image.Transpose.ROTATE_90)
    sideways.getexif()[0x0112] = 6
    preprocess = dz.models.ResNet18.preprocess
    expect("a photo with orientation 6", preprocess(sideways), preprocess(photo))


def test_a_wide_photo_loses_its_sides(dz):
    """Squeezing the whole photo into a square would change the shape of all that it shows."""
    photo = Image.new("RGB", (60, 10), "black")
    photo.paste("white", (20, 0, 40, 10))
    corner = dz.models.ResNet18.preprocess(photo)[:, 0, 0]
    expect("a corner, for a white middle between black sides", corner, (1 - MEAN) / STD, atol=1e-5)


supply(
    """
    utils/hub.py transforms/images.py datasets/photos.py models/vgg.py ResNet50 ResNet101 ResNet152
    """,
    """
    - In `utils`, for a folder or a name on the Hugging Face Hub: `read_tensors(source)`, a dict of
      a model's arrays, `read_settings(source, *keys)` and `hub_file(source, name)`.
    - In `transforms`: `upright_rgb(image)`, `Convert(mode)`, `Resize(size)`, `CenterCrop(size)`,
      `ToArray()`, `ToPIL()` and `RandomHorizontalFlip()`.
    - In `datasets`: `CIFAR10`, `CIFAR100`, and `ImageNet.labels()`, the names of the classes.
    - In `models`, built on your classes: `ResNet50`, `ResNet101`, `ResNet152` and `VGG16`.
    """,
)


def test_photos_become_arrays_and_back(dz):
    """Pillow's order is (H, W, C). Transpose it: a reshape would scramble the pixels."""
    T, photo = dz.transforms, Image.fromarray(PIXELS)
    planes = T.ToArray()(photo)
    expect("ToArray", planes, PIXELS.transpose(2, 0, 1))
    expect("ToPIL after ToArray", np.asarray(T.ToPIL()(planes)), PIXELS)
    expect("the shape of a grey photo", T.ToArray()(T.Convert("L")(photo)).shape, (1, 4, 6))
    expect('Convert("BGR")', np.asarray(T.Convert("BGR")(photo)), PIXELS[:, :, ::-1])


def test_sizes_are_width_and_then_height(dz):
    """These follow Pillow, whose order is the opposite of an array's."""
    T, photo = dz.transforms, Image.fromarray(PIXELS)
    expect("the size after Resize((3, 5))", T.Resize((3, 5))(photo).size, (3, 5))
    expect("CenterCrop((4, 2))", np.asarray(T.CenterCrop((4, 2))(photo)), PIXELS[1:3, 1:5])


def test_a_flip_is_left_to_right_and_by_chance(dz):
    """Toss a new coin at each call, and reverse the width only."""
    np.random.seed(0)
    flip, photo = dz.transforms.RandomHorizontalFlip(), Image.fromarray(PIXELS)
    seen = {flip(photo).tobytes() for _ in range(20)}
    assert seen == {PIXELS.tobytes(), PIXELS[:, ::-1].tobytes()}


@pytest.mark.parametrize(
    "classes, member, labels", [(10, "test_batch.bin", [7]), (100, "test.bin", [19, 7])]
)
def test_a_cifar_record(dz, tmp_path, classes, member, labels):
    """A record is its labels, the finest last, and then whole planes of red, green and blue."""
    record = bytes(labels + [255] * 1024 + [51] * 1024 + [0] * 1024)
    with tarfile.open(tmp_path / f"cifar-{classes}-binary.tar.gz", "w:gz") as archive:
        entry = tarfile.TarInfo(f"cifar/{member}")
        entry.size = len(record)
        archive.addfile(entry, io.BytesIO(record))
    x, t = getattr(dz.datasets, f"CIFAR{classes}")(train=False, folder=tmp_path)[0]
    expect("the label", t, 7)
    expect("the photo", x, np.ones((3, 32, 32)) * np.reshape([1, 0.2, 0], (3, 1, 1)))


def test_class_names_are_found_by_number(dz, tmp_path):
    """JSON's keys are strings, but argmax gives a number."""
    (tmp_path / "config.json").write_text('{"id2label": {"0": "tench", "1": "goldfish"}}')
    assert dz.datasets.ImageNet.labels(tmp_path) == {0: "tench", 1: "goldfish"}


@pytest.mark.extra
def test_bfloat16_becomes_float32(dz, tmp_path):
    """NumPy has no bfloat16, whose bits are the upper half of a float32's."""
    header = b'{"w": {"dtype": "BF16", "shape": [2], "data_offsets": [0, 4]}}'
    content = len(header).to_bytes(8, "little") + header + bytes([0xC0, 0x3F, 0x00, 0xC0])
    (tmp_path / "model.safetensors").write_bytes(content)
    w = dz.utils.read_tensors(tmp_path)["w"]
    expect("1.5 and -2, stored as bfloat16", w, [1.5, -2])
    expect("their dtype", w.dtype, np.dtype(np.float32))
