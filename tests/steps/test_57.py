"""Slide learned filters over images (N, C, H, W), and stamp them back out.

x, W and b are variables or arrays, and each size may be a pair, height first. Composed from the
functions that you have, nothing here needs a backward.
"""

import numpy as np
import pytest

from dezero_steps.testing import expect, part

ROW, FILTER, GY = (np.array([[[row]]]) for row in ([1.0, 2, 4], [1.0, -1], [10.0, 20]))
both_convolutions = pytest.mark.parametrize("name", ["conv2d", "conv2d_simple"])
both_layers = pytest.mark.parametrize("name", ["Conv2d", "Deconv2d"])


def normal(*shape):
    return np.random.default_rng(shape).normal(size=shape)


def differentiates_twice(dz, name, values, in_W, in_x):
    x, W = dz.Variable(values.copy()), dz.Variable(FILTER.copy())
    (getattr(dz.functions, name)(x, W) ** 2).sum().backward(create_graph=True)
    gW = W.grad
    x.cleargrad()
    W.cleargrad()
    gW[0, 0, 0, 0].backward()
    expect(f"the gradient in W of W.grad[0], for sum({name}(x, W)²)", W.grad, [[[in_W]]])
    expect("its gradient in x", x.grad, [[[in_x]]])


def refuses_channels(dz, name):
    for shape in ["1, 3, 4, 4", "2, 2, 3, 3"]:
        with pytest.raises(ValueError, match=shape):
            getattr(dz.functions, name)(np.ones((1, 3, 4, 4)), np.ones((2, 2, 3, 3)))


part(
    "conv",
    """
    Define `functions.conv2d_simple(x, W, b=None, stride=1, pad=0)`. W is (out, C, KH, KW), and is
    not flipped. b is (out,). The result is (N, out, OH, OW): each filter times each patch, summed,
    plus that filter's bias. Use `im2col` and one matrix product.
    Define `functions.conv2d`, with the same arguments and results. It may call `conv2d_simple`.
    """,
    covers="conv2d conv2d_simple _check_channels",
    where={"functions/convolution.py": "Make the file, with `conv2d_simple` and `conv2d`."},
    extra="""
    - Second derivatives work, through W too.
    - Channels that do not fit are a ValueError that gives the shapes of x and W. A filter larger
      than the padded image is one that names `kernel_size`.
    """,
    hint="""
    The product has a row for each place and a column for each filter. Reshape it to
    (N, OH, OW, out), and then transpose.
    """,
)


@both_convolutions
def test_a_shared_weight_collects_from_every_place(dz, name):
    """A filter's gradient is the sum of the patches, each weighted by its output's gradient."""
    x, W, b = (dz.Variable(a.copy()) for a in (ROW, FILTER, np.array([5.0])))
    y = getattr(dz.functions, name)(x, W, b)
    expect("the shape of y", y.shape, (1, 1, 1, 2))
    flipped = {(6, 7): "The filter was flipped."}
    expect("(1, 2, 4) under the filter (1, -1), plus 5", y.data.ravel(), [4, 3], wrong=flipped)
    (y * GY).backward()
    expect("W.grad for gy = (10, 20)", W.grad, [[[[50, 100]]]])
    expect("x.grad", x.grad, [[[[10, 10, -20]]]])
    expect("b.grad", b.grad, [30])


@both_convolutions
def test_channels_strides_and_padding(dz, name):
    """Patches and filters must be flattened in one order, and the result needs a transpose."""
    x, W, b = normal(2, 3, 5, 6), normal(4, 3, 2, 3), normal(4)
    padded = np.pad(x, [(0, 0), (0, 0), (1, 1), (0, 0)])
    patches = np.lib.stride_tricks.sliding_window_view(padded, (2, 3), axis=(2, 3))[:, :, ::2]
    right = np.einsum("nchwij,mcij->nmhw", patches, W) + b[:, None, None]
    y = getattr(dz.functions, name)(x, W, b, (2, 1), (1, 0))
    expect(f"{name} of (2, 3, 5, 6) by (4, 3, 2, 3), stride (2, 1), pad (1, 0)", y, right)


@pytest.mark.extra
def test_second_derivative_through_the_filter(dz):
    """W.grad must have a graph of its own, which leads back to both W and x."""
    differentiates_twice(dz, "conv2d", ROW, [10, 20], [0, -2, -4])


@pytest.mark.extra
@both_convolutions
def test_filters_that_do_not_fit_are_refused(dz, name):
    """Compare the channels first. Otherwise the error is about matrices that the user never saw."""
    refuses_channels(dz, name)
    with pytest.raises(ValueError, match="kernel_size"):
        getattr(dz.functions, name)(ROW, np.ones((1, 1, 2, 2)))


