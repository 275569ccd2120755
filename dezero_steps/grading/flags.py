"""Facts for the teacher to weigh. A flag changes no mark, and students do not see it."""

import ast
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from ..catalog import Step
from ..errors import CourseError
from ..exercises.registry import Exercise
from ..mine import code
from . import likeness
from .assignment import Assignment
from .contents import listed
from .likeness import TELLING, Prints
from .marks import Marks
from .scheme import answer_to

COURSE = "same as the course's answer"
UNREADABLE = "a file cannot be read"
MAX_NAMED = 3
_SNAPSHOT = re.compile(r"dezero_steps\.(step\d+|use)\b")


@cache
def _course(step: Step) -> tuple[Prints, Prints]:
    """The code with which a step begins, and that with which it ends."""
    before = (content.decode() for content in code.before(step).values())
    return likeness.prints(before), likeness.prints(answer_to(step).values())


def _texts(folder: Path, paths: Iterable[Path]) -> list[str]:
    texts = []
    for path in paths:
        if path.is_file() and code.SUPPLIED not in path.relative_to(folder).parts:
            try:
                texts.append(code.decoded(path))
            except CourseError:  # the tests report it
                continue
    return texts


def _imports_a_snapshot(text: str) -> bool:
    try:
        nodes = ast.walk(ast.parse(text))
    except (SyntaxError, RecursionError, MemoryError):
        return False
    names = []
    for node in nodes:
        match node:
            case ast.alias(name) | ast.Call(args=[ast.Constant(str(name)), *_]):
                names.append(name)
            case ast.ImportFrom(module, aliases):
                names += [f"{module}.{alias.name}" for alias in aliases]
            case ast.Attribute(ast.Name(owner), name):
                names.append(f"{owner}.{name}")
    return any(map(_SNAPSHOT.match, names))


def of_code(marks: Marks, workspace: Path, assignment: Assignment) -> None:
    mine, framework = workspace / code.FOLDER, code.find(workspace)
    texts = _texts(mine, sorted(framework.rglob("*.py")) if framework.is_dir() else [framework])
    given, own = _course(assignment.steps[0])[0], likeness.prints(texts)
    work = likeness.work(own, given)
    if any(map(_imports_a_snapshot, texts)):
        marks.flags.append("imports a snapshot")
    elif own.keys() == given.keys():
        marks.flags.append("starter code unchanged")
    answer = likeness.work(_course(assignment.steps[-1])[1], given)
    if likeness.are_same(work, answer) or (answer and answer.keys() <= work.keys()):
        marks.flags.append(f"{COURSE} (code)")
        work = {digest: size for digest, size in work.items() if digest not in answer}
    marks.likeness.code = work


def of_answer(marks: Marks, item: Exercise, text: str) -> None:
    """For an exercise that was attempted."""
    work = likeness.work(likeness.prints([text]), {})
    solution = likeness.work(likeness.prints([item.solution]), {})
    if sum(work.values()) >= TELLING and work.keys() <= solution.keys():
        marks.flags.append(f"{COURSE} ({item.name})")
    elif work:
        marks.likeness.answers[item.name] = work


def compare(everyone: list[Marks]) -> None:
    """Flag the work that is the same as another's."""
    for marks in everyone:
        twins: dict[str, list[str]] = {}
        for other in everyone:
            for what in _shared(marks.likeness, other.likeness) if other is not marks else []:
                twins.setdefault(what, []).append(other.submission.student)
        marks.flags += [f"same as {listed(who, MAX_NAMED)} ({what})" for what, who in twins.items()]


def _shared(a: likeness.Likeness, b: likeness.Likeness) -> list[str]:
    shared = ["code"] if likeness.are_same(a.code, b.code) else []
    same = [name for name, work in a.answers.items() if work == b.answers.get(name)]
    sizes = {name: sum(a.answers[name].values()) for name in same}
    if len(same) > 1 and a.answers == b.answers and sum(sizes.values()) >= TELLING:
        return [*shared, "all answers"]
    return shared + [name for name in same if sizes[name] >= TELLING]
