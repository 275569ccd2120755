"""The same workloads, as a user of PyTorch would write them."""

from typing import Any

import torch
from torch import nn
from torch.nn import functional as F

from . import problems
from .problems import Step


class Block(nn.Module):
    def __init__(self, size: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.norm1, self.qkv = nn.LayerNorm(size), nn.Linear(size, 3 * size)
        self.out, self.norm2 = nn.Linear(size, size), nn.LayerNorm(size)
        self.up, self.down = nn.Linear(size, 4 * size), nn.Linear(4 * size, size)

    def forward(self, x: Any) -> Any:
        q, k, v = self.qkv(self.norm1(x)).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        y = F.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.out(y.transpose(1, 2).flatten(2))
        return x + self.down(F.gelu(self.up(self.norm2(x)), approximate="tanh"))


class GPT(nn.Module):
    def __init__(self, vocabulary: int, context: int, size: int, heads: int, depth: int) -> None:
        super().__init__()
        self.tokens, self.positions = nn.Embedding(vocabulary, size), nn.Embedding(context, size)
        for table in (self.tokens, self.positions):
            nn.init.normal_(table.weight, std=size**-0.5)
        self.blocks = nn.Sequential(*[Block(size, heads) for _ in range(depth)])
        self.norm = nn.LayerNorm(size)

    def forward(self, ids: Any) -> Any:
        x = self.blocks(self.tokens(ids) + self.positions.weight[: ids.shape[1]])
        return F.linear(self.norm(x), self.tokens.weight)


class Workloads:
    """Each workload is a method that returns its step."""

    def __init__(self, compiled: bool = False, gpu: bool = False) -> None:
        self.device = "cuda" if gpu else "cpu"
        self.compile: Any = torch.compile if compiled else lambda f: f

    def wait(self) -> None:
        """Return when the device has finished."""
        if self.device == "cuda":
            torch.cuda.synchronize()

    def leaf(self, value: Any, dtype: Any = torch.float64) -> Any:
        return torch.tensor(value, dtype=dtype, device=self.device, requires_grad=True)

    def scalar(self) -> Step:
        x0, x1, f = self.leaf(0.0), self.leaf(2.0), self.compile(problems.rosenbrock)

        def step() -> Any:
            for _ in range(problems.REPEATS):
                x0.grad = x1.grad = None
                f(x0, x1).backward()
            return x1.grad

        return step

    def wide(self) -> Step:
        x = self.leaf(2.0)

        def step() -> Any:
            x.grad = None
            problems.balanced_sum([x * x for _ in range(problems.TERMS)]).backward()
            return x.grad

        return step

    def elementwise(self) -> Step:
        x = self.leaf(problems.data("elementwise")[0], torch.float32)
        f = self.compile(lambda x: problems.ten_operations(torch, x))

        def step() -> Any:
            x.grad = None
            y = f(x)
            y.backward(torch.ones_like(y))
            return x.grad[0]

        return step

    def mlp(self) -> Step:
        model = nn.Sequential(
            nn.Linear(784, 1000), nn.ReLU(), nn.Linear(1000, 1000), nn.ReLU(), nn.Linear(1000, 10)
        )
        return self.training("mlp", model, lambda x, t: F.cross_entropy(model(x), t))

    def cnn(self) -> Step:
        model = nn.Sequential(
            *(nn.Conv2d(1, 32, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)),
            *(nn.Conv2d(32, 64, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)),
            *(nn.Flatten(), nn.Linear(64 * 7 * 7, 10)),
        )
        return self.training("cnn", model, lambda x, t: F.cross_entropy(model(x), t))

    def cnn_strided(self) -> Step:
        model = nn.Sequential(
            *(nn.Conv2d(3, 24, 5, padding=2), nn.ReLU(), nn.MaxPool2d(3, 2, 1)),
            *(nn.Conv2d(24, 40, 3, 2, 1), nn.Tanh(), nn.Flatten(), nn.Linear(40 * 8 * 8, 10)),
        )
        return self.training("cnn-strided", model, lambda x, t: F.cross_entropy(model(x), t))

    def gpt(self, workload: str = "gpt") -> Step:
        model = GPT(*problems.GPTS[workload][0])
        return self.training(
            workload, model, lambda x, t: F.cross_entropy(model(x).flatten(0, 1), t)
        )

    def gpt_wide(self) -> Step:
        return self.gpt("gpt-wide")

    def lstm(self) -> Step:
        return self.recurrent("lstm", nn.LSTMCell(1, 100))

    def gru(self) -> Step:
        return self.recurrent("gru", nn.GRUCell(1, 64))

    def recurrent(self, workload: str, cell: Any) -> Step:
        head = nn.Linear(cell.hidden_size, 1)

        def loss(xs: Any, ts: Any) -> Any:
            state, total = None, 0
            for x, t in zip(xs, ts):
                state = cell(x, state)
                total = total + F.mse_loss(head(state[0] if workload == "lstm" else state), t)
            return total

        return self.training(workload, nn.ModuleList([cell, head]), loss)

    def training(self, workload: str, model: Any, loss: Any) -> Step:
        """Forward, backward and an update by Adam."""
        x, t = (torch.from_numpy(array).to(self.device) for array in problems.data(workload))
        self.model, loss = model.to(self.device), self.compile(loss)
        optimizer = torch.optim.Adam(model.parameters())

        def step() -> Any:
            optimizer.zero_grad()
            value = loss(x, t)
            value.backward()
            optimizer.step()
            return value.detach()

        return step
