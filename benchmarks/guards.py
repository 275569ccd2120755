"""What step 71's guards cost: its time for each workload in eager mode, beside step 70's."""

import gc
import random
import statistics
import time

from dezero_steps import catalog

from .problems import WORKLOADS
from .with_dezero import Workloads

ROUNDS = 60


def seconds(workload: str, number: int) -> float:
    """Time a workload that is built afresh. Two live copies differ by where their arrays lie."""
    run = getattr(Workloads(catalog.get_step(number).load()), workload)()
    run()
    gc.collect()
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


def ratio(workload: str) -> float:
    """Time both steps in each round, in random order, and return the median ratio."""
    rounds = [{n: seconds(workload, n) for n in random.sample([70, 71], 2)} for _ in range(ROUNDS)]
    return statistics.median(times[71] / times[70] for times in rounds)


if __name__ == "__main__":
    random.seed(0)
    for name in WORKLOADS:
        print(f"{name:12}{ratio(name):.2f}")
