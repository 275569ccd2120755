"""What all optimisers share, and the plainest of them."""

from collections.abc import Callable, Iterable
from typing import Self

import numpy as np

from .. import cuda
from ..config import Config
from ..core import Array, Parameter
from ..layers import Layer, as_layer

Hook = Callable[[list[Parameter]], None]


class Optimizer:
    """Visits the parameters of a layer. A subclass says how each moves, in `update_one`."""

    def __init__(self) -> None:
        self.target: Layer | None = None
        self.hooks: list[Hook] = []
        self.memories: dict[Parameter, list[Array]] = {}

    def setup(self, target: Layer | Iterable[Layer | Parameter]) -> Self:
        """Choose what to train: a layer or a model, or a list of those or of parameters."""
        self.target = as_layer(target) if isinstance(target, Iterable) else target
        return self

    def add_hook(self, hook: Hook) -> None:
        """Have `hook` called before each update, with the parameters that are about to move."""
        self.hooks.append(hook)

    def update(self) -> None:
        """Take one step, for every parameter that has a gradient."""
        if self.target is None:
            raise RuntimeError("the optimiser has nothing to train: call setup(model) first")
        if Config.level.profile is None:
            self.update_all()
        else:
            Config.level.profile.run(f"{type(self).__name__}.update", self.update_all, ())

    def update_all(self) -> None:
        """Call the hooks, and then move each parameter."""
        for hook in self.hooks:
            hook(self.params_with_grad())
        for param in self.params_with_grad():
            self.update_one(param)

    def params_with_grad(self) -> list[Parameter]:
        """List the parameters that the last backward pass reached."""
        return [param for param in self.target.params() if param.grad is not None]

    def update_one(self, param: Parameter) -> None:
        """Change `param.data` in place."""
        raise NotImplementedError(f"{type(self).__name__} does not define update_one")

    def memory(self, param: Parameter, count: int) -> list[Array]:
        """Return `count` arrays that last from one update of `param` to the next, at first zero."""
        if param not in self.memories:
            self.memories[param] = [np.zeros_like(param.data) for _ in range(count)]
        elif cuda.is_on_gpu(self.memories[param][0]) != cuda.is_on_gpu(param.data):
            follow = cuda.as_cupy if cuda.is_on_gpu(param.data) else cuda.as_numpy
            self.memories[param] = [follow(array) for array in self.memories[param]]
        return self.memories[param]


class SGD(Optimizer):
    """Gradient descent: a step of `lr` times the gradient."""

    def __init__(self, lr: float = 0.01) -> None:
        super().__init__()
        self.lr = lr

    def update_one(self, param: Parameter) -> None:
        param.data -= self.lr * param.grad.data
