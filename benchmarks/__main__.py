"""The benchmark's command line."""

import os
import platform
from pathlib import Path

import click
import numpy as np

from dezero_steps.errors import CourseError

from .comparison import compare, table
from .problems import VARIANTS, WORKLOADS
from .worker import ENGINES


@click.command(context_settings={"show_default": True})
@click.option("--workload", "workloads", type=click.Choice(WORKLOADS + VARIANTS), multiple=True)
@click.option("--engine", "engines", type=click.Choice(ENGINES), multiple=True, help="[all]")
@click.option("--rounds", type=click.IntRange(1), default=5, help="Processes for each row.")
@click.option("--seconds", type=click.FloatRange(0), default=1.5, help="Timed in each process.")
@click.option("--gpu", is_flag=True, help="Run every engine on the GPU.")
@click.option("--chart", type=click.Path(dir_okay=False, path_type=Path), default="benchmark.png")
@click.option("--scaling", is_flag=True, help="Measure growth with size instead, and start-up.")
@click.option("--transformations", is_flag=True, help="Measure jvp and jit's growth instead.")
def main(
    workloads: tuple[str, ...],
    engines: tuple[str, ...],
    rounds: int,
    seconds: float,
    gpu: bool,
    chart: Path,
    scaling: bool,
    transformations: bool,
) -> None:
    """Time a training step in our framework, in PyTorch and in the book's code."""
    click.echo(
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, "
        f"Python {platform.python_version()}, NumPy {np.__version__}\n"
    )
    if scaling:
        from .scaling import growth, leak, start_up

        click.echo("\n".join([*growth(), "", leak(), *start_up()]))
        return
    if transformations:
        from .transformations import forward_mode, many_results

        click.echo("\n".join([*forward_mode(), "", many_results()]))
        return

    rows, failures = compare(engines or ENGINES, workloads or WORKLOADS, rounds, seconds, gpu)
    for (workload, engine), reason in failures.items():
        click.echo(f"{engine} did not run {workload}: {reason}", err=True)
    if not rows:
        raise click.ClickException("Nothing could be measured.")
    click.echo(table(rows))
    if any(row.ratios for row in rows):
        from .chart import draw_chart

        try:
            draw_chart(rows, chart)
        except CourseError as error:
            raise click.ClickException(str(error)) from error
        click.echo(f"\nThe chart is in {chart}.")


if __name__ == "__main__":
    main()
