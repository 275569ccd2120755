"""A deep learning framework, built from NumPy."""

from __future__ import annotations

import contextlib
import copy
import heapq
import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

Array = np.ndarray


class Settings(threading.local):
    """The framework's switches. Each thread sees its own, starting from these defaults."""

    enable_backprop = True  # do functions record the graph?


Config = Settings()


@contextlib.contextmanager
def using_config(name: str, value: bool) -> Iterator[None]:
    """Set a switch for the length of a `with` block, and put it back even after an error."""
    previous = getattr(Config, name)
    setattr(Config, name, value)
    try:
        yield
    finally:
        setattr(Config, name, previous)


def no_grad() -> contextlib.AbstractContextManager[None]:
    """Compute without recording a graph: `with no_grad(): ...`."""
    return using_config("enable_backprop", False)


class Variable:
    """A box for an array, its gradient, and the function that created it."""

    def __init__(self, data: Array | None) -> None:
        if not isinstance(data, np.ndarray) and data is not None:
            raise TypeError(f"a Variable holds an array, not {type(data).__name__}: use np.array")
        self.data = data
        self.grad: Array | None = None
        self.creator: Function | None = None
        self.generation = 0

    def set_creator(self, f: Function) -> None:
        """Record that this variable came out of `f`."""
        self.creator = f
        self.generation = f.generation + 1

    def cleargrad(self) -> None:
        """Forget the gradient, so that the next backward pass does not add to it."""
        self.grad = None

    def backward(self, retain_grad: bool = False) -> None:
        """Find the gradient of this variable with respect to all that it was computed from.

        Only variables without a creator keep their gradient, unless `retain_grad` is true.
        """
        if self.grad is None:
            float_type = np.result_type(self.data.dtype, 1.0)  # even an integer's slope is a float
            self.grad = np.ones_like(self.data, dtype=float_type)

        funcs: list[tuple[int, int, Function]] = []
        seen: set[Function] = set()

        def schedule(f: Function | None) -> None:
            if f is not None and f not in seen:
                seen.add(f)
                # A heap pops its smallest entry: the latest generation, then the first to arrive.
                heapq.heappush(funcs, (-f.generation, len(seen), f))
                f.clear_output_grads(keep=self)  # whatever they hold is from an earlier pass

        schedule(self.creator)
        while funcs:
            _, _, f = heapq.heappop(funcs)
            gys = f.output_grads()
            gxs = as_tuple(f.backward(*gys))
            for x, gx in f.pair_with_inputs(gxs):
                schedule(x.creator)
                if x.grad is None:
                    x.grad = gx
                else:
                    x.grad = x.grad + gx  # not +=, for other variables may hold the same array
            if not retain_grad:
                f.clear_output_grads()


