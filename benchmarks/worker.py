"""Time one workload on one engine, in this process alone, and print the result as JSON."""

import json
import statistics
import sys
import time
from importlib import import_module
from typing import Any

import numpy as np

ENGINES = ("PyTorch", "step 60", "book", "jit", "torch.compile")
COMPILED = ENGINES[3:]
LAST = "dezero_steps.step80"
WARM_UP = 5  # steps, which include any compiling


def load(engine: str, gpu: bool) -> Any:
    """Import an engine, and no other, and return its workloads."""
    if engine in ("PyTorch", "torch.compile"):
        import_module("torch._dynamo")  # optimisers import it, which would count as their memory
        return import_module(".with_torch", __package__).Workloads(engine in COMPILED, gpu)
    if engine == "book":
        np.int = int  # type: ignore[attr-defined]  # it needs this name, which NumPy has removed
    name = {"book": "dezero", "step 60": "dezero_steps.step60"}.get(engine, LAST)
    workloads = import_module(".with_dezero", __package__).Workloads
    return workloads(import_module(name), engine in COMPILED, gpu)


def peak_memory(gpu: bool) -> int:
    """The most bytes that this process has held, in main memory or in its pool on the GPU."""
    if not gpu:
        if sys.platform == "win32":  # which has no `resource`. psutil comes with JupyterLab
            return import_module("psutil").Process().memory_info().peak_wset
        import resource

        unit = 1 if sys.platform == "darwin" else 1024
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
    if "torch" in sys.modules:
        return sys.modules["torch"].cuda.max_memory_reserved()
    return import_module("cupy").get_default_memory_pool().total_bytes()


def measure(engine: str, workload: str, seconds: float, gpu: bool) -> dict[str, float]:
    """Return the median time of a step, the rise in peak memory, and the first step's time."""
    workloads = load(engine, gpu)
    before = peak_memory(gpu)
    np.random.seed(0)
    step = getattr(workloads, workload.replace("-", "_"))()
    start = time.perf_counter()
    step()
    first = time.perf_counter() - start
    for _ in range(WARM_UP - 1):
        step()
    workloads.wait()

    times: list[float] = []
    while sum(times) < seconds or len(times) < 3:
        start = time.perf_counter()
        step()
        workloads.wait()
        times.append(time.perf_counter() - start)
    return {"seconds": statistics.median(times), "bytes": peak_memory(gpu) - before, "first": first}


if __name__ == "__main__":
    print(json.dumps(measure(*json.loads(sys.argv[1]))))
