"""Loaders, data sets, transforms and optimisers, through `pickle` and `deepcopy`."""

import copy
import itertools
import pickle

import numpy as np
import pytest
from PIL import Image

from tests.framework.harness import on_steps

PAIRS = [(float(i), i) for i in range(11)]


@pytest.fixture(params=["pickle", "deepcopy"])
def clone(request):
    return copy.deepcopy if request.param == "deepcopy" else lambda x: pickle.loads(pickle.dumps(x))


def labels(batches):
    return [t.tolist() for _, t in batches]


def rest(loader):
    """What `next` has left to give of this epoch."""
    return labels(iter(loader.next, None))


@on_steps(50)
@pytest.mark.parametrize("taken", range(5))
def test_a_loader_and_its_copy_go_on_as_if_nothing_had_happened(dz, clone, taken):
    random = np.random.RandomState(0)
    first, second = [
        [p.tolist() for p in np.split(random.permutation(11), [3, 6, 9])] for _ in "12"
    ]
    loader = dz.DataLoader(PAIRS, 3)
    assert labels(next(loader) for _ in range(taken)) == first[:taken]
    twin, state = clone(clone(loader)), np.random.get_state()
    for each in (twin, loader):
        np.random.set_state(state)
        assert [rest(each), rest(each)] == [first[taken:], second]


@on_steps(50)
def test_making_and_copying_a_loader_draws_no_random_number(dz, clone):
    clone(iter(clone(dz.DataLoader(PAIRS, 3))))
    assert np.random.random() == np.random.RandomState(0).random()


@on_steps(50)
def test_the_place_of_a_loop_is_copied_with_its_iterator(dz, clone):
    epoch = iter(dz.DataLoader(PAIRS, 4, shuffle=False))
    next(epoch)
    assert labels(clone(epoch)) == labels(epoch) == [[4, 5, 6, 7], [8, 9, 10]]


@on_steps(60)
def test_a_sequence_goes_on_from_the_same_place(dz, clone):
    loader = dz.SeqDataLoader(PAIRS, 3)
    next(loader)
    assert rest(clone(loader)) == rest(loader) == [[1, 4, 7], [2, 5, 8]]


@on_steps(50)
def test_next_follows_a_subclass_and_plans_no_further_than_it_must(dz):
    planned = []

    class Doubled(dz.DataLoader):
        def plan_epoch(self):
            for row in range(11):
                planned.append(row)
                yield np.array([row])

        def __iter__(self):
            return ((x, 2 * t) for x, t in super().__iter__())

    loader = Doubled(PAIRS, 1)
    assert labels(next(loader) for _ in range(3)) == [[0], [2], [4]]
    assert planned == [0, 1, 2]


@on_steps(50)
def test_max_iter_and_data_size_can_be_read_and_set(dz):
    loader = dz.DataLoader(PAIRS, 3)
    assert (loader.data_size, loader.max_iter) == (11, 4)
    loader.max_iter = 2
    assert loader.max_iter == 2


@on_steps(60)
def test_max_iter_counts_the_batches_of_a_sequence(dz):
    loader = dz.SeqDataLoader(PAIRS, 3)
    assert (loader.data_size, loader.max_iter) == (11, len(list(loader)))


@on_steps()
@pytest.mark.parametrize("name", ["Spiral", "SinCurve"])
def test_a_data_set_with_its_transforms(dz, clone, name):
    T = dz.transforms
    chain = T.Compose([T.Flatten(), T.ToFloat(), T.Normalize(1, 2)])
    dataset = getattr(dz.datasets, name)(transform=chain, target_transform=T.ToInt())
    np.testing.assert_equal(
        list(itertools.islice(clone(dataset), 9)), [dataset[i] for i in range(9)]
    )


@on_steps()
def test_the_transforms_of_photos(dz, clone):
    T = dz.transforms
    steps = [T.Convert("BGR"), T.Resize(6), T.CenterCrop(4), T.RandomHorizontalFlip(), T.ToArray()]
    chain = T.Compose([*steps, T.ToPIL(), T.ToArray()])
    photo = Image.fromarray(np.random.randint(256, size=(8, 8, 3), dtype=np.uint8))
    results = []
    for each in (chain, clone(chain)):
        np.random.seed(1)
        results.append(each(photo))
    np.testing.assert_equal(*results)


@on_steps()
@pytest.mark.parametrize("name", ["SGD", "MomentumSGD", "AdaGrad", "AdaDelta", "Adam"])
def test_an_optimiser_trains_its_own_model_on_from_the_same_place(dz, clone, name):
    x = np.random.randn(5, 2)

    def train(optimizer):
        for _ in range(2):
            optimizer.target.cleargrads()
            dz.functions.sum(optimizer.target(x) ** 2).backward()
            optimizer.update()
        return optimizer.target(x).data

    optimizer = getattr(dz.optimizers, name)().setup(dz.models.MLP((3, 1)))
    optimizer.add_hook(dz.optimizers.WeightDecay(0.1))
    optimizer.add_hook(dz.optimizers.ClipGrad(1.0))
    optimizer.add_hook(dz.optimizers.FreezeParam(optimizer.target.l1))
    train(optimizer)
    twin = clone(optimizer)
    np.testing.assert_equal(train(twin), train(optimizer))
