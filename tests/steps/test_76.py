"""Train on a folder of your own pictures, and hold the borrowed part of a network still."""

import unicodedata
import weakref

import numpy as np
import pytest
from PIL import Image

from dezero_steps.testing import expect, part, supply

X = np.array([[1, -2, 3], [0.5, 4, -1]], np.float32)


def fill(root, names):
    """Write a red picture under each name, whatever its suffix. Each is wider than the last."""
    for width, name in enumerate(names.split(), 1):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (width, 5), "red").save(root / name, "PNG")
    return root


def widths(dz, root):
    dataset = dz.datasets.ImageFolder(root, transform=lambda photo: photo.width)
    return [[int(field) for field in dataset[i]] for i in range(len(dataset))]


def members(subset):
    return [int(subset[i][0]) for i in range(len(subset))]


def numbers(dz, size=10):
    return dz.datasets.ArrayDataset(np.arange(size), -np.arange(size))


def layers(dz, count):
    made = [dz.layers.Linear(3) for _ in range(count)]
    for layer in made:
        layer(dz.Variable(X))
    return made


supply(
    "read_picture SUFFIXES NEED_A_PLUGIN Fit",
    """
    - `datasets.read_picture(path)` returns a Pillow photo, upright and in RGB. For a damaged file
      it raises a ValueError that names it.
    - `transforms.Fit(size)` scales a photo until it covers a square, or (width, height), and trims
      what is over.
    - `SUFFIXES` is the set of pictures' suffixes, in lower case: ".jpg", ".png" and so on.
      `NEED_A_PLUGIN` holds those that Pillow cannot read unaided, such as ".heic".
    """,
)


def test_a_picture_is_read_upright(dz, tmp_path):
    """The tag 6 tells a viewer to turn the stored pixels clockwise."""
    photo = Image.new("L", (6, 2))
    photo.getexif()[0x0112] = 6
    photo.save(tmp_path / "a.jpg", exif=photo.getexif())
    seen = dz.datasets.read_picture(tmp_path / "a.jpg")
    expect("a grey 6 × 2 photo that lies on its side", np.asarray(seen).shape, (6, 2, 3))
    expect("its size after Fit((4, 3))", dz.transforms.Fit((4, 3))(seen).size, (4, 3))


part(
    "folder",
    """
    Define `datasets.ImageFolder(root, transform=..., target_transform=None)`, a Dataset. `root`
    is a str or a `Path`.

    - Each folder directly in `root` is a class. `classes` lists their names, sorted, and a class's
      label is its place in that list.
    - Its samples are the files in that folder, at any depth, whose suffix in lower case is in the
      supplied `SUFFIXES`. They come class by class, sorted by path.
    - No picture is opened until it is asked for. `dataset[i]` is the supplied `read_picture` of the
      file through `transform`, and its label through `target_transform`.
    - The default transform is `Fit(224)`, `ToArray()` and a division by 255, which gives float32 of
      shape (3, 224, 224). `transform=None` is no transform at all, and gives the photo itself.
    """,
    covers="datasets/folders.py",
    where={"datasets/folders.py": "Make the file, with `ImageFolder`."},
    hint="Write `from dezero.supplied import SUFFIXES, Fit, read_picture`. See `Path.rglob`.",
)


def test_classes_and_samples_are_sorted(dz, tmp_path):
    """A disk lists files in any order, so only sorting gives the same labels on every machine."""
    fill(tmp_path, "dog/b.png dog/a.JPG cat/z.jpeg cat/old/y.png")
    expect("classes", " ".join(dz.datasets.ImageFolder(str(tmp_path)).classes), "cat dog")
    right = [[4, 0], [3, 0], [2, 1], [1, 1]]
    expect("the width and label of cat/old/y, cat/z, dog/a and dog/b", widths(dz, tmp_path), right)


def test_the_default_sample_suits_a_loader(dz, tmp_path):
    """Pictures of different sizes can be stacked only once they have been given one size."""
    dataset = dz.datasets.ImageFolder(fill(tmp_path, "a/1.png b/2.png"))
    x, t = next(iter(dz.DataLoader(dataset, 2, shuffle=False)))
    expect("the batch's shape and dtype", f"{x.shape} {x.dtype}", "(2, 3, 224, 224) float32")
    expect("a red pixel", x[0, :, 0, 0], [1, 0, 0])
    expect("the labels", t, [0, 1])


def test_a_picture_is_opened_when_it_is_asked_for(dz, tmp_path):
    """A folder may hold more than memory does, so keep the paths."""
    (fill(tmp_path, "a/1.png") / "a" / "broken.png").write_bytes(b"no picture")
    dataset = dz.datasets.ImageFolder(tmp_path, target_transform=lambda t: t + 5)
    expect("the label of a good picture, plus 5", dataset[0][1], 5)
    with pytest.raises(ValueError, match="broken.png"):
        dataset[1]


