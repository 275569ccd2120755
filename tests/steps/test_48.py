"""Make a spiral to classify, in a new module `datasets`, which the package imports."""

import numpy as np
import pytest

from dezero_steps.testing import expect, part

part(
    "spiral",
    """
    Define `datasets.get_spiral(train=True)`. It returns `(x, t)`: 300 float32 points, shaped
    (300, 2), and their 300 integer labels, 100 each of 0, 1 and 2, in a shuffled order.

    - The points of arm k lie at the radii 0, 0.01, ..., 0.99, and at the angle 2πk/3 + 4 radius,
      plus normal noise of deviation 0.2. A point is (radius cos(angle), radius sin(angle)).
    - Each call gives the same points. With `train=False`, the noise is different.
    """,
    covers="datasets/toys.py",
    where={"datasets/toys.py": "Make the file, with `get_spiral`."},
    extra="""
    - The arms lie exactly where the formula puts them. Any three separate arms pass without this.
    - NumPy's global generator is left alone: use your own, `np.random.default_rng(seed)`.
    """,
)


@pytest.mark.parametrize("train", [True, False])
def test_shapes_and_types(dz, train):
    """Points are float32, like a layer's weights, and labels are integers, not one-hot rows."""
    x, t = dz.datasets.get_spiral(train)
    expect("the shape of the points", x.shape, (300, 2))
    expect("the dtype of the points", x.dtype, np.dtype(np.float32))
    expect("the shape of the labels", t.shape, (300,))
    expect("whether the labels are integers", t.dtype.kind in "iu", True)
    expect("the number of points on each arm", np.bincount(t), [100, 100, 100])


@pytest.mark.parametrize("train", [True, False])
def test_neighbours_share_a_label(dz, train):
    """Points and labels must be shuffled by one and the same permutation."""
    x, t = dz.datasets.get_spiral(train)
    distances = np.linalg.norm(x[:, None] - x, axis=2)
    np.fill_diagonal(distances, np.inf)
    share = np.mean(t[distances.argmin(axis=1)] == t)
    expect("the share of points whose nearest neighbour has their label", share, 1, atol=0.15)


@pytest.mark.parametrize("train", [True, False])
@pytest.mark.extra
def test_each_point_lies_on_the_arm_of_its_label(dz, train):
    """The angle runs from the first axis towards the second, so the cosine comes first."""
    x, t = dz.datasets.get_spiral(train)
    z = x[:, 0] + 1j * x[:, 1]
    for arm in range(3):
        radii = np.sort(abs(z[t == arm]))
        expect(f"the sorted radii of arm {arm}", radii, np.arange(100) / 100, atol=1e-6)
    noise = np.angle(z * np.exp(-1j * (2 * np.pi * t / 3 + 4 * abs(z))))[abs(z) > 0]
    expect(
        "the typical angle between a point and its arm", np.mean(noise**2) ** 0.5, 0.2, atol=0.05
    )


def test_the_points_are_shuffled(dz):
    """In sorted data, a batch of neighbouring rows would hold only one class."""
    _, t = dz.datasets.get_spiral()
    expect("the classes among the first 50 points", np.unique(t[:50]), [0, 1, 2])


def test_the_points_are_repeatable_and_the_test_points_are_new(dz):
    """Use one fixed seed for the training points, and another for the test points."""
    x, _ = dz.datasets.get_spiral()
    again, other = dz.datasets.get_spiral(train=True)[0], dz.datasets.get_spiral(train=False)[0]
    expect("whether two calls give the same points", np.array_equal(x, again), True)
    shared = set(map(tuple, x)) & set(map(tuple, other)) - {(0, 0)}
    expect("the number of test points, off the centre, that are training points", len(shared), 0)


@pytest.mark.extra
def test_the_global_generator_is_left_alone(dz):
    """Seeding or drawing from `np.random` changes the weights of any model that is made later."""
    np.random.seed(7)
    right = np.random.rand()
    np.random.seed(7)
    dz.datasets.get_spiral()
    expect("np.random.rand() after seed(7) and get_spiral()", np.random.rand(), right)


def test_a_few_batches_beat_guessing(dz):
    """The model, the loss and the optimiser must work together on float32 points."""
    x, t = dz.datasets.get_spiral()
    np.random.seed(0)
    model = dz.models.MLP((3,))
    optimizer = dz.optimizers.SGD(lr=1.0).setup(model)
    for rows in np.tile(np.arange(300), 2).reshape(-1, 30):
        model.cleargrads()
        dz.functions.softmax_cross_entropy(model(x[rows]), t[rows]).backward()
        optimizer.update()
    loss = dz.functions.softmax_cross_entropy(model(x), t)
    expect("whether 20 updates take the loss from about log 3 to below 1", loss.data < 1, True)
