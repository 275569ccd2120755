"""Store what a release promises, by running it. docs/maintaining.md says when and how.

PYTHONPATH=FOLDER python tests/release/make.py
"""

import ast
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from itertools import groupby
from pathlib import Path

import interface
import nbformat

import dezero_steps
from dezero_steps import catalog, cli, workspace
from dezero_steps.authoring import __main__ as authoring

FIXTURES = Path(__file__).resolve().parent / "fixtures"
CHECKOUT = FIXTURES.parents[2]
HELPERS = [
    *dezero_steps.__all__,
    *["data.PHOTO", "data.images", "data.text", "errors.CourseError", "graph.render"],
    *["graph.Picture.save", "graph.Player.save"],
]


def documented():
    """Every dotted name on the release's docs/api.md, and each class's parent."""
    names, parents, owner = [], {}, None
    for line in (catalog.ROOT / "docs" / "api.md").read_text("utf-8").splitlines():
        if heading := re.match(r"##+ (\S+)", line):
            names.append(owner := heading[1])
        elif row := re.match(r"\| `(\w+)", line):
            names.append(f"{owner}.{row[1]}")
        elif line.startswith(("Special methods:", "The subclasses of")):
            names += [f"{owner}.{name}" for name in re.findall(r"`(\w+)`", line.partition(":")[2])]
        elif parent := re.match(r"`.*`, a subclass of `(\w+)`", line):
            parents[owner] = parent[1]
    return names, parents


def signature(module, name):
    value = interface.look_up(module, name)
    return value if value is interface.MISSING else interface.arguments(value)


def framework():
    """Rows of a name, the first and last step of a run that has it, and its arguments there."""
    names, _ = documented()
    last = catalog.steps()[-1].load()
    assert all(signature(last, name) is not interface.MISSING for name in names)
    on_top = [name.partition(".")[2] for name in names if "." in name]
    for name in sorted({*names, *on_top}):
        for arguments, run in groupby(catalog.steps(), lambda step: signature(step.load(), name)):  # noqa: B023
            if arguments is not interface.MISSING:
                numbers = [step.number for step in run]
                yield [name, numbers[0], numbers[-1], arguments]


def quoted():
    """The symbols that the notebooks give to `show` and `diff`, by the last step of the call."""
    found = {}
    for path in sorted(catalog.NOTEBOOKS.glob("*.ipynb")):
        cells = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
        for node in ast.walk(ast.parse("\n".join(cell.source for cell in cells))):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("show", "diff"):
                values = list(map(ast.literal_eval, node.args))
                step = [value for value in values if isinstance(value, int)][-1]
                found.setdefault(step, set()).update(v for v in values if isinstance(v, str))
    return {str(step): sorted(symbols) for step, symbols in sorted(found.items()) if symbols}


def use_a_workspace(folder):
    """Solve an exercise, annotate a lesson, and write steps 14 and 24. Keep two of the lessons."""

    def python(*arguments):
        environment = os.environ | {workspace.VARIABLE: str(folder)}
        command = [sys.executable, "-B", *arguments]
        subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)

    workspace.copy_lessons(folder)
    answer = "lambda old, new: new if old is None else old + new"
    python("-c", f"from dezero_steps import check; check('14.accumulate', {answer})")
    for number, own in (14, "dezero.py"), (24, "dezero"):
        python("-m", "dezero_steps", "start", str(number))
        python("-m", "dezero_steps", "hint")
        if (snapshot := catalog.get_step(number).path).is_file():
            shutil.copy(snapshot, folder / "mine" / own)
        python("-m", "dezero_steps", "next")
    untouched, edited = (catalog.get_step(number).notebook.name for number in (23, 25))
    notebook = nbformat.read(folder / edited, 4)
    notebook.cells.append(nbformat.v4.new_markdown_cell("My own note.", id="note"))
    nbformat.write(notebook, folder / edited)
    for path in folder.glob("*.ipynb"):
        if path.name not in (untouched, edited):
            path.unlink()


def store(path, value):
    """Write JSON with one entry to a line."""
    if isinstance(value, dict):
        lines, (start, end) = [json.dumps(dict([item]))[1:-1] for item in value.items()], "{}"
    else:
        lines, (start, end) = map(json.dumps, value), "[]"
    path.write_text(start + "\n" + ",\n".join(lines) + f"\n{end}\n", encoding="utf-8")


if __name__ == "__main__":
    if catalog.ROOT == CHECKOUT:
        sys.exit("Put the release's folder on PYTHONPATH: this is the checkout itself.")
    store(FIXTURES / "framework.json", framework())
    store(FIXTURES / "parents.json", documented()[1])
    store(FIXTURES / "helpers.json", {name: signature(dezero_steps, name) for name in HELPERS})
    store(FIXTURES / "commands.json", interface.commands(cli.main))
    store(FIXTURES / "authoring.json", interface.commands(authoring.main))
    store(CHECKOUT / "dezero_steps" / "reading" / "released.json", quoted())
    with (
        tempfile.TemporaryDirectory() as name,
        zipfile.ZipFile(FIXTURES / "workspace.zip", "w") as archive,
    ):
        use_a_workspace(Path(name))
        for path in sorted(filter(Path.is_file, Path(name).rglob("*"))):
            entry = zipfile.ZipInfo(path.relative_to(name).as_posix())  # with no date
            archive.writestr(entry, path.read_bytes(), zipfile.ZIP_DEFLATED)
