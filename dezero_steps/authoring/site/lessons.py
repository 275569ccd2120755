"""Fit a stored notebook for the web, where nothing may ask for Jupyter."""

import re
import struct
from base64 import b64decode
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from ... import catalog
from ...browser.names import exercise_in
from ...catalog import Sitting
from ...errors import CourseError
from ...exercises.registry import find
from .. import predictions

WIDE = 660  # pixels. A wider plot would be too small to read on a phone, so there it scrolls
JUPYTER_ONLY = re.compile(r"<!-- jupyter -->.*?<!-- /jupyter --> ?", re.DOTALL)
# The live website's script replaces this with what it can do.
ABOUT = """<div class="dz-about">

Nothing runs on this page: where the text says to run a cell, its stored output is below it. To run
the cells and have your exercises checked, [install the course](../README.md).

</div>"""
FOLDED = "<details>\n<summary>{}</summary>\n\n{}\n\n</details>\n\n"


def path_of(sitting: Sitting | None) -> Path:
    """Where a sitting's notebook is, or else the syllabus."""
    return catalog.ROOT / "notebooks" / (sitting.notebook.name if sitting else catalog.SYLLABUS)


def read(sitting: Sitting | None) -> NotebookNode:
    path = path_of(sitting)
    try:
        return nbformat.reads(path.read_text("utf-8-sig"), as_version=4)
    except (OSError, ValueError) as error:
        label = sitting.label if sitting else 0
        raise CourseError(f"{path.name} is missing or damaged: run `build {label}`.") from error


def code_cells(notebook: NotebookNode) -> list[NotebookNode]:
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def exercise_of(cell: NotebookNode) -> str | None:
    """The exercise that a stored cell sets. One that only shows what `check` says sets none."""
    printed = "".join(output.get("text", "") for output in cell.outputs)
    return exercise_in(cell.source) if "not attempted yet" in printed else None


def fitted(sitting: Sitting | None, subtitle: str) -> NotebookNode:
    notebook, cells = read(sitting), []
    for cell in notebook.cells[:-1]:  # the last has links to neighbours, as the theme does
        cells.append(cell)
        if cell.cell_type != "code":
            cell.source = JUPYTER_ONLY.sub("", cell.source)
        elif name := exercise_of(cell):
            cell.outputs = []
            cells.append(nbformat.v4.new_markdown_cell(_help(name)))
        else:
            _fit_outputs(cell)
    title, _, rest = cells[0].source.partition("\n")
    cells[0].source = "\n\n".join([title, subtitle, ABOUT, rest])
    notebook.cells = cells
    return notebook


def reworded(widget: str) -> str:
    """On the web, a widget's notice shows only to a reader who has turned scripts off."""
    return widget.replace("<i>Run this cell to ", "<i>Turn on scripts to ")


def _help(name: str) -> str:
    """An exercise's hints and solution, folded, so that they need no Python."""
    item = find(name)
    parts = [(f"Hint {number}", _markdown(text)) for number, text in enumerate(item.hints, 1)]
    parts.append(("Solution", f"````python\n{item.solution}\n````\n\n{_markdown(item.reason)}"))
    return f'<div class="dz-help">\n\n{"".join(FOLDED.format(*part) for part in parts)}</div>'


def _markdown(text: str) -> str:
    """Plain text in which only backticks have a meaning."""
    pieces = re.split(r"(`[^`]+`)", text)
    pieces[::2] = (re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", piece) for piece in pieces[::2])
    return "".join(pieces)


def _fit_outputs(cell: NotebookNode) -> None:
    pictures = []
    for output in cell.outputs:
        if "text" in output:
            output.text = re.sub(r"(?m)^For a nudge, run: .*\n", "", output.text)
        data = output.get("data", {})
        if page := data.get("text/html"):
            page = page.replace(
                predictions.INVITATION, "Make your guess. Then click here for the answer."
            )
            data["text/html"] = reworded(page)
            pictures += re.findall(r"data:image/png;base64,(.{32})", page)
        elif "image/png" in data:
            pictures.append(data["image/png"][:32])
    if any(struct.unpack(">I", b64decode(start)[16:20])[0] > WIDE for start in pictures):
        cell.metadata["tags"] = [*cell.metadata.get("tags", []), "wide"]
