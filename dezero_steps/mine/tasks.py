"""What a step asks of the learner, and hints.

A task is the docstring of the step's tests. The names, places and hints come from those tests and
from the snapshots, so that none of them can drift.
"""

import ast
import re
import textwrap
from pathlib import Path

from .. import catalog
from ..catalog import Step
from ..errors import CourseError
from ..import_alias import NAME
from ..reading import changes, source
from ..reading.source import Block
from . import code
from .failures import WIDTH


def tests_of(step: Step) -> Path:
    return catalog.STEP_TESTS / f"test_{step.number:02}.py"


def _parsed_tests(step: Step) -> ast.Module:
    if not tests_of(step).is_file():
        raise CourseError(f"The tests of step {step.number} are missing: {tests_of(step)}.")
    return ast.parse(tests_of(step).read_bytes())


def task_of(step: Step) -> str:
    """What must newly work."""
    return ast.get_docstring(_parsed_tests(step)) or ""


def _changed(step: Step) -> list[changes.Pair]:
    """The definitions that the snapshot adds, alters or moves."""
    pairs = changes.between(changes.previous(step), step).pairs
    return [p for p in pairs if p.new and (p.moved or not p.old or p.old.texts != p.new.texts)]


def _path(block: Block) -> str:
    name = code.SINGLE if block.file == changes.ONE_FILE else f"{NAME}/{block.file}"
    return f"{code.FOLDER}/{name}"


def _wrapped(text: str, first: str, rest: str) -> str:
    return textwrap.fill(text, WIDTH, initial_indent=first, subsequent_indent=rest)


def places(step: Step) -> str:
    """The files that the snapshot changes, each with those of its names that the task mentions.

    The snapshot's other names are helpers, which a learner may do without.
    """
    words = set(re.findall(r"\w+", " ".join(re.findall("`([^`]*)`", task_of(step)))))
    changed = _changed(step)
    added = {pair.block.name for pair in changed if not pair.old}
    files: dict[str, dict[str, list[str]]] = {}
    for pair in changed:
        name = pair.block.name
        owner, _, member = name.rpartition(".")
        verb = ""
        if name == "(imports)" and pair.block.file.endswith("__init__.py"):
            verb, name = "import", "the new names"
        elif pair.moved:
            verb = "holds" if name in words else ""
        elif name in added and owner not in added and {member, member.strip("_")} & words:
            verb = "define"
        elif (name := owner or name) in words and name not in added:
            verb = "change"
        if verb:
            files.setdefault(_path(pair.block), {}).setdefault(verb, []).append(name)
        elif pair.old and not pair.moved and pair.block.is_named:
            files.setdefault(_path(pair.block), {})
    lines = []
    for path, verbs in files.items():
        lines.append(f"  {path}")
        for verb, names in sorted(verbs.items()):
            lines.append(_wrapped(", ".join(dict.fromkeys(names)), f"    {verb}: ", " " * 6))
    return "\n".join(lines)


def hints(step: Step) -> list[str]:
    """Hints that give away more and more. The last is the course's own code."""
    traps = [
        _wrapped(" ".join(docstring.split()), "- ", "  ")
        for test in _parsed_tests(step).body
        if isinstance(test, ast.FunctionDef) and test.name.startswith("test_")
        if not any("snapshot_only" in ast.unparse(mark) for mark in test.decorator_list)
        if (docstring := ast.get_docstring(test))
    ]
    stages = ["what the tests look for.\n\n" + "\n".join(traps)]
    if changed := _changed(step):
        difference = changes.step_diff(step).rstrip()
        stages += [
            "an outline of the course's answer. You need not have the same helpers.\n\n"
            + _outline([pair.block for pair in changed if pair.block.is_named]),
            f"the course's answer.\n\n{difference}",
        ]
    return stages


def _outline(blocks: list[Block]) -> str:
    """Each definition's first line and docstring, without its body."""
    lines, path, owner = [], "", ""
    for block in blocks:
        text = textwrap.dedent(source.text([block]))
        if _path(block) != path:
            path = _path(block)
            lines += ["", f"# {path}"]
        parent = block.name.rpartition(".")[0]
        if parent and parent != owner:
            lines += ["", f"class {parent}:"]
        elif not parent:
            lines.append("")
        owner = parent or block.name
        lines += textwrap.indent(_head(text), "    " if parent else "").splitlines()
    return "\n".join(lines).strip()


def _head(text: str) -> str:
    try:
        node = ast.parse(text).body[0]
    except (SyntaxError, IndexError):  # the first line of a class, which has no body of its own
        return text
    if not isinstance(node, ast.FunctionDef):
        return text
    first = node.body[0]
    if ast.get_docstring(node):
        return "\n".join(text.splitlines()[: first.end_lineno])
    head = text.splitlines()[: first.lineno - 1]
    return "\n".join(line for line in head if not line.lstrip().startswith("#")) + " ..."
