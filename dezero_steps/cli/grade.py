"""`grade`: check a class's workspaces."""

import os
from pathlib import Path

import click

from .. import catalog
from ..errors import CourseError
from .options import timeout_option


@click.command()
@click.argument(
    "folders",
    nargs=-1,
    required=True,
    type=click.Path(path_type=Path, readable=False),
    metavar="DIR...",
)
@click.option(
    "--csv",
    "output",
    required=True,
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="The table to write.",
)
@click.option("--step", metavar="N", help="The step to check. By default each student's own.")
@timeout_option
def grade(folders: tuple[Path, ...], output: Path, step: str | None, seconds: float | None) -> None:
    """Check many workspaces, and write a row for each.

    Each DIR is a workspace, or a folder of workspaces. The students' code runs with your
    permissions and no sandbox: use a container or a spare account.

    \b
      dezero-steps grade submissions --step 16 --csv marks.csv
    """
    from ..files import write_atomically
    from ..mine import grading
    from ..mine.failures import printable

    wanted = None if step is None else catalog.get_step(step)
    if output.suffix.lower() != ".csv":  # a slip here must not replace a student's file
        raise CourseError(f"Cannot save {output}: the name must end in .csv.")
    if output.is_dir() or not (output.parent.is_dir() and os.access(output.parent, os.W_OK)):
        raise CourseError(f"Cannot write {output}: name a file in a folder that you can write to.")
    rows = []
    for submission in grading.submissions(folders):
        rows.append(row := grading.grade(submission, wanted, seconds))
        score = f"step {row.step}, {row.tests_passed} of {row.tests_total} tests"
        detail = score if row.tests_total else row.problem
        click.echo(printable(f"{row.result:11}  {row.workspace}: {detail}"))
    write_atomically(output, grading.table(rows))
    passes = sum(row.result == "pass" for row in rows)
    click.echo(f"Wrote {output}: {passes} of {len(rows)} passed.")
