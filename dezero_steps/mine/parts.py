"""The parts of a step's task, as `tests/steps/test_NN.py` declares them.

The declarations are literals, and are read without importing the tests or pytest.
"""

import ast
import inspect
import re
from dataclasses import KW_ONLY, dataclass, field
from functools import cache
from pathlib import Path

from .. import catalog
from ..catalog import Step
from ..errors import CourseError

SUPPLIED = "supplied"  # stands for a part's name, for the tests of supplied code


@dataclass(frozen=True)
class Test:
    name: str
    about: str  # its docstring
    is_extra: bool


@dataclass(eq=False)
class Part:
    """One idea for the learner to write. The tests below the declaration are this part's."""

    name: str
    task: str  # all that its core tests demand
    _: KW_ONLY
    covers: str = ""  # the snapshot's definitions or files, with spaces between
    takes: dict[str, int] = field(default_factory=dict)  # its lines in other parts' definitions
    where: dict[str, str] = field(default_factory=dict)  # what to do, by file of the package
    extra: str = ""  # all that its extra tests demand
    hint: str = ""
    optional: bool = False  # if so, all of its tests are extra
    tests: list[Test] = field(default_factory=list, init=False)

    def __post_init__(self) -> None:
        self.task, self.extra, self.hint = map(inspect.cleandoc, (self.task, self.extra, self.hint))


class Supply(Part):
    """Code that the learner is given. The tests below the declaration try it on their engine."""

    def __init__(self, covers: str, about: str) -> None:
        super().__init__(SUPPLIED, about, covers=covers, optional=True)


@dataclass
class Plan:
    """All that a step's tests declare."""

    summary: str  # their docstring
    parts: list[Part]
    supply: Part | None
    strays: list[str]  # tests that stand above the first declaration

    @property
    def sections(self) -> list[Part]:
        return [*self.parts, *([self.supply] if self.supply else [])]

    def part(self, name: str) -> Part:
        for part in self.parts:
            if part.name == name:
                return part
        names = ", ".join(part.name for part in self.parts)
        raise CourseError(f"This step has no part {name!r}. Its parts are: {names}.")

    def place_of(self, test: str) -> tuple[Part, Test] | None:
        """A test's part. None if the test is not asked of a learner."""
        return next(((p, t) for p in self.sections for t in p.tests if t.name == test), None)

    def asked_names(self) -> set[str]:
        """The names that every learner has, once they pass this step."""
        return quoted(self.summary, *(part.task for part in self.parts if not part.optional))


def quoted(*texts: str) -> set[str]:
    """The words that stand between backticks."""
    return set(re.findall(r"\w+", " ".join(re.findall("`([^`]*)`", "\n".join(texts)))))


def tests_of(step: Step) -> Path:
    return catalog.STEP_TESTS / f"test_{step.number:02}.py"


@cache
def plan_of(step: Step) -> Plan:
    if not tests_of(step).is_file():
        raise CourseError(f"The tests of step {step.number} are missing: {tests_of(step)}.")
    return read(tests_of(step).read_text(encoding="utf-8-sig"), tests_of(step).name)


def read(text: str, file: str) -> Plan:
    """Gather the declarations of a file of tests, each with the tests below it."""
    module = ast.parse(text)
    summary = ast.get_docstring(module) or ""
    sections = [Part("", "")]  # for any tests above the first declaration
    for node in module.body:
        match node:
            case ast.Expr(ast.Call(ast.Name("part" | "supply" as kind)) as call):
                try:
                    values = [ast.literal_eval(value) for value in call.args]
                    options = {str(k.arg): ast.literal_eval(k.value) for k in call.keywords}
                    sections.append((Part if kind == "part" else Supply)(*values, **options))
                except (TypeError, ValueError) as error:
                    raise CourseError(
                        f"{file}, line {node.lineno}: `{kind}` takes literals alone. {error}"
                    ) from error
            case ast.FunctionDef(name=name) if name.startswith("test"):
                marks = quoted(*(f"`{ast.unparse(mark)}`" for mark in _marks(node)))
                if "snapshot_only" not in marks and "dz" in [a.arg for a in node.args.args]:
                    about = " ".join((ast.get_docstring(node) or "").split())
                    is_extra = "extra" in marks or sections[-1].optional
                    sections[-1].tests.append(Test(name, about, is_extra))
    above, *declared = sections
    supplies = [section for section in declared if isinstance(section, Supply)]
    if len(supplies) > 1:
        raise CourseError(f"{file}: name all that is supplied in one `supply`.")
    supply = supplies[0] if supplies else None
    parts = [section for section in declared if section is not supply]
    if not parts:
        raise CourseError(f"{file}: declare at least one `part`.")
    return Plan(summary, parts, supply, [test.name for test in above.tests])


def _marks(test: ast.FunctionDef) -> list[ast.expr]:
    """A test's decorators, without their arguments."""
    return [mark.func if isinstance(mark, ast.Call) else mark for mark in test.decorator_list]
