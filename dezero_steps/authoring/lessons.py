"""Build a lesson's executed notebook from its Markdown source."""

import os
import sys
import tempfile
from itertools import groupby
from pathlib import Path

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

CELL_SECONDS = 600
METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}


def notebook_path(number: int) -> Path:
    """Where a lesson's notebook is. Lesson 0 is the syllabus."""
    return catalog.get_step(number).notebook if number else catalog.NOTEBOOKS / catalog.SYLLABUS


def source_path(number: int) -> Path:
    return catalog.NOTEBOOKS / "src" / f"{notebook_path(number).stem}.md"


def kernel_environment() -> dict[str, str]:
    """What a kernel needs in order to run this copy of the course, and to record no progress."""
    paths = [str(catalog.PACKAGE.parent), os.environ.get("PYTHONPATH")]
    return {"PYTHONPATH": os.pathsep.join(filter(None, paths)), "DEZERO_STEPS_PROGRESS": "off"}


def _syllabus() -> str:
    lines = []
    for stage, group in groupby(catalog.steps(), lambda step: step.stage):
        lines += ["", f"### {stage}", "", "| Step | Lesson | Minutes |", "| ---: | :--- | ---: |"]
        lines += [f"| {s.number} | [{s.title}]({s.notebook.name}) | {s.minutes} |" for s in group]
    return "\n".join(lines[1:])


def _links(number: int) -> str:
    titles = {s.number: f"{s.number} · {s.title}" for s in catalog.steps()}
    links = [f"[Syllabus]({catalog.SYLLABUS})"] if number else []
    if number - 1 in titles:
        links.insert(0, f"[← {titles[number - 1]}]({notebook_path(number - 1).name})")
    if number + 1 in titles:
        links.append(f"[{titles[number + 1]} →]({notebook_path(number + 1).name})")
    return "---\n\n" + " &emsp;|&emsp; ".join(links)


def assemble(number: int) -> NotebookNode:
    """The notebook that a lesson's source describes, with its links but no outputs yet."""
    path = source_path(number)
    if not path.is_file():
        raise CourseError(f"Lesson {number} has no source: write {path}.")
    text = path.read_text(encoding="utf-8-sig").replace("<!-- syllabus -->", _syllabus())
    cells = [*jupytext.reads(text, fmt="md").cells, nbformat.v4.new_markdown_cell(_links(number))]
    for index, cell in enumerate(cells):
        cell.id = f"cell-{index}"
        cell.metadata = {"tags": cell.metadata.tags} if "tags" in cell.metadata else {}
    return nbformat.v4.new_notebook(cells=cells, metadata=nbformat.from_dict(METADATA))


def _execute(notebook: NotebookNode, name: str) -> None:
    # With no folders to search, the only "python3" kernel is the one in this environment.
    specs = KernelSpecManager(kernel_dirs=[])
    client = NotebookClient(
        notebook,
        km=AsyncKernelManager(kernel_name="python3", kernel_spec_manager=specs),
        timeout=CELL_SECONDS,
        record_timing=False,
        coalesce_streams=True,
        store_widget_state=False,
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
        for output in cell.get("outputs", []):
            where = f"the cell that begins {cell.source.splitlines()[0]!r}"
            text = output.get("text") or output.get("data", {}).get("text/plain", "")
            if output.output_type == "error":
                found.append(f"{where} raised {output.ename}")
            elif output.get("name") == "stderr":
                found.append(f"{where} wrote to stderr: {text.strip()!r}")
            elif f"{catalog.ROOT}{os.sep}" in text or f"{sys.prefix}{os.sep}" in text:
                found.append(f"{where} printed a path of this machine")
    return found


def build(number: int) -> NotebookNode:
    """Run a lesson and store its notebook. If anything goes wrong, the old notebook stays."""
    notebook, name = assemble(number), source_path(number).name
    _execute(notebook, name)
    if found := faults(notebook):
        raise CourseError(f"{name}: {found[0]}.")
    write_atomically(notebook_path(number), nbformat.writes(notebook) + "\n")
    return notebook