part(
    "deconv",
    """
    Define `functions.deconv2d(x, W, b=None, stride=1, pad=0, outsize=None)`, which is what conv2d's
    backward does to the image. W is (C, out, KH, KW). Each pixel of x scales a copy of the filters,
    and these stamps are added up `stride` apart. `pad` is cut off each side, and b is added once.
    The result is (N, out, *outsize). By default each size is stride × (size - 1) + kernel - 2 pad.
    """,
    covers="deconv2d",
    where={"functions/convolution.py": "Add `deconv2d`."},
    extra="""
    - Second derivatives work, through W too.
    - Channels that do not fit are a ValueError that gives the shapes of x and W. An `outsize` that
      conv2d would not take back to the size of x is one that names `outsize`.
    """,
    hint="""
    Make x a matrix with one row for each pixel. Times W as (C, out·KH·KW), that is a matrix of
    patches, as `col2im` wants it.
    """,
)


def test_stamps_add_up_where_they_overlap(dz):
    """Each pixel puts down a scaled copy of the filter, and the bias is added once."""
    y = dz.functions.deconv2d(GY, FILTER, np.array([1.0]))
    expect("deconv2d of (10, 20) by (1, -1), plus 1", y, [[[[11, 11, -19]]]])


@pytest.mark.parametrize("size, outsize", [((5, 7), None), ((6, 8), (6, 8))])
def test_deconv2d_is_the_gradient_of_conv2d(dz, size, outsize):
    """With a stride of 2, images of 5 and of 6 both give 3 places: `outsize` says which."""
    x, W, gy = dz.Variable(normal(2, 3, *size)), normal(4, 3, 3, 3), normal(2, 4, 3, 4)
    (dz.functions.conv2d(x, W, None, 2, 1) * gy).backward()
    y = dz.functions.deconv2d(gy, W, None, 2, 1, outsize)
    expect(f"deconv2d(gy, W) with stride 2, pad 1 and outsize {outsize}", y, x.grad)


def test_each_output_channel_has_its_own_bias(dz):
    """b runs along axis 1, and NumPy broadcasts from the last axis. Gradients reach all three."""
    x, W, b = (dz.Variable(a) for a in (GY.copy(), np.ones((1, 2, 1, 1)), np.array([1.0, 2])))
    y = dz.functions.deconv2d(x, W, b)
    expect("(10, 20) stamped on two channels, plus (1, 2)", y, [[[[11, 21]], [[12, 22]]]])
    y.backward()
    expect("x.grad", x.grad, [[[[2, 2]]]])
    expect("W.grad", W.grad, [[[[30]], [[30]]]])
    expect("b.grad", b.grad, [2, 2])


@pytest.mark.extra
def test_second_derivative_through_the_stamp(dz):
    """W.grad must have a graph of its own, which leads back to both W and x."""
    differentiates_twice(dz, "deconv2d", GY, [1000, 400], [0, 60])


@pytest.mark.extra
def test_stamps_that_do_not_fit_are_refused(dz):
    """W begins with the channels of x, and convolving `outsize` must give the size of x."""
    refuses_channels(dz, "deconv2d")
    with pytest.raises(ValueError, match="outsize"):
        dz.functions.deconv2d(GY, FILTER, outsize=(1, 5))


part(
    "layers",
    """
    Define `layers.Conv2d` and `layers.Deconv2d`, which call those functions. Both take
    `(out_channels, kernel_size, stride=1, pad=0, nobias=False, dtype=np.float32,
    in_channels=None)`.
    - `W` is drawn with a variance of 1 / (in_channels × KH × KW): at once if `in_channels` is
      given, or else at the first call, whose input supplies it.
    - `b` starts as zeros, and with `nobias` it is None. Both have `dtype`, and for a float32
      input, the output and the gradients are float32.
    """,
    covers="layers/convolution.py",
    where={"layers/convolution.py": "Make the file, with `Conv2d` and `Deconv2d`."},
)


@pytest.mark.parametrize(
    "name, W_shape, y_shape",
    [("Conv2d", (4, 2, 3, 2), (1, 4, 3, 4)), ("Deconv2d", (2, 4, 3, 2), (1, 4, 9, 10))],
)
def test_a_layer_sizes_itself_and_stays_float32(dz, name, W_shape, y_shape):
    """The first input gives the channels. Conv2d.W begins (out, in), and Deconv2d.W (in, out)."""
    layer = getattr(dz.layers, name)(4, (3, 2), stride=2, pad=1)
    x = normal(1, 2, 5, 6).astype(np.float32)
    y = layer(x)
    y.backward()
    expect("W.shape", layer.W.shape, W_shape)
    expect("the output's shape", y.shape, y_shape)
    expect("b", layer.b, np.zeros(4))
    expect("the output of a second call", layer(x), y)
    for what, value in [("the output", y), ("W.grad", layer.W.grad), ("b.grad", layer.b.grad)]:
        expect(f"the dtype of {what}", value.dtype, x.dtype)


@both_layers
def test_the_weights_are_scaled_by_the_whole_patch(dz, name):
    """One output sums in × KH × KW products, not only `in` of them."""
    np.random.seed(0)
    layer = getattr(dz.layers, name)(20, 5, nobias=True, dtype=np.float64, in_channels=4)
    spread, slips = layer.W.data.std(), {0.5: "The variance counts the channels, but not KH × KW."}
    expect("the spread of W for 4 channels of 5×5", spread, 0.1, rtol=0.1, wrong=slips)
    expect("W.dtype", layer.W.dtype, np.dtype(np.float64))
    expect("the number of parameters with nobias", len(list(layer.params())), 1)
