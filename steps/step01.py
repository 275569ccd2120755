"""A deep learning framework, built from NumPy."""

import numpy as np

Array = np.ndarray


class Variable:
    """A box for an array."""

    def __init__(self, data: Array) -> None:
        self.data = data
