"""Serve a data set in mini-batches, and measure accuracy."""

import copy
import pickle

import numpy as np
import pytest

from dezero_steps.testing import expect, part, supply


def dataset_of(dz, data, label=None, **options):
    class Given(dz.Dataset):
        def prepare(self):
            self.data, self.label = data, label

    return Given(**options)


def numbers(dz, size, **options):
    return dataset_of(dz, 10 * np.arange(size, dtype=np.float32), np.arange(size), **options)


def epoch(loader):
    return np.concatenate([t for _, t in loader])


def first_batch(dz, dataset, size, shuffle=False):
    return next(iter(dz.DataLoader(dataset, size, shuffle)))


part(
    "loader",
    """
    Define `DataLoader(dataset, batch_size, shuffle=True)` in a new module `dataloaders`, and export
    both from the package. A `for` loop over a loader is one epoch, and a second loop is another:

    1. Put the indices of `dataset` in order, or with `shuffle` in a new order from `np.random`.
    2. Cut them into batches of `batch_size`. The last may be short.
    3. For each batch, give `(x, t)`: the samples and the labels of `dataset[i]`, stacked into two
       new arrays that keep their dtypes.
    """,
    covers="dataloaders.py",
    where={"dataloaders.py": "Make the file, with `DataLoader`."},
    extra="""
    - `len(loader)` counts the batches. An empty data set has none.
    - A loop is a whole epoch even if the one before ended with a `break`.
    - For a data set without labels, t is None.
    - A `batch_size` below 1 raises a ValueError that names `batch_size`.
    """,
    hint="""
    `__iter__` can be a generator: loop over `range(0, len(dataset), batch_size)`, and yield.
    """,
)


@pytest.mark.parametrize("size, sizes", [(10, [4, 4, 2]), (8, [4, 4]), (3, [3])])
def test_the_last_batch_may_be_short(dz, size, sizes):
    """A slice stops at the end of an array, so the last one holds what is left."""
    loader = dz.DataLoader(numbers(dz, size), 4)
    expect(f"the batch sizes for {size} samples, 4 at a time", [len(x) for x, _ in loader], sizes)


def test_without_shuffling_the_order_is_kept(dz):
    """With `shuffle=False`, the indices run 0, 1, 2 and so on."""
    loader = dz.dataloaders.DataLoader(numbers(dz, 5), 2, shuffle=False)
    expect("the labels of an epoch", epoch(loader), [0, 1, 2, 3, 4])


def test_each_epoch_is_a_new_order_of_all_the_samples(dz):
    """Draw a permutation at the start of each epoch, not once in `__init__`."""
    loader = dz.DataLoader(numbers(dz, 30), 8)
    first, second = epoch(loader), epoch(loader)
    expect("the first epoch's labels, sorted", np.sort(first), np.arange(30))
    expect("the second epoch's labels, sorted", np.sort(second), np.arange(30))
    expect("whether the two orders are the same", np.array_equal(first, second), False)


def test_samples_keep_their_labels_and_dtype(dz):
    """One list of indices must pick both the samples and the labels."""
    x, t = first_batch(dz, numbers(dz, 30), 8, shuffle=True)
    expect("a shuffled batch of samples that are ten times their labels", x, 10 * t)
    expect("the dtype of a batch of float32 samples", x.dtype, np.dtype(np.float32))


def test_a_seed_repeats_the_order(dz):
    """The order comes from `np.random`, so that one seed fixes a whole training run."""
    orders = []
    for _ in range(2):
        np.random.seed(3)
        orders.append(epoch(dz.DataLoader(numbers(dz, 30), 8)))
    expect("the order after the same seed", orders[1], orders[0])


def test_a_transform_gets_one_sample(dz):
    """A transform is written for one sample. Given a whole batch, it would mix the samples up."""
    data = np.array([[1.0, 2], [4, 16]])
    dataset = dataset_of(dz, data, np.arange(2), transform=lambda x: x / x.max())
    x, _ = first_batch(dz, dataset, 2)
    expect("[1, 2] and [4, 16], each over its own maximum", x, [[0.5, 1], [0.25, 1]])


def test_a_data_sets_own_indexing_is_used(dz):
    """Reading `dataset.data` directly would skip a subclass's `__getitem__`."""

    class Negated(dz.Dataset):
        def prepare(self):
            self.data, self.label = np.array([1.0, 2.0]), np.array([0, 1])

        def __getitem__(self, index):
            return -self.data[index], self.label[index]

    x, _ = first_batch(dz, Negated(), 2)
    expect("a batch from a data set that negates [1, 2]", x, [-1, -2])