part(
    "strays",
    """
    Let `ImageFolder` pass over each file or folder below `root` whose name begins with a dot, or is
    `__MACOSX`, with all that such a folder holds. Those are neither classes nor samples.
    """,
    takes={"ImageFolder.prepare": 14},
    where={"datasets/folders.py": "Leave out what is hidden."},
    extra="""
    - Names are compared, and listed in `classes`, after `unicodedata.normalize("NFC", name)`.
    - A root without folders, or a class without pictures, is a ValueError that names it.
    - `skipped` lists the `Path` of each file that is neither used nor hidden. If one is a picture,
      such as a .heic file or one that lies in `root` itself, a UserWarning names it.
    - `labels()` maps each label to its name.
    """,
    hint="`path.relative_to(root).parts` are the names between the root and the file.",
)


def test_what_programs_leave_is_passed_over(dz, tmp_path):
    """Only names below the root count: the root itself may lie in a hidden folder."""
    strays = ".DS_Store cat/._a.png cat/notes.txt cat/.thumbs/a.png .git/a.png __MACOSX/cat/a.png"
    root = fill(tmp_path / ".cache", f"cat/a.png {strays}")
    expect(f"the width and label of each sample, beside {strays}", widths(dz, root), [[1, 0]])


@pytest.mark.extra
def test_names_from_a_mac_sort_alike(dz, tmp_path):
    """が may be stored as か and a mark, which would sort before かに."""
    dataset = dz.datasets.ImageFolder(
        fill(tmp_path, unicodedata.normalize("NFD", "がけ/1.png か犬/1.png"))
    )
    expect("labels()", str(dataset.labels()), str({0: "か犬", 1: "がけ"}))


@pytest.mark.extra
def test_nothing_is_lost_in_silence(dz, tmp_path):
    """Someone whose pictures are left out needs to hear of it."""
    with pytest.raises(ValueError, match="flat"):
        dz.datasets.ImageFolder(fill(tmp_path / "flat", "1.png"))
    with pytest.raises(ValueError, match="dog"):
        dz.datasets.ImageFolder(fill(tmp_path / "a", "cat/1.png dog/notes.txt"))
    with pytest.warns(UserWarning, match="loose.png"):
        dataset = dz.datasets.ImageFolder(fill(tmp_path / "b", "cat/1.png cat/a.txt loose.png"))
    expect("skipped", " ".join(sorted(path.name for path in dataset.skipped)), "a.txt loose.png")


part(
    "split",
    """
    Define these in `datasets`. The first two are Datasets.

    - `ArrayDataset(x, t, transform=None, target_transform=None)`: sample i is row i of each array,
      through its transform.
    - `Subset(dataset, indices, transform=None)`: sample i is `dataset[indices[i]]`, with x put
      through the subset's own `transform`. That attribute may be set later, and affects no other
      data set.
    - `split(dataset, shares=0.8, seed=0)` returns a list of Subsets. `shares` is a tuple of floats
      that add up to 1, or one float s, which means (s, 1 - s). Shuffle the n indices with
      `np.random.default_rng(seed)`, which leaves `np.random` alone. Cut them at n times each
      running total of the shares, rounded to the nearest whole number.
    """,
    covers="datasets/subsets.py",
    where={"datasets/subsets.py": "Make the file, with all three."},
    extra="""
    - `ArrayDataset` takes any number of arrays or lists, and its transforms only by keyword. With
      one array, the label is None. Different lengths are a ValueError. A `Subset` keeps all the
      fields of a sample.
    - Shares that are ints are counts, and one int k means (k, n - k). Shares that do not add up, or
      leave a part empty, are a ValueError.
    """,
)


def test_arrays_become_a_data_set(dz):
    """Each transform gets one row of its own array."""
    dataset = dz.datasets.ArrayDataset(X, np.array([3, 4]), transform=sum, target_transform=float)
    x, t = next(iter(dz.DataLoader(dataset, 2, shuffle=False)))
    expect("the sums of the rows", x, [2, 3.5])
    expect("the labels", t, [3, 4])


def test_a_subset_has_a_transform_of_its_own(dz):
    """Augmenting the training set must not reach the test set through the data that they share."""
    whole = numbers(dz)
    first, second = dz.datasets.Subset(whole, [7, 2]), dz.datasets.Subset(whole, [2])
    first.transform = lambda x: 10 * x
    expect("samples 7 and 2, times 10", members(first), [70, 20])
    expect("the label of sample 7", first[0][1], -7)
    expect("sample 2 in another subset, and in the whole", [second[0][0], whole[2][0]], [2, 2])


