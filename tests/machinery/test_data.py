"""The bundled files are whole and small, and `images` asks a snapshot for the right data sets."""

import gzip
import re
import struct
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from matplotlib.image import imread

from dezero_steps import data, step22
from dezero_steps.errors import CourseError

DEBIAN = Path("/usr/share/datasets/fashion-mnist")
SHAPES = {
    "train-images-idx3-ubyte.gz": (5000, 28, 28),
    "train-labels-idx1-ubyte.gz": (5000,),
    "t10k-images-idx3-ubyte.gz": (1000, 28, 28),
    "t10k-labels-idx1-ubyte.gz": (1000,),
}
FAKE = SimpleNamespace(
    datasets=SimpleNamespace(
        FashionMNIST=lambda **options: ("FashionMNIST", options),
        MNIST=lambda **options: ("MNIST", options),
    )
)


def read_idx(path):
    raw = gzip.decompress(path.read_bytes())
    assert raw[:3] == b"\0\0\x08"
    shape = struct.unpack_from(f">{raw[3]}I", raw, 4)
    return np.frombuffer(raw, np.uint8, offset=4 + 4 * len(shape)).reshape(shape)


def test_the_slice_is_four_idx_files_within_3_mb():
    paths = list(data.FASHION_SLICE.iterdir())
    assert {path.name: read_idx(path).shape for path in paths} == SHAPES
    assert sum(path.stat().st_size for path in paths) <= 3_000_000


@pytest.mark.parametrize("part", ["train", "t10k"])
def test_every_class_has_its_share(part):
    labels = read_idx(data.FASHION_SLICE / f"{part}-labels-idx1-ubyte.gz")
    np.testing.assert_allclose(np.bincount(labels) / len(labels), [0.1] * 10, atol=0.02)


@pytest.mark.skipif(not DEBIAN.is_dir(), reason="needs Debian's dataset-fashion-mnist")
@pytest.mark.parametrize("name", SHAPES)
def test_the_slice_is_the_start_of_the_full_set(name):
    part = read_idx(data.FASHION_SLICE / name)
    assert np.array_equal(part, read_idx(DEBIAN / name)[: len(part)])


def test_the_photo_is_a_small_colour_jpeg():
    assert data.PHOTO.read_bytes().startswith(b"\xff\xd8")
    assert data.PHOTO.stat().st_size < 100_000
    assert imread(data.PHOTO).shape == (300, 451, 3)


def test_the_text_is_plain_prose_within_1_mb():
    text = data.text()
    assert text.startswith("In the beginning") and 400_000 < len(text) <= 1_000_000
    assert re.fullmatch(r"[A-Za-z .,:;?!'()\n-]+", text)


def test_each_bundled_file_has_a_section_in_the_readme():
    folder = data.PHOTO.parent
    bundled = {path.name for path in folder.glob("[a-z]*") if path.suffix not in (".md", ".py")}
    readme = (folder / "README.md").read_text(encoding="utf-8")
    assert set(re.findall(r"^## ([\w.-]+)", readme, re.MULTILINE)) == bundled


@pytest.mark.parametrize(
    "source, name, folder",
    [
        ((), "FashionMNIST", data.FASHION_SLICE),
        (("fashion",), "FashionMNIST", None),
        (("mnist",), "MNIST", None),
    ],
)
def test_a_named_source_chooses_the_class_and_the_folder(source, name, folder):
    train, test = data.images(FAKE, *source, transform=abs)
    assert train == (name, {"train": True, "folder": folder, "transform": abs})
    assert test == (name, {"train": False, "folder": folder, "transform": abs})


@pytest.mark.parametrize("kind", [str, Path])
def test_a_folder_is_a_source(kind, tmp_path):
    folder = tmp_path / "画像 data"
    folder.mkdir()
    assert data.images(FAKE, kind(folder))[1][1] == {"train": False, "folder": folder}


def test_bad_arguments_are_named():
    with pytest.raises(CourseError, match="'fashon' is not .* a folder. Did you mean 'fashion'"):
        data.images(FAKE, "fashon")
    with pytest.raises(CourseError, match="'None' is not"):
        data.images(FAKE, None)
    with pytest.raises(CourseError, match="from step51 on: .*step22 has no FashionMNIST"):
        data.images(step22)
