"""Put data behind `len` and indexing, and transform each sample on its way out."""

import numpy as np
import pytest

from dezero_steps.testing import expect, part, supply


def dataset_of(dz, data, label=None, **options):
    class Given(dz.Dataset):
        def prepare(self):
            self.data, self.label = data, label

    return Given(**options)


part(
    "compose",
    """
    A transform is anything that can be called on one sample. In a new module `transforms`, which
    the package imports, define `Compose(transforms)`. Its objects apply a list of transforms,
    first to last. With an empty list they return the sample as it is.
    """,
    covers="Compose Transform",
    where={"transforms/arrays.py": "Make the file, with `Compose`."},
)


def test_compose_goes_from_first_to_last(dz):
    """Each transform gets the result of the one before it in the list."""
    chain = dz.transforms.Compose([lambda x: x + 1, lambda x: x * 10])
    expect("2, plus one, times ten", chain(2), 30, wrong={21: "The list was applied backwards."})
    expect("2 through an empty Compose", dz.transforms.Compose([])(2), 2)


part(
    "dataset",
    """
    Define these in `datasets`, and export `Dataset` from the package too.

    - `Dataset(train=True, transform=None, target_transform=None)` stores `train`, sets `data` and
      `label` to None, and then calls `prepare()`, in which a subclass fills them in.
    - `len(d)` is the length of `data`. `d[i]` is the pair of transform(data[i]) and
      target_transform(label[i]), worked out at each request. i may be a NumPy integer. A transform
      that is None changes nothing. Without labels, the second item is None.
    - `Spiral` is the `Dataset` of `get_spiral(train)`.
    """,
    covers="datasets/base.py Spiral",
    where={
        "datasets/base.py": "Make the file, with `Dataset`.",
        "datasets/toys.py": "Add `Spiral`.",
    },
    extra="""
    - A slice or a list as the index raises a TypeError.
    - Making a `Spiral` leaves NumPy's global generator alone.
    """,
)


def test_length_and_indexing(dz):
    """`__init__` must call `prepare` last, and `d[i]` pairs sample i with label i."""
    dataset = dataset_of(dz, np.array([[1, 2], [3, 4], [5, 6]]), np.array([7, 8, 9]))
    expect("the length of a data set of three samples", len(dataset), 3)
    for index in (1, np.int64(1), -2):
        expect(f"sample {index} of [[1, 2], [3, 4], [5, 6]]", dataset[index][0], [3, 4])
        expect(f"label {index} of [7, 8, 9]", dataset[index][1], 8)


def test_without_labels_the_second_item_is_none(dz):
    """There is no label to look up or to transform when `label` is None."""
    x, t = dataset_of(dz, [10, 20], target_transform=lambda t: t + 1)[1]
    expect("sample 1 of [10, 20]", x, 20)
    expect("its label", t, None)


def test_each_transform_has_its_own_target(dz):
    """`transform` is for the sample, and `target_transform` for the label."""
    dataset = dataset_of(dz, [3], [5], transform=lambda x: 2 * x, target_transform=lambda t: t + 1)
    expect("the sample 3, doubled, and the label 5, plus one", dataset[0], (6, 6))
    expect("the stored data afterwards", dataset.data, [3])


def test_transforms_run_at_every_request(dz):
    """A transform that is applied once, in advance, cannot vary a sample from epoch to epoch."""
    shifts = iter([1, 2])
    dataset = dataset_of(dz, [10], transform=lambda x: x + next(shifts))
    expect("10 shifted by 1, and next time by 2", [dataset[0][0], dataset[0][0]], [11, 12])


@pytest.mark.parametrize("index", [slice(0, 2), [0, 1]], ids=["slice", "list"])
@pytest.mark.extra
def test_several_indices_are_refused(dz, index):
    """A transform expects one sample, so an index that picks several must raise a TypeError."""
    dataset = dataset_of(dz, np.zeros((3, 2)))
    with pytest.raises(TypeError):
        dataset[index]


