"""Run one answer from a notebook in IPython, and put it before the exercise's judge."""

import os
import sys
from pathlib import Path
from typing import Final

from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from .. import workspace
from ..exercises import reading
from ..exercises.checker import Verdict, judge
from ..exercises.registry import Exercise, find
from ..mine.checking import explain_stop, seconds_for
from . import machine, material, processes
from .assignment import Assignment
from .notebooks import Attempt
from .processes import Line

WRONG: Final = "not right yet"


def exercise_named(name: str, assignment: Assignment) -> Exercise:
    return material.exercises(assignment.material).get(name) or find(name)


def verdict(
    name: str, attempt: Attempt, assignment: Assignment, scratch: Path, home: Path
) -> Verdict:
    """Judge an attempt in a process of its own. `home` is the folder of its notebook."""
    if attempt.is_untouched:
        return Verdict("not attempted yet")
    if attempt.error:
        return Verdict(WRONG, attempt.error)
    run = processes.run(scratch, _work, name, attempt, assignment, home)
    told = [event["verdict"] for event in run.events if "verdict" in event]
    if told:
        found = Verdict(*told[-1])
    elif run.timed_out:
        found = Verdict(WRONG, f"No answer within {run.seconds:g} s. Perhaps a loop never ends.")
    else:
        found = Verdict(WRONG, f"{explain_stop(run.status).got}.")
    if found.outcome == WRONG:
        machine.require_innocence(scratch, [found.explanation])
    return found


def _work(line: Line, name: str, attempt: Attempt, assignment: Assignment, home: Path) -> None:
    item = exercise_named(name, assignment)
    os.environ |= {"IPYTHONDIR": os.getcwd(), workspace.VARIABLE: str(home)}
    shell = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))
    shell.showtraceback = lambda *args, **options: None  # type: ignore[method-assign]
    sys.path.append(str(home))  # for any module of the student's that lies beside the notebook
    sys.dont_write_bytecode = True
    line.allow(assignment.seconds or seconds_for(assignment.steps[-1].number))
    errors = []
    for text in attempt.program:
        result = shell.run_cell(text)
        if error := result.error_before_exec or result.error_in_exec:
            errors.append(_raised("Running your notebook", error))
    try:
        found = judge(item, shell.ev(attempt.answer))
    except BaseException as error:  # the answer is not defined, or it calls `exit`
        found = Verdict(WRONG, _raised("Trying your answer", error))
    causes = errors[:1] if found.outcome == WRONG else []
    line.tell(verdict=(found.outcome, "\n".join([*causes, found.explanation])))


def _raised(doing: str, error: BaseException) -> str:
    where = reading.line_of(error)
    place = f"\nIt came from this line: {where}" if where else ""
    return f"{doing} raised {type(error).__name__}: {error}{place}"
