"""Find out what works on this machine, and what to do about the rest."""

import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

SECONDS = 120


class Check(NamedTuple):
    name: str
    probe: str  # a function in probes.py
    essential: bool
    advice: tuple[str, ...]


class Finding(NamedTuple):
    check: Check
    works: bool
    detail: str


CHECKS = (
    Check(
        "Rendering",
        "rendering",
        True,
        (
            'Run: pip install --force-reinstall --only-binary :all: graphviz "pygraphviz>=2"',
            "Windows on ARM has no such wheel: there, graphs are shown as text.",
        ),
    ),
    Check(
        "Kernel",
        "kernel",
        True,
        (
            "Run: pip install --upgrade jupyterlab ipykernel",
            "and then: python -m ipykernel install --sys-prefix",
        ),
    ),
    Check(
        "GPU",
        "gpu",
        False,
        (
            "Only parts of lessons 52 and 67 need it: an NVIDIA card, its driver, and CuPy.",
            'In a clone of the course, run: pip install ".[cuda12]"',
        ),
    ),
    Check(
        "C compiler",
        "compiler",
        False,
        (
            "From lesson 66, jit needs one. Install gcc or clang as cc, or set CC to its path.",
            "Debian or Ubuntu: sudo apt install build-essential. macOS: xcode-select --install",
            "Windows: install MinGW-w64, and set CC to gcc. Microsoft's cl will not do.",
        ),
    ),
    Check(
        "MPI",
        "mpi",
        False,
        ('Only lesson 70 needs it. In a clone of the course, run: pip install ".[mpi]"',),
    ),
)


def examine() -> Iterator[Finding]:
    """Run every check at once, and yield the findings in order."""
    with ThreadPoolExecutor(len(CHECKS)) as pool:
        yield from pool.map(run_check, CHECKS)


def run_check(check: Check) -> Finding:
    """Run a probe in its own process, since a broken driver or library may crash or hang."""
    command = [sys.executable, "-P", "-X", "utf8", "-m", "dezero_steps.doctor.probes", check.probe]
    try:
        result = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=SECONDS,
        )
    except subprocess.TimeoutExpired:
        return Finding(check, False, f"no answer in {SECONDS} seconds")
    lines = result.stdout.splitlines()
    detail = lines[-1] if lines else f"the check crashed, with exit status {result.returncode}"
    return Finding(check, result.returncode == 0, detail)
