"""What several commands share."""

import os
import sys
from pathlib import Path

import click

workspace_option = click.option(
    "--workspace",
    "folder",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="The folder with your work. By default the workspace you are in, or ./dezero-course.",
)
step_option = click.option("--step", metavar="N", help="The step to use. By default the last.")


def _seconds(ctx: click.Context, option: click.Parameter, value: float | None) -> float | None:
    if value is not None and not 0.1 <= value <= 3600:  # click's own range lets nan through
        raise click.BadParameter("give a number from 0.1 to 3600.")
    return value


timeout_option = click.option(
    "--timeout",
    "seconds",
    type=float,
    callback=_seconds,
    metavar="SECONDS",
    help="The time allowed for each test. By default 10, or 60 for tests of steps after 51.",
)


def wants_colour() -> bool:
    """Colour suits a terminal, unless its user has set NO_COLOR."""
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR")
