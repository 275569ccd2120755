"""What step 71's guards cost, and all that the later steps add to eager mode."""

import random
import statistics
import time

from dezero_steps import catalog

from .problems import WORKLOADS
from .with_dezero import Workloads

STEPS = (70, 71, len(catalog.steps()))
ROUNDS = 60


def ratios(workload: str) -> list[float]:
    """Time the steps in random order, and return each later one's median multiple of the first."""
    runs = [getattr(Workloads(catalog.get_step(n).load()), workload)() for n in STEPS]
    times: list[list[float]] = [[] for _ in runs]
    for _ in range(ROUNDS):
        for run, record in random.sample(list(zip(runs, times)), len(runs)):
            start = time.perf_counter()
            run()
            record.append(time.perf_counter() - start)
    return [statistics.median(t / t0 for t, t0 in zip(later, times[0])) for later in times[1:]]


def main() -> None:
    random.seed(0)
    print(f"| Workload | Step {STEPS[1]} | Step {STEPS[2]} |\n| --- | ---: | ---: |")
    for name in WORKLOADS:
        print(f"| {name} |", *(f"{ratio:.2f} |" for ratio in ratios(name)))


if __name__ == "__main__":
    main()
