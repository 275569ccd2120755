"""The course's answer as it stands halfway through a step, after only some of its parts."""

import ast
import importlib.util
import sys
from functools import cache
from pathlib import Path
from types import ModuleType

from ..catalog import Step
from ..mine import shares
from ..mine.names import ROOT
from ..mine.parts import Part, plan_of
from ..reading import changes
from ..reading.source import Block, Files


def files_after(step: Step, last: Part) -> Files:
    """The snapshot, with the definitions of later and of other optional parts as they were."""
    parts = plan_of(step).parts
    done = [part for part in parts[: parts.index(last)] if not part.optional] + [last]
    owned = shares.shares_of(step).parts
    undone = [pair for part in parts if part not in done for pair in owned[part]]
    undone = [pair for pair in undone if pair.block.is_named and not pair.moved]
    files, before = dict(shares.files_of(step)), shares.files_of(changes.previous(step))
    files.pop(shares.RETIRED, None)
    for file in {pair.block.file for pair in undone}:
        # What the step deletes stays, for the definitions that are still in their old form.
        pairs = [pair for pair in shares.pairs_of(step) if pair.block.file == file]
        blocks = [pair.old if pair in undone or not pair.new else pair.new for pair in pairs]
        files[file] = _text([block for block in blocks if block], before.get(file, ""))
    return {file: _forgiving(text) for file, text in files.items()}


def _text(blocks: list[Block], before: str) -> str:
    """Join blocks, and add the imports that the file had before."""
    old = [node for node in ast.parse(before).body if isinstance(node, ast.Import | ast.ImportFrom)]
    imports = [
        ast.unparse(node) for node in old if "noqa" not in before.splitlines()[node.lineno - 1]
    ]
    lines: list[str] = []
    names = {block.name for block in blocks}
    for block in blocks:
        if block.name.partition(".")[0] not in names:
            continue  # a member of a class that has yet to be written
        lines += block.texts
        if block.name == "(imports)":
            lines, imports = lines + [line for line in imports if "__future__" not in line], []
        elif block.texts[-1].startswith("class ") and block.texts[-1].endswith(":"):
            lines.append("    pass")
    return "\n".join(lines)


@cache  # most files are the same after every part
def _forgiving(text: str) -> str:
    """Let each import and definition pass over the names that have yet to be written."""
    lines = ["from __future__ import annotations"]
    for node in ast.parse(text).body:
        pieces = [node]
        if isinstance(node, ast.ImportFrom):
            names = [] if node.module == "__future__" else node.names
            pieces = [ast.ImportFrom(node.module, [alias], node.level) for alias in names]
        for piece in pieces:
            (guard,) = ast.parse("try: pass\nexcept (ImportError, NameError): pass").body
            assert isinstance(guard, ast.Try)
            guard.body = [piece]
            lines.append(ast.unparse(guard))
    return "\n".join(lines) + "\n"


def load_after(step: Step, last: str, folder: Path) -> ModuleType:
    """Write that code into a folder, and import it."""
    name = f"{step.module_name}_after_{last.replace('-', '_')}"
    if name not in sys.modules:
        for file, text in files_after(step, plan_of(step).part(last)).items():
            path = folder / name / (ROOT if file == changes.ONE_FILE else file)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        spec = importlib.util.spec_from_file_location(name, folder / name / ROOT)
        assert spec and spec.loader
        sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(sys.modules[name])
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
