"""Pieces of students' work on step 16, and ways to hand them in."""

import csv
import io
import json
import zipfile
from pathlib import Path

from click.testing import CliRunner

from dezero_steps import catalog
from dezero_steps.cli import main

MATERIAL = catalog.ROOT / "docs" / "material"
LESSON = catalog.get_step(16).notebook
STARTER = catalog.get_step(15).path.read_text(encoding="utf-8")
ANSWER = catalog.get_step(16).path.read_text(encoding="utf-8")


def run(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def rows_of(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return {row["student"]: row for row in csv.DictReader(file)}


def write(files, folder="."):
    for name, content in files.items():
        (path := Path(folder, name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def edited(text, *edits):
    for old, new in edits:
        assert old in text, old
        text = text.replace(old, new, 1)
    return text


def notebook(*sources):
    cells = [{"cell_type": "code", "source": source, "outputs": []} for source in sources]
    return json.dumps({"cells": cells, "nbformat": 4})


def answered(answers, lesson=LESSON, before=(), printed=None):
    """A lesson with code above the `check` of some exercises, and cells added `before` those."""
    content = json.loads(Path(lesson).read_bytes())
    for name, code in answers.items():
        at = [
            i for i, c in enumerate(content["cells"]) if f'check("{name}"' in "".join(c["source"])
        ]
        cell = content["cells"][at[-1]]
        cell["source"] = f"{code}\n\n{cell['source'][-1]}"
        if printed:
            cell["outputs"] = [{"output_type": "stream", "name": "stdout", "text": printed}]
        content["cells"][at[-1] : at[-1]] = json.loads(notebook(*before))["cells"]
    return json.dumps(content)


def engine(loop=None, pick="max", sine=""):
    """The starter code, with generations added, and another `loop` in `backward`."""
    text = edited(
        STARTER,
        ("    def set_creator", "        self.generation = 0\n\n    def set_creator"),
        ("self.creator = f\n", "self.creator = f\n        self.generation = f.generation + 1\n"),
        (
            "        for output in outputs:",
            f"        self.generation = {pick}(x.generation for x in inputs)\n"
            "        for output in outputs:",
        ),
    )
    if loop:
        text = text[: text.index("        funcs")] + loop + text[text.index("\n\nclass Function") :]
    return text + sine


SORTING = """\
        funcs, seen = [self.creator], {self.creator}
        while funcs:
            funcs.sort(key=lambda f: f.generation)
            f = funcs.pop()
            gxs = as_tuple(f.backward(*f.output_grads()))
            for x, gx in f.pair_with_inputs(gxs):
                x.grad = gx if x.grad is None else x.grad + gx
                if x.creator is not None and x.creator not in seen:
                    seen.add(x.creator)
                    funcs.append(x.creator)
"""
BUCKETS = """\
        levels = {self.creator.generation: [self.creator]}
        for level in range(self.creator.generation, -1, -1):
            for f in levels.get(level, []):
                for x, gx in f.pair_with_inputs(as_tuple(f.backward(*f.output_grads()))):
                    x.grad = gx if x.grad is None else x.grad + gx
                    if x.creator:
                        waiting = levels.setdefault(x.creator.generation, [])
                        if x.creator not in waiting:
                            waiting.append(x.creator)
"""
LARGEST = """\
        waiting = {self.creator} - {None}
        while waiting:
            f = max(waiting, key=lambda g: g.generation)
            waiting.remove(f)
            grads = f.backward(*f.output_grads())
            for x, gx in f.pair_with_inputs(as_tuple(grads)):
                if x.grad is not None:
                    gx = gx + x.grad
                x.grad = gx
                if x.creator:
                    waiting.add(x.creator)
"""
SINE = """

class Sin(Function):
    def forward(self, x):
        return np.sin(x)

    def backward(self, gy):
        return gy * np.cos(self.inputs[0].data)


def sin(x):
    return Sin()(x)
"""
GENERATION = """\
def generation_of(v):
    return 1 + max(map(generation_of, v.creator.inputs)) if v.creator else 0"""
ORDER = """\
def backward_order(y):
    order = []

    def visit(f):
        if f and f not in order:
            for x in f.inputs:
                visit(x.creator)
            order.append(f)

    visit(y.creator)
    return order[::-1]"""
PATHS = """\
def count_paths(y, x):
    return int(y is x) or sum(count_paths(v, x) for v in getattr(y.creator, "inputs", []))"""
