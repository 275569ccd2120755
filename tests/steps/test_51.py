"""Add the ReLU activations, and data sets of real images.

In `functions`, keeping the dtype, and differentiable to any order:
- `relu(x)` is max(x, 0). Its slope at 0 is 0.
- `leaky_relu(x, slope=0.2)` is x where x > 0, and slope * x elsewhere.

In `datasets`, `MNIST` and `FashionMNIST`, each `(train=True, transform=..., target_transform=None,
folder=None)`, with a static method `labels()` that gives a dict from class number to name.
- `folder` holds train-images-idx3-ubyte.gz and train-labels-idx1-ubyte.gz, and the same with t10k
  in place of train for the test set. A missing file raises a FileNotFoundError.
- Each is gzipped: the bytes 0, 0, 8 and the number of axes, then the length of each axis as a
  big-endian 4-byte integer, then one byte for each element.
- By default a sample is 784 float32 values, the bytes over 255. With `transform=None` it is the
  bytes, shaped (1, 28, 28). Labels are integers.

Without `folder`, the files come from `utils.get_file(url, file_name=None)`, which downloads a file
once and returns its path. These tests download nothing.
"""

import gzip
import struct

import numpy as np
import pytest

from dezero_steps.testing import expect

PIXELS = (np.arange(3 * 28 * 28) % 256).astype(np.uint8).reshape(3, 28, 28)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("idx")
    arrays = {
        "train-images-idx3": PIXELS[:2],
        "train-labels-idx1": np.uint8([9, 4]),
        "t10k-images-idx3": PIXELS[2:],
        "t10k-labels-idx1": np.uint8([7]),
    }
    for name, array in arrays.items():
        header = struct.pack(f">4B{array.ndim}I", 0, 0, 8, array.ndim, *array.shape)
        (path / f"{name}-ubyte.gz").write_bytes(gzip.compress(header + array.tobytes()))
    return path


def test_relu(dz):
    """The gradient that arrives passes where the input was above 0, and nowhere else."""
    x = dz.Variable(np.array([-2.0, 0.0, 5.0]))
    y = dz.functions.relu(x)
    (3 * y).backward()
    expect("relu([-2, 0, 5])", y, [0, 0, 5])
    wrong = {(0, 3, 3): "The slope at 0 is 0.", (0, 0, 1): "The mask was not multiplied by gy."}
    expect("the gradient of 3 * relu(x) there", x.grad, [0, 0, 3], wrong=wrong)
    expect("x afterwards", x, [-2, 0, 5])


@pytest.mark.parametrize("options, slope", [({}, 0.2), ({"slope": 0.5}, 0.5), ({"slope": 2}, 2)])
def test_leaky_relu(dz, options, slope):
    """Choose by the sign of x: max(x, slope * x) is wrong for a slope above 1."""
    x = dz.Variable(np.array([-2.0, 0.0, 5.0]))
    y = dz.functions.leaky_relu(x, **options)
    (3 * y).backward()
    expect(f"leaky_relu([-2, 0, 5]) with slope {slope}", y, [-2 * slope, 0, 5])
    expect("the gradient of three times that", x.grad, [3 * slope, 3 * slope, 3])


@pytest.mark.parametrize("name, value, slope", [("relu", 0, 0), ("leaky_relu", -0.4, 0.2)])
def test_a_single_number(dz, name, value, slope):
    """Arithmetic on a 0-d array gives a scalar, so `y[mask] = ...` fails. Use `np.where`."""
    x = dz.Variable(np.array(-2.0))
    y = getattr(dz.functions, name)(x)
    y.backward()
    expect(f"{name}(-2)", y, value)
    expect("its gradient", x.grad, slope)


@pytest.mark.parametrize("name", ["relu", "leaky_relu"])
def test_float32_stays_float32(dz, name):
    """A mask of float64 numbers turns a float32 network into a float64 one."""
    x = dz.Variable(np.float32([-1, 2]))
    y = getattr(dz.functions, name)(x)
    y.backward()
    expect(f"the dtype of {name} of float32", y.dtype, np.dtype(np.float32))
    expect("the dtype of its gradient", x.grad.dtype, np.dtype(np.float32))


@pytest.mark.parametrize("name, right", [("relu", [0, 2]), ("leaky_relu", [0.08, 2])])
def test_a_second_derivative_passes_through(dz, name, right):
    """`backward` must multiply the Variable `gy`. Using `gy.data` cuts the backward graph."""
    x = dz.Variable(np.array([-1.0, 3.0]))
    (getattr(dz.functions, name)(x) ** 2).backward(create_graph=True)
    gx = x.grad
    x.cleargrad()
    gx.backward()
    expect(f"the second derivative of {name}(x)² at [-1, 3]", x.grad, right)


@pytest.mark.parametrize("name", ["MNIST", "FashionMNIST"])
def test_a_sample_is_a_vector_from_0_to_1(dz, name, folder):
    """The pixels begin after a header of 16 bytes, and the labels after one of 8."""
    dataset = getattr(dz.datasets, name)(folder=folder)
    x, t = dataset[1]
    expect("the length of a training set of two images", len(dataset), 2)
    expect("the shape of a sample", x.shape, (784,))
    expect("its dtype", x.dtype, np.dtype(np.float32))
    expect("a sample whose bytes run 16, 17, ...", x, PIXELS[1].ravel() / 255)
    expect("label 1 of [9, 4]", t, 4)


def test_the_test_set_untransformed(dz, folder):
    """`train=False` reads the t10k files, and `transform=None` must not mean the default."""
    x, t = dz.datasets.MNIST(train=False, transform=None, folder=folder)[0]
    expect("the shape of an untransformed sample", x.shape, (1, 28, 28))
    expect("its dtype", x.dtype, np.dtype(np.uint8))
    expect("its pixels", x, PIXELS[2:])
    expect("its label", t, 7)


def test_a_batch_of_images_fits_a_network(dz, folder):
    """The loss needs labels that are integers, and a linear layer needs flat samples."""
    x, t = next(dz.DataLoader(dz.datasets.FashionMNIST(folder=folder), 2))
    model = dz.models.MLP((4, 10), activation=dz.functions.relu)
    dz.functions.softmax_cross_entropy(model(x), t).backward()
    expect("the shape of the first layer's gradient", model.l0.W.grad.shape, (784, 4))


def test_a_missing_file_is_reported(dz, folder):
    """When the user names a folder, a file that it lacks raises a FileNotFoundError."""
    with pytest.raises(FileNotFoundError):
        dz.datasets.MNIST(folder=folder / "elsewhere")


def test_the_classes_have_names(dz):
    """`labels()` is called on the class, and maps each of 0 to 9 to a name."""
    for dataset in (dz.datasets.MNIST, dz.datasets.FashionMNIST):
        expect(f"the keys of {dataset.__name__}.labels()", sorted(dataset.labels()), np.arange(10))


@pytest.mark.snapshot_only
def test_the_names_are_the_published_ones(dz):
    expect("MNIST's class 3", dz.datasets.MNIST.labels()[3], "3")
    expect("Fashion-MNIST's class 9", dz.datasets.FashionMNIST.labels()[9], "Ankle boot")
