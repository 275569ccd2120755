"""The website's sources. They lie as they do in the checkout, so relative links hold in both."""

import shutil
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path

import nbformat

from ... import catalog
from ...catalog import Sitting, Step
from ...errors import CourseError
from ...reading import listings
from . import histories

MANUAL = ["README.md", "docs/*.md", "benchmarks/*.md", "dezero_steps/data/README.md"]
# Of these, only the files that some page links to reach the website.
LINKABLE = ["LICENSE", "README.md", "pyproject.toml"]
LINKABLE += [".ci", "benchmarks", "dezero_steps", "docs", "examples", "notebooks", "steps", "tests"]

FRONT = """# dezero-steps

Build a deep learning framework from NumPy, in {count} steps. Each lesson is a Jupyter notebook,
shown here with its outputs. Begin with [the syllabus](notebooks/{syllabus}).
"""
READ_ONLY = """```{note}
These pages show the lessons with their outputs. To run the cells and have your exercises checked,
[install the course](../README.md).
```"""
DIFF_LINK = "[What this step changed in the code](../changes/{number:02}.md)"
DIFF = """# What step {step.number} changed

Lesson: {lessons}

{histories}

```{{raw}} html
:file: {step.number:02}.html
```
"""


def write(sources: Path) -> list[str]:
    """Fill a new folder with the sources, and return the names of those that become pages."""
    (sources / "changes").mkdir(parents=True)
    for name in LINKABLE:
        if (path := catalog.ROOT / name).is_dir():
            shutil.copytree(path, sources / name, ignore=shutil.ignore_patterns("__pycache__"))
        elif path.is_file():
            shutil.copy(path, sources / name)

    steps = catalog.steps()
    manual = [p.relative_to(sources).as_posix() for m in MANUAL for p in sorted(sources.glob(m))]
    syllabus = _lesson(sources, None)
    lessons = {sitting: _lesson(sources, sitting) for sitting in catalog.sittings()}
    symbols = histories.write(sources)
    diffs = [_diff(sources, step, histories.links(symbols, step.number)) for step in steps]
    contents = _contents("", [f"/{name}" for name in diffs])
    if pages := [histories.page(symbol) for symbol in symbols]:
        contents += _contents("By definition", [f"/{name}" for name in pages])
    (sources / "changes" / "index.md").write_text(f"# Changes by step\n{contents}", "utf-8")

    front = FRONT.format(count=len(steps), syllabus=catalog.SYLLABUS)
    front += _contents("", [f"Syllabus <{syllabus}>"])
    for stage, group in groupby(steps, lambda step: step.stage):
        front += _contents(stage, (lessons[s] for step in group for s in step.sittings))
    titled = [f"Overview <{name}>" if name == "README.md" else name for name in manual]
    front += _contents("Manual", [*titled, "changes/index.md"])
    (sources / "index.md").write_text(front, "utf-8")
    return ["index.md", "changes/index.md", syllabus, *lessons.values(), *diffs, *pages, *manual]


def _contents(caption: str, entries: Iterable[str]) -> str:
    options = [":maxdepth: 1", f":caption: {caption}"] if caption else [":maxdepth: 1"]
    return "\n".join(["", "```{toctree}", *options, "", *entries, "```", ""])


def _lesson(sources: Path, sitting: Sitting | None) -> str:
    """Fit a sitting's notebook, or else the syllabus, for the web."""
    name = f"notebooks/{sitting.notebook.name if sitting else catalog.SYLLABUS}"
    try:
        notebook = nbformat.reads((sources / name).read_text("utf-8-sig"), as_version=4)
    except (OSError, ValueError) as error:
        label = sitting.label if sitting else 0
        raise CourseError(f"{name} is missing or damaged: run `build {label}`.") from error
    notebook.cells.pop()  # the links to its neighbours, which the theme puts on every page
    title, _, rest = notebook.cells[0].source.partition("\n")
    note = DIFF_LINK.format(number=sitting.number) if sitting else READ_ONLY
    notebook.cells[0].source = f"{title}\n\n{note}\n\n{rest}"
    nbformat.write(notebook, sources / name)
    return name


def _diff(sources: Path, step: Step, links: str) -> str:
    name = f"changes/{step.number:02}.md"
    html = listings.diff(step.number)._repr_html_()
    (sources / name).with_suffix(".html").write_text(html, "utf-8")
    lessons = ", ".join(f"[{s.heading}](../notebooks/{s.notebook.name})" for s in step.sittings)
    (sources / name).write_text(DIFF.format(step=step, lessons=lessons, histories=links), "utf-8")
    return name
