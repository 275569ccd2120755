"""Run lessons on the browser's Python, under Node, to learn what works there."""

import json
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from ....browser.names import exercise_in
from ....catalog import Sitting
from ...predictions import outputs
from .. import lessons
from . import packing

SECONDS = 300  # for one cell


def _rehearse(
    work: Path, live: Path, notebooks: Sequence[Any], wanted: Callable[[Any], object]
) -> list[tuple[Any, dict[str, Any]]]:
    """Pair each wanted cell with what `browser/rehearsal.py` says of it."""
    tasks, chosen = [], []
    for cells in map(lessons.code_cells, notebooks):
        indices = [i for i, cell in enumerate(cells) if wanted(cell)]
        tasks.append({"sources": [cell.source for cell in cells], "indices": indices})
        chosen += [cells[i] for i in indices]
    printed = packing.run(
        "node", "rehearse.js", live, str(SECONDS), folder=work, given=json.dumps(tasks)
    )
    return list(zip(chosen, map(json.loads, printed.splitlines()), strict=True))


def obstacles(work: Path, live: Path, notebooks: Sequence[Any]) -> dict[str, str]:
    """For each exercise, why it cannot be answered in a browser, or "" if it can."""
    found: dict[str, str] = {}
    for cell, result in _rehearse(work, live, notebooks, lessons.exercise_of):
        name = str(lessons.exercise_of(cell))
        found[name] = found.get(name) or result["fault"]
    return found


def report(sittings: Sequence[Sitting]) -> Iterator[str]:
    """Run every cell, and name those that cannot run, or that print what is not stored."""
    total = working = 0
    with tempfile.TemporaryDirectory() as scratch:
        work, live = Path(scratch, "work"), Path(scratch, "live")
        packing.pack(work, live)
        for sitting in sittings:
            notebook = lessons.read(sitting)
            results = _rehearse(work, live, [notebook], lambda cell: True)
            total += len(results)
            count = sum(not result["fault"] for _, result in results)
            working += count
            seconds = sum(result["seconds"] for _, result in results)
            yield f"{sitting.label}: {count} of {len(results)} cells run, in {seconds:.0f} s."
            for number, (cell, result) in enumerate(results, 1):
                stored = "".join(output.get("text", "") for output in outputs(cell))
                if result["fault"]:
                    yield f"  cell {number}: {result['fault']}"
                elif not (result["text"].startswith(stored) or exercise_in(cell.source)):
                    yield f"  cell {number} prints something else."
    yield f"{working} of {total} cells run in a browser."
