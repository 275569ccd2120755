"""Run networks that others have trained, on photos as people have them.

- `models.ResNet(pretrained=False)`: a subclass sets `depths`, the number of blocks in each stage,
  and `bottleneck`. A stem (7×7 convolution of stride 2, batch norm, ReLU, 3×3 pooling of stride 2)
  leads to stages of 64, 128, ... channels, or four times that with bottlenecks. Each stage but the
  first halves the image. `features(x)` gives the last maps, and `classify(maps)` 1,000 scores from
  their means. `ResNet18`, `ResNet50`, `ResNet101` and `ResNet152` are subclasses. Add `VGG16` too.
- `pretrained` may be a folder, whose model.safetensors has timm's names. A file that does not fit
  is a ValueError that says what is amiss.
- Each model's static `preprocess(photo)` gives the middle of a Pillow image, upright and in colour,
  as float32 (3, 224, 224), scaled by ImageNet's means and standard deviations.
- In `transforms`: `Convert(mode)`, `Resize(size)`, `CenterCrop(size)`, `ToArray()`, `ToPIL()` and
  `RandomHorizontalFlip()`. A size is a number or (width, height), and an array is (C, H, W).
- `datasets.CIFAR10` and `CIFAR100` read the binary archives, from `folder` if one is given.
  `datasets.ImageNet.labels(folder)` reads "id2label" from config.json, with whole numbers as keys.
"""

import io
import tarfile

import numpy as np
import pytest
from PIL import Image
from safetensors.numpy import save_file

from dezero_steps.testing import expect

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


def test_the_input_goes_round_the_branch(dz, tmp_path):
    """A block adds its input to its branch. A published linear layer is (out, in)."""
    save_file(published(), tmp_path / "model.safetensors")
    model = small_resnet(dz, (1,))(pretrained=tmp_path)
    with dz.test_mode():
        scores = model(np.ones((1, 3, 8, 8), np.float32))
    expect("the first scores", scores.data[0, :2], [64, 65], wrong={(0, 1): "x was not added."})


def test_a_missing_array_is_refused(dz, tmp_path):
    """Skipping a name that is not found leaves random weights, and a model that is quietly bad."""
    arrays = published()
    del arrays["fc.bias"]
    save_file(arrays, tmp_path / "model.safetensors")
    with pytest.raises(ValueError, match="fc"):
        small_resnet(dz, (1,))(pretrained=tmp_path)


@pytest.mark.parametrize(
    "depths, bottleneck, shape", [((1, 1), False, (2, 128, 2, 3)), ((1,), True, (2, 256, 4, 6))]
)
def test_the_shortcut_follows_a_change_of_shape(dz, depths, bottleneck, shape):
    """Where a branch changes the size or the channels, a 1×1 convolution does so for x."""
    model = small_resnet(dz, depths, bottleneck)()
    with dz.test_mode():
        maps = model.features(np.ones((2, 3, 16, 24), np.float32))
    expect("the shape of the maps for (2, 3, 16, 24)", maps.shape, shape)
    expect("the shape of the scores", model.classify(maps).shape, (2, 1000))


@pytest.mark.parametrize(
    "mode, colour, rgb",
    [("RGB", (255, 0, 51), (1, 0, 0.2)), ("L", 51, (0.2,) * 3), ("RGBA", (9, 9, 9, 0), (1,) * 3)],
)
def test_a_photo_is_scaled_as_in_training(dz, mode, colour, rgb):
    """Convert to RGB on white, divide by 255, and then standardise each channel."""
    x = dz.models.ResNet18.preprocess(Image.new(mode, (6, 4), colour))
    expect("the shape", x.shape, (3, 224, 224))
    expect("the dtype", x.dtype, np.dtype(np.float32))
    expect(f"the {mode} colour {colour}", x[:, 0, 0], (rgb - MEAN) / STD, atol=1e-5)


def test_a_photo_is_turned_upright(dz):
    """A phone stores the pixels sideways, with an EXIF tag that Pillow does not apply by itself."""
    photo = Image.fromarray(PIXELS)
    sideways = photo.transpose(Image.Transpose.ROTATE_90)
    sideways.getexif()[0x0112] = 6
    preprocess = dz.models.ResNet18.preprocess
    expect("a photo with orientation 6", preprocess(sideways), preprocess(photo))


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
