"""The module `utils` of steps 26 to 51."""

import numpy as np

from .core import Variable


def numerical_diff(f, x, eps=1e-4):
    return (f(Variable(x.data + eps)).data - f(Variable(x.data - eps)).data) / (2 * eps)


def get_dot_graph(output, verbose=True):
    lines, todo, met = [], [output], {id(output)}
    for node in todo:
        if isinstance(node, Variable):
            label, sources = node.name or "", [node.creator] if node.creator else []
            if verbose and node.data is not None:
                label += f"{': ' if label else ''}{node.shape} {node.dtype}"
        else:
            label, sources = type(node).__name__, node.inputs
        lines.append(f'{id(node)} [label="{label}"]')
        for source in sources:
            lines.append(f"{id(source)} -> {id(node)}")
            if id(source) not in met:
                met.add(id(source))
                todo.append(source)
    return "digraph {\n" + "\n".join(lines) + "\n}"


def plot_dot_graph(output, verbose=True, to_file="graph.png"):
    import pygraphviz

    pygraphviz.AGraph(string=get_dot_graph(output, verbose)).draw(to_file, prog="dot")


def sum_to(x, shape):
    padded = (1,) * (x.ndim - len(shape)) + tuple(shape)
    return x.sum(tuple(k for k, n in enumerate(padded) if n == 1), keepdims=True).reshape(shape)


def bare(x):
    return x.data if isinstance(x, Variable) else x


def numerical_grad(f, x, *args, **kwargs):
    x = np.array(bare(x), float)
    nudges = 1e-4 * np.eye(x.size).reshape(x.size, *x.shape)

    def total(at):
        return f(Variable(np.asarray(at)), *args, **kwargs).data.sum()

    return np.reshape([(total(x + h) - total(x - h)) / 2e-4 for h in nudges], x.shape)


def gradient_check(f, x, *args, rtol=1e-4, atol=1e-5, **kwargs):
    x = Variable(np.array(bare(x), float))
    f(x, *args, **kwargs).backward()
    return array_allclose(x.grad, numerical_grad(f, x, *args, **kwargs), rtol, atol)


def array_equal(a, b):
    return np.array_equal(bare(a), bare(b))


def array_allclose(a, b, rtol=1e-4, atol=1e-5):
    return np.allclose(bare(a), bare(b), rtol, atol)
