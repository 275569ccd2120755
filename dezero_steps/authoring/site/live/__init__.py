"""Make a built website live: add Python, and tell each page's script about its cells."""

import json
import shutil
from pathlib import Path
from typing import Any

from .... import catalog
from .. import lessons
from . import packing, rehearsing

FOLDER = "_live"
PAGES = [Path(__file__).with_name(name) for name in ("playground.md", "work.md")]


def add(built: Path, work: Path) -> dict[str, str]:
    """Return, for each exercise, why it cannot be answered in a browser, or "" if it can."""
    live = built / FOLDER
    packing.pack(work, live)
    notebooks = {sitting: lessons.read(sitting) for sitting in [None, *catalog.sittings()]}
    obstacles = rehearsing.obstacles(work, live, list(notebooks.values()))

    (live / "lessons").mkdir()
    listed = []
    for sitting, notebook in notebooks.items():
        path = lessons.path_of(sitting)
        shutil.copy(path, live / "lessons")
        cells = [
            {"source": cell.source, "exercise": name, "obstacle": obstacles.get(name or "", "")}
            for cell in lessons.code_cells(notebook)
            for name in [lessons.exercise_of(cell)]
        ]
        lesson = {"file": path.name, "cells": cells}
        _attach(built, f"notebooks/{path.stem}", "lesson", lesson)
        (live / "lessons" / f"{path.name}.json").write_text(json.dumps(lesson), "utf-8")
        title = sitting.heading if sitting else "Syllabus"
        exercises = [cell["exercise"] for cell in cells if cell["exercise"]]
        listed.append({"file": path.name, "title": title, "exercises": exercises})
    steps = [[step.number, step.title] for step in catalog.steps()]
    _attach(built, "playground", "playground", steps)
    _attach(built, "work", "work", listed)
    return obstacles


def _attach(built: Path, name: str, script: str, data: Any) -> None:
    """Give a finished page a script, and that script's data."""
    page, live = built / f"{name}.html", "../" * name.count("/") + FOLDER
    text = json.dumps(data).replace("<", "\\u003c")  # or a cell could close the element
    start, end, rest = page.read_text("utf-8").rpartition("</body>")
    tags = (
        f'<link rel="stylesheet" href="{live}/live.css">'
        f'<script type="application/json" id="dz-data">{text}</script>'
        f'<script type="module" src="{live}/{script}.js"></script>'
    )
    page.write_text(start + tags + end + rest, "utf-8")
