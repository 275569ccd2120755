"""`start`, `task`, `check`, `hint` and `next`: write the framework yourself."""

import os
import textwrap
from pathlib import Path

import click

from .. import catalog, progress, workspace
from ..catalog import Step
from ..errors import CourseError
from .options import timeout_option, wants_colour, workspace_option

optional_step = click.argument("number", metavar="[N]", required=False)
strict_option = click.option("--strict", is_flag=True, help="Demand the extra tests too.")


@click.command()
@click.argument("number", metavar="N")
@workspace_option
def start(number: str, folder: Path | None) -> None:
    """Begin to write step N yourself, from the course's code.

    The code as it stood before step N goes into mine/ in the workspace, and the task is printed.
    A framework that is already there moves to backups/.

    \b
      dezero-steps start 11
    """
    from ..mine import code, supplies

    step, folder = catalog.get_step(number), workspace.locate(folder)
    task = _task(step, folder)
    with progress.editing(folder) as record:
        if backup := code.replace(folder, supplies.with_start(step), record.current):
            click.echo(f"Your earlier code is kept in {_shown(backup)}.")
        record.current = step.number
        record.parts.clear()
    content = f"the course's code as of step {step.number - 1}" if step.number > 1 else "a blank"
    click.echo(f"{_shown(code.find(folder))} now holds {content}.\n\n{task}")


@click.command()
@optional_step
@click.option("--part", metavar="NAME", help="Print only this part.")
@workspace_option
def task(number: str | None, part: str | None, folder: Path | None) -> None:
    """Print the task of the step that you are on, or of step N."""
    folder = workspace.locate(folder)
    click.echo(_task(_step(number, folder), folder, part))


@click.command()
@optional_step
@click.option("--watch", is_flag=True, help="Check again whenever you save, until Ctrl+C.")
@click.option("--part", metavar="NAME", help="Run only the tests of this part.")
@click.option(
    "--all", "everything", is_flag=True, help="Explain every failure, not just the first."
)
@strict_option
@timeout_option
@workspace_option
def check(
    number: str | None,
    watch: bool,
    part: str | None,
    everything: bool,
    strict: bool,
    seconds: float | None,
    folder: Path | None,
) -> None:
    """Test your code part by part, and explain the first failure.

    It runs the tests of step N, by default the step that you are on, and of all earlier steps.
    The exit status is 1 if a core test fails. Extra tests are optional.
    """
    from ..mine import code

    folder = workspace.locate(folder)

    def attempt() -> bool:
        step = _step(number, folder)
        passed = _check(folder, step, seconds, strict, part, everything)
        if passed and part is None and step != catalog.steps()[-1]:
            click.echo("`dezero-steps next` goes on with your own code.")
        return passed

    if not watch:
        raise SystemExit(0 if attempt() else 1)

    from ..mine.watching import saves

    _step(number, folder)
    mine, passed = code.find(folder).parent, False
    try:
        for _ in saves(mine):
            click.clear()
            try:
                passed = attempt()
            except CourseError as error:  # perhaps in the middle of moving a file
                passed = False
                click.echo(error)
            click.echo(f"\nWatching {_shown(mine)}. Save to check again, or press Ctrl+C to stop.")
    except KeyboardInterrupt:
        raise SystemExit(0 if passed else 1) from None


@click.command()
@optional_step
@click.option("--number", "wanted", type=int, metavar="K", help="Show hint K, not the next one.")
@click.option("--part", "name", metavar="NAME", help="By default, the first unfinished part.")
@workspace_option
def hint(number: str | None, wanted: int | None, name: str | None, folder: Path | None) -> None:
    """Give a hint for one part of the step that you are on, or of step N.

    Each call tells more: what the tests look for, then an outline, and then the course's answer.
    """
    from ..mine.hints import hints
    from ..mine.parts import plan_of

    folder = workspace.locate(folder)
    step = _step(number, folder)
    plan, record = plan_of(step), progress.Progress()
    if workspace.exists(folder):
        with progress.optional():
            record = progress.read(folder)
    done = record.parts.get(str(step.number), [])
    parts = sorted(plan.parts, key=lambda part: (part.name in done, part.optional))
    part = parts[0] if name is None else plan.part(name)
    key, subject, option = str(step.number), f"step {step.number}", ""
    if len(parts) > 1:
        subject, option = f"part `{part.name}` of {subject}", f" --part {part.name}"
    if part is not plan.parts[0]:
        key += f"/{part.name}"

    stages = hints(step, part)
    if wanted is not None and not 1 <= wanted <= len(stages):
        raise CourseError(f"There is no hint {wanted}: {subject} has {len(stages)}.")
    if workspace.exists(folder):
        with progress.optional(), progress.editing(folder) as record:
            reached = record.hints.get(key, 0)
            wanted = wanted or min(reached + 1, len(stages))
            record.hints[key] = max(reached, wanted)
    wanted = wanted or 1
    click.echo(f"Hint {wanted} of {len(stages)} for {subject}: {stages[wanted - 1]}")
    if wanted < len(stages):
        last = ", which is the answer" if wanted + 1 == len(stages) else ""
        again = f"dezero-steps hint {step.number}{option} --number {wanted + 1}"
        click.echo(f"\n`{again}` gives the next{last}.")


