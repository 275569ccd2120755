"""The maintainers' command: python -m dezero_steps.authoring."""

import time
from contextlib import ExitStack, suppress
from pathlib import Path

import click

from .. import catalog
from ..errors import CourseError
from ..files import write_atomically
from . import reference, snapshots

RELEASE = "5d1c3dd"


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
    """Carry recorded fixes forward through the later steps, and say how far they reached."""
    for line in snapshots.sync():
        click.echo(line)
    click.echo("Every step matches its recorded diff.")


@main.command()
@click.argument("names", nargs=-1, metavar="[LESSONS]...")
@click.option("--pictures", "folder", type=Path, metavar="DIR", help="Write each picture as a PNG.")
def build(names: tuple[str, ...], folder: Path | None) -> None:
    """Run lessons from notebooks/src, check their claims, and store their notebooks.

    66 is every sitting of that step, 66b is one, and 0 is the syllabus. With no LESSONS, build
    them all.
    """
    from . import lessons, pictures

    for label in lessons.labels(names):
        start, path = time.perf_counter(), lessons.notebook_path(label)
        notebook = lessons.build(label)
        click.echo(f"Built {path.name} in {time.perf_counter() - start:.1f} s.")
        if folder:
            for picture in pictures.save(notebook, folder / path.name.partition("_")[0]):
                click.echo(f"  {picture}")


@main.command()
@click.argument("names", nargs=-1, metavar="[LESSONS]...")
def relink(names: tuple[str, ...]) -> None:
    """Bring the prose and links of stored notebooks up to date, without running a cell.

    With no LESSONS, do it for all. A notebook whose code has changed is named, and left for build.
    """
    from . import lessons

    for label in lessons.labels(names):
        try:
            if lessons.relink(label):
                click.echo(f"Updated {lessons.notebook_path(label).name}.")
        except CourseError as error:
            click.echo(error)


@main.command()
@click.argument("numbers", nargs=-1, type=int)
def coverage(numbers: tuple[int, ...]) -> None:
    """Print how much of each step's new code its lessons show, and what they leave out.

    It reads the lessons' sources, so they need not be built. With no NUMBERS, list every step.
    """
    from . import coverage

    for step in [catalog.get_step(number) for number in numbers] or catalog.steps():
        click.echo(coverage.measure(step).report())


@main.command()
@click.argument("numbers", nargs=-1, type=int)
@click.option("--from", "origin", default=RELEASE, show_default=True, help="A commit or a folder.")
def released(numbers: tuple[int, ...], origin: str) -> None:
    """Run the last release's notebooks on today's code, and report those that stop early.

    With no NUMBERS, run them all.
    """
    from .released import notebooks, run

    stopped = []
    for name, content in notebooks(origin, numbers).items():
        fault, is_outdated = run(content)
        if fault:
            stopped.append(name)
        note = ", and tells of its newer version" if is_outdated else ""
        click.echo(f"{name} stops: {fault}" if fault else f"{name} runs to the end{note}.")
    if stopped:
        raise CourseError(f"These do not run to the end: {', '.join(stopped)}.")


@main.command()
@click.argument("number", type=int)
@click.option(
    "--supplied", is_flag=True, help="Also print the supplied files, as a learner gets them."
)
def parts(number: int, supplied: bool) -> None:
    """Print a step's parts, with their sizes and definitions, and any rule that they break."""
    from ..mine.porting import port
    from ..mine.shares import shares_of
    from .parts import facts, problems, supplied_failures

    step = catalog.get_step(number)
    click.echo(facts(step))
    if supplied:
        click.echo("\n" + "\n\n".join(port(step).texts.values()))
    found = problems(step)
    if not found and shares_of(step).supplied:
        found = [f"With the supplied code in use:\n{text}" for text in supplied_failures(step)]
    click.echo("\n" + ("\n".join(found) or "No rule is broken."))
    raise SystemExit(1 if found else 0)


@main.command()
def api() -> None:
    """Write docs/api.md from the last step's docstrings, and list the names that lack one.

    It fails if authoring/api.toml does not say of every name whether it is public or internal.
    """
    write_atomically(reference.path(), reference.page())
    click.echo("Wrote docs/api.md.")
    for name in reference.undocumented():
        click.echo(f"  No docstring: {name}")
    if lines := reference.unsorted():
        raise CourseError("\n  ".join([f"Edit {reference.NAMES}, and run `api` again.", *lines]))


@main.command()
@click.argument("folder", type=Path, metavar="DIR")
@click.option("--live", is_flag=True, help="Let visitors run Python. Needs npm and a network.")
@click.option("--serve", is_flag=True, help="Then serve it on this machine, until Ctrl+C.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
def site(folder: Path, live: bool, serve: bool, port: int) -> None:
    """Build the course as a website in DIR, from the stored notebooks. Needs the `site` extra.

    DIR must be new, empty or an earlier build. A broken internal link fails the build.
    """
    from .site import build_site, serving

    with ExitStack() as stack:
        # Take the port first, so that a busy one does not waste a build.
        server = stack.enter_context(serving.server(folder, port)) if serve else None
        obstacles = build_site(folder, live)
        if live:
            count = sum(not why for why in obstacles.values())
            click.echo(f"{count} of {len(obstacles)} exercises can be answered in a browser.")
            for name in filter(obstacles.get, obstacles):
                click.echo(f"  {name}: {obstacles[name]}")
        if server:
            click.echo(f"Serving at http://127.0.0.1:{server.server_port}/ until Ctrl+C.")
            with suppress(KeyboardInterrupt):
                server.serve_forever()
        elif live:
            click.echo(f"Built the website in {folder}. Python runs only when it is served.")
        else:
            click.echo(f"Built the website: open {folder / 'index.html'}")


@main.command()
@click.argument("names", nargs=-1, metavar="[LESSONS]...")
def rehearse(names: tuple[str, ...]) -> None:
    """Run every cell of some lessons on the live website's Python, under Node.

    It names the cells that cannot run there, or that print something else. With no LESSONS, run
    them all.
    """
    from .lessons import labels
    from .site.live.rehearsing import report

    for line in report([catalog.get_sitting(label) for label in labels(names) if label != "0"]):
        click.echo(line)


if __name__ == "__main__":
    main()
