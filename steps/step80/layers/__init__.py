"""Layers: functions that own their parameters. `from dezero import layers as L`."""

from .attention import CausalSelfAttention
from .base import Group, Layer, as_layer, random_weights
from .convolution import Conv1d, Conv2d, Deconv2d
from .dense import EmbedID, Linear
from .normalization import BatchNorm, GroupNorm, LayerNorm
from .recurrent import GRU, LSTM, RNN
