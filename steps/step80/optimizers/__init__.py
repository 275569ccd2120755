"""Optimisers: rules that move parameters against their gradients."""

from .base import SGD, Optimizer
from .hooks import ClipGrad, FreezeParam, WeightDecay
from .rules import AdaDelta, AdaGrad, Adam, AdamW, MomentumSGD, RMSprop
