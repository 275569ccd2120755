"""Hints for one part. All but its own `hint` come from the tests and the snapshots."""

import ast
import textwrap

from ..catalog import Step
from ..reading import changes, source
from ..reading.source import Block
from . import shares
from .parts import Part
from .tasks import path_of, wrapped


def hints(step: Step, part: Part) -> list[str]:
    """Hints that give away more and more. The last is the course's own code."""
    traps = [
        wrapped(f"{'(extra) ' * (test.is_extra and not part.optional)}{test.about}", "- ", "  ")
        for test in sorted(part.tests, key=lambda test: test.is_extra)
        if test.about
    ]
    stages = ["\n\n".join(filter(None, ["what the tests look for.", part.hint, "\n".join(traps)]))]
    if pairs := [pair for pair, _ in shares.shares_of(step).lines(part)]:
        stages += [
            "an outline of the course's answer. You need not have the same helpers.\n\n"
            + _outline([p.block for p in shares.pairs_of(step) if p in pairs and p.block.is_named]),
            f"the course's answer.\n\n{_answer(step, pairs)}",
        ]
    return stages


def _answer(step: Step, pairs: list[changes.Pair]) -> str:
    """The diff of a part's definitions, with the imports of their files."""
    files = {pair.block.file for pair in pairs}
    difference = changes.Changes({}, {})
    difference.pairs = [
        pair
        for pair in shares.pairs_of(step)
        if pair in pairs or (pair.block.file in files and pair.block.name == "(imports)")
    ]
    return difference.labelled().rstrip()


def _outline(blocks: list[Block]) -> str:
    """Each definition's first line and docstring, without its body."""
    lines, path, owner = [], "", ""
    for block in blocks:
        text = textwrap.dedent(source.text([block]))
        if path_of(block.file) != path:
            path = path_of(block.file)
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
