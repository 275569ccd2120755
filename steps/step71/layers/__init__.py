"""Layers: functions that own their parameters. `from dezero import layers as L`."""

from .attention import CausalSelfAttention
from .base import Layer, random_weights
from .convolution import Conv2d, Deconv2d
from .dense import EmbedID, Linear
from .normalization import BatchNorm, LayerNorm
from .recurrent import LSTM, RNN
