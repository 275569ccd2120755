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


def wants_colour() -> bool:
    """Colour suits a terminal, unless its user has set NO_COLOR."""
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR")
