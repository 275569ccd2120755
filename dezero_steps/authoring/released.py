"""Run the last release's notebooks, as learners have kept them, against today's code."""

import io
import os
import subprocess
import tempfile
import zipfile
from collections.abc import Collection
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError

from .. import catalog
from ..errors import CourseError
from ..reading.quoting import NOTICE
from . import lessons


class Outcome(NamedTuple):
    fault: str | None  # why it did not run to the end
    is_outdated: bool  # did it tell its reader of a newer version?


def _in_git(commit: str) -> dict[str, bytes]:
    command = ["git", "archive", "--format=zip", "--end-of-options", commit, "notebooks/*.ipynb"]
    try:
        packed = subprocess.run(command, cwd=catalog.ROOT, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError) as error:
        raise CourseError(
            f"{commit} is neither a folder nor a commit with notebooks that git can read here."
        ) from error
    with zipfile.ZipFile(io.BytesIO(packed)) as archive:
        names = [name for name in archive.namelist() if name.endswith(".ipynb")]
        return {PurePosixPath(name).name: archive.read(name) for name in names}


def _in_folder(folder: Path) -> dict[str, bytes]:
    """The notebooks of a workspace, or of an unpacked release."""
    paths = list(folder.glob("*.ipynb")) or folder.glob("notebooks/*.ipynb")
    return {path.name: path.read_bytes() for path in paths}


def notebooks(origin: str, numbers: Collection[int]) -> dict[str, bytes]:
    """The notebooks in a folder or a commit, by name. With no `numbers`, all of them."""
    found = _in_folder(Path(origin)) if os.path.isdir(origin) else _in_git(origin)
    if not found:
        raise CourseError(f"{origin} has no notebooks.")
    chosen = set() if numbers else set(found)
    for number in numbers:
        if not (names := [name for name in found if name.startswith(f"{number:02}")]):
            raise CourseError(f"{origin} has no lesson {number}.")
        chosen.update(names)
    return {name: found[name] for name in sorted(chosen)}


def run(content: bytes) -> Outcome:
    """Run a notebook in an empty folder, up to its first error. Nothing is stored."""
    try:
        notebook = nbformat.reads(content.decode("utf-8-sig"), as_version=4)
    except (ValueError, nbformat.ValidationError):
        return Outcome("it is not a notebook", False)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    for cell in cells:
        cell.outputs = []
    manager = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    client = NotebookClient(notebook, km=manager, timeout=lessons.CELL_SECONDS)
    fault = None
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as log:
        environment = os.environ | lessons.kernel_environment()
        try:
            client.execute(cwd=folder, env=environment, stderr=log, cleanup_kc=True)
        except CellExecutionError as error:
            message = " ".join(error.evalue.split())
            fault = f"cell [{client.code_cells_executed}] raised {error.ename}: {message}"
        except (CellTimeoutError, DeadKernelError) as error:
            fault = f"cell [{client.code_cells_executed}]: {str(error).splitlines()[0]}"
    printed = (output.get("text", "") for cell in cells for output in cell.outputs)
    return Outcome(fault, any(NOTICE in text for text in printed))
