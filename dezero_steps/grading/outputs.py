"""Where the marks go: to files, and in a few words to the terminal."""

import os
from dataclasses import dataclass
from pathlib import Path

from ..errors import CourseError
from ..files import write_atomically
from . import feedback, gradescope, table
from .marks import NO_CODE, NOT_CHECKED, Marks


@dataclass
class Places:
    csv: Path | None
    feedback: Path | None
    json: Path | None

    @property
    def paths(self) -> list[Path]:
        return [path for path in (self.csv, self.feedback, self.json) if path]

    @property
    def _json_file(self) -> Path | None:
        return self.json if self.json and self.json.suffix.lower() == ".json" else None

    def require_writable(self) -> None:
        """Refuse a slip before any marking is done."""
        if self.csv and self.csv.suffix.lower() != ".csv":  # it must not replace a student's file
            raise CourseError(f"Cannot save {self.csv}: the name must end in .csv.")
        for path in self.paths:
            is_file = path is self.csv or path is self._json_file
            home = path if path.is_dir() else path.parent
            is_in_the_way = path.exists() and path.is_dir() == is_file
            if is_in_the_way or not (home.is_dir() and os.access(home, os.W_OK)):
                kind = "file" if is_file else "folder"
                raise CourseError(
                    f"Cannot write {path}: name a {kind} in a folder that you can write to."
                )

    def require_room_for(self, count: int) -> None:
        if self._json_file and count != 1:
            raise CourseError(
                f"{self.json} holds one student's results, but there are {count} submissions. "
                "Give --json a folder, or add --single if they are all one student's."
            )

    def write(self, everyone: list[Marks]) -> None:
        if self.csv:
            write_atomically(self.csv, table.table(everyone))
        for marks, name in zip(everyone, feedback.file_names(everyone)):
            if self.feedback:
                self.feedback.mkdir(exist_ok=True)
                write_atomically(self.feedback / f"{name}.html", feedback.page(marks))
            if self.json:
                path = self._json_file or self.json / f"{name}.json"
                path.parent.mkdir(exist_ok=True)
                write_atomically(path, gradescope.results(marks))


def line(marks: Marks) -> str:
    facts = [f"{marks.points} of {marks.points_possible} points"] if marks.items else []
    if marks.tests_total:
        facts.append(f"step {marks.step}, {marks.tests_passed} of {marks.tests_total} tests")
    words = [f"{', '.join(facts)}."] * bool(facts) + marks.problems
    words += [f"Skipped {marks.skipped}."] * bool(marks.skipped)
    return f"{marks.result:11}  {marks.submission.label}: {' '.join(words)}"


def summary(everyone: list[Marks], places: Places) -> list[str]:
    results = [marks.result for marks in everyone]
    written = ", ".join(map(str, places.paths))
    lines = [f"Wrote {written}: {results.count('pass')} of {len(results)} passed."]
    if count := results.count(NOT_CHECKED):
        lines.append(f"Not checked, and left with no mark: {count}.")
    if count := sum(bool(marks.flags) for marks in everyone):
        lines.append(f"With flags for you to weigh: {count}.")
    checked = [marks for marks in everyone if marks.items]
    answers = [item.status for marks in checked for item in marks.exercises]
    if {marks.result for marks in checked} == {NO_CODE}:
        lines.append("Nobody handed in code. If you set none, add `--only notebooks`.")
    elif set(answers) == {"not handed in"}:
        lines.append("Nobody handed in an exercise. If you set none, add `--only code`.")
    return lines
