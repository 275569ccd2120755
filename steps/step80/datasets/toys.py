"""Small data sets that come from a formula."""

import numpy as np

from ..core import Array
from .base import Dataset


def get_spiral(train: bool = True) -> tuple[Array, Array]:
    """Return 300 points on the three arms of a spiral, shuffled, and the arm of each."""
    rng = np.random.default_rng(1 if train else 2)  # our own, so the global one is left alone
    t = np.repeat(np.arange(3), 100)
    radius = np.tile(np.arange(100) / 100, 3)
    angle = 2 * np.pi * t / 3 + 4 * radius + rng.normal(0, 0.2, size=300)
    x = np.stack([radius * np.cos(angle), radius * np.sin(angle)], axis=1)
    order = rng.permutation(300)
    return x[order].astype(np.float32), t[order]


class Spiral(Dataset):
    """The points of `get_spiral`, as a data set."""

    def prepare(self) -> None:
        self.data, self.label = get_spiral(self.train)


class SinCurve(Dataset):
    """999 values, each labelled with the next: a noisy sine to train, and a cosine to test."""

    def prepare(self) -> None:
        angle = np.linspace(0, 2 * np.pi, 1000)
        noise = np.random.default_rng(3).uniform(-0.05, 0.05, size=1000)
        wave = np.sin(angle) + noise if self.train else np.cos(angle)
        column = wave.astype(np.float32).reshape(-1, 1)
        self.data, self.label = column[:-1], column[1:]
