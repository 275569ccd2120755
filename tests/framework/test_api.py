"""The names, argument orders and defaults that programs written for the book rely on."""

import inspect
import operator
import re
from unittest.mock import ANY

import numpy as np
import pytest

from tests.framework.harness import on_steps

CORE = """Variable(data, name=None) Parameter Function Config.enable_backprop Config.train
    using_config(name, value) no_grad() test_mode() as_array as_variable"""

# For each module or class, its members. Brackets give the first parameters and their defaults.
API = {
    "": f"{CORE} Layer Model Dataset DataLoader SeqDataLoader",
    "core.": CORE,
    "Variable.": """shape ndim size dtype T __len__ __getitem__ cleargrad set_creator unchain
        unchain_backward backward(self, retain_grad=False, create_graph=False) sum max min matmul
        dot reshape(self, *shape) transpose(self, *axes) to_cpu to_gpu""",
    "Function.": "forward backward",
    "functions.": """add sub rsub mul div neg pow sin cos tanh exp log reshape(x, shape)
        transpose(x, axes=None) get_item(x, slices) expand_dims(x, axis) flatten(x)
        sum(x, axis=None, keepdims=False) mean(x, axis=None, keepdims=False)
        average(x, axis=None, keepdims=False) max(x, axis=None, keepdims=False)
        min(x, axis=None, keepdims=False) sum_to(x, shape) broadcast_to(x, shape)
        clip(x, x_min, x_max) matmul(x, W) linear(x, W, b=None) sigmoid relu
        leaky_relu(x, slope=0.2) softmax(x, axis=1) log_softmax(x, axis=1)
        mean_squared_error(x0, x1) softmax_cross_entropy(x, t) sigmoid_cross_entropy(x, t)
        binary_cross_entropy(p, t) accuracy(y, t) dropout(x, dropout_ratio=0.5)
        batch_norm(x, gamma, beta, mean, var, decay=0.9, eps=2e-5)
        batch_nrom(x, gamma, beta, mean, var, decay=0.9, eps=2e-5) embed_id(x, W)
        conv2d(x, W, b=None, stride=1, pad=0) deconv2d(x, W, b=None, stride=1, pad=0, outsize=None)
        pooling(x, kernel_size, stride=1, pad=0) average_pooling(x, kernel_size, stride=1, pad=0)
        im2col(x, kernel_size, stride=1, pad=0, to_matrix=True)
        col2im(x, input_shape, kernel_size, stride=1, pad=0, to_matrix=True)
        linear_simple sigmoid_simple softmax_simple mean_squared_error_simple
        softmax_cross_entropy_simple conv2d_simple pooling_simple""",
    "layers.Layer.": "forward params cleargrads to_cpu to_gpu save_weights load_weights",
    "layers.": """Linear(out_size, nobias=False, dtype=float32, in_size=None)
        Conv2d(out_channels, kernel_size, stride=1, pad=0, nobias=False, dtype=float32,
            in_channels=None)
        Deconv2d(out_channels, kernel_size, stride=1, pad=0, nobias=False, dtype=float32,
            in_channels=None)
        RNN(hidden_size, in_size=None) RNN.reset_state LSTM(hidden_size, in_size=None)
        LSTM.reset_state EmbedID(in_size, out_size) BatchNorm()""",
    "models.": """Model.plot(self, *inputs, to_file="model.png") Sequential(*layers)
        MLP(fc_output_sizes, activation=sigmoid) VGG16(pretrained=False) VGG16.preprocess(image)
        ResNet50(pretrained=False) ResNet101(pretrained=False) ResNet152(pretrained=False)""",
    "optimizers.Optimizer.": "setup(self, target) update update_one(self, param) add_hook",
    "optimizers.": """SGD(lr=0.01) MomentumSGD(lr=0.01, momentum=0.9) AdaGrad(lr=0.001, eps=1e-8)
        AdaDelta(rho=0.95, eps=1e-6) Adam(alpha=0.001, beta1=0.9, beta2=0.999, eps=1e-8)
        WeightDecay(rate) ClipGrad(max_norm) FreezeParam(*layers)""",
    "datasets.": """Dataset(train=True, transform=None, target_transform=None) Dataset.prepare
        get_spiral(train=True) Spiral SinCurve MNIST CIFAR10 CIFAR100 ImageNet.labels()
        Shakespear""",
    "dataloaders.DataLoader.": "next reset to_cpu to_gpu",
    "dataloaders.": """DataLoader(dataset, batch_size, shuffle=True, gpu=False)
        SeqDataLoader(dataset, batch_size, gpu=False)""",
    "transforms.": """Compose Resize(size) CenterCrop(size) ToArray ToPIL
        RandomHorizontalFlip Normalize(mean=0, std=1) Flatten ToFloat ToInt
        Convert(mode=ANY) AsType(dtype=ANY)""",
    "utils.": """get_dot_graph(output, verbose=True)
        plot_dot_graph(output, verbose=True, to_file="graph.png")
        gradient_check(f, x, *args, rtol=1e-4, atol=1e-5, **kwargs)
        numerical_grad(f, x, *args, **kwargs) array_equal array_allclose(a, b, rtol=1e-4, atol=1e-5)
        sum_to logsumexp pair get_file(url, file_name=None)
        get_conv_outsize(input_size, kernel_size, stride, pad) get_deconv_outsize(size, k, s, p)""",
    "cuda.": "gpu_enable get_array_module as_numpy(x) as_cupy(x)",
}
ENTRIES = [
    (prefix + match[1], match[2])
    for prefix, members in API.items()
    for match in re.finditer(r"([\w.]+)(\([^)]*\))?", members)
]


