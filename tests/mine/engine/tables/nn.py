"""Layers and models, which the package offers under both names."""

import numpy as np

from . import ops, tools
from .core import Variable


class Parameter(Variable):
    pass


class Layer:
    def __call__(self, *inputs):
        return self.forward(*inputs)

    def named_params(self):
        for name, value in vars(self).items():
            if isinstance(value, Parameter):
                yield name, value
            elif isinstance(value, Layer):
                yield from ((f"{name}/{path}", param) for path, param in value.named_params())

    def params(self):
        return (param for _, param in self.named_params())

    def cleargrads(self):
        for param in self.params():
            param.cleargrad()


class Linear(Layer):
    def __init__(self, out_size, nobias=False, dtype=np.float32, in_size=None):
        self.width, self.dtype = out_size, dtype
        self.W = Parameter(None if in_size is None else self.weights(in_size))
        self.b = None if nobias else Parameter(np.zeros(out_size, dtype))

    def weights(self, rows):
        return (np.random.randn(rows, self.width) * np.sqrt(1 / rows)).astype(self.dtype)

    def forward(self, x):
        if self.W.data is None:
            self.W.data = self.weights(x.shape[1])
        return ops.linear(x, self.W, self.b)


class Model(Layer):
    def plot(self, *inputs, to_file="model.png"):
        tools.plot_dot_graph(self(*inputs), to_file=to_file)


class Sequential(Model):
    def __init__(self, *layers):
        self.names = [f"l{i}" for i in range(len(layers))]
        vars(self).update(zip(self.names, layers))

    def forward(self, x):
        for name in self.names:
            x = getattr(self, name)(x)
        return x


class MLP(Sequential):
    def __init__(self, fc_output_sizes, activation=ops.sigmoid):
        super().__init__(*map(Linear, fc_output_sizes))
        self.activation = activation

    def forward(self, x):
        for name in self.names[:-1]:
            x = self.activation(getattr(self, name)(x))
        return getattr(self, self.names[-1])(x)
