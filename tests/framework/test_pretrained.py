"""Published image models against the same weights in PyTorch, and photos as people have them."""

import io

import numpy as np
import pytest
from PIL import ExifTags, Image
from safetensors.numpy import load_file, save_file

from dezero_steps.data import PHOTO
from tests.framework.harness import on_steps

RESNETS = {  # blocks in each stage, and convolutions in each block
    "ResNet18": ((2, 2, 2, 2), 2),
    "ResNet50": ((3, 4, 6, 3), 3),
    "ResNet101": ((3, 4, 23, 3), 3),
    "ResNet152": ((3, 8, 36, 3), 3),
}
VGG_STAGES = [(0, 2), (5, 7), (10, 12, 14), (17, 19, 21), (24, 26, 28)]  # places in `features`
CATS = range(281, 286)  # ImageNet's five domestic cats


def torch_resnet(torch, arrays, x):
    """A ResNet whose layout is read from the names of its weights."""
    F, w = torch.nn.functional, {name: torch.tensor(array) for name, array in arrays.items()}

    def unit(x, conv, norm, stride):
        W = w[f"{conv}.weight"]
        vectors = [w[f"{norm}.{v}"] for v in ("running_mean", "running_var", "weight", "bias")]
        return F.batch_norm(F.conv2d(x, W, stride=stride, padding=W.shape[2] // 2), *vectors)

    x = F.max_pool2d(F.relu(unit(torch.tensor(x), "conv1", "bn1", 2)), 3, 2, 1)
    blocks = {tuple(map(int, name[5:].split(".")[:2])) for name in w if name.startswith("layer")}
    for stage, i in sorted(blocks):
        at, stride = f"layer{stage}.{i}", 2 if stage > 1 and i == 0 else 1
        strides = (1, stride, 1) if f"{at}.conv3.weight" in w else (stride, 1)
        y = x
        for k, step in enumerate(strides, 1):
            y = unit(F.relu(y) if k > 1 else y, f"{at}.conv{k}", f"{at}.bn{k}", step)
        if f"{at}.downsample.0.weight" in w:
            x = unit(x, f"{at}.downsample.0", f"{at}.downsample.1", stride)
        x = F.relu(x + y)
    return F.linear(x.mean((2, 3)), w["fc.weight"], w["fc.bias"]).numpy()


def torch_vgg(torch, arrays, x):
    """VGG16 as timm has it, where the first two dense layers are stored as convolutions."""
    F, x = torch.nn.functional, torch.tensor(x)

    def w(name):
        return torch.from_numpy(arrays[f"{name}.weight"]), torch.from_numpy(arrays[f"{name}.bias"])

    for places in VGG_STAGES:
        for place in places:
            x = F.relu(F.conv2d(x, *w(f"features.{place}"), padding=1))
        x = F.max_pool2d(x, 2)
    for name in ("pre_logits.fc1", "pre_logits.fc2"):
        x = F.relu(F.conv2d(x, *w(name)))
    return F.linear(x.flatten(1), *w("head.fc")).numpy()


def weight(rng, *shape):
    return rng.standard_normal(shape, np.float32) * float(np.sqrt(2 / np.prod(shape[1:])))


def narrow_resnet(depths, convolutions):
    """Random weights with all of timm's names, but a sixteenth of the channels."""
    rng, arrays = np.random.default_rng(0), {}

    def add(conv, norm, out, channels, size, gain=1.0):
        arrays[f"{conv}.weight"] = weight(rng, out, channels, size, size)
        arrays[f"{norm}.weight"], arrays[f"{norm}.running_var"] = np.float32(
            rng.uniform(0.5, 1.5, (2, out)) * [[gain], [1]]
        )
        arrays[f"{norm}.bias"], arrays[f"{norm}.running_mean"] = weight(rng, 2, out) / 10
        arrays[f"{norm}.num_batches_tracked"] = np.array(1000)
        return out

    channels = add("conv1", "bn1", 4, 3, 7)
    for stage, depth in enumerate(depths):
        width = 4 * 2**stage
        plan = [(width, 3)] * 2 if convolutions == 2 else [(width, 1), (width, 3), (4 * width, 1)]
        for i in range(depth):
            at = f"layer{stage + 1}.{i}"
            if plan[-1][0] != channels:
                add(f"{at}.downsample.0", f"{at}.downsample.1", plan[-1][0], channels, 1)
            for k, (out, size) in enumerate(plan, 1):
                gain = 0.2 if k == convolutions else 1.0  # or fifty blocks would blow the sum up
                channels = add(f"{at}.conv{k}", f"{at}.bn{k}", out, channels, size, gain)
    return arrays | {"fc.weight": weight(rng, 1000, channels), "fc.bias": weight(rng, 1000) / 10}


@pytest.fixture
def folder(tmp_path):
    path = tmp_path / "my models" / "学習 済み"
    path.mkdir(parents=True)
    yield path
    (path / "model.safetensors").unlink(missing_ok=True)  # pytest keeps its folders for a while


@pytest.fixture
def photo():
    with Image.open(PHOTO) as image:
        return image.copy()


def download(dz, name):
    """The path of a model's real weights."""
    hub_name = getattr(dz.models, name).hub_name
    try:
        return dz.utils.hub_file(hub_name, "model.safetensors")
    except OSError as error:
        pytest.skip(f"{hub_name} could not be downloaded: {error}")


def scores(dz, model, x):
    with dz.test_mode(), dz.no_grad():
        return model(x).data


def reopened(image, kind="PNG", **options):
    """The image as it comes back from a file."""
    file = io.BytesIO()
    image.save(file, kind, **options)
    return Image.open(file)


def tagged(orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    return exif


@on_steps(58)
class TestRealWeights:
    @pytest.mark.parametrize("name", ["ResNet18", "ResNet50"])
    def test_the_logits_match_pytorch(self, dz, torch, photo, name):
        arrays = load_file(download(dz, name))
        model = getattr(dz.models, name)(pretrained=True)
        x = np.stack([model.preprocess(photo), model.preprocess(photo.rotate(90))])
        logits = scores(dz, model, x)
        assert logits.dtype == np.float32 and logits[0].argmax() in CATS
        np.testing.assert_allclose(logits, torch_resnet(torch, arrays, x), rtol=0, atol=1e-3)

    def test_every_kind_of_photo_is_named_a_cat(self, dz, photo):
        download(dz, "ResNet18")
        sideways = photo.transpose(Image.Transpose.ROTATE_90)
        photos = [reopened(photo.convert(mode)) for mode in ("L", "RGBA", "P")]
        photos.append(reopened(sideways, "JPEG", exif=tagged(6)))
        model = dz.models.ResNet18(pretrained=True)
        best = scores(dz, model, np.stack([model.preprocess(p) for p in photos])).argmax(axis=1)
        assert set(best) <= set(CATS)

    def test_the_labels_are_in_the_order_of_the_scores(self, dz):
        try:
            names = dz.datasets.ImageNet.labels()
        except OSError as error:
            pytest.skip(f"ImageNet's labels could not be downloaded: {error}")
        assert sorted(names) == list(range(1000))
        assert all("cat" in names[number] for number in CATS)


@on_steps(58)
class TestLocalWeights:
    @pytest.mark.parametrize("name", RESNETS)
    def test_a_resnet_matches_pytorch(self, dz, torch, folder, name):
        arrays = narrow_resnet(*RESNETS[name])
        save_file(arrays, folder / "model.safetensors")
        x = np.random.randn(2, 3, 70, 64).astype(np.float32)
        logits = scores(dz, getattr(dz.models, name)(pretrained=str(folder)), x)
        assert np.abs(logits[0] - logits[1]).max() > 0.01  # or the input would count for nothing
        np.testing.assert_allclose(logits, torch_resnet(torch, arrays, x), rtol=0, atol=1e-3)

    def test_vgg16_matches_pytorch(self, dz, torch, folder, monkeypatch):
        stages = [(channels // 64 + 3, count) for channels, count in dz.models.vgg.STAGES]
        monkeypatch.setattr(dz.models.vgg, "STAGES", stages)
        shapes, channels = {}, 3
        for places, (out, _) in zip(VGG_STAGES, stages, strict=True):
            for place in places:
                shapes[f"features.{place}"], channels = (out, channels, 3, 3), out
        shapes["pre_logits.fc1"] = (4096, channels, 7, 7)
        shapes |= {"pre_logits.fc2": (4096, 4096, 1, 1), "head.fc": (1000, 4096)}
        rng, arrays = np.random.default_rng(0), {}
        for name, shape in shapes.items():
            arrays[f"{name}.weight"] = weight(rng, *shape)
            arrays[f"{name}.bias"] = weight(rng, shape[0]) / 100
        save_file(arrays, folder / "model.safetensors")

        x = np.random.randn(2, 3, 224, 224).astype(np.float32)
        logits = scores(dz, dz.models.VGG16(pretrained=folder), x)
        assert np.abs(logits[0] - logits[1]).max() > 0.01
        np.testing.assert_allclose(logits, torch_vgg(torch, arrays, x), rtol=0, atol=1e-3)

    def test_the_weights_of_another_model_change_nothing(self, dz, folder):
        save_file(narrow_resnet(*RESNETS["ResNet18"]), folder / "model.safetensors")
        model, x = dz.models.ResNet18(pretrained=folder), np.ones((1, 3, 32, 32), np.float32)
        before = scores(dz, model, x)
        save_file(narrow_resnet(*RESNETS["ResNet50"]), folder / "model.safetensors")
        with pytest.raises(ValueError, match=f"{folder.name} does not fit this model"):
            model.load_pretrained(folder)
        np.testing.assert_array_equal(scores(dz, model, x), before)

    @pytest.mark.parametrize("kept", [0, 100, -100], ids=["empty", "in the header", "in the data"])
    def test_a_cut_off_file_is_named(self, dz, folder, kept):
        path = folder / "model.safetensors"
        save_file(narrow_resnet(*RESNETS["ResNet18"]), path)
        path.write_bytes(path.read_bytes()[:kept])
        with pytest.raises(ValueError, match="model.safetensors is damaged"):
            dz.models.ResNet18(pretrained=folder)

    def test_a_missing_file_is_named(self, dz, folder):
        with pytest.raises(FileNotFoundError, match=f"no model.safetensors in .*{folder.name}"):
            dz.models.VGG16(pretrained=folder)


def test_an_untrained_resnet18_has_the_shapes_of_the_real_one(dz):
    arrays = load_file(download(dz, "ResNet18"))
    model = dz.models.ResNet18()
    scores(dz, model, np.ones((1, 3, 32, 32), np.float32))
    real = {name: array.shape for name, array in model.translate(arrays).items()}
    assert {name: param.shape for name, param in model.named_params()} == real


@on_steps(58)
class TestPhotos:
    @pytest.fixture
    def seen(self, dz):
        """What the network is shown of a photo, in levels from 0 to 255."""

        def seen(image):
            x = dz.models.ResNet18.preprocess(image)
            assert x.shape == (3, 224, 224) and x.dtype == np.float32
            unit = x.transpose(1, 2, 0) * (0.229, 0.224, 0.225) + (0.485, 0.456, 0.406)
            return (unit * 255).round()

        return seen

    def test_the_middle_is_cut_out_and_not_squashed(self, seen):
        pixels = np.random.randint(256, size=(224, 324, 3), dtype=np.uint8)
        np.testing.assert_array_equal(seen(Image.fromarray(pixels)), pixels[:, 50:274])

    @pytest.mark.parametrize(
        "mode, kind",
        [
            ("L", "JPEG"),
            ("1", "PNG"),
            ("LA", "PNG"),
            ("RGBA", "PNG"),
            ("P", "GIF"),
            ("CMYK", "JPEG"),
        ],
    )
    def test_each_mode_gives_its_colours(self, seen, photo, mode, kind):
        image = reopened(photo.convert(mode), kind)
        assert image.mode == mode
        np.testing.assert_array_equal(seen(image), seen(image.convert("RGB")))

    def test_sixteen_bits_are_scaled_and_not_clipped(self, seen, photo):
        grey = photo.convert("L")
        deep = reopened(Image.fromarray(np.asarray(grey).astype(np.uint16) * 257))
        np.testing.assert_array_equal(seen(deep), seen(grey))

    def test_what_is_transparent_shows_white(self, seen):
        palette = Image.new("P", (5, 5), 0)
        palette.putpalette([255, 0, 0])
        assert (seen(reopened(palette)) == (255, 0, 0)).all()
        assert (seen(reopened(palette, transparency=0)) == 255).all()
        assert (seen(reopened(Image.new("RGBA", (5, 5), (0, 0, 0, 51)))) == 204).all()

    @pytest.mark.parametrize(
        "orientation, stored",
        [
            (2, "FLIP_LEFT_RIGHT"),
            (3, "ROTATE_180"),
            (4, "FLIP_TOP_BOTTOM"),
            (5, "TRANSPOSE"),
            (6, "ROTATE_90"),
            (7, "TRANSVERSE"),
            (8, "ROTATE_270"),
        ],
    )
    def test_each_exif_orientation_is_undone(self, seen, photo, orientation, stored):
        image = reopened(photo.transpose(Image.Transpose[stored]), exif=tagged(orientation))
        pixels = image.tobytes()
        np.testing.assert_array_equal(seen(image), seen(photo))
        assert image.tobytes() == pixels and image.getexif() == tagged(orientation)

    @pytest.mark.parametrize("size", [(1, 1), (3000, 2), (2, 3000)])
    def test_any_size_will_do(self, seen, size):
        assert (seen(Image.new("RGB", size, (10, 20, 30))) == (10, 20, 30)).all()

    def test_to_array_looks_up_a_palette(self, dz, photo):
        image = photo.convert("P")
        right = np.asarray(image.convert("RGB")).transpose(2, 0, 1)
        np.testing.assert_array_equal(dz.transforms.ToArray()(image), right)
