"""Cut images of shape (N, C, H, W) into patches, so that convolution becomes a matrix product."""

import numpy as np
import pytest

from dezero_steps.testing import expect, part

IMAGE = np.arange(12.0).reshape(1, 1, 3, 4)
COPIES = np.array([[[[1, 2, 2, 1], [2, 4, 4, 2], [1, 2, 2, 1]]]])

part(
    "sizes",
    """
    In `utils`:

    - `get_conv_outsize(input_size, kernel_size, stride, pad)` counts the places where a window fits
      along one direction: (input_size + 2 pad - kernel_size) // stride + 1.
    - `get_deconv_outsize(size, k, s, p)` is the smallest input that has `size` places:
      s (size - 1) + k - 2 p.
    - `pair(x)` makes the tuple (x, x) of a whole number, and leaves a tuple of two as it is.
    """,
    covers="utils/windows.py",
    where={
        "utils/windows.py": "Make the file, with the three functions. The course also starts a "
        "class Window here, which holds the three pairs and counts the places."
    },
)


@pytest.mark.parametrize("k, s, p, places", [(3, 1, 0, 26), (3, 1, 1, 28), (3, 2, 1, 14)])
def test_output_sizes(dz, k, s, p, places):
    """Padding goes on both sides, and a last move that does not fit is not made."""
    got = dz.utils.get_conv_outsize(28, k, s, p)
    expect(f"places in 28 pixels for kernel {k}, stride {s}, pad {p}", got, places)


def test_sizes_in_reverse_and_in_pairs(dz):
    """Both 27 and 28 pixels give 14 places here, and the reverse formula picks the smaller."""
    expect("get_deconv_outsize(14, 3, 2, 1)", dz.utils.get_deconv_outsize(14, 3, 2, 1), 27)
    expect("pair(3)", dz.utils.pair(3), (3, 3))
    expect("pair((2, 5))", dz.utils.pair((2, 5)), (2, 5))


part(
    "im2col",
    """
    Define `functions.im2col(x, kernel_size, stride=1, pad=0, to_matrix=True)`, for now only
    forward. Each of the three sizes is a number or a pair, height first: (KH, KW), (SH, SW) and
    (PH, PW). x is a variable or an array, and the result is a variable of its dtype.

    1. Put PH rows of zeros above and below each image, and PW columns on either side.
    2. The window fits in OH places down and OW across. Its cell (i, j) visits these pixels, of
       shape (N, C, OH, OW):

           padded[:, :, i : i + SH * OH : SH, j : j + SW * OW : SW]

    3. Gather the slices in an array (N, C, KH, KW, OH, OW). That is the result if not `to_matrix`.
    4. For a matrix, transpose it to (N, OH, OW, C, KH, KW), and reshape that to (N·OH·OW, C·KH·KW).
    """,
    covers="Window.canvas Window.padded Window.views Im2col im2col",
    where={
        "functions/patches.py": "Make the file, with `im2col` and its class.",
        "utils/windows.py": "The course pads and slices here, since pooling will do the same.",
    },
    extra="""
    A kernel larger than the padded image, a stride below 1 or a negative pad is a ValueError that
    names the argument.
    """,
)


def test_a_matrix_product_convolves(dz):
    """Each row is one patch in reading order, and the rows follow the places in reading order."""
    rows = dz.functions.im2col(IMAGE, 2)
    expect("the second 2×2 patch of 0 to 11 in 3×4", rows.data[1], [1, 2, 5, 6])
    expect("the rows times (1, 0, 0, 2)", rows.data @ [1, 0, 0, 2], [10, 13, 16, 22, 25, 28])


