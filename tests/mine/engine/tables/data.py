"""Data sets, transforms and the loader, which the package offers under three names."""

import numpy as np


def get_spiral(train=True):
    rng = np.random.default_rng(int(train))
    t, place = np.divmod(rng.permutation(300), 100)
    z = place / 100 * np.exp(1j * (2 * np.pi * t / 3 + place / 25 + rng.normal(0, 0.2, 300)))
    return np.float32([z.real, z.imag]).T, t


class Compose:
    def __init__(self, transforms):
        self.transforms = transforms

    def __call__(self, x):
        for transform in self.transforms:
            x = transform(x)
        return x


class Normalize:
    def __init__(self, mean=0, std=1):
        self.mean, self.std = mean, std

    def __call__(self, x):
        return ((x.T - self.mean) / self.std).T


class Dataset:
    def __init__(self, train=True, transform=None, target_transform=None):
        self.train, self.data, self.label = train, None, None
        self.changes = transform or Compose([]), target_transform or Compose([])
        self.prepare()

    def __len__(self):
        return len(self.data)

    def __getitem__(self, i):
        of_sample, of_label = self.changes
        return of_sample(self.data[i]), None if self.label is None else of_label(self.label[i])


class Spiral(Dataset):
    def prepare(self):
        self.data, self.label = get_spiral(self.train)


class DataLoader:
    def __init__(self, dataset, batch_size, shuffle=True):
        self.dataset, self.batch_size, self.shuffle = dataset, batch_size, shuffle
        self.reset()

    def __iter__(self):
        order = (np.random.permutation if self.shuffle else np.arange)(len(self.dataset))
        for start in range(0, len(order), self.batch_size):
            pairs = [self.dataset[i] for i in order[start : start + self.batch_size]]
            yield tuple(map(np.array, zip(*pairs)))

    def reset(self):
        self.epoch = iter(self)

    def next(self):
        batch = next(self.epoch, None)
        if batch is None:
            self.reset()
            raise StopIteration
        return batch

    __next__ = next
