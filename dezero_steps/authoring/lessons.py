"""Build a lesson's executed notebook from its Markdown source."""

import os
import sys
import tempfile
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import jupytext
import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
from nbformat import NotebookNode

from .. import catalog
from ..errors import CourseError
from ..files import write_atomically
from ..reading import quoting
from . import claims, predictions

CELL_SECONDS = 600
SYLLABUS_LABELS = (0, "0", "00")
# Such a cell runs everywhere, but prints why it skips on a machine that lacks what it needs.
OPTIONAL = {"needs-network", "needs-gpu", "needs-mpi"}
TAGS = {claims.TAG, claims.VARIES, predictions.TAG, "nbval-ignore-output", *OPTIONAL}
METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}


def notebook_path(label: int | str) -> Path:
    """Where a sitting's notebook is, given 66 or "66b". Lesson 0 is the syllabus."""
    if label in SYLLABUS_LABELS:
        return catalog.NOTEBOOKS / catalog.SYLLABUS
    return catalog.get_sitting(label).notebook


def source_path(label: int | str) -> Path:
    return source_of(notebook_path(label))


def source_of(notebook: Path) -> Path:
    return notebook.parent / "src" / f"{notebook.stem}.md"


def labels(names: Sequence[str] = ()) -> list[str]:
    """The sittings that `names` stand for: "66" is all of that step's, and no name is every one."""
    found = []
    for name in names or ["0", *(str(step.number) for step in catalog.steps())]:
        if name in SYLLABUS_LABELS:
            found.append("0")
        elif (sitting := catalog.get_sitting(name)).letter:
            found.append(sitting.label)
        else:
            found += [each.label for each in catalog.get_step(name).sittings]
    return list(dict.fromkeys(found))


def kernel_environment() -> dict[str, str]:
    """What a kernel needs in order to run this copy of the course, and to record no progress."""
    paths = [str(catalog.PACKAGE.parent), os.environ.get("PYTHONPATH")]
    return {"PYTHONPATH": os.pathsep.join(filter(None, paths)), "DEZERO_STEPS_PROGRESS": "off"}


def _syllabus() -> str:
    lines = []
    for stage, group in groupby(catalog.steps(), lambda step: step.stage):
        lines += ["", f"### {stage}", "", "| Step | Lesson | Minutes |", "| ---: | :--- | ---: |"]
        for s in (sitting for step in group for sitting in step.sittings):
            lines.append(f"| {s.label} | [{s.title}]({s.notebook.name}) | {s.minutes} |")
    return "\n".join(lines[1:])


def _links(label: int | str) -> str:
    order = catalog.sittings()
    place = -1 if label in SYLLABUS_LABELS else order.index(catalog.get_sitting(label))
    links = [f"[Syllabus]({catalog.SYLLABUS})"] if place >= 0 else []
    if place > 0:
        links.insert(0, f"[← {order[place - 1].heading}]({order[place - 1].notebook.name})")
    if place + 1 < len(order):
        links.append(f"[{order[place + 1].heading} →]({order[place + 1].notebook.name})")
    return "---\n\n" + " &emsp;|&emsp; ".join(links)


def read(path: Path) -> tuple[list[NotebookNode], dict[int, str]]:
    """A source's cells, and its claims by the number of the code cell that they follow, from 0."""
    if not path.is_file():
        raise CourseError(f"The lesson has no source: write {path}.")
    text = path.read_text(encoding="utf-8-sig").replace("<!-- syllabus -->", _syllabus())
    cells: list[NotebookNode] = []
    claimed: dict[int, str] = {}
    last = -1
    for cell in jupytext.reads(text, fmt="md").cells:
        tags = cell.metadata.get("tags", [])
        if cell.metadata.keys() - {"tags", "lines_to_next_cell"}:
            raise CourseError(f'{path.name}: write tags as in ```python tags=["predict"].')
        if unknown := set(tags) - TAGS:
            raise CourseError(f"{path.name}: {min(unknown)!r} is not one of {sorted(TAGS)}.")
        if cell.cell_type == "markdown" and (
            cell.source.count("<details") != cell.source.count("</details>")
        ):
            raise CourseError(
                f"{path.name}: an aside is not closed before the next cell, "
                "which begins at a `python` block or after two blank lines."
            )
        if claims.TAG not in tags:
            cells.append(cell)
            last += cell.cell_type == "code"
        elif last < 0:
            raise CourseError(f"{path.name}: a claim must come after the cell that it is about.")
        else:
            claimed[last] = f"{claimed.get(last, '')}{cell.source}\n"
    return cells, claimed


