"""`list`, `show` and `diff`: read the course in a terminal."""

from itertools import groupby
from pathlib import Path

import click

from .. import catalog
from ..errors import CourseError
from .options import wants_colour


@click.command("list")
def list_steps() -> None:
    """List the steps, with the minutes that each lesson takes."""
    width = max(len(step.title) for step in catalog.steps())
    stages = groupby(catalog.steps(), lambda step: step.stage)
    for number, (stage, steps) in enumerate(stages, 1):
        if number > 1:
            click.echo()
        click.secho(f"Stage {number}: {stage}", bold=wants_colour() or None)
        for step in steps:
            click.echo(f"{step.number:4}  {step.title:{width}}  {step.minutes:3} min")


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
    from .. import listings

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
def diff(first: str, second: str | None, symbols: tuple[str, ...], html: Path | None) -> None:
    """Show what step A changed, or how steps A and B differ.

    The diff is coloured on a terminal, and a plain unified diff in a pipe.

    \b
      dezero-steps diff 14
      dezero-steps diff 14 16 --symbol Variable.backward
      dezero-steps diff 14 16 --html order.html
    """
    from .. import listings

    steps = [catalog.get_step(step).number for step in (first, second) if step is not None]
    difference = listings.diff(*steps, *symbols)
    if html is None:
        click.echo(difference.ansi() if wants_colour() else difference.plain(), nl=False)
        return
    if html.suffix.lower() != ".html":  # a slip here must not replace a notebook or a script
        raise CourseError(f"Cannot save {html}: the name must end in .html.")

    from ..files import write_atomically

    write_atomically(html, difference.side_by_side())
    click.echo(f"Wrote {html}.")
