"""Run the engines in turn, each in its own process, and tabulate the results."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from .worker import COMPILED

AFTER_THE_BOOK = ("gpt", "gpt-wide", "gru")


@dataclass
class Row:
    """One workload on one engine. The lists have an entry for each round."""

    workload: str
    engine: str
    seconds: list[float]
    ratios: list[float]  # to PyTorch, in the same round
    megabytes: float
    first: float  # seconds for the first step of the first round, which finds nothing compiled

    @property
    def ratio(self) -> float:
        return statistics.median(self.ratios)


def run_worker(
    engine: str, workload: str, seconds: float, gpu: bool, cache: Path
) -> dict[str, float]:
    job = json.dumps([engine, workload, seconds, gpu])
    command = [sys.executable, "-m", "benchmarks.worker", job]
    env = os.environ | {"DEZERO_CACHE": str(cache), "TORCHINDUCTOR_CACHE_DIR": str(cache / "torch")}
    done = subprocess.run(
        command, capture_output=True, text=True, env=env, cwd=Path(__file__).parent.parent
    )
    if done.returncode:
        raise RuntimeError((done.stderr.strip() or f"status {done.returncode}").splitlines()[-1])
    return json.loads(done.stdout.splitlines()[-1])


def compare(
    engines: Sequence[str], workloads: Sequence[str], rounds: int, seconds: float, gpu: bool
) -> tuple[list[Row], dict[tuple[str, str], str]]:
    """Return the rows, and the reason for each workload and engine that could not run."""
    # Compiling 8,191 operations on single numbers would measure the compiler, and nothing else.
    pairs = [(w, e) for w in workloads for e in engines if not (w == "wide" and e in COMPILED)]
    pairs = [(w, e) for w, e in pairs if w not in AFTER_THE_BOOK or e not in ("step 60", "book")]
    # Every other round runs backwards, so that a drift in the machine's speed favours nobody.
    jobs = [pair for i in range(rounds) for pair in (pairs[::-1] if i % 2 else pairs)]
    results, failures = defaultdict(list), {}
    with tempfile.TemporaryDirectory() as caches:
        for workload, engine in tqdm(jobs, "measuring", leave=False, disable=None):
            try:
                if (workload, engine) not in failures:
                    result = run_worker(engine, workload, seconds, gpu, Path(caches, workload))
                    results[workload, engine].append(result)
            except RuntimeError as error:
                failures[workload, engine] = str(error)

    rows = []
    for workload, engine in pairs:
        if (workload, engine) not in failures:
            times = [result["seconds"] for result in results[workload, engine]]
            ratios = [t / base["seconds"] for t, base in zip(times, results[workload, "PyTorch"])]
            peak = statistics.median(result["bytes"] for result in results[workload, engine])
            rows.append(
                Row(
                    workload,
                    engine,
                    times,
                    ratios,
                    peak / 1e6,
                    results[workload, engine][0]["first"],
                )
            )
    return rows, failures


def table(rows: Sequence[Row]) -> str:
    """Lay the rows out as a Markdown table."""
    lines = [
        "| Workload    | Engine        |     ms | × PyTorch (range)  | Peak MB | First s |",
        "| ----------- | ------------- | -----: | ------------------ | ------: | ------: |",
    ]
    for row in rows:
        ratio = ""
        if row.ratios and row.engine != "PyTorch":
            ratio = f"{row.ratio:.2f} ({min(row.ratios):.2f}–{max(row.ratios):.2f})"
        ms = 1000 * statistics.median(row.seconds)
        lines.append(
            f"| {row.workload:11} | {row.engine:13} | {ms:6.1f} | {ratio:18} "
            f"| {row.megabytes:7.0f} | {row.first:7.1f} |"
        )
    return "\n".join(lines)
