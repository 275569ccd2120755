"""`list`, `show`, `diff` and `history`: read the course in a terminal."""

from itertools import groupby
from pathlib import Path

import click

from .. import catalog, progress, workspace
from ..errors import CourseError
from .options import wants_colour, workspace_option


@click.command("list")
@workspace_option
def list_steps(folder: Path | None) -> None:
    """List the steps, with the minutes to read and to build each, and your progress."""
    from ..mine.shares import building_minutes

    folder, record = workspace.locate(folder), None
    if workspace.exists(folder):
        with progress.optional():
            record = progress.read(folder)
    width = max(len(step.title) for step in catalog.steps())
    stages = groupby(catalog.steps(), lambda step: step.stage)
    for number, (stage, steps) in enumerate(stages, 1):
        if number > 1:
            click.echo()
        heading = f"Stage {number}: {stage}"
        click.secho(f"{heading:{width + 6}}     read    build", bold=wants_colour() or None)
        for step in steps:
            build = f"{minutes} min" if (minutes := building_minutes(step)) else "-"
            line = f"{step.number:4}  {step.title:{width}}  {step.minutes:3} min  {build:>7}"
            click.echo(f"{line}  {_progress(step, record)}".rstrip() if record else line)
    if record:
        names = {name for step in catalog.steps() for name in progress.exercise_names(step)}
        built = record.steps & {step.number for step in catalog.steps()}
        click.echo(
            f"\nIn {folder}: {len(names & record.exercises)} of {len(names)} exercises solved, "
            f"{len(built)} of {len(catalog.steps())} steps built."
        )


def _progress(step: catalog.Step, record: progress.Progress) -> str:
    names = progress.exercise_names(step)
    marks = [f"{len(names & record.exercises)}/{len(names)} exercises"]
    if step.number in record.steps:
        marks.append("built")
    if step.number == record.current:
        marks.append("<- you are here")
    return "  ".join(marks)


@click.command()
@click.argument("step", metavar="N")
@click.argument("symbols", nargs=-1, metavar="[SYMBOL]...")
def show(step: str, symbols: tuple[str, ...]) -> None:
    """Print the code of step N, or the named parts of it.

    \b
      dezero-steps show 14
      dezero-steps show 14 Variable.backward
      dezero-steps show 23 core.py
    """
    from ..reading import listings

    listing = listings.show(step, *symbols)
    click.echo(listing.ansi() if wants_colour() else listing.plain(), nl=False)


@click.command()
@click.argument("first", metavar="A")
@click.argument("second", metavar="[B]", required=False)
@click.option(
    "--symbol",
    "symbols",
    multiple=True,
    metavar="NAME",
    help="Compare only this class, function, method or file. May be repeated.",
)
@click.option(
    "--html",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Write a web page with the two steps side by side.",
)
@click.option("--mine", is_flag=True, help="Compare your own code (-) with step A (+).")
@workspace_option
def diff(
    first: str,
    second: str | None,
    symbols: tuple[str, ...],
    html: Path | None,
    mine: bool,
    folder: Path | None,
) -> None:
    """Show what step A changed, or how steps A and B differ.

    The diff is coloured on a terminal, and a plain unified diff in a pipe.

    \b
      dezero-steps diff 14
      dezero-steps diff 14 16 --symbol Variable.backward
      dezero-steps diff 14 16 --html order.html
      dezero-steps diff 14 --mine
    """
    from ..reading import listings

    steps = [catalog.get_step(step).number for step in (first, second) if step is not None]
    if not mine:
        difference = listings.diff(*steps, *symbols)
    elif second is not None:
        raise CourseError("--mine compares your code with one step: leave out the second.")
    else:
        from ..mine.comparing import OwnDiff

        difference = OwnDiff(workspace.locate(folder), catalog.get_step(first), symbols)
    if html is None:
        click.echo(difference.ansi() if wants_colour() else difference.plain(), nl=False)
        return
    if html.suffix.lower() != ".html":  # a slip here must not replace a notebook or a script
        raise CourseError(f"Cannot save {html}: the name must end in .html.")

    from ..files import write_atomically

    write_atomically(html, difference.side_by_side())
    click.echo(f"Wrote {html}.")


@click.command()
@click.argument("symbol")
@click.option("--line", metavar="TEXT", help="Only the steps that add or remove a line with TEXT.")
@click.option(
    "--html",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Write a web page to step through.",
)
def history(symbol: str, line: str | None, html: Path | None) -> None:
    """Show every step that changed a class, function or method.

    \b
      dezero-steps history Variable.backward
      dezero-steps history Variable.backward --line heappush
    """
    from ..reading import lineage

    found = lineage.history(symbol, line)
    if html is None:
        click.echo(found.ansi() if wants_colour() else found.plain(), nl=False)
    else:
        found.save(html)
        click.echo(f"Wrote {html}.")