@pytest.mark.parametrize("shares, sizes", [(0.8, [8, 2]), ((0.36, 0.36, 0.28), [4, 3, 3])], ids=str)
def test_each_sample_is_in_one_part(dz, shares, sizes):
    """Round the places of the cuts. Rounded sizes need not add up to the whole."""
    parts = [members(subset) for subset in dz.datasets.split(numbers(dz), shares)]
    expect(f"the sizes for 10 samples and {shares}", [len(part) for part in parts], sizes)
    expect("all their samples, sorted", np.sort(np.concatenate(parts)), np.arange(10))


def test_the_seed_alone_decides_the_deal(dz):
    """A resumed run splits again, and must hold back the same samples."""
    np.random.seed(5)
    deals = [members(dz.datasets.split(numbers(dz, 40), seed=seed)[1]) for seed in (1, 1, 2)]
    expect("the second deal with seed 1", deals[1], deals[0])
    expect("seeds 1 and 2 deal alike", deals[2] == deals[0], False)
    expect("the next number of np.random", np.random.rand(), np.random.RandomState(5).rand())


@pytest.mark.extra
def test_any_number_of_arrays(dz):
    """A sample has a field for each array, and always at least two."""
    expect("the label, with one array", dz.datasets.ArrayDataset(X)[0][1], None)
    three = dz.datasets.ArrayDataset([1, 2], [3, 4], [5, 6])
    expect("row 1 of three arrays", list(dz.datasets.Subset(three, [1])[0]), [2, 4, 6])
    with pytest.raises(ValueError):
        dz.datasets.ArrayDataset([1, 2], [3])


@pytest.mark.extra
def test_counts_and_impossible_shares(dz):
    """An empty test set would be noticed only after the training."""
    expect(
        "the sizes for a count of 7", [len(s) for s in dz.datasets.split(numbers(dz), 7)], [7, 3]
    )
    for shares in [(0.5, 0.4), 1.5, 0.99, (7, 7)]:
        with pytest.raises(ValueError):
            dz.datasets.split(numbers(dz), shares)


part(
    "crop",
    """
    Define `transforms.RandomCrop(size, pad=0)`. `size` is a number or (width, height). Given an
    array (C, H, W), it adds `pad` zeros on all four sides, and returns a window of that size. Given
    a Pillow photo, it does the same with a black border, and returns a photo. Each call draws the
    window's place from `np.random`, and every place where it fits can come up.
    """,
    covers="RandomCrop",
    where={"transforms/images.py": "Add `RandomCrop`."},
    extra='A window that does not fit is a ValueError that says "crop".',
    hint="Pillow's `crop((left, top, right, bottom))` fills in black beyond the edges.",
)


@pytest.mark.parametrize("kind", ["array", "photo"])
def test_every_window_comes_up(dz, kind):
    """`randint(n)` never gives n, and the last place is as good as the first."""
    pixels = np.arange(1, 7, dtype=np.uint8).reshape(2, 3)
    image = pixels[None] if kind == "array" else Image.fromarray(pixels)
    crop, padded = dz.transforms.RandomCrop((4, 2), pad=1), np.pad(pixels, 1)

    def crops():
        np.random.seed(0)
        return [str(np.squeeze(crop(image)).tolist()) for _ in range(80)]

    right = {str(padded[i : i + 2, j : j + 4].tolist()) for i in range(3) for j in range(2)}
    given = "the windows 4 wide and 2 high of [[1, 2, 3], [4, 5, 6]] with pad=1"
    expect(given, " ".join(sorted(set(crops()))), " ".join(sorted(right)))
    expect("the same seed gives the same windows", crops() == crops(), True)


@pytest.mark.extra
def test_a_window_that_does_not_fit(dz):
    """A slice would quietly come out too small."""
    with pytest.raises(ValueError, match="crop"):
        dz.transforms.RandomCrop(5)(np.ones((3, 4, 9)))


part(
    "freeze",
    """
    - `Layer.freeze()` sets `requires_grad` to False on each of the layer's `params()`, clears their
      gradients, and returns the layer. A backward pass gives such a parameter no gradient, so no
      optimiser moves it. Gradients still pass through the layer to whatever comes before it.
    - `Layer.unfreeze()` sets it to True again, and returns the layer.
    - A frozen `BatchNorm` acts as in test mode: it uses its running averages, and leaves them
      alone.
    """,
    covers="Layer.freeze Layer.unfreeze BatchNorm.forward",
    where={
        "layers/base.py": "Add both methods.",
        "layers/normalization.py": "Let `BatchNorm` notice that it is frozen.",
    },
    hint="The running averages are parameters, so `freeze` marks them too.",
)