def test_a_batch_is_a_copy(dz):
    """A slice of the stored array is a view, through which a caller could damage the data."""
    dataset = numbers(dz, 3)
    x, _ = first_batch(dz, dataset, 3)
    x += 1
    expect("the stored [0, 10, 20] after a batch was changed", dataset.data, [0, 10, 20])


@pytest.mark.extra
@pytest.mark.parametrize("size, batches", [(10, 3), (8, 2), (0, 0)])
def test_the_length_counts_batches(dz, size, batches):
    """The number of batches is the number of samples over the batch size, rounded up."""
    loader = dz.DataLoader(numbers(dz, size), 4)
    expect(f"len(loader) for {size} samples, 4 at a time", len(loader), batches)
    expect("the number of batches in a loop", sum(1 for _ in loader), batches)


@pytest.mark.extra
def test_a_loop_after_a_break_is_a_whole_epoch(dz):
    """`__iter__` must start afresh, and not carry on from where the last loop stopped."""
    loader = dz.DataLoader(numbers(dz, 6), 2, shuffle=False)
    for _ in loader:
        break
    expect("the labels of the loop after a break", epoch(loader), np.arange(6))


@pytest.mark.extra
def test_a_data_set_without_labels(dz):
    """The labels of such a batch are None, not an array of Nones."""
    x, t = first_batch(dz, dataset_of(dz, np.arange(3.0)), 2)
    expect("the first two samples of [0, 1, 2]", x, [0, 1])
    expect("their labels", t, None)


@pytest.mark.extra
@pytest.mark.parametrize("batch_size", [0, -2])
def test_a_batch_size_below_one_is_refused(dz, batch_size):
    """A negative size would give an empty epoch. Raise a ValueError that names `batch_size`."""
    dataset = numbers(dz, 4)
    with pytest.raises(ValueError, match="batch_size"):
        dz.DataLoader(dataset, batch_size)


part(
    "next",
    """
    Let a loader give batches without a loop.

    - `next(loader)` and `loader.next()` give the next batch of an epoch. After its last batch they
      raise StopIteration once, and then begin a new epoch.
    - `loader.reset()` makes them begin a new epoch at once.
    """,
    covers="DataLoader.__next__ DataLoader.next DataLoader.data_size DataLoader.max_iter",
    where={
        "dataloaders.py": "Add `__next__` and `next` to `DataLoader`, and `reset` if it has none."
    },
    extra="""
    - `loader.data_size` is the number of samples, and `loader.max_iter` that of batches.
    - `copy.deepcopy` and `pickle` work on a loader, also halfway through an epoch. The copy goes on
      from the same place in the same order, and leaves the original where it was.
    """,
    hint="""
    Keep an iterator in an attribute. `reset` replaces it, and `__next__` passes on its next item.
    """,
)


def test_next_and_reset(dz):
    """`next` keeps its place between calls, and begins again after the end or a `reset`."""
    loader = dz.DataLoader(numbers(dz, 4), 2, shuffle=False)
    expect("the labels of next(loader)", next(loader)[1], [0, 1])
    expect("the labels of loader.next() after that", loader.next()[1], [2, 3])
    expect("next(loader, None) at the end", next(loader, None), None)
    expect("the labels of next(loader) after the end", next(loader)[1], [0, 1])
    loader.reset()
    expect("the labels of next(loader) after reset()", next(loader)[1], [0, 1])


@pytest.mark.extra
def test_the_two_counts_have_names(dz):
    """`data_size` counts samples, and `max_iter` batches."""
    loader = dz.DataLoader(numbers(dz, 10), 4)
    expect("data_size and max_iter, for 10 in fours", [loader.data_size, loader.max_iter], [10, 3])


@pytest.mark.extra
@pytest.mark.parametrize("how", ["deepcopy", "pickle"])
def test_a_copy_goes_on_from_the_same_place(dz, how):
    """Python cannot copy a generator. Keep the rest of the epoch in something that it can copy."""
    duplicate = copy.deepcopy if how == "deepcopy" else lambda x: pickle.loads(pickle.dumps(x))
    loader = dz.DataLoader(dz.datasets.Spiral(), 100)
    expect(f"the size of a batch from a new loader's {how}", len(next(duplicate(loader))[0]), 100)
    next(loader)
    twin = duplicate(loader)
    for which in ("second", "third"):
        got, right = next(twin)[0][:2], next(loader)[0][:2]
        expect(f"the start of the {which} batch, from a {how} made after the first", got, right)
    expect("next(copy, None) at the end", next(twin, None), None)


