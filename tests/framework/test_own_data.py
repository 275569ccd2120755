"""Folders of pictures as people have them, and splitting a data set."""

import io
import os
import pickle

import numpy as np
import pytest
from PIL import Image, ImageOps

UPRIGHT = Image.fromarray(np.uint8(np.kron([[0, 255, 255], [0, 0, 255]], np.ones((16, 16)))))


@pytest.fixture
def root(tmp_path):
    (root := tmp_path / "私の 写真 [2024]" / "猫").mkdir(parents=True)
    return root.parent


def test_every_way_of_storing_a_picture_gives_the_same_sample(dz, root):
    kinds = "L.JPG RGB.jpeg CMYK.jpg RGB.jfif 1.bmp P.gif RGBA.PNG LA.png RGB.webp L.pgm RGB.Tiff"
    for name in kinds.split():
        UPRIGHT.convert(name.split(".")[0]).save(root / "猫" / f"たま {name}")
    UPRIGHT.resize((96, 64), Image.Resampling.NEAREST).save(root / "猫" / "really a png.jpg", "PNG")
    Image.fromarray(np.asarray(UPRIGHT, np.uint16) * 257).save(root / "猫" / "16 bits.png")
    clear = Image.new("RGBA", UPRIGHT.size)
    clear.putalpha(ImageOps.invert(UPRIGHT))
    clear.save(root / "猫" / "cut out.png")
    turns = "FLIP_LEFT_RIGHT ROTATE_180 FLIP_TOP_BOTTOM TRANSPOSE ROTATE_90 TRANSVERSE ROTATE_270"
    for tag, turn in enumerate(turns.split(), 2):
        (exif := Image.Exif())[0x0112] = tag
        UPRIGHT.transpose(Image.Transpose[turn]).save(root / "猫" / f"{turn}.jpg", exif=exif)
    for stray in [".DS_Store", "猫/._L.JPG", "猫/Thumbs.db", "猫/desktop.ini", "README.txt"]:
        (root / stray).write_text("stray")
    for folder in ["猫/.ipynb_checkpoints", "猫/@eaDir", "__MACOSX", "猫/album.jpg"]:
        (root / folder).mkdir()

    pictures = dz.datasets.ImageFolder(root)
    assert (len(pictures), pictures.classes) == (21, ["猫"])
    assert {path.name for path in pictures.skipped} == {"Thumbs.db", "desktop.ini", "README.txt"}
    right = np.asarray(ImageOps.fit(UPRIGHT, (224, 224))) / 255
    x, _ = next(dz.DataLoader(pickle.loads(pickle.dumps(pictures)), 21, shuffle=False))
    assert (x.shape, x.dtype) == ((21, 3, 224, 224), np.float32)
    assert [p.name for p, got in zip(pictures.data, x) if abs(got - right).mean() > 0.03] == []


@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning")  # Pillow's own
@pytest.mark.parametrize("suffix", [".jpg", ".png", ".gif", ".webp", ".bmp", ".avif"])
def test_a_damaged_picture_is_named(dz, root, suffix):
    if suffix not in Image.registered_extensions():
        pytest.skip(f"this Pillow does not read {suffix}")
    UPRIGHT.convert("RGB").save(file := io.BytesIO(), Image.registered_extensions()[suffix])
    whole, path = file.getvalue(), root / "猫" / f"壊れた{suffix}"
    for content in [b"", b"<html>Not found</html>", whole[: len(whole) // 2]]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match=path.name):
            next(dz.DataLoader(dz.datasets.ImageFolder(root), 1))


def test_a_picture_past_pillows_limit_is_refused_by_name(dz, root, monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    UPRIGHT.save(root / "猫" / "huge.png")
    with pytest.raises(ValueError, match="huge.png.*limit"):
        dz.datasets.ImageFolder(root)[0]


def test_an_iphones_pictures_are_not_dropped_in_silence(dz, root):
    UPRIGHT.save(root / "猫" / "a.png")
    (root / "猫" / "IMG_1.HEIC").write_bytes(b"ftypheic")
    with pytest.warns(UserWarning, match="IMG_1.HEIC") as caught:
        assert len(dz.datasets.ImageFolder(root)) == 1
    assert caught[0].filename == __file__


def test_a_root_that_is_missing_or_a_file_is_named(dz, root):
    UPRIGHT.save(root / "a.png")
    for name in ("nowhere", "a.png"):
        with pytest.raises(OSError, match=name):
            dz.datasets.ImageFolder(root / name)


@pytest.mark.skipif(os.name == "nt", reason="links need special rights")
def test_classes_and_pictures_may_be_links(dz, root):
    UPRIGHT.save(root / "猫" / "a.png")
    (root / "猫" / "b.png").symlink_to(root / "猫" / "a.png")
    (root / "犬").symlink_to(root / "猫")
    assert dz.datasets.ImageFolder(root).label.tolist() == [0, 0, 1, 1]


def test_any_shares_deal_each_sample_once(dz):
    rng = np.random.default_rng(0)
    for seed in range(50):
        size, weights = int(rng.integers(30, 200)), rng.uniform(1, 3, rng.integers(2, 5))
        shares = weights / weights.sum()
        parts = dz.datasets.split(dz.datasets.ArrayDataset(np.arange(size)), shares, seed)
        assert sorted(x for part in parts for x, _ in part) == list(range(size))
        assert abs([len(part) for part in parts] - shares * size).max() <= 1


def test_a_photo_and_its_array_are_cropped_alike(dz):
    T, rng = dz.transforms, np.random.default_rng(0)
    photo = Image.fromarray(rng.integers(1, 256, (7, 9, 3), np.uint8))
    for seed in range(30):
        crop = T.RandomCrop(tuple(rng.integers(1, 8, 2).tolist()), pad=int(rng.integers(3)))
        np.random.seed(seed)
        first = T.ToArray()(crop(photo))
        np.random.seed(seed)
        np.testing.assert_array_equal(crop(T.ToArray()(photo)), first)
