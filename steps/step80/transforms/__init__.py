"""Transforms: what is done to each sample on its way out of a data set."""

from .arrays import AsType, Compose, Flatten, Normalize, ToFloat, ToInt, apply_to_batch
from .images import (
    CenterCrop,
    Convert,
    Fit,
    RandomCrop,
    RandomHorizontalFlip,
    Resize,
    ToArray,
    ToPIL,
    upright_rgb,
)
