"""`lab`: open the course in JupyterLab."""

import os
import sys
from pathlib import Path

import click

from .. import catalog, programs
from .options import workspace_option


@click.command(context_settings={"ignore_unknown_options": True})
@workspace_option
@click.option(
    "--copy-only", is_flag=True, help="Start nothing, as where Jupyter is running already."
)
@click.argument("jupyter_options", nargs=-1, type=click.UNPROCESSED)
def lab(folder: Path | None, copy_only: bool, jupyter_options: tuple[str, ...]) -> None:
    """Copy the lessons and examples to a workspace, and open JupyterLab.

    Run it again to carry on. A notebook that you have edited or run is never replaced.

    \b
    Other options go to Jupyter:
      dezero-steps lab --workspace ~/course --port 9000 --no-browser
    """
    from .. import workspace

    folder = workspace.locate(folder)
    for line in workspace.copy_lessons(folder).lines():
        click.echo(line)
    if copy_only:
        click.echo(f"Open {catalog.SYLLABUS} there.")
        return

    # Kernels inherit the first. The second prefers this Python's kernel to any other "python3".
    os.environ[workspace.VARIABLE] = str(folder)
    os.environ.setdefault("JUPYTER_PREFER_ENV_PATH", "1")
    # Terminals find `dezero-steps` even if this environment was never activated.
    os.environ["PATH"] = programs.search_path()
    arguments = [
        f"--ServerApp.root_dir={folder}",
        f"--LabApp.default_url=/lab/tree/{catalog.SYLLABUS}",
        f"--TerminalsExtensionApp.terminal_manager_class={__package__}.terminals.Terminals",
        "--allow-root",
    ]
    if _has_screen():
        click.echo("Starting JupyterLab. Press Ctrl+C twice to stop it.")
    else:
        click.echo("Starting JupyterLab: open the link below. Press Ctrl+C twice to stop it.")
        arguments.append("--no-browser")

    from jupyterlab.labapp import LabApp

    LabApp.launch_instance([*arguments, *jupyter_options])


def _has_screen() -> bool:
    """Without one, as in a container, Jupyter might start a text browser over its own link."""
    signs = ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")
    return sys.platform != "linux" or any(os.environ.get(name) for name in signs)
