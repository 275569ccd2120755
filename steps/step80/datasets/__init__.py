"""Data to learn from."""

from .base import Dataset
from .folders import ImageFolder, read_picture
from .mnist import MNIST, FashionMNIST
from .photos import CIFAR10, CIFAR100, ImageNet
from .subsets import ArrayDataset, Subset, split
from .text import Shakespear
from .toys import SinCurve, Spiral, get_spiral