@pytest.mark.parametrize("train", [True, False])
def test_spiral_serves_the_points_of_get_spiral(dz, train):
    """`Spiral.prepare` must pass `self.train` on, so that must be set before it is called."""
    x, t = dz.datasets.get_spiral(train)
    spiral = dz.datasets.Spiral(train=train)
    expect(f"the length of Spiral(train={train})", len(spiral), 300)
    expect("its sample 5", spiral[5][0], x[5])
    expect("its label 5", spiral[5][1], t[5])


@pytest.mark.extra
def test_spiral_leaves_the_global_generator_alone(dz):
    """Making a data set must neither seed `np.random` nor draw from it."""
    np.random.seed(7)
    right = np.random.rand()
    np.random.seed(7)
    dz.datasets.Spiral()
    expect("np.random.rand() after seed(7) and Spiral()", np.random.rand(), right)


part(
    "normalize",
    """
    Define the transform `Normalize(mean=0, std=1)`, which returns (x - mean) / std as a new array.
    Each setting is a number, or a list with one entry for each channel: axis 0 of the sample.
    """,
    covers="Normalize",
    where={"transforms/arrays.py": "Add `Normalize`."},
    extra="Bytes and float32 come out as float32. A `std` that holds a 0 raises a ValueError.",
    hint="For a sample of three axes, reshape the means to (-1, 1, 1).",
)


def test_normalize_makes_a_new_array(dz):
    """A sample is a view of the stored data, so `-=` and `/=` would damage the data set."""
    x = np.array([4000.0, 6000.0])
    expect("Normalize(5000, 1000) of [4000, 6000]", dz.transforms.Normalize(5000, 1000)(x), [-1, 1])
    expect("the sample afterwards", x, [4000, 6000])


def test_normalize_lines_up_with_the_channels(dz):
    """Broadcasting matches the last axis, so the means must be reshaped to lie along the first."""
    got = dz.transforms.Normalize([1, 3], [1, 2])(np.full((2, 1, 2), 5.0))
    expect("two channels of fives, with means [1, 3] and std [1, 2]", got, [[[4, 4]], [[1, 1]]])
    got = dz.transforms.Normalize([1, 3], [1, 2])(np.array([5.0, 5.0]))
    expect("the vector [5, 5], with means [1, 3] and std [1, 2]", got, [4, 1])


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
@pytest.mark.extra
def test_normalize_gives_float32(dz, dtype):
    """Convert first: bytes wrap around below 0, and a float64 mean would make float64."""
    got = dz.transforms.Normalize(np.array([128.0]), 2)(np.array([[0, 130]], dtype))
    expect(f"Normalize([128], 2) of {dtype.__name__} [[0, 130]]", got, [[-64, 1]])
    expect("its dtype", got.dtype, np.dtype(np.float32))


@pytest.mark.extra
def test_a_deviation_of_zero_is_refused(dz):
    """Dividing by 0 would fill the samples with inf and nan, so raise a ValueError."""
    with pytest.raises(ValueError):
        dz.transforms.Normalize(0, [1, 0])(np.ones(2))


supply(
    "Flatten AsType ToFloat ToInt",
    """
    Four more in `transforms`: `Flatten()` makes a vector of a sample, and `AsType(dtype)`,
    `ToFloat()` (float32) and `ToInt()` convert it.
    """,
)


def test_flatten_and_the_conversions(dz):
    """A transform gets one sample, with no batch axis to keep."""
    T, x = dz.transforms, np.array([[1, 2], [3, 4]], np.uint8)
    expect("Flatten of [[1, 2], [3, 4]]", T.Flatten()(x), [1, 2, 3, 4])
    expect("the dtype after ToFloat", T.ToFloat()(x).dtype, np.dtype(np.float32))
    expect("the dtype after AsType(float64)", T.AsType(np.float64)(x).dtype, np.dtype(np.float64))
    expect("the kind of dtype after ToInt", T.ToInt()(np.array([2.0])).dtype.kind, "i")
