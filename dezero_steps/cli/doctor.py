"""`doctor`: say what works on this machine."""

import click

from .options import wants_colour


@click.command()
def doctor() -> None:
    """Report what works here, and how to fix the rest.

    It tries drawing, the notebook kernel, the GPU, the C compiler and MPI. The exit status is 1
    if one of the first two fails, since every lesson needs them.
    """
    from ..doctor.checks import examine

    healthy = True
    for finding in examine():
        check = finding.check
        if finding.works:
            verdict, colour = "ok", "green"
        elif check.essential:
            verdict, colour, healthy = "FAILED", "red", False
        else:
            verdict, colour = "missing", "yellow"
        label = click.style(f"{verdict:8}", fg=colour) if wants_colour() else f"{verdict:8}"
        click.echo(f"{label} {check.name}: {finding.detail}")
        if not finding.works:
            for line in check.advice:
                click.echo(f"{'':8} {line}")
    if not healthy:
        raise SystemExit(1)
