"""The gradient of each sample of a batch: by `vmap`, by a loop, and by PyTorch's `vmap`.

PyTorch gets one thread, so give ours one too:

    OPENBLAS_NUM_THREADS=1 DEZERO_THREADS=1 python -m benchmarks.per_sample
"""

import statistics
import time
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

import numpy as np

from dezero_steps import catalog

dz = catalog.steps()[-1].load()
F = dz.functions

SAMPLES, ROUNDS = 128, 25
NETWORKS = [(20, 32, 10), (784, 100, 10)]
LOOP, FLOOR = "a Python loop", "only filling new arrays of that size"
Way = Callable[[], Any]


def ways(sizes: tuple[int, ...]) -> dict[str, Way]:
    """Each way returns, for each parameter, an array with a row for each sample."""
    np.random.seed(0)
    x = np.random.standard_normal((SAMPLES, 1, sizes[0])).astype(np.float32)
    t = np.random.randint(sizes[-1], size=(SAMPLES, 1))
    model = dz.models.MLP(sizes[1:], F.tanh)
    model(x[0])
    params = [model.l0.W, model.l0.b, model.l1.W, model.l1.b]

    def gradients(x: Any, t: Any) -> Any:
        return dz.grad([F.softmax_cross_entropy(model(x), t)], params)

    def loop() -> list[np.ndarray]:
        results = [np.empty((SAMPLES, *p.shape), p.dtype) for p in params]
        for i in range(SAMPLES):
            for result, gradient in zip(results, gradients(x[i], t[i])):
                result[i] = gradient.data
        return results

    mapped, compiled = dz.vmap(gradients), dz.jit(dz.vmap(gradients))
    found: dict[str, Way] = {
        LOOP: loop,
        "`vmap`": lambda: [g.data for g in mapped(x, t)],
        "`jit` of `vmap`": lambda: [g.data for g in compiled(x, t)],
    }
    if find_spec("torch"):
        found["`torch.func.vmap`"] = with_torch([p.data for p in params], x, t)
    right = loop()
    for way in found.values():
        for got, expected in zip(way(), right, strict=True):
            np.testing.assert_allclose(got, expected, atol=1e-4)
    return found | {FLOOR: lambda: [np.ones_like(array) for array in right]}


def with_torch(params: list[np.ndarray], x: np.ndarray, t: np.ndarray) -> Way:
    import torch

    def loss(params: Any, x: Any, t: Any) -> Any:
        W0, b0, W1, b1 = params
        return torch.nn.functional.cross_entropy(torch.tanh(x @ W0 + b0) @ W1 + b1, t)

    torch.set_num_threads(1)
    mapped = torch.func.vmap(torch.func.grad(loss), in_dims=(None, 0, 0))
    args = [torch.from_numpy(p) for p in params], torch.from_numpy(x), torch.from_numpy(t)
    return lambda: [g.numpy() for g in mapped(*args)]


def milliseconds(found: dict[str, Way]) -> dict[str, float]:
    """Median CPU time. The ways take turns, and a turn times the second of two calls."""
    times: dict[str, list[float]] = {name: [] for name in found}
    for _ in range(ROUNDS):
        for name, way in found.items():
            way()
            start = time.process_time()
            way()
            times[name].append(time.process_time() - start)
    return {name: 1e3 * statistics.median(seconds) for name, seconds in times.items()}


def main() -> None:
    columns = [milliseconds(ways(sizes)) for sizes in NETWORKS]
    print("| Way |", " | ".join("-".join(map(str, sizes)) for sizes in NETWORKS), "|")
    print("| --- |" + " ---: |" * len(NETWORKS))
    for name in columns[0]:
        cells = [f"{ms[name]:.2f} ms ({ms[LOOP] / ms[name]:.1f}×)" for ms in columns]
        print(f"| {name} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