part(
    "accuracy",
    """
    Define `functions.accuracy(y, t)`. The variable y holds scores, as (rows, classes), and the
    array t an integer label for each row, as a vector or a column. Return the share of rows whose
    highest score is at their label, as a 0-d Variable with no creator.
    """,
    covers="accuracy",
    where={"functions/classification.py": "Add `accuracy`."},
)


@pytest.mark.snapshot_only
def test_accuracy_refuses_a_label_that_is_no_class(dz):
    with pytest.raises(ValueError, match="label 3"):
        dz.functions.accuracy(np.zeros((2, 3)), [0, 3])


@pytest.mark.parametrize("shape", [(4,), (4, 1)], ids=["vector", "column"])
def test_accuracy(dz, shape):
    """Compare each row's argmax with its own label. A column of labels must not broadcast."""
    scores = np.array([[0.2, 0.8, 0.0], [0.1, 0.9, 0.0], [0.8, 0.1, 0.1], [0.1, 0.2, 0.7]])
    got = dz.functions.accuracy(dz.Variable(scores), np.array([1, 2, 0, 2]).reshape(shape))
    wrong = {3: "That is the count, not the share.", 5 / 16: "Every row met every label."}
    expect("the accuracy of the answers [1, 1, 0, 2] for [1, 2, 0, 2]", got, 0.75, wrong=wrong)
    expect("its creator", got.creator, None)


part(
    "whole-batches",
    """
    Make loading faster, without changing what it gives.

    - Give `Compose`, `Normalize`, `Flatten`, `AsType` and `ToInt` a method `on_batch(samples)`,
      unless they have one. It transforms all the samples along axis 0, as calling the transform on
      each would. That of `Compose` uses the supplied `apply_to_batch` on each of its transforms.
    - If a data set holds two arrays and has no `__getitem__` of its own, let the loader index them
      once for a batch, and hand the results to `apply_to_batch`.
    """,
    covers="transforms/arrays.py",
    takes={"fetch": 5},
    where={
        "transforms/arrays.py": "Add the `on_batch` methods.",
        "dataloaders.py": "Take the short cut where you stack the samples.",
    },
    optional=True,
)


def test_a_batch_equals_its_samples_stacked(dz):
    """In a batch, axis 0 counts the samples, and a sample's own axes begin at 1."""
    T = dz.transforms

    class Reversed(T.Flatten):
        def __call__(self, x):
            return super().__call__(x)[::-1]

    transforms = {
        "Flatten": T.Flatten(),
        "a Normalize for each channel": T.Normalize([1, 2], [3, 4]),
        "a function": lambda x: x / x.max(),
        "a subclass of Flatten": Reversed(),
        "a Compose": T.Compose([T.ToFloat(), lambda x: x.T, T.Normalize(1, 2), T.Flatten()]),
    }
    data = np.arange(16, dtype=np.uint8).reshape(2, 2, 2, 2)
    for name, transform in transforms.items():
        dataset = dataset_of(dz, data, np.ones(2), transform=transform, target_transform=T.ToInt())
        x, t = first_batch(dz, dataset, 2)
        right = np.stack([dataset[0][0], dataset[1][0]])
        expect(f"a batch transformed by {name}", x, right)
        expect("its dtype", x.dtype, right.dtype)
        expect("the kind of dtype of its labels after ToInt", t.dtype.kind, "i")


def test_a_transform_with_on_batch_is_called_once_a_batch(dz):
    """The loader, and `Compose` after it, pass the whole batch to `apply_to_batch`."""
    sizes = []

    class Recorder:
        def __call__(self, x):
            return x

        def on_batch(self, samples):
            sizes.append(len(samples))
            return samples

    epoch(dz.DataLoader(numbers(dz, 10, transform=dz.transforms.Compose([Recorder()])), 4))
    expect("the sizes that on_batch was given, for 10 samples in fours", sizes, [4, 4, 2])


supply(
    "apply_to_batch",
    """
    `transforms.apply_to_batch(transform, samples)` calls the transform's `on_batch` if its own
    class defines one, and otherwise calls the transform on each sample.
    """,
)


def test_an_inherited_short_cut_is_not_taken(dz):
    """A subclass that changes `__call__` has not said what it does to a batch."""

    class Same:
        def on_batch(self, samples):
            return samples

    class Doubled(Same):
        def __call__(self, x):
            return 2 * x

    expect("[1, 2] through Doubled", dz.transforms.apply_to_batch(Doubled(), [1, 2]), [2, 4])
