"""Step 46, with none of the extras."""

import numpy as np


class Optimizer:
    def __init__(self):
        self.hooks, self.kept = [], {}

    def setup(self, target):
        self.target = target
        return self

    def add_hook(self, hook):
        self.hooks.append(hook)

    def update(self):
        for hook in self.hooks:
            hook(self.reached())
        for param in self.reached():
            self.update_one(param)

    def reached(self):
        return [param for param in self.target.params() if param.grad is not None]

    def memory(self, param, count):
        return self.kept.setdefault(id(param), [np.zeros_like(param.data) for _ in range(count)])


class SGD(Optimizer):
    def __init__(self, lr=0.01):
        super().__init__()
        self.lr = lr

    def update_one(self, param):
        param.data -= self.lr * param.grad.data


class MomentumSGD(SGD):
    def __init__(self, lr=0.01, momentum=0.9):
        super().__init__(lr)
        self.momentum = momentum

    def update_one(self, param):
        (v,) = self.memory(param, 1)
        v[...] = self.momentum * v - self.lr * param.grad.data
        param.data += v


class Adam(Optimizer):
    def __init__(self, alpha=0.001, beta1=0.9, beta2=0.999, eps=1e-8):
        super().__init__()
        self.alpha, self.beta1, self.beta2, self.eps, self.t = alpha, beta1, beta2, eps, 0

    def update(self):
        self.t += 1
        super().update()

    def update_one(self, param):
        (m, v), g = self.memory(param, 2), param.grad.data
        m += (1 - self.beta1) * (g - m)
        v += (1 - self.beta2) * (g * g - v)
        size = np.sqrt(v / (1 - self.beta2**self.t)) + self.eps
        param.data -= self.alpha * m / (1 - self.beta1**self.t) / size


def WeightDecay(rate):
    def hook(params):
        for param in params:
            param.grad = param.grad + rate * param.data

    return hook
