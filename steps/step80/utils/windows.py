"""The geometry of a window that slides over a batch of images, shaped (N, C, H, W)."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..core import Array

Size = int | Sequence[int]  # one number for both directions, or the height and then the width


def pair(x: Size) -> tuple[int, int]:
    """Turn one number into two."""
    if isinstance(x, (int, np.integer)):
        return x, x
    if not isinstance(x, Sequence) or len(x) != 2:
        raise ValueError(f"expected a whole number or a pair of them, but got {x!r}")
    return x[0], x[1]


def get_conv_outsize(input_size: int, kernel_size: int, stride: int, pad: int) -> int:
    """Count the places where a window fits along one direction."""
    return (input_size + 2 * pad - kernel_size) // stride + 1


def get_deconv_outsize(size: int, k: int, s: int, p: int) -> int:
    """The smallest input in which a window k, with stride s and padding p, fits `size` times."""
    return s * (size - 1) + k - 2 * p


class Window:
    """A kernel size, a stride and a padding, each for both directions."""

    def __init__(self, kernel_size: Size, stride: Size, pad: Size) -> None:
        self.kernel, self.stride, self.pad = pair(kernel_size), pair(stride), pair(pad)
        for name, sizes, least in [
            ("kernel_size", self.kernel, 1),
            ("stride", self.stride, 1),
            ("pad", self.pad, 0),
        ]:
            if min(sizes) < least:
                raise ValueError(f"{name} must be at least {least}, but is {sizes}")

    def out_size(self, shape: Sequence[int]) -> tuple[int, ...]:
        """Count the window's places down and across images of this shape."""
        if len(shape) != 4:
            raise ValueError(f"images must have shape (N, C, H, W), not {shape}")
        sizes = tuple(map(get_conv_outsize, shape[2:], self.kernel, self.stride, self.pad))
        if min(sizes) < 1:
            raise ValueError(
                f"kernel_size {self.kernel} exceeds an image of {shape[2:]} with pad {self.pad}"
            )
        return sizes

    def canvas(self, like: Array, shape: Sequence[int], fill: float = 0) -> tuple[Array, Array]:
        """Make blank images with padding round them. Return the whole, and a view of the inside.

        In memory a pixel's channels lie side by side, so that copying a patch moves long runs.
        """
        (N, C, H, W), (PH, PW) = shape, self.pad
        whole = np.full_like(like, fill, shape=(N, H + 2 * PH, W + 2 * PW, C), order="C")
        whole = whole.transpose(0, 3, 1, 2)
        return whole, whole[:, :, PH : PH + H, PW : PW + W]

    def padded(self, x: Array, fill: float = 0) -> Array:
        """Surround the images with `fill`."""
        if self.pad == (0, 0):
            return x
        whole, inside = self.canvas(x, x.shape, fill)
        inside[...] = x
        return whole

    def views(self, padded: Array) -> Iterator[tuple[int, int, Array]]:
        """For each cell (i, j) of the window, yield a view of every pixel that it covers."""
        (KH, KW), (SH, SW), (H, W) = self.kernel, self.stride, padded.shape[2:]
        for i, j in np.ndindex(KH, KW):
            yield i, j, padded[:, :, i : H - KH + 1 + i : SH, j : W - KW + 1 + j : SW]
