"""The maintainers' command: python -m dezero_steps.authoring."""

import time
from pathlib import Path

import click

from .. import catalog
from ..errors import CourseError
from ..files import write_atomically
from . import reference, snapshots


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except CourseError as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=Commands)
def main() -> None:
    """Keep the snapshots, their diffs and the notebooks in step. See docs/maintaining.md."""


@main.command()
@click.argument("numbers", nargs=-1, type=int)
def record(numbers: tuple[int, ...]) -> None:
    """Accept steps as they stand, and write their diffs to steps/diffs.

    After a fix, record only the step that you edited. With no NUMBERS every step is accepted,
    which leaves nothing for sync to carry.
    """
    for step in [catalog.get_step(number) for number in numbers] or catalog.steps():
        if snapshots.record(step):
            click.echo(f"Recorded step {step.number}.")


@main.command()
def sync() -> None:
    """Carry recorded fixes forward through the later steps."""
    for step in snapshots.sync():
        click.echo(f"Merged into step {step.number}.")
    click.echo("Every step matches its recorded diff.")


@main.command()
@click.argument("numbers", nargs=-1, type=int)
@click.option("--pictures", "folder", type=Path, metavar="DIR", help="Write each picture as a PNG.")
def build(numbers: tuple[int, ...], folder: Path | None) -> None:
    """Run lessons from notebooks/src and store their notebooks.

    0 is the syllabus. With no NUMBERS, build them all.
    """
    from . import lessons, pictures

    for number in numbers or range(len(catalog.steps()) + 1):
        start, path = time.perf_counter(), lessons.notebook_path(number)
        notebook = lessons.build(number)
        click.echo(f"Built {path.name} in {time.perf_counter() - start:.1f} s.")
        if folder:
            for picture in pictures.save(notebook, folder / f"{number:02}"):
                click.echo(f"  {picture}")


@main.command()
def api() -> None:
    """Write docs/api.md from the last step's docstrings, and list the names that lack one."""
    write_atomically(reference.path(), reference.page())
    click.echo("Wrote docs/api.md.")
    for name in reference.undocumented():
        click.echo(f"  No docstring: {name}")


@main.command()
@click.argument("folder", type=Path, metavar="DIR")
def site(folder: Path) -> None:
    """Build the course as a website in DIR, from the stored notebooks. Needs the `site` extra.

    DIR must be new, empty or an earlier build. A broken internal link fails the build.
    """
    from .site import build_site

    build_site(folder)
    click.echo(f"Built the website: open {folder / 'index.html'}")


if __name__ == "__main__":
    main()
