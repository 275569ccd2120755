"""A second engine, as of step 11. It shares the snapshots' public names and little else."""

from copy import copy

import numpy as np


def as_array(x):
    return np.array(x) if np.isscalar(x) else x


class Variable:
    grad = creator = None

    def __init__(self, data):
        if not isinstance(data, np.ndarray | None):
            raise TypeError("arrays only")
        self.data = data

    def set_creator(self, f):
        self.creator = f


class Function:
    def __call__(self, inputs):
        node = copy(self) if "inputs" in vars(self) else self
        node.inputs, node.outputs = tuple(inputs), []
        for result in node.forward([v.data for v in inputs]):
            node.outputs.append(Variable(as_array(result)))
            node.outputs[-1].set_creator(node)
        return list(node.outputs)

    def forward(self, arrays):
        raise NotImplementedError

    def backward(self, grads):
        raise NotImplementedError


class Ufunc(Function):
    def forward(self, arrays):
        return [self.ufunc(*arrays)]


class Square(Ufunc):
    ufunc = np.square


class Exp(Ufunc):
    ufunc = np.exp


class Add(Ufunc):
    ufunc = np.add


def square(x):
    return Square()([x])[0]


def exp(x):
    return Exp()([x])[0]


def numerical_diff(f, x, eps=1e-4):
    low, high = (f(Variable(np.array(x.data.astype(float) + h))).data for h in (-eps, eps))
    return (high - low) / eps / 2
