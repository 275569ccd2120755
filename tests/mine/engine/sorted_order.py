"""A second engine, as of step 16. It has no heap: it sorts the graph, and sweeps it once."""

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

    def seed(self):
        if self.grad is None:
            is_float = np.issubdtype(self.data.dtype, np.floating)
            self.grad = np.ones(self.data.shape, self.data.dtype if is_float else float)

    @property
    def generation(self):
        return self.creator.generation + 1 if self.creator else 0

    def cleargrad(self):
        self.grad = None

    def backward(self):
        self.seed()
        if self.creator is None:
            return
        order = history(self.creator)
        flowing = {id(self): self.grad}  # this pass's gradients, apart from any earlier ones
        for f in order:
            outputs = f.outputs
            grads = [flowing.pop(id(y), None) for y in outputs]
            for y, g in zip(outputs, grads):
                y.grad = g
            if all(g is None for g in grads):
                continue
            for v, g in f.pull(
                [np.zeros_like(y.data) if g is None else g for y, g in zip(outputs, grads)]
            ):
                if v.creator is None:
                    v.grad = g if v.grad is None else as_array(v.grad + g)
                else:
                    flowing[id(v)] = as_array(flowing.get(id(v), 0) + g)


def history(last):
    """Every function that leads to `last`, each after all those that use its outputs."""
    found, todo = {}, [last]
    while todo:
        f = todo.pop()
        if f is not None and f not in found:
            found[f] = None
            todo += [v.creator for v in f.inputs]
    return sorted(found, key=lambda f: f.generation, reverse=True)


class Function:
    def __call__(self, *inputs):
        node = copy(self) if "inputs" in vars(self) else self
        results = node.forward(*(v.data for v in inputs))
        results = results if isinstance(results, tuple) else [results]
        node.inputs, node.outputs = list(inputs), tuple(Variable(as_array(r)) for r in results)
        node.generation = max(v.generation for v in inputs)
        for y in node.outputs:
            y.set_creator(node)
        return node.outputs if len(results) > 1 else node.outputs[0]

    def forward(self, *arrays):
        raise NotImplementedError

    def backward(self, *grads):
        raise NotImplementedError

    def pull(self, grads):
        """Run `backward`, and list each input with the gradient that it is owed."""
        owed = self.backward(*grads)
        owed = list(owed) if isinstance(owed, tuple | list) else [owed]
        name = self.__class__.__name__
        if len(owed) != len(self.inputs):
            raise ValueError(f"{name}: wrong number of gradients")
        pairs = [(v, g) for v, g in zip(self.inputs, owed) if g is not None]
        if any(np.shape(g) != v.data.shape for v, g in pairs):
            raise ValueError(f"{name}: wrong shape of gradient")
        return [
            (v, np.array(g, v.data.dtype if v.data.dtype.kind == "f" else None)) for v, g in pairs
        ]


class Square(Function):
    forward = staticmethod(np.square)

    def backward(self, g):
        return 2 * self.inputs[0].data * g


class Exp(Function):
    forward = staticmethod(np.exp)

    def backward(self, g):
        return np.exp(self.inputs[0].data) * g


class Add(Function):
    forward = staticmethod(np.add)

    def backward(self, g):
        return (g,) * 2


def wrapper(kind):
    return lambda *inputs: kind()(*inputs)


square, exp, add = map(wrapper, (Square, Exp, Add))


def numerical_diff(f, x, eps=1e-4):
    low, high = (f(Variable(np.array(x.data.astype(float) + h))).data for h in (-eps, eps))
    return (high - low) / eps / 2


def gradient_check(f, x, *, rtol=1e-4, atol=1e-5):
    probe = Variable(np.array(x.data, float))
    y = f(probe)
    y.grad = np.full(y.data.shape, -1.5)
    y.backward()
    return bool(np.isclose(probe.grad / -1.5, numerical_diff(f, x), rtol, atol).all())
