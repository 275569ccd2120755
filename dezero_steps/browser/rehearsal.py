"""Try a lesson as a visitor would, for the website's build. This runs on Pyodide, under Node."""

import time
from typing import Any

from . import limits, page
from .kernel import Kernel
from .names import exercise_in


def attempt(kernel: Kernel, index: int, sources: list[str]) -> dict[str, Any]:
    """Run a cell, and give its fault if it has one. An exercise's solution must also pass."""
    events: list[page.Event] = []
    page.send = events.append
    start = time.perf_counter()
    kernel.run_cell(index, sources)
    own = events[events.index({"type": "begin", "cell": index, "whole": True}) + 1 :]
    faults = [event["text"] for event in own if event["type"] in ("unavailable", "error")]
    fault = faults[0].splitlines()[-1] if faults else ""
    if fault == "KeyboardInterrupt":
        fault = "It takes too long in a browser."
    if name := exercise_in(sources[index]):
        fault = fault or limits.obstacle(name)
    text = "".join(event["text"] for event in own if event["type"] == "text")
    return {"fault": fault, "text": text, "seconds": time.perf_counter() - start}
