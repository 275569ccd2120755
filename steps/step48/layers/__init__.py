"""Layers: functions that own their parameters. `from dezero import layers as L`."""

from .base import Layer, random_weights
from .dense import Linear
