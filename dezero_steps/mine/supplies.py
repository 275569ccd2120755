"""Supplied code: what a step gives to the learner, and its place in `mine/dezero/supplied/`.

Each file that is written there ends in a checksum, which tells later whether it has been edited.
"""

import hashlib
import json
import os
import re
from pathlib import Path

from ..catalog import Step
from ..errors import CourseError
from ..files import write_atomically
from ..reading.source import Block
from . import code, shares
from .names import ROOT
from .porting import module_for, port

SEAL = "# Checksum, to tell whether you have edited this file: "


def supplied(step: Step) -> list[Block]:
    """The blocks of the snapshot that the step supplies, new or changed.

    The imports and docstring of a file count if all of its definitions are supplied.
    """
    keys = shares.supplied_keys(step)

    def is_given(block: Block) -> bool:
        if block.is_named:
            return shares.is_among(block, keys)
        definitions = [b for b in shares.blocks_in(step, block.file) if b.is_named]
        return bool(definitions) and all(map(is_given, definitions))

    return [pair.block for pair in shares.changed(step) if is_given(pair.block)]


def files(step: Step) -> dict[str, str]:
    """What the folder holds at a step, by name: all that has been supplied so far."""
    if not shares.supplied_keys(step):
        return {}
    given, rows = port(step), []
    for file, name in given.offers + given.methods:
        homes = given.names.homes((file, name.partition(".")[0]))
        rows.append((not homes, f'    ("{name}", "{module_for(file)}", {json.dumps(homes)}),\n'))
    listed = "".join(row for _, row in sorted(rows))  # of two namesakes, a public one comes first
    connector = Path(__file__).with_name("connector.py").read_text(encoding="utf-8")
    connector = connector.replace("STEP = 0", f"STEP = {step.number}")
    texts = {ROOT: connector.replace("]]] = []", f"]]] = [\n{listed}]")}
    texts |= {f"{module_for(file)}.py": text for file, text in given.texts.items()}
    return {name: f"{text}\n\n{_seal(text)}" for name, text in texts.items()}


def _seal(text: str) -> str:
    return f"{SEAL}{hashlib.sha256(text.encode()).hexdigest()[:16]}\n"


def _text(path: Path) -> str:
    """A file's text, or nothing if it cannot be read as Python's source."""
    try:
        return code.decoded(path) if path.is_file() else ""
    except (CourseError, OSError):
        return ""


def _may_replace(path: Path) -> bool:
    """Is nothing there, or only what the course wrote?"""
    text, seal, checksum = _text(path).rpartition(f"\n\n{SEAL}")
    return not os.path.lexists(path) or f"{seal}{checksum}" == f"\n\n{_seal(text)}"


def with_start(step: Step) -> dict[str, bytes]:
    """The files with which a step begins, by path within `mine/`, supplied code included."""
    start = code.before(step)
    if given := files(step):
        start[f"{code.NAME}/{ROOT}"] += f"\n{code.CONNECT}".encode()
    return start | {f"{code.NAME}/{code.SUPPLIED}/{n}": text.encode() for n, text in given.items()}


def add(package: Path, step: Step) -> list[Path]:
    """Bring a package's supplied code up to a step.

    A file that the learner wrote or edited stays. If the course's version of it has changed, that
    goes beside it, as NAME.py.new. Those paths are returned.
    """
    given, folder, beside = files(step), package / code.SUPPLIED, []
    if not given:
        return []
    for taken in (folder.with_suffix(".py"), folder / ROOT):
        if os.path.lexists(taken) and "def connect(" not in _text(taken):
            raise CourseError(f"The supplied code needs the name of {taken}: rename yours.")
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise CourseError(f"Cannot make {folder}: {error.strerror}.") from error
    for name, text in reversed(given.items()):  # last comes the file that says they are all there
        path = folder / name
        if text.splitlines()[-1] in _text(path):
            continue  # this very version, perhaps edited
        if not _may_replace(path):
            beside.append(path := folder / f"{name}.new")
        if _may_replace(path):
            write_atomically(path, text)
    return beside


def reaches(package: Path, step: Step) -> bool:
    """Does a package have the supplied code of this step, or of a later one?"""
    found = re.search(r"^STEP = (\d+)", _text(package / code.SUPPLIED / ROOT), re.MULTILINE)
    return found is not None and int(found[1]) >= step.number


def is_unconnected(package: Path) -> bool:
    """Would a script that imports the package go without its supplied code?"""
    has_some = (package / code.SUPPLIED / ROOT).is_file()
    return has_some and not re.search(r"^[^#\n]*\bconnect\(\)", _text(package / ROOT), re.MULTILINE)