class Function:
    """A computation on variables. A subclass supplies `forward` and its derivative, `backward`.

    Calling the object makes it a node of the graph, linked to what went in and what came out.
    """

    inputs: Sequence[Variable] = ()

    def __call__(self, *inputs: Variable) -> Any:
        if self.inputs:  # one node stands for one call, so a second call gets a twin
            twin = copy.copy(self)
            twin.inputs = ()
            return twin(*inputs)

        xs = [x.data for x in inputs]
        ys = as_tuple(self.forward(*xs))
        outputs = [Variable(as_array(y)) for y in ys]

        if Config.enable_backprop:
            self.generation = max([x.generation for x in inputs])
            self.inputs = inputs
            self.outputs, self.output_types = [], []
            for output in outputs:
                output.set_creator(self)
                self.outputs.append(weakref.ref(output))  # weak, since the output points back here
                self.output_types.append((output.data.shape, output.data.dtype))
        return outputs[0] if len(outputs) == 1 else outputs

    def forward(self, *xs: Array) -> Any:
        """Compute the output, or a tuple of outputs, from the inputs."""
        raise NotImplementedError(f"{type(self).__name__} does not define forward")

    def backward(self, *gys: Array) -> Any:
        """Turn the gradients of the outputs into one gradient, or None, for each input."""
        raise NotImplementedError(f"{type(self).__name__} does not define backward")

    def output_grads(self) -> list[Array]:
        """Collect the gradient of each output. One that was never used has a gradient of zero."""
        gys = []
        for ref, (shape, dtype) in zip(self.outputs, self.output_types):
            y = ref()  # None if the output has been freed
            if y is None or y.grad is None:
                gys.append(np.zeros(shape, dtype))
            else:
                gys.append(y.grad)
        return gys

    def clear_output_grads(self, keep: Variable | None = None) -> None:
        """Forget the gradient of every output but `keep`."""
        for ref in self.outputs:
            y = ref()
            if y is not None and y is not keep:
                y.grad = None

    def pair_with_inputs(self, gxs: tuple) -> Iterator[tuple[Variable, Array]]:
        """Yield each input with its gradient, having checked that the gradient fits it."""
        if len(gxs) != len(self.inputs):
            raise ValueError(
                f"{type(self).__name__}.backward returned {len(gxs)} gradient(s) "
                f"for {len(self.inputs)} input(s)"
            )
        for x, gx in zip(self.inputs, gxs):
            if gx is None:
                continue
            gx = as_array(gx)
            if gx.shape != x.data.shape:
                raise ValueError(
                    f"{type(self).__name__}.backward returned a gradient of shape {gx.shape} "
                    f"for an input of shape {x.data.shape}"
                )
            if gx.dtype != x.data.dtype and x.data.dtype.kind == "f":
                gx = gx.astype(x.data.dtype)  # a float32 variable gets a float32 gradient
            yield x, gx


def as_array(x: Any) -> Array:
    """Turn a scalar into a 0-d array. Arithmetic on 0-d arrays gives scalars, so we need this."""
    return np.asarray(x) if isinstance(x, (np.generic, float, int)) else x


def as_tuple(x: Any) -> tuple:
    """Wrap a lone result in a tuple, so that one result and many can be handled alike."""
    return x if isinstance(x, tuple) else (x,)


class Square(Function):
    def forward(self, x: Array) -> Array:
        return x**2

    def backward(self, gy: Array) -> Array:
        x = self.inputs[0].data
        return gy * 2 * x


def square(x: Variable) -> Variable:
    """Return x²."""
    return Square()(x)


class Exp(Function):
    def forward(self, x: Array) -> Array:
        return np.exp(x)

    def backward(self, gy: Array) -> Array:
        x = self.inputs[0].data
        return gy * np.exp(x)


def exp(x: Variable) -> Variable:
    """Return e to the power x."""
    return Exp()(x)


class Add(Function):
    def forward(self, x0: Array, x1: Array) -> Array:
        return x0 + x1

    def backward(self, gy: Array) -> tuple[Array, Array]:
        return gy, gy


def add(x0: Variable, x1: Variable) -> Variable:
    """Return x0 + x1."""
    return Add()(x0, x1)


def numerical_diff(f: Callable[[Variable], Variable], x: Variable, eps: float = 1e-4) -> Array:
    """Estimate the slope of an elementwise function at x, from its values just either side."""
    data = np.asarray(x.data, dtype=np.float64)  # float32 has too few digits for so small a nudge
    y0 = f(Variable(as_array(data - eps)))
    y1 = f(Variable(as_array(data + eps)))
    return (y1.data - y0.data) / (2 * eps)


def gradient_check(
    f: Callable[[Variable], Variable], x: Variable, *, rtol: float = 1e-4, atol: float = 1e-5
) -> bool:
    """Do `backward` and `numerical_diff` agree on the slope of an elementwise function at x?"""
    x = Variable(np.array(x.data, dtype=np.float64))  # a copy: the caller's x stays as it was
    y = f(x)
    # Starting from ones would hide a backward that forgets to multiply by gy.
    gy = np.random.default_rng(0).uniform(2, 3, size=y.data.shape)
    y.grad = gy
    y.backward()
    gx = 0.0 if x.grad is None else x.grad
    return bool(np.allclose(gx, gy * numerical_diff(f, x), rtol=rtol, atol=atol))