def test_a_frozen_layer_stays_still_and_passes_gradients_on(dz):
    """A gradient from before the freeze would move the layer at every later update."""
    first, middle, last = layers(dz, 3)
    model = dz.models.Sequential(first, middle, last)
    dz.functions.sum(model(X)).backward()
    right, before = first.W.grad.data.copy(), middle.W.data.copy()
    first.cleargrads()
    expect("freeze() returns the layer", middle.freeze() is middle, True)
    dz.functions.sum(model(X)).backward()
    expect("the frozen layer's W.grad", middle.W.grad, None)
    expect("the gradient of the layer before it", first.W.grad, right)
    dz.optimizers.SGD(1).setup(model).update()
    expect("the frozen W after an update", middle.W, before)


def test_unfreezing_brings_the_gradient_back(dz):
    """Both methods reach the parameters of the layers inside."""
    (layer,) = layers(dz, 1)
    model = dz.models.Sequential(layer).freeze()
    expect("b.requires_grad in a frozen model", layer.b.requires_grad, False)
    dz.functions.sum(model.unfreeze()(X)).backward()
    expect("b.grad after unfreeze, for two rows", layer.b.grad, [2, 2, 2])


def test_a_frozen_batch_norm_keeps_its_statistics(dz):
    """The averages change in the forward pass, where no optimiser has a say."""
    norm, x = dz.layers.BatchNorm(), dz.Variable(X)
    norm(x)
    before = norm.avg_mean.data.copy()
    with dz.test_mode():
        right = norm(x)
    expect("a frozen batch norm's output, beside that of test mode", norm.freeze()(x), right)
    expect("its running mean", norm.avg_mean, before)
    expect("Config.train afterwards", dz.Config.train, True)
    norm.unfreeze()(x)
    expect("the running mean after a call unfrozen", norm.avg_mean, 1.9 * before, rtol=1e-5)


part(
    "no-graph",
    """
    Keep no graph for frozen work. Call a variable frozen if it is a Parameter whose `requires_grad`
    is False, or the output of a call that this rule left out of the graph. A constant is an array
    or a number that was passed straight to a function.

    The rule: if each input of a call is frozen or a constant, and at least one is frozen, the call
    is not recorded. Its outputs have no creator, and their `requires_grad` is False. All other
    calls are recorded as before, also those on constants alone.
    """,
    covers="core.py Trace.call",
    where={
        "core.py": "Add the rule to `Function.__call__`.",
        "compiler/compiled.py": "For the extras: apply it to each piece of a compiled call.",
    },
    extra="""
    - `backward` on a frozen result gives a `GradientWarning`, since nothing can be learned.
    - The rule holds for a function under `jit` too.
    """,
    hint="The outputs must count as frozen themselves, or the very next call is recorded again.",
)


def test_frozen_work_leaves_no_graph(dz):
    """Being frozen spreads forwards, until it meets something that wants a gradient."""
    F, (trunk, head) = dz.functions, layers(dz, 2)
    inner = trunk.freeze()(X)
    freed, features = weakref.ref(inner), F.tanh(inner) * 2
    del inner
    expect("the creator of tanh(frozen(X)) * 2", features.creator, None)
    expect("its requires_grad", features.requires_grad, False)
    expect("the frozen layer's output has been freed", freed() is None, True)
    F.sum(head(features)).backward()
    expect("the head's W.grad", head.W.grad, features.data.T @ np.ones((2, 3)), rtol=1e-5)


def test_a_variable_still_gets_its_gradient(dz):
    """A saliency map needs the gradient of the input, through layers that are all frozen."""
    (layer,), x = layers(dz, 1), dz.Variable(X)
    dz.functions.sum(layer.freeze()(x)).backward()
    expect("x.grad through a frozen layer", x.grad, np.ones((2, 3)) @ layer.W.data.T, atol=1e-6)
    expect("tanh of an array has a creator", dz.functions.tanh(X).creator is not None, True)


@pytest.mark.extra
def test_compiled_frozen_work_leaves_no_graph(dz):
    """A compiled call joins the graph by itself, and not through `Function.__call__`."""
    (layer,), x = layers(dz, 1), dz.Variable(X)
    fast = dz.jit(lambda x: x @ layer.freeze().W)
    expect("the creator of a compiled frozen layer's output", fast(X).creator, None)
    expect("its requires_grad", fast(X).requires_grad, False)
    dz.functions.sum(fast(x)).backward()
    expect("x.grad through it", x.grad, np.ones((2, 3)) @ layer.W.data.T, atol=1e-6)


@pytest.mark.extra
def test_training_with_everything_frozen_is_pointed_out(dz):
    """That is what happens if the new head is put on first, and the model frozen afterwards."""
    loss = dz.functions.sum(layers(dz, 1)[0].freeze()(X))
    with pytest.warns(UserWarning) as caught:
        loss.backward()
    expect("the kind of warning", caught[0].category.__name__, dz.GradientWarning.__name__)
