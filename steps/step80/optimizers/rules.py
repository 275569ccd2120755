"""Optimisers that remember earlier gradients."""

import math
from collections import Counter

import numpy as np

from ..core import Parameter
from .base import Optimizer


class MomentumSGD(Optimizer):
    """The gradient changes a velocity, and the velocity moves the parameter."""

    def __init__(self, lr: float = 0.01, momentum: float = 0.9) -> None:
        super().__init__()
        self.lr = lr
        self.momentum = momentum

    def update_one(self, param: Parameter) -> None:
        (velocity,) = self.memory(param, 1)
        velocity *= self.momentum
        velocity -= self.lr * param.grad.data
        param.data += velocity


class AdaGrad(Optimizer):
    """Each element's steps shrink as its squared gradients add up."""

    def __init__(self, lr: float = 0.001, eps: float = 1e-8) -> None:
        super().__init__()
        self.lr = lr
        self.eps = eps

    def update_one(self, param: Parameter) -> None:
        g = param.grad.data
        (squares,) = self.memory(param, 1)
        squares += g * g
        param.data -= self.lr * g / (np.sqrt(squares) + self.eps)


class AdaDelta(Optimizer):
    """Needs no learning rate: it scales the gradient by recent steps over recent gradients."""

    def __init__(self, rho: float = 0.95, eps: float = 1e-6) -> None:
        super().__init__()
        self.rho = rho
        self.eps = eps

    def update_one(self, param: Parameter) -> None:
        g = param.grad.data
        grad_squares, step_squares = self.memory(param, 2)
        grad_squares += (1 - self.rho) * (g * g - grad_squares)
        step = g * np.sqrt((step_squares + self.eps) / (grad_squares + self.eps))
        step_squares += (1 - self.rho) * (step * step - step_squares)
        param.data -= step


class Adam(Optimizer):
    """Steps by the running mean of the gradient, over the root of its running mean square."""

    def __init__(
        self,
        alpha: float = 0.001,
        beta1: float = 0.9,
        beta2: float = 0.999,
        eps: float = 1e-8,
        *,
        lr: float | None = None,
    ) -> None:
        super().__init__()
        if lr is not None and alpha != 0.001:
            raise TypeError("lr is another name for alpha: give only one of them")
        self.alpha = alpha if lr is None else lr
        self.beta1, self.beta2, self.eps = beta1, beta2, eps
        self.steps: Counter[Parameter] = Counter()

    @property
    def lr(self) -> float:
        """Another name for `alpha`, so that every learning rate can be read and set alike."""
        return self.alpha

    @lr.setter
    def lr(self, value: float) -> None:
        self.alpha = value

    def update_one(self, param: Parameter) -> None:
        g = param.grad.data
        m, v = self.memory(param, 2)
        self.steps[param] += 1
        # Both means start from 0, so after t steps they have only reached these shares.
        t = self.steps[param]
        m_share, root_v_share = 1 - self.beta1**t, math.sqrt(1 - self.beta2**t)

        # Each large temporary costs an allocation, so one scratch array serves for them all.
        scratch = np.empty_like(m)
        m *= self.beta1
        m += np.multiply(g, 1 - self.beta1, out=scratch)
        v *= self.beta2
        v += np.multiply(np.square(g, out=scratch), 1 - self.beta2, out=scratch)

        # The step is alpha (m / m_share) / (√v / root_v_share + eps), with the numbers gathered.
        np.sqrt(v, out=scratch)
        scratch += self.eps * root_v_share
        np.divide(m, scratch, out=scratch)
        scratch *= self.alpha * root_v_share / m_share
        param.data -= scratch


class AdamW(Adam):
    """Adam, after shrinking each weight. Unlike `WeightDecay`'s, this pull is not rescaled."""

    def __init__(
        self,
        lr: float = 0.001,
        beta1: float = 0.9,
        beta2: float = 0.999,
        eps: float = 1e-8,
        weight_decay: float = 0.01,
    ) -> None:
        super().__init__(lr, beta1, beta2, eps)
        self.weight_decay = weight_decay

    def update_one(self, param: Parameter) -> None:
        param.data *= 1 - self.lr * self.weight_decay
        super().update_one(param)


class RMSprop(Optimizer):
    """Divides the gradient by the root of its running mean square, which decays by `alpha`."""

    def __init__(self, lr: float = 0.01, alpha: float = 0.99, eps: float = 1e-8) -> None:
        super().__init__()
        self.lr, self.alpha, self.eps = lr, alpha, eps

    def update_one(self, param: Parameter) -> None:
        g = param.grad.data
        (squares,) = self.memory(param, 1)
        squares += (1 - self.alpha) * (g * g - squares)
        param.data -= self.lr * g / (np.sqrt(squares) + self.eps)
