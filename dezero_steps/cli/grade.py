"""`handout` and `grade`: teach a class."""

import os
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..errors import CourseError
from .options import timeout_option

if TYPE_CHECKING:
    from ..grading.assignment import Assignment
    from ..grading.marks import Marks

PATH = click.Path(path_type=Path, readable=False)
only_option = click.option(
    "--only",
    type=click.Choice(["code", "notebooks"]),
    help="Set only the framework's parts, or only the exercises. By default both.",
)
material_option = click.option(
    "--material", type=PATH, metavar="DIR", help="Your own tests, exercises and points."
)


@click.command()
@click.argument("path", type=PATH, metavar="DIR")
@click.option("--step", required=True, metavar="STEPS", help="Such as 16, 14-16 or 14,16.")
@only_option
@material_option
def handout(path: Path, step: str, only: str | None, material: Path | None) -> None:
    """Make a workspace for students, with lessons, starter code and the tasks.

    DIR must be new. If its name ends in .zip, it is written as a zip.

    \b
      dezero-steps handout week4.zip --step 14-16
    """
    from ..grading.handout import write

    names = write(path, _assignment(step, only, material))
    click.echo(f"Wrote {path}: {', '.join(names)}.")


@click.command()
@click.argument("folders", nargs=-1, required=True, type=PATH, metavar="PATH...")
@click.option("--step", metavar="STEPS", help="Such as 16 or 14-16. By default each student's own.")
@click.option("--csv", "output", type=PATH, metavar="FILE", help="The table to write.")
@click.option("--feedback", type=PATH, metavar="DIR", help="Write a page for each student here.")
@click.option(
    "--json",
    "results",
    type=PATH,
    metavar="DIR|FILE",
    help="Write Gradescope's results: a file for each student, or one FILE.json.",
)
@only_option
@material_option
@click.option("--single", is_flag=True, help="Each PATH is one student's, whatever it holds.")
@click.option(
    "--jobs",
    type=click.IntRange(1, 61),
    metavar="N",
    help="How many at once. By default one a core.",
)
@timeout_option
def grade(
    folders: tuple[Path, ...],
    step: str | None,
    output: Path | None,
    feedback: Path | None,
    results: Path | None,
    only: str | None,
    material: Path | None,
    single: bool,
    jobs: int | None,
    seconds: float | None,
) -> None:
    """Mark a class's code and notebooks, and write a row for each student.

    Each PATH is a submission (a workspace, zip, .py or .ipynb), a folder of them, or a download
    from Canvas or Moodle. The students' code runs with your permissions and no sandbox: use a
    container or a spare account.

    \b
      dezero-steps grade submissions --step 16 --csv marks.csv --feedback feedback
    """
    from tqdm import tqdm

    from ..grading import classroom, outputs
    from ..grading.submissions import Pile

    places = outputs.Places(output, feedback, results)
    if not places.paths:
        raise click.UsageError("Name what to write: --csv, --feedback or --json.")
    assignment = _assignment(step, only, material, seconds)
    places.require_writable()
    with tempfile.TemporaryDirectory(prefix="dezero-grade-", ignore_cleanup_errors=True) as scratch:
        pile = Pile(Path(scratch), [*places.paths, *filter(None, [material])])
        submissions = pile.gather(folders, single)
        places.require_room_for(len(submissions))
        click.echo("Running students' code with your permissions, and no sandbox.", err=True)
        with tqdm(total=len(submissions), unit=" students", leave=False, disable=None) as bar:

            def say(line: str) -> None:
                with bar.external_write_mode():
                    _say(line)

            def done(marks: "Marks") -> None:
                say(outputs.line(marks))
                bar.update()

            jobs = jobs or classroom.cores()
            everyone = classroom.mark_all(submissions, assignment, jobs, Path(scratch), say, done)
    places.write(everyone)
    for name in pile.skipped:
        _say(f"Skipped {name}: it is not a folder, a zip, a .py or a notebook.")
    for line in outputs.summary(everyone, places):
        _say(line)


def _say(line: str) -> None:
    from ..mine.failures import printable

    click.echo(printable(line))


def _assignment(
    step: str | None, only: str | None, folder: Path | None, seconds: float | None = None
) -> "Assignment":
    from ..grading import material
    from ..grading.assignment import Assignment, parse_steps

    steps = () if step is None else parse_steps(step)
    if folder:
        if not steps:
            raise CourseError("--material needs --step.")
        folder = Path(os.path.abspath(folder))
        material.require(folder)
    return Assignment(steps, only != "notebooks", only != "code", folder, seconds)