def test_both_layouts_with_unequal_sizes(dz):
    """Pairs give the height first, and within a row the channel changes most slowly."""
    x = np.arange(1, 121, dtype=np.float32).reshape(2, 3, 4, 5)
    padded = np.pad(x, [(0, 0), (0, 0), (1, 1), (0, 0)])
    right = np.array(
        [[padded[..., i : i + 3, j : j + 2] for j in range(4)] for i in (0, 2)]
    )  # OH, OW, N, C, KH, KW
    settings = (3, 2), (2, 1), (1, 0)
    rows = dz.functions.im2col(x, *settings)
    expect("the matrix", rows, right.transpose(2, 0, 1, 3, 4, 5).reshape(16, 18))
    expect("its dtype for float32", rows.dtype, x.dtype)
    patches = dz.functions.im2col(x, *settings, to_matrix=False)
    expect("the patches with to_matrix=False", patches, right.transpose(2, 3, 4, 5, 0, 1))


@pytest.mark.extra
@pytest.mark.parametrize("name, value", [("kernel_size", 4), ("stride", 0), ("pad", -1)])
def test_an_impossible_window_is_named(dz, name, value):
    """Check the sizes first: NumPy would give an empty result or an obscure error."""
    with pytest.raises(ValueError, match=name):
        dz.functions.im2col(IMAGE, **{"kernel_size": 1, name: value})


part(
    "col2im",
    """
    - Define `functions.col2im(x, input_shape, kernel_size, stride=1, pad=0, to_matrix=True)`. x is
      a variable or an array, laid out as `im2col` gives it for images of `input_shape`. Undo the
      reshape and the transpose, add each cell's entries into the same slice of padded zeros, and
      return those without the padding.
    - Make each of the two functions the other's backward, so that second derivatives work.
    """,
    covers="Col2im col2im Im2col.backward",
    where={"functions/patches.py": "Add `col2im` and its class, and the backward of `im2col`."},
    extra="Patches of any other shape are a ValueError.",
    hint="""
    Cut the padding off with `PH : PH + H`. For a padding of 0, `PH:-PH` would be empty.
    """,
)


def test_overlapping_copies_add_up(dz):
    """A pixel in several patches is used several times: add, don't assign."""
    x = dz.Variable(IMAGE.copy())
    rows = dz.functions.im2col(x, 2)
    rows.backward()
    expect("x.grad for 2×2 patches of a 3×4 image", x.grad, COPIES)
    expect("col2im(im2col(x))", dz.functions.col2im(rows, x.shape, 2), IMAGE * COPIES)


def test_a_pixel_in_no_patch_gets_zero(dz):
    """The gradient has the whole image's shape, even if the stride leaves a row over."""
    x = dz.Variable(IMAGE.copy())
    dz.functions.im2col(x, 2, 2).backward()
    expect("x.grad for kernel 2, stride 2 on 3×4", x.grad, [[[[1] * 4, [1] * 4, [0] * 4]]])


@pytest.mark.parametrize("to_matrix", [True, False])
def test_each_is_the_others_backward(dz, to_matrix):
    """col2im sends each entry to the pixel that im2col took it from, and drops the padding."""
    rng = np.random.default_rng(0)
    settings = (3, 2), (2, 1), (1, 2), to_matrix
    x = rng.normal(size=(2, 3, 4, 5))
    patches = dz.functions.im2col(x, *settings).data
    g = dz.Variable(rng.normal(size=patches.shape))
    total = (dz.functions.col2im(g, x.shape, *settings) * x).sum()
    total.backward()
    expect("sum(col2im(g) * x), against sum(g * im2col(x))", total, (g.data * patches).sum())
    expect("its gradient for g, against im2col(x)", g.grad, patches)


def test_second_derivative(dz):
    """Write backward with Functions, so that create_graph can record it."""
    x = dz.Variable(IMAGE.copy())
    (dz.functions.im2col(x, 2) ** 2).sum().backward(create_graph=True)
    gx = x.grad
    x.cleargrad()
    gx.sum().backward()
    expect("the second derivative of sum(im2col(x)²)", x.grad, 2 * COPIES)


@pytest.mark.extra
def test_patches_in_another_layout_are_refused(dz):
    """A transposed matrix has the right number of elements, so `reshape` alone would accept it."""
    with pytest.raises(ValueError):
        dz.functions.col2im(np.ones((4, 6)), IMAGE.shape, 2)
