"""What step 71's guards cost: its time for each workload in eager mode, beside step 70's."""

import random
import statistics
import time

from dezero_steps import catalog

from .problems import WORKLOADS
from .with_dezero import Workloads

ROUNDS = 60


def ratio(workload: str) -> float:
    """Time both steps in each round, in random order, and return the median ratio."""
    runs = {n: getattr(Workloads(catalog.get_step(n).load()), workload)() for n in (70, 71)}
    ratios = []
    for _ in range(ROUNDS):
        seconds = {}
        for n in random.sample([70, 71], 2):
            start = time.perf_counter()
            runs[n]()
            seconds[n] = time.perf_counter() - start
        ratios.append(seconds[71] / seconds[70])
    return statistics.median(ratios)


if __name__ == "__main__":
    random.seed(0)
    for name in WORKLOADS:
        print(f"{name:12}{ratio(name):.2f}")
