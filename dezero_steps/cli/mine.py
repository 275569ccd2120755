"""`start`, `task`, `check`, `hint` and `next`: write the framework yourself."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from .. import catalog, progress, workspace
from ..catalog import Step
from ..errors import CourseError
from .options import timeout_option, wants_colour, workspace_option

if TYPE_CHECKING:
    from ..mine.checking import Result

optional_step = click.argument("number", metavar="[N]", required=False)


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
    from ..mine import code

    step, folder = catalog.get_step(number), workspace.locate(folder)
    task = _task(step, folder)
    with progress.editing(folder) as record:
        if backup := code.replace(folder, code.before(step), record.current):
            click.echo(f"Your earlier code is kept in {_shown(backup)}.")
        record.current = step.number
    content = f"the course's code as of step {step.number - 1}" if step.number > 1 else "a blank"
    click.echo(f"{_shown(code.find(folder))} now holds {content}.\n\n{task}")


@click.command()
@optional_step
@workspace_option
def task(number: str | None, folder: Path | None) -> None:
    """Print the task of the step that you are on, or of step N."""
    folder = workspace.locate(folder)
    click.echo(_task(_step(number, folder), folder))


@click.command()
@optional_step
@click.option("--watch", is_flag=True, help="Check again whenever you save, until Ctrl+C.")
@timeout_option
@workspace_option
def check(number: str | None, watch: bool, seconds: float | None, folder: Path | None) -> None:
    """Test your code, and explain the first failure.

    It runs the tests of step N, by default the step that you are on, and of all earlier steps.
    The exit status is 1 if one fails.
    """
    from ..mine import code

    folder = workspace.locate(folder)

    def attempt() -> bool:
        step = _step(number, folder)
        passed = _check(folder, step, seconds)
        if passed and step != catalog.steps()[-1]:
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
@workspace_option
def hint(number: str | None, wanted: int | None, folder: Path | None) -> None:
    """Give a hint for the step that you are on, or for step N.

    Each call tells more: what the tests look for, then an outline, and then the course's answer.
    """
    from ..mine.tasks import hints

    folder = workspace.locate(folder)
    step = _step(number, folder)
    stages = hints(step)
    if wanted is not None and not 1 <= wanted <= len(stages):
        raise CourseError(f"There is no hint {wanted}: step {step.number} has {len(stages)}.")
    if wanted is None and workspace.exists(folder):
        with progress.optional(), progress.editing(folder) as record:
            wanted = min(record.hints.get(str(step.number), 0) + 1, len(stages))
            record.hints[str(step.number)] = wanted
    wanted = wanted or 1
    click.echo(f"Hint {wanted} of {len(stages)} for step {step.number}: {stages[wanted - 1]}")
    if wanted < len(stages):
        last = ", which is the answer" if wanted + 1 == len(stages) else ""
        again = f"dezero-steps hint {step.number} --number {wanted + 1}"
        click.echo(f"\n`{again}` gives the next{last}.")


@click.command("next")
@click.option("--force", is_flag=True, help="Go on without checking.")
@timeout_option
@workspace_option
def next_step(force: bool, seconds: float | None, folder: Path | None) -> None:
    """Go on to the next step with your own code, if it passes.

    Your code stays as it is, except at step 23, where your file becomes a package.
    """
    from ..mine import code

    folder = workspace.locate(folder)
    done = _step(None, folder)
    framework = code.find(folder)
    if not force and not _check(folder, done, seconds):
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
        record.current = step.number
    click.echo(f"\n{task}")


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


def _task(step: Step, folder: Path) -> str:
    from ..mine import tasks

    parts = [_styled(f"Step {step.number}: {step.title}"), tasks.task_of(step)]
    if places := tasks.places(step):
        parts.append(f"Where, in {_shown(folder)}:\n{places}")
    parts.append(
        f"Lesson {step.number} explains the idea. `dezero-steps check` tests your code, "
        "and `dezero-steps hint` helps."
    )
    return "\n\n".join(parts)


def _check(folder: Path, step: Step, seconds: float | None) -> bool:
    """Run the tests, print the outcome, and record a pass."""
    from ..mine import checking

    result = checking.check(folder, step, seconds)
    click.echo(_outcome(result))
    with progress.optional():
        if result.failure is None:
            with progress.editing(folder) as record:
                record.steps.add(step.number)
                record.current = max(step.number, record.current or 0)
        elif (current := progress.read(folder).current or 0) > step.number:
            click.echo(f"You are on step {current}, which may have changed what this test asks.")
    return result.failure is None


def _outcome(result: "Result") -> str:
    number, failure = result.step.number, result.failure
    if failure is None:
        tests = f"{result.passed} tests passed."
        lines = [f"{_styled(f'Step {number} passes.', 'green')} {tests}"]
        for reason in dict.fromkeys(result.skipped):
            lines.append(f"Skipped {result.skipped.count(reason)}: {reason}")
        return "\n".join(lines)
    if failure.test:
        reach = f"{result.passed} of {result.total} tests passed before this one:"
    else:
        reach = "Your code could not be imported:"
    return f"{_styled(f'Step {number} does not pass yet.', 'red')} {reach}\n\n{failure.text()}\n"
