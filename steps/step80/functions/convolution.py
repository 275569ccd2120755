"""Convolution and its transpose, as patches and a matrix product. Neither needs a backward."""

from ..core import Operand, Variable, as_input
from ..utils.windows import Size, Window, get_deconv_outsize, pair
from .linalg import linear
from .patches import Col2im, Im2col, im2col
from .shapes import expand_dims, flatten, reshape


def _check_channels(x: Variable, W: Variable, b: Operand | None, axis: int) -> None:
    """`axis` is where W has its input channels. The other of its first two has the outputs."""
    if x.ndim != 4 or W.ndim != 4 or x.shape[1] != W.shape[axis]:
        raise ValueError(f"images of shape {x.shape} do not fit filters of shape {W.shape}")
    if b is not None and as_input(b).size != W.shape[1 - axis]:
        raise ValueError(f"b of shape {as_input(b).shape} does not fit filters of shape {W.shape}")


def conv2d_simple(
    x: Operand, W: Operand, b: Operand | None = None, stride: Size = 1, pad: Size = 0
) -> Variable:
    """The same as `conv2d`, through the matrix that `im2col` gives. That costs one more copy."""
    x, W = as_input(x), as_input(W)
    _check_channels(x, W, b, axis=1)
    OH, OW = Window(W.shape[2:], stride, pad).out_size(x.shape)
    y = linear(im2col(x, W.shape[2:], stride, pad), flatten(W).T, b)
    return y.reshape(-1, OH, OW, len(W)).transpose(0, 3, 1, 2)


def conv2d(
    x: Operand, W: Operand, b: Operand | None = None, stride: Size = 1, pad: Size = 0
) -> Variable:
    """Slide filters W, shaped (out, in, KH, KW), over images x, shaped (N, in, H, W)."""
    x, W = as_input(x), as_input(W)
    _check_channels(x, W, b, axis=1)
    patches = Im2col(Window(W.shape[2:], stride, pad))(x)
    _, OH, OW, KH, KW, C = patches.shape
    # We reorder the filters to suit the patches, since they are far the smaller of the two.
    filters = W.transpose(2, 3, 1, 0).reshape(KH * KW * C, -1)
    rows = patches.reshape(-1, KH * KW * C)
    rows.needs_grad = x.needs_grad  # spares the first layer a gradient that nobody wants
    return linear(rows, filters, b).reshape(-1, OH, OW, len(W)).transpose(0, 3, 1, 2)


def conv1d(
    x: Operand, W: Operand, b: Operand | None = None, stride: int = 1, pad: int = 0
) -> Variable:
    """Slide filters W, shaped (out, in, K), along sequences x, shaped (N, in, length)."""
    x, W = as_input(x), as_input(W)
    if x.ndim != 3 or W.ndim != 3 or x.shape[1] != W.shape[1]:
        raise ValueError(f"sequences of shape {x.shape} do not fit filters of shape {W.shape}")
    # A sequence is an image one pixel high.
    return conv2d(expand_dims(x, 2), expand_dims(W, 2), b, (1, stride), (0, pad)).squeeze(2)


def deconv2d(
    x: Operand,
    W: Operand,
    b: Operand | None = None,
    stride: Size = 1,
    pad: Size = 0,
    outsize: Size | None = None,
) -> Variable:
    """Stamp filters W, shaped (in, out, KH, KW), onto new images: one stamp for each pixel of x.

    With a stride, several sizes of image fit x. `outsize` picks one, and the default is the least.
    """
    x, W = as_input(x), as_input(W)
    _check_channels(x, W, b, axis=0)
    window = Window(W.shape[2:], stride, pad)
    if outsize is None:
        outsize = tuple(
            map(get_deconv_outsize, x.shape[2:], window.kernel, window.stride, window.pad)
        )
    shape = (x.shape[0], W.shape[1], *pair(outsize))
    if min(shape[2:]) < 1 or window.out_size(shape) != x.shape[2:]:
        raise ValueError(f"outsize {outsize} does not fit images of shape {x.shape}")

    pixels = x.transpose(0, 2, 3, 1).reshape(-1, len(W))
    stamps = pixels @ flatten(W.transpose(0, 2, 3, 1))
    y = Col2im(window, shape)(stamps.reshape(-1, *x.shape[2:], *window.kernel, W.shape[1]))
    return y if b is None else y + reshape(b, (-1, 1, 1))
