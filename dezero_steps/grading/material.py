"""A teacher's own folder: private tests, private exercises, points, and files to hand out."""

import ast
import math
import sys
import tomllib
from collections.abc import Callable
from functools import cache
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from textwrap import dedent

from ..errors import CourseError
from ..exercises.registry import Exercise, Judge
from ..mine import code, parts
from ..mine.parts import Plan

EXERCISES = "exercises.py"
POINTS = "points.toml"
HANDOUT = "handout"
PRIVATE = "private"  # stands for a step's number, in the names of a teacher's parts and exercises

_defined: list[Exercise] = []


def exercise(name: str, *, solution: str) -> Callable[[Judge], Judge]:
    """Declare a private exercise, above a function that raises `Wrong` if its argument is wrong.

    `solution` is a program that ends in the answer. A student's answer is whatever their notebook
    defines under the same name.
    """

    def register(judge: Judge) -> Judge:
        text = dedent(solution).strip()
        answer_name(text)
        _defined.append(Exercise(f"{PRIVATE}.{name}", judge, ("", ""), text, "", {}, {}, True))
        return judge

    return register


def answer_name(solution: str) -> str:
    """The last name that a solution defines."""
    match ast.parse(solution).body[-1:]:
        case [ast.FunctionDef(name=name) | ast.ClassDef(name=name) | ast.Assign([ast.Name(name)])]:
            return name
    raise CourseError("A solution must end in a `def`, a `class` or an assignment.")


def require(folder: Path) -> None:
    """Refuse a folder that is missing, or that holds nothing of use."""
    if not folder.is_dir():
        raise CourseError(f"There is no folder {folder}.")
    if not plans(folder) and not any((folder / n).exists() for n in (EXERCISES, POINTS, HANDOUT)):
        raise CourseError(f"{folder} has no test_*.py, {EXERCISES}, {POINTS} or {HANDOUT}/.")


@cache
def plans(folder: Path | None) -> dict[Path, Plan]:
    """Each file of private tests, with the parts that it declares."""
    paths = sorted(folder.glob("test_*.py")) if folder else []
    found = {path: parts.read(code.text_of(path), path.name) for path in paths}
    names = [part.name for plan in found.values() for part in plan.parts]
    for path, plan in found.items():
        if plan.strays:
            raise CourseError(f"{path}: move `{plan.strays[0]}` below the `part` that it tests.")
        for part in plan.parts:
            if names.count(part.name) > 1:
                raise CourseError(f"{path}: more than one part is called `{part.name}`.")
            if not part.tests:
                raise CourseError(f"{path}: part `{part.name}` has no test that takes `dz`.")
    return found


@cache
def exercises(folder: Path | None) -> dict[str, Exercise]:
    """The private exercises, by name."""
    if not folder or not (path := folder / EXERCISES).is_file():
        return {}
    spec = spec_from_file_location("private_exercises", path)
    assert spec
    module = sys.modules[spec.name] = module_from_spec(spec)
    _defined.clear()
    try:
        exec(compile(code.text_of(path), path, "exec"), vars(module))
    except Exception as error:
        raise CourseError(f"Cannot load {path}: {type(error).__name__}: {error}") from error
    if not _defined:
        raise CourseError(f"{path} declares nothing with `dezero_steps.grading.exercise`.")
    return {item.name: item for item in _defined}


def points(folder: Path | None) -> dict[str, float]:
    """The worth of each part or exercise that is not worth 1."""
    if not folder or not (path := folder / POINTS).is_file():
        return {}
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise CourseError(f"Cannot read {path}: {error}.") from error
    for name, worth in table.items():
        if type(worth) not in (int, float) or not 0 <= worth < math.inf:
            raise CourseError(
                f"{path}: {name!r} needs a number, 0 or more. Put each name in quotes, "
                'as in "16.backward_order" = 2.'
            )
    return table
