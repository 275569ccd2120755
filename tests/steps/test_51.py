"""Add the ReLU activations, in `functions`. The data sets of real images are supplied."""

import gzip
import struct

import numpy as np
import pytest

from dezero_steps.testing import expect, part, supply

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


def second_derivative_of_square(dz, name, right):
    x = dz.Variable(np.array([-1.0, 3.0]))
    (getattr(dz.functions, name)(x) ** 2).backward(create_graph=True)
    gx = x.grad
    x.cleargrad()
    gx.backward()
    expect(f"the second derivative of {name}(x)² at [-1, 3]", x.grad, right)


def single_float32(dz, name, value, slope):
    x = dz.Variable(np.array(-2, np.float32))
    y = getattr(dz.functions, name)(x)
    y.backward()
    expect(f"{name} of a 0-d float32 -2", y, value)
    expect("its dtype", y.dtype, np.dtype(np.float32))
    expect("its gradient", x.grad, slope)
    expect("the dtype of its gradient", x.grad.dtype, np.dtype(np.float32))


def slope_of_root(dz, activation):
    x = dz.Variable(np.array([-4.0, 9.0]))
    with np.errstate(all="ignore"):  # the root's own slope at 0 is infinite
        (activation(x) ** 0.5).backward()
    return x.grad


part(
    "relu",
    """
    Define `relu(x)`: max(x, 0), in a new array. The gradient passes where x > 0, and is 0
    elsewhere, also at 0. The backward pass must itself be differentiable.
    """,
    covers="ReLU relu",
    where={"functions/activations.py": "Add `relu` and its class."},
    extra="""
    - A 0-d input works, and float32 stays float32, in the gradient too.
    - Where x <= 0 the gradient is 0 even if an infinite one arrives, so `relu(x) ** 0.5` has the
      slope 0 at -4, and not nan. Step 47's `keep(gy, mask)` selects without multiplying.
    """,
)


def test_relu(dz):
    """The gradient that arrives passes where the input was above 0, and nowhere else."""
    x = dz.Variable(np.array([-2.0, 0.0, 5.0]))
    y = dz.functions.relu(x)
    (3 * y).backward()
    expect("relu([-2, 0, 5])", y, [0, 0, 5])
    wrong = {(0, 3, 3): "The slope at 0 is 0.", (0, 0, 1): "That is the mask alone, without gy."}
    expect("the gradient of 3 * relu(x) there", x.grad, [0, 0, 3], wrong=wrong)
    expect("x afterwards", x, [-2, 0, 5])


def test_a_second_derivative_passes_through_relu(dz):
    """`backward` must work on the Variable `gy`. Using `gy.data` cuts the backward graph."""
    second_derivative_of_square(dz, "relu", [0, 2])


@pytest.mark.extra
def test_relu_of_a_single_float32(dz):
    """A mask of float64 numbers turns a float32 network into a float64 one."""
    single_float32(dz, "relu", 0, 0)


@pytest.mark.extra
def test_relu_stops_an_infinite_gradient(dz):
    """Infinity times 0 is nan, so a mask must select and not multiply."""
    got = slope_of_root(dz, dz.functions.relu)
    expect("the gradient of relu(x) ** 0.5 at [-4, 9]", got, [0, 1 / 6])


part(
    "leaky-relu",
    """
    Define `leaky_relu(x, slope=0.2)`: x where x > 0, and slope times x elsewhere, for any slope.
    At 0 its derivative is `slope`. The backward pass must itself be differentiable.
    """,
    covers="LeakyReLU leaky_relu",
    where={"functions/activations.py": "Add `leaky_relu` and its class."},
    extra="""
    - A 0-d input works, and float32 stays float32, in the gradient too.
    - An infinite gradient never turns into nan. With a slope of 0, it stops where x <= 0.
    """,
)


@pytest.mark.parametrize("options, slope", [({}, 0.2), ({"slope": 0.5}, 0.5), ({"slope": 2}, 2)])
def test_leaky_relu(dz, options, slope):
    """Choose by the sign of x: max(x, slope * x) is wrong for a slope above 1."""
    x = dz.Variable(np.array([-2.0, 0.0, 5.0]))
    y = dz.functions.leaky_relu(x, **options)
    (3 * y).backward()
    expect(f"leaky_relu([-2, 0, 5]) with slope {slope}", y, [-2 * slope, 0, 5])
    expect("the gradient of three times that", x.grad, [3 * slope, 3 * slope, 3])


def test_a_second_derivative_passes_through_leaky_relu(dz):
    """`backward` must work on the Variable `gy`. Using `gy.data` cuts the backward graph."""
    second_derivative_of_square(dz, "leaky_relu", [0.08, 2])


@pytest.mark.extra
def test_leaky_relu_of_a_single_float32(dz):
    """Arithmetic on a 0-d array gives a scalar, so `y[mask] = ...` fails. `np.where` does not."""
    single_float32(dz, "leaky_relu", -0.4, 0.2)


@pytest.mark.extra
def test_leaky_relu_makes_no_nan_of_an_infinite_gradient(dz):
    """Infinity times 0 is nan, whether the 0 is in a mask or is the slope."""
    got = slope_of_root(dz, lambda x: dz.functions.leaky_relu(x, 0))
    expect("the gradient of leaky_relu(x, 0) ** 0.5 at [-4, 9]", got, [0, 1 / 6])
    x = dz.Variable(np.array([-4.0, 9.0]))
    with np.errstate(all="ignore"):
        (dz.functions.leaky_relu(x) * np.full(2, np.inf)).backward()
    expect("the gradient of leaky_relu(x) * inf there", x.grad, [np.inf, np.inf])


supply(
    "datasets/mnist.py utils/download.py",
    """
    - `datasets.MNIST` and `datasets.FashionMNIST`, each `(train=True, transform=...,
      target_transform=None, folder=None)`, are subclasses of your `Dataset`. A sample is 784
      float32 values from 0 to 1, or with `transform=None` bytes shaped (1, 28, 28). `labels()`
      names the classes. The four IDX files come from `folder`, or else from a download.
    - `utils.get_file(url, file_name=None, checksum=None)` downloads a file once, and returns its
      path. These tests download nothing.
    """,
)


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
