"""Build a class of different submissions of step 16, and time `grade` on it.

python -m benchmarks.grading --students 200
"""

import csv
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import click

from dezero_steps import catalog
from dezero_steps.exercises.registry import exercises_of
from dezero_steps.grading.assignment import Assignment
from dezero_steps.grading.handout import write

STEP = catalog.get_step(16)
# Each kind of work is one edit to the course's answer, with the number of students in 100.
KINDS = {
    ("", ""): 60,
    ("(-f.generation,", "(f.generation,"): 10,
    (" and f not in seen", ""): 10,
    ("max([x.generation", "min([x.generation"): 10,
    ("def schedule(", "def schedule"): 5,
    ("x.grad = x.grad + gx", "x.grad = gx"): 4,
    ("_, _, f = heapq.heappop(funcs)", "_, _, f = funcs[0]"): 1,  # an endless loop
}


def build(folder: Path, students: int) -> None:
    """Each student zips a whole handout, with their own code and both exercises attempted."""
    rng, work = random.Random(0), folder / "work"
    write(work, Assignment((STEP,)))
    (folder / "class").mkdir()
    edits = [edit for edit, count in KINDS.items() for _ in range(count)]
    rng.shuffle(edits)
    for i in range(students):
        text = STEP.path.read_text(encoding="utf-8").replace(*edits[i % len(edits)])
        text = text.replace("self.generation = 0", f"self.generation, self.owner = 0, {i}")
        (work / "mine" / "dezero.py").write_text(text, encoding="utf-8")
        notebook = json.loads(STEP.notebook.read_bytes())
        for item in exercises_of(STEP):
            answer = item.solution if rng.random() < 0.7 else rng.choice(list(item.mistakes))
            for cell in notebook["cells"]:
                if f'check("{item.name}"' in "".join(cell["source"]):
                    cell["source"] = f"{answer}  # {i}\n\n{cell['source'][-1]}"
        (work / STEP.notebook.name).write_text(json.dumps(notebook), encoding="utf-8")
        name = f"student{i}_{1000 + i}_{50000 + i}_work"
        shutil.make_archive(str(folder / "class" / name), "zip", folder, work.name)


@click.command(context_settings={"show_default": True})
@click.option("--students", type=click.IntRange(1), default=200)
@click.option("--jobs", type=click.IntRange(1), default=2)
def main(students: int, jobs: int) -> None:
    """Time the whole command, from the zips to the table, the pages and the JSON."""
    with tempfile.TemporaryDirectory() as name:
        build(folder := Path(name), students)
        command = f"grade class --step 16 --jobs {jobs} --csv m.csv --feedback pages --json json"
        start = time.perf_counter()
        subprocess.run([sys.executable, "-m", "dezero_steps", *command.split()], cwd=folder)
        wall, used = time.perf_counter() - start, os.times()
        with open(folder / "m.csv", encoding="utf-8-sig", newline="") as file:
            results = Counter(row["result"] for row in csv.DictReader(file))
    click.echo(
        f"{students} students, {dict(results)}: {wall:.0f} s on the clock, and "
        f"{used.children_user + used.children_system:.0f} s of CPU time. "
        f"The load was {os.getloadavg()[0]:.1f}."
    )


if __name__ == "__main__":
    main()
