"""Data to learn from."""

from .base import Dataset
from .mnist import MNIST, FashionMNIST
from .photos import CIFAR10, CIFAR100, ImageNet
from .text import Shakespear
from .toys import SinCurve, Spiral, get_spiral