def code_cells(cells: list[NotebookNode]) -> list[NotebookNode]:
    return [cell for cell in cells if cell.cell_type == "code"]


def assemble(label: int | str) -> NotebookNode:
    """The notebook that a lesson's source describes, with its links but no outputs yet."""
    cells, _ = read(source_path(label))
    cells.append(nbformat.v4.new_markdown_cell(_links(label)))
    for index, cell in enumerate(cells):
        cell.id = f"cell-{index}"
        cell.metadata = {"tags": cell.metadata.tags} if "tags" in cell.metadata else {}
    return nbformat.v4.new_notebook(cells=cells, metadata=nbformat.from_dict(METADATA))


def _execute(notebook: NotebookNode, claimed: dict[int, str], name: str) -> None:
    async def check_claim(execute_reply: dict[str, Any], **_: object) -> None:
        reply = execute_reply["content"]
        if reply["status"] == "ok" and (claim := claimed.get(reply["execution_count"] - 1)):
            assert client.kc
            sent = client.kc.execute(claims.command(claim), silent=True)
            answer = await client.async_wait_for_reply(sent)
            assert answer
            if (result := answer["content"])["status"] != "ok":
                raise CourseError(f"{name}: {result['ename']} in a claim: {result['evalue']}")

    # With no folders to search, the only "python3" kernel is the one in this environment.
    specs = KernelSpecManager(kernel_dirs=[])
    client = NotebookClient(
        notebook,
        km=AsyncKernelManager(kernel_name="python3", kernel_spec_manager=specs),
        timeout=CELL_SECONDS,
        record_timing=False,
        coalesce_streams=True,
        store_widget_state=False,
        on_cell_executed=check_claim,
    )
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as log:
        # A first download would write its bar, and the Hub's advice, on stderr.
        quiet = {"TQDM_DISABLE": "1", "HF_HUB_VERBOSITY": "error"}
        environment = os.environ | kernel_environment() | quiet
        try:
            client.execute(cwd=folder, env=environment, stderr=log, cleanup_kc=True)
        except CellExecutionError as error:
            print(error, file=sys.stderr)
            raise CourseError(f"{name}: a cell raised {error.ename}, as shown above.") from error
        except (CellTimeoutError, DeadKernelError) as error:
            raise CourseError(f"{name}: {str(error).splitlines()[0]}") from error
    notebook.metadata = nbformat.from_dict(METADATA)  # without the kernel's version numbers


def faults(notebook: NotebookNode) -> list[str]:
    """The outputs that a lesson must not store."""
    found = []
    for cell in notebook.cells:
        for output in predictions.outputs(cell):
            where = f"the cell that begins {cell.source.splitlines()[0]!r}"
            text = output.get("text") or output.get("data", {}).get("text/plain", "")
            if output.output_type == "error":
                found.append(f"{where} raised {output.ename}")
            elif output.get("name") == "stderr":
                found.append(f"{where} wrote to stderr: {text.strip()!r}")
            elif f"{catalog.ROOT}{os.sep}" in text or f"{sys.prefix}{os.sep}" in text:
                found.append(f"{where} printed a path of this machine")
            elif quoting.NOTICE in text:
                found.append(f"{where} quotes code that is gone, or is in two places")
    return found


def build(label: int | str) -> NotebookNode:
    """Run one sitting and store its notebook. If anything goes wrong, the old notebook stays."""
    notebook, path = assemble(label), source_path(label)
    _execute(notebook, read(path)[1], path.name)
    if found := faults(notebook):
        raise CourseError(f"{path.name}: {found[0]}.")
    for cell in notebook.cells:
        if predictions.TAG in cell.metadata.get("tags", []):
            predictions.fold(cell)
    write_atomically(notebook_path(label), nbformat.writes(notebook) + "\n")
    return notebook


def relink(label: int | str) -> bool:
    """Store a sitting's present prose and links around its stored outputs. Did anything change?"""
    notebook, path = assemble(label), notebook_path(label)
    before = path.read_text(encoding="utf-8") if path.is_file() else ""
    stored = code_cells(nbformat.reads(before, as_version=4).cells) if before else []
    wanted = code_cells(notebook.cells)
    if [(c.source, c.metadata) for c in stored] != [(c.source, c.metadata) for c in wanted]:
        raise CourseError(f"The code of {path.name} has changed: run `build {label}`.")
    for cell, old in zip(wanted, stored):
        cell.outputs, cell.execution_count = old.outputs, old.execution_count
    if (after := nbformat.writes(notebook) + "\n") != before:
        write_atomically(path, after)
    return after != before
