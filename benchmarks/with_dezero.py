"""The workloads, written against the DeZero API, so that our steps and the book's code run them."""

from types import ModuleType
from typing import Any

import numpy as np

from . import problems
from .problems import Step


class Workloads:
    """Each workload is a method that returns its step."""

    def __init__(self, dz: ModuleType, compiled: bool = False, gpu: bool = False) -> None:
        self.dz, self.F, self.L = dz, dz.functions, dz.layers
        self.compiled, self.gpu = compiled, gpu
        self.compile = dz.jit if compiled else lambda f: f
        self.place = dz.cuda.as_cupy if gpu else np.asarray

    def wait(self) -> None:
        """Return when the device has finished."""
        if self.gpu:
            self.dz.cuda.get_array_module(self.place(np.zeros(0))).cuda.Device().synchronize()

    def scalar(self) -> Step:
        x0, x1 = (self.dz.Variable(self.place(np.array(value))) for value in (0.0, 2.0))
        f = self.compile(problems.rosenbrock)

        def step() -> Any:
            for _ in range(problems.REPEATS):
                x0.cleargrad()
                x1.cleargrad()
                f(x0, x1).backward()
            return x1.grad.data

        return step

    def wide(self) -> Step:
        x = self.dz.Variable(self.place(np.array(2.0)))

        def step() -> Any:
            x.cleargrad()
            problems.balanced_sum([x * x for _ in range(problems.TERMS)]).backward()
            return x.grad.data

        return step

    def elementwise(self) -> Step:
        x = self.dz.Variable(self.place(problems.data("elementwise")[0]))
        f = self.compile(lambda x: problems.ten_operations(self.F, x))

        def step() -> Any:
            x.cleargrad()
            f(x).backward()
            return x.grad.data[0]

        return step

    def mlp(self) -> Step:
        model = self.dz.models.MLP((1000, 1000, 10), activation=self.F.relu)
        return self.training("mlp", model, lambda x, t: self.F.softmax_cross_entropy(model(x), t))

    def cnn(self) -> Step:
        F, model = self.F, self.dz.Model()
        model.first, model.second = self.L.Conv2d(32, 3, pad=1), self.L.Conv2d(64, 3, pad=1)
        model.head = self.L.Linear(10)

        def loss(x: Any, t: Any) -> Any:
            x = F.pooling(F.relu(model.first(x)), 2, 2)
            x = F.pooling(F.relu(model.second(x)), 2, 2)
            return F.softmax_cross_entropy(model.head(F.flatten(x)), t)

        return self.training("cnn", model, loss)

    def cnn_strided(self) -> Step:
        F, model = self.F, self.dz.Model()
        model.first, model.second = self.L.Conv2d(24, 5, pad=2), self.L.Conv2d(40, 3, 2, pad=1)
        model.head = self.L.Linear(10)

        def loss(x: Any, t: Any) -> Any:
            x = F.pooling(F.relu(model.first(x)), 3, 2, 1)
            return F.softmax_cross_entropy(model.head(F.flatten(F.tanh(model.second(x)))), t)

        return self.training("cnn-strided", model, loss)

    def gpt(self, workload: str = "gpt") -> Step:
        model = self.dz.models.GPT(*problems.GPTS[workload][0])

        def loss(ids: Any, t: Any) -> Any:
            scores = model(ids)
            return self.F.softmax_cross_entropy(scores.reshape(-1, scores.shape[-1]), t)

        return self.training(workload, model, loss)

    def gpt_wide(self) -> Step:
        return self.gpt("gpt-wide")

    def lstm(self) -> Step:
        return self.recurrent("lstm", self.L.LSTM(100))

    def gru(self) -> Step:
        return self.recurrent("gru", self.L.GRU(64))

    def recurrent(self, workload: str, cell: Any) -> Step:
        model = self.dz.Model()
        model.cell, model.head = cell, self.L.Linear(1)

        def loss(xs: Any, ts: Any) -> Any:
            model.cell.reset_state()
            total = 0
            for i in range(len(xs)):
                total = total + self.F.mean_squared_error(model.head(model.cell(xs[i])), ts[i])
            return total

        return self.training(workload, model, loss)

    def training(self, workload: str, model: Any, loss: Any) -> Step:
        """Forward, backward and an update by Adam."""
        x, t = map(self.place, problems.data(workload))
        if self.gpu:
            model.to_gpu()
        loss(x, t)  # gives each layer its size
        self.model, loss = model, self.compile(loss)
        optimizer = self.dz.optimizers.Adam().setup(model)
        if self.compiled:
            self.dz.fuse_updates(optimizer)

        def step() -> Any:
            model.cleargrads()
            value = loss(x, t)
            value.backward()
            optimizer.update()
            return value.data

        return step
