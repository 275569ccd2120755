"""The differences between the learner's code and a snapshot."""

from pathlib import Path

from ..catalog import Step
from ..import_alias import NAME
from ..reading import changes, source
from ..reading.listings import Diff
from . import code


class OwnDiff(Diff):
    """What would turn the learner's code into a snapshot: their lines are -, and ours are +."""

    def __init__(self, workspace: Path, step: Step, symbols: tuple[str, ...]) -> None:
        files = code.read(workspace)
        self.is_package = code.SINGLE not in files
        if self.is_package:
            mine = {name.removeprefix(f"{NAME}/"): text for name, text in files.items()}
            mine = {n: text for n, text in mine.items() if not n.startswith(f"{code.SUPPLIED}/")}
            mine["__init__.py"] = mine["__init__.py"].removesuffix(f"\n{code.CONNECT}")
        else:
            mine = {changes.ONE_FILE: files[code.SINGLE]}
        self.old, self.new = None, step
        self.title = f"Your code → step {step.number}"
        self.changes = changes.Changes(mine, changes.version(step), symbols)
        for symbol in symbols:
            if not source.matching(self.changes.old, symbol):
                source.find(step, symbol)  # raises if the snapshot lacks it too

    def plain(self) -> str:
        if self.is_package != self.new.path.is_dir():
            return self.changes.labelled()
        return self.changes.unified(NAME if self.is_package else code.SINGLE, self.new.path.name)

    def side_by_side(self) -> str:
        return super().side_by_side().replace("<th>Before</th>", "<th>Your code</th>", 1)
