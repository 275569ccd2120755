"""The website's sources. They lie as they do in the checkout, so relative links hold in both."""

import shutil
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path

import nbformat

from ... import catalog
from ...catalog import Sitting, Step
from ...reading import changes, listings
from . import histories, lessons, live

MANUAL = ["README.md", "docs/*.md", "benchmarks/*.md", "dezero_steps/data/README.md"]
# Of these, only the files that some page links to reach the website.
LINKABLE = ["LICENSE", "README.md", "pyproject.toml"]
LINKABLE += [".ci", "benchmarks", "dezero_steps", "docs", "examples", "notebooks", "steps", "tests"]
UNWANTED = shutil.ignore_patterns("__pycache__", "node_modules")

FRONT = """# dezero-steps

Build a deep learning framework from NumPy, in {count} steps. Each lesson is a Jupyter notebook,
shown here with its outputs. Begin with [the syllabus](notebooks/{syllabus}).
"""
LIVE = """
There is nothing to install: cells and exercises run in your browser, and your answers are checked
there. To see first what you will build, try a formula in [the playground](playground.md).
"""
NO_DIFF = "This step adds no code to the framework."
DIFF_LINK = "[What this step changed in the code](../changes/{number:02}.md)"
DIFF = """# What step {step.number} changed

Lesson: {lessons}

{histories}

```{{raw}} html
:file: {step.number:02}.html
```
"""


def write(sources: Path, is_live: bool = False) -> list[str]:
    """Fill a new folder with the sources, and return the names of those that become pages."""
    (sources / "changes").mkdir(parents=True)
    for name in LINKABLE:
        if (path := catalog.ROOT / name).is_dir():
            shutil.copytree(path, sources / name, ignore=UNWANTED)
        elif path.is_file():
            shutil.copy(path, sources / name)

    steps = catalog.steps()
    manual = [p.relative_to(sources).as_posix() for m in MANUAL for p in sorted(sources.glob(m))]
    changing = list(filter(_has_changes, steps))
    syllabus = _lesson(sources, None, changing)
    notebooks = {sitting: _lesson(sources, sitting, changing) for sitting in catalog.sittings()}
    symbols = histories.write(sources)
    diffs = [_diff(sources, step, histories.links(symbols, step.number)) for step in changing]
    contents = _contents("", [f"/{name}" for name in diffs])
    if pages := [histories.page(symbol) for symbol in symbols]:
        contents += _contents("By definition", [f"/{name}" for name in pages])
    (sources / "changes" / "index.md").write_text(f"# Changes by step\n{contents}", "utf-8")

    front = FRONT.format(count=len(steps), syllabus=catalog.SYLLABUS) + (LIVE if is_live else "")
    added = [Path(shutil.copy(path, sources)).name for path in live.PAGES if is_live]
    front += _contents("", [f"Syllabus <{syllabus}>", *added])
    for stage, group in groupby(steps, lambda step: step.stage):
        front += _contents(stage, (notebooks[s] for step in group for s in step.sittings))
    titled = [f"Overview <{name}>" if name == "README.md" else name for name in manual]
    front += _contents("Manual", [*titled, "changes/index.md"])
    (sources / "index.md").write_text(front, "utf-8")
    fixed = ["index.md", "changes/index.md", syllabus]
    return [*fixed, *added, *notebooks.values(), *diffs, *pages, *manual]


def _contents(caption: str, entries: Iterable[str]) -> str:
    options = [":maxdepth: 1", f":caption: {caption}"] if caption else [":maxdepth: 1"]
    return "\n".join(["", "```{toctree}", *options, "", *entries, "```", ""])


def _lesson(sources: Path, sitting: Sitting | None, changing: list[Step]) -> str:
    """Write a sitting's notebook, or else the syllabus."""
    subtitle = ""
    if sitting:
        has_diff = any(step.number == sitting.number for step in changing)
        subtitle = DIFF_LINK.format(number=sitting.number) if has_diff else NO_DIFF
    name = f"notebooks/{lessons.path_of(sitting).name}"
    nbformat.write(lessons.fitted(sitting, subtitle), sources / name)
    return name


def _has_changes(step: Step) -> bool:
    return changes.diff_path(step).read_text(encoding="utf-8").strip() != changes.NOTHING


def _diff(sources: Path, step: Step, links: str) -> str:
    name = f"changes/{step.number:02}.md"
    html = listings.diff(step.number)._repr_html_()
    (sources / name).with_suffix(".html").write_text(html, "utf-8")
    titles = ", ".join(f"[{s.heading}](../notebooks/{s.notebook.name})" for s in step.sittings)
    (sources / name).write_text(DIFF.format(step=step, lessons=titles, histories=links), "utf-8")
    return name
