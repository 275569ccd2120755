"""`run` and `export`: use a snapshot as the `dezero` package."""

import os
from pathlib import Path

import click

from .. import catalog
from ..errors import CourseError
from ..import_alias import run_script, step_or_last
from .options import step_option


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("script")
@step_option
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED, metavar="[--step N] [ARGS]...")
def run(script: str, step: str | None, arguments: tuple[str, ...]) -> None:
    """Run a Python script in which `dezero` is a snapshot.

    --step goes just before or just after the script's name. All that follows is the script's.

    \b
      dezero-steps run train.py
      dezero-steps run train.py --step 51 --epochs 3
    """
    rest = list(arguments)
    if step is None and rest and rest[0].partition("=")[0] == "--step":
        _, joined, step = rest.pop(0).partition("=")
        if not joined:
            if not rest:
                raise CourseError("--step needs a number, as in --step 24.")
            step = rest.pop(0)
    if rest[:1] == ["--"]:
        del rest[0]
    run_script(os.path.expanduser(script), rest, step_or_last(step))


@click.command()
@click.argument("step", metavar="N")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
def export(step: str, folder: Path) -> None:
    """Write step N to DIR/dezero, as a package to import.

    Scripts in DIR can then `import dezero`, with only NumPy installed. Nothing is overwritten.

    \b
      dezero-steps export 24 my-project
    """
    from ..exporting import export_step

    snapshot = catalog.get_step(step)
    package = export_step(snapshot, folder)
    click.echo(f"Step {snapshot.number} is in {package}. A script beside it can `import dezero`.")
