"""Serve a data set in mini-batches, and measure accuracy.

Define `DataLoader(dataset, batch_size, shuffle=True)` in `dataloaders`, and at the top level.
- A loop over it yields `(x, t)`: `dataset[i]` for a batch of indices, stacked into two arrays.
  Without labels, `t` is None. The last batch may be short, and `len(loader)` counts it.
- Every loop is a whole epoch, even after a `break`. With `shuffle`, each epoch draws a new order
  from `np.random`.
- `next(loader)` and `loader.next()` give one batch. After the last they raise StopIteration once,
  and then begin again. `reset()` makes them begin again at once.
- A `batch_size` below 1 raises a ValueError that names `batch_size`.

Define `functions.accuracy(y, t)`: the share of the rows of `y` whose highest score is at the label
in `t`, as a Variable with no creator. `t` may be a vector or a column.
"""

import numpy as np
import pytest

from dezero_steps.testing import expect


def dataset_of(dz, data, label=None, **options):
    class Given(dz.Dataset):
        def prepare(self):
            self.data, self.label = data, label

    return Given(**options)


def numbers(dz, size, **options):
    return dataset_of(dz, 10 * np.arange(size, dtype=np.float32), np.arange(size), **options)


def epoch(loader):
    return np.concatenate([t for _, t in loader])


@pytest.mark.parametrize("size, sizes", [(10, [4, 4, 2]), (8, [4, 4]), (3, [3]), (0, [])])
def test_the_last_batch_may_be_short(dz, size, sizes):
    """The number of batches is the number of samples over the batch size, rounded up."""
    loader = dz.DataLoader(numbers(dz, size), 4)
    expect(f"the batch sizes for {size} samples, 4 at a time", [len(x) for x, _ in loader], sizes)
    expect("len(loader)", len(loader), len(sizes))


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
    x, t = next(dz.DataLoader(numbers(dz, 30), 8))
    expect("a shuffled batch of samples that are ten times their labels", x, 10 * t)
    expect("the dtype of a batch of float32 samples", x.dtype, np.dtype(np.float32))


def test_a_seed_repeats_the_order(dz):
    """The order comes from `np.random`, so that one seed fixes a whole training run."""
    orders = []
    for _ in range(2):
        np.random.seed(3)
        orders.append(epoch(dz.DataLoader(numbers(dz, 30), 8)))
    expect("the order after the same seed", orders[1], orders[0])


def test_a_loop_after_a_break_is_a_whole_epoch(dz):
    """`__iter__` must start afresh, and not carry on from where the last loop stopped."""
    loader = dz.DataLoader(numbers(dz, 6), 2, shuffle=False)
    for _ in loader:
        break
    expect("the labels of the loop after a break", epoch(loader), np.arange(6))


def test_next_and_reset(dz):
    """`next` keeps its place between calls, and begins again after the end or a `reset`."""
    loader = dz.DataLoader(numbers(dz, 4), 2, shuffle=False)
    expect("the labels of next(loader)", next(loader)[1], [0, 1])
    expect("the labels of loader.next() after that", loader.next()[1], [2, 3])
    expect("next(loader, None) at the end", next(loader, None), None)
    expect("the labels of next(loader) after the end", next(loader)[1], [0, 1])
    loader.reset()
    expect("the labels of next(loader) after reset()", next(loader)[1], [0, 1])


def test_a_data_set_without_labels(dz):
    """The labels of such a batch are None, not an array of Nones."""
    x, t = next(dz.DataLoader(dataset_of(dz, np.arange(3.0)), 2, shuffle=False))
    expect("the first two samples of [0, 1, 2]", x, [0, 1])
    expect("their labels", t, None)


@pytest.mark.parametrize("batch_size", [0, -2])
def test_a_batch_size_below_one_is_refused(dz, batch_size):
    """A negative size would give an empty epoch. Raise a ValueError that names `batch_size`."""
    dataset = numbers(dz, 4)
    with pytest.raises(ValueError, match="batch_size"):
        dz.DataLoader(dataset, batch_size)


def test_a_batch_equals_its_samples_stacked(dz):
    """A transform is written for one sample. Given a whole batch, it would mix the samples up."""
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
        x, t = next(dz.DataLoader(dataset, 2, shuffle=False))
        right = np.stack([dataset[0][0], dataset[1][0]])
        expect(f"a batch transformed by {name}", x, right)
        expect("its dtype", x.dtype, right.dtype)
        expect("the kind of dtype of its labels after ToInt", t.dtype.kind, "i")


def test_a_data_sets_own_indexing_is_used(dz):
    """Reading `dataset.data` directly would skip a subclass's `__getitem__`."""

    class Negated(dz.Dataset):
        def prepare(self):
            self.data, self.label = np.array([1.0, 2.0]), np.array([0, 1])

        def __getitem__(self, index):
            return -self.data[index], self.label[index]

    x, _ = next(dz.DataLoader(Negated(), 2, shuffle=False))
    expect("a batch from a data set that negates [1, 2]", x, [-1, -2])


def test_a_batch_is_a_copy(dz):
    """A slice of the stored array is a view, through which a caller could damage the data."""
    dataset = numbers(dz, 3)
    x, _ = next(dz.DataLoader(dataset, 3, shuffle=False))
    x += 1
    expect("the stored [0, 10, 20] after a batch was changed", dataset.data, [0, 10, 20])


@pytest.mark.snapshot_only
def test_a_transform_with_on_batch_is_called_once_a_batch(dz):
    shapes = []

    class Recorder:
        def on_batch(self, samples):
            shapes.append(len(samples))
            return samples

    epoch(dz.DataLoader(numbers(dz, 10, transform=dz.transforms.Compose([Recorder()])), 4))
    expect("the sizes that on_batch was given", shapes, [4, 4, 2])


@pytest.mark.parametrize("shape", [(4,), (4, 1)], ids=["vector", "column"])
def test_accuracy(dz, shape):
    """Compare each row's argmax with its own label. A column of labels must not broadcast."""
    scores = np.array([[0.2, 0.8, 0.0], [0.1, 0.9, 0.0], [0.8, 0.1, 0.1], [0.1, 0.2, 0.7]])
    got = dz.functions.accuracy(dz.Variable(scores), np.array([1, 2, 0, 2]).reshape(shape))
    wrong = {3: "That is the count, not the share.", 5 / 16: "Every row met every label."}
    expect("the accuracy of the answers [1, 1, 0, 2] for [1, 2, 0, 2]", got, 0.75, wrong=wrong)
    expect("its creator", got.creator, None)


@pytest.mark.snapshot_only
def test_accuracy_refuses_a_label_that_is_no_class(dz):
    with pytest.raises(ValueError, match="label 3"):
        dz.functions.accuracy(np.zeros((2, 3)), [0, 3])