def parameters(function):
    return [(p.name, p.kind, p.default) for p in inspect.signature(function).parameters.values()]


@on_steps(60)
@pytest.mark.parametrize(("name", "brackets"), ENTRIES, ids=[name for name, _ in ENTRIES])
def test_the_name_exists_with_its_signature(dz, name, brackets):
    member = operator.attrgetter(name)(dz)
    assert member is not None
    if brackets:
        names = {"float32": np.float32, "sigmoid": dz.functions.sigmoid, "ANY": ANY}
        right = parameters(eval(f"(lambda {brackets[1:-1]}: None)", names))
        assert parameters(member)[: len(right)] == right
        # Any further parameter must be optional.
        required = [n for n, kind, _ in right if kind is inspect.Parameter.POSITIONAL_OR_KEYWORD]
        inspect.signature(member).bind(*required)


@on_steps(60)
def test_instances_have_their_attributes(dz):
    x = dz.Variable(np.array(3.0), "x")
    y = x * x
    assert (x.name, x.grad, x.creator, x.generation, repr(x)) == (
        "x",
        None,
        None,
        0,
        "variable(3.0)",
    )
    assert list(y.creator.inputs) == [x, x] and y.creator.outputs[0]() is y
    assert dz.Variable(None).data is None
    assert dz.cuda.get_array_module(x) is np  # it takes any number of arguments, by position
    assert x != dz.Variable(x.data) and len({x, dz.Variable(x.data)}) == 2

    optimizer = dz.optimizers.SGD()
    assert optimizer.setup(dz.Layer()) is optimizer and optimizer.hooks == []
    spiral = dz.datasets.Spiral()
    assert (spiral.data.shape, set(spiral.label)) == ((300, 2), {0, 1, 2})
    wave = dz.datasets.SinCurve()
    assert len(wave) == 999 and [part.shape for part in wave[0]] == [(1,), (1,)]


@on_steps(60)
def test_weights_have_their_keys_and_layouts(dz, tmp_path):
    def saved(layer, *shape):
        layer(np.zeros(shape, np.float32))
        layer.save_weights(tmp_path / "weights.npz")
        with np.load(tmp_path / "weights.npz") as file:
            return {key: file[key].shape for key in file}

    L = dz.layers
    mlp = {"l0/W": (2, 3), "l0/b": (3,), "l1/W": (3, 4), "l1/b": (4,)}
    assert saved(dz.models.MLP((3, 4)), 1, 2) == mlp
    assert saved(L.Conv2d(5, (2, 3)), 1, 4, 6, 6) == {"W": (5, 4, 2, 3), "b": (5,)}
    assert saved(L.Deconv2d(5, (2, 3)), 1, 4, 6, 6) == {"W": (4, 5, 2, 3), "b": (5,)}
    assert set(saved(L.BatchNorm(), 1, 2)) == {"gamma", "beta", "avg_mean", "avg_var"}
    assert set(saved(L.RNN(3), 1, 2)) == {"x2h/W", "x2h/b", "h2h/W"}
    gates = {key.format(gate) for gate in "fiou" for key in ["x2{}/W", "x2{}/b", "h2{}/W"]}
    assert set(saved(L.LSTM(3), 1, 2)) == gates
