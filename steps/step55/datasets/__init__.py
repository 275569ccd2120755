"""Data to learn from."""

from .base import Dataset
from .mnist import MNIST, FashionMNIST
from .toys import Spiral, get_spiral