@click.command("next")
@strict_option
@click.option("--force", is_flag=True, help="Go on without checking.")
@timeout_option
@workspace_option
def next_step(strict: bool, force: bool, seconds: float | None, folder: Path | None) -> None:
    """Go on to the next step with your own code, if it passes.

    Your code stays as it is, except at step 23, where your file becomes a package. Any code
    that the course supplies goes into mine/dezero/supplied/.
    """
    from ..mine import code, supplies

    folder = workspace.locate(folder)
    done = _step(None, folder)
    framework = code.find(folder)
    if not force and not _check(folder, done, seconds, strict):
        click.echo("To go on all the same, run `dezero-steps next --force`.")
        raise SystemExit(1)
    if done == catalog.steps()[-1]:
        click.echo(f"That was the last step. Your framework is {_shown(framework)}.")
        return
    step = catalog.get_step(done.number + 1)
    task = _task(step, folder)
    with progress.editing(folder) as record:
        if step.path.is_dir() and framework.is_file():
            backup = code.replace(folder, code.as_package(framework.read_bytes()), done.number)
            core = code.find(folder) / "core.py"
            click.echo(f"Your file is now {_shown(core)}, the heart of a package.")
            click.echo(f"A copy is kept in {_shown(backup or core)}.")
        for new in supplies.add(code.find(folder), step):
            click.echo(f"You have edited {_shown(new.with_suffix(''))}, so it stays as it is.")
            click.echo(f"The course's newer version is {_shown(new)}.")
        record.current = step.number
    click.echo(f"\n{task}")
    _remind_to_connect(folder)


def _step(number: str | None, folder: Path) -> Step:
    """The step that was named, or else the one that the learner is on."""
    if number is not None:
        return catalog.get_step(number)
    if current := progress.read(folder).current:
        return catalog.get_step(current)
    raise CourseError(
        f"No step is under way in {folder}. Begin one with `dezero-steps start N`, "
        "or, to keep the code that is there, run `dezero-steps check N` until it passes."
    )


def _shown(path: Path) -> str:
    """A path as short as it can be, seen from the current folder."""
    here = Path.cwd()
    return os.fspath(path.relative_to(here) if here in path.parents else path)


def _styled(text: str, colour: str | None = None) -> str:
    return click.style(text, fg=colour, bold=True) if wants_colour() else text


def _task(step: Step, folder: Path, part: str | None = None) -> str:
    from ..mine import tasks

    *earlier, last = (sitting.label for sitting in step.sittings)
    lessons = (
        f"Lessons {', '.join(earlier)} and {last} explain" if earlier else f"Lesson {last} explains"
    )
    return (
        f"{_styled(f'Step {step.number}: {step.title}')}\n\n{tasks.task_of(step, part)}\n\n"
        f"Your workspace is {_shown(folder)}. {lessons} the idea.\n"
        "`dezero-steps check` tests your code, and `dezero-steps hint` helps."
    )


def _remind_to_connect(folder: Path) -> None:
    from ..mine import code, supplies

    if supplies.is_unconnected(package := code.find(folder)):
        lines = textwrap.indent(code.CONNECT, "    ")
        click.echo(
            "\n`check` and `load_mine` find the supplied code by themselves. For your own scripts, "
            f"end\n{_shown(package / '__init__.py')} with:\n\n{lines}"
        )


def _check(
    folder: Path,
    step: Step,
    seconds: float | None,
    strict: bool,
    part: str | None = None,
    everything: bool = False,
) -> bool:
    """Run the tests, print the outcome, and record what passes."""
    from ..mine import checking, code, reports, supplies

    result = checking.check(
        folder, step, seconds, strict or everything, part=part, extras="all" if strict else "step"
    )
    click.echo(reports.report(result, _styled, part, strict, everything))
    if result.unloadable:
        return False
    with progress.optional(), progress.editing(folder) as record:
        others = [name for name in record.parts.get(str(step.number), []) if part and name != part]
        record.parts[str(step.number)] = others + reports.finished(result)
        if part is None and reports.passes(result, strict=False):
            record.steps.add(step.number)
            record.current = max(step.number, record.current or 0)
        elif result.failure and (record.current or 0) > step.number:
            click.echo(
                f"You are on step {record.current}, which may have changed what this test asks."
            )
    package = code.find(folder)
    if part is None and not result.failure and package.is_dir():
        if not supplies.reaches(package, step) and supplies.files(step):
            click.echo(
                "This check used the course's supplied code. `next` adds it to your package."
            )
    return reports.passes(result, strict, part)
