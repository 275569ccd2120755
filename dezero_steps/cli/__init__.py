"""The `dezero-steps` command. Each module here holds one family of commands.

A command imports what it needs inside its function, so that the others start without it.
"""

import io
import sys
from typing import Any

import click

from ..errors import CourseError
from . import doctor, framework, grade, graph, lab, mine, reading


class Commands(click.Group):
    """Lists its commands in the order they were added, and reports a failure in one line."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def main(self, *args: Any, **options: Any) -> Any:
        """On Windows, click expands * and ~ in place of the shell, even between quotes.

        That suits the commands that take only paths, but would make `graph "x*y"` a file's name.
        """
        options.setdefault("windows_expand_args", sys.argv[1:2] in (["grade"], ["export"]))
        return super().main(*args, **options)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except CourseError as error:
            raise click.ClickException(" ".join(str(error).splitlines())) from error
        except BrokenPipeError:
            raise  # as in `dezero-steps show 60 | head`, which click ends quietly
        except OSError as error:
            where = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{where}{error.strerror or error}.") from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="dezero-steps")
def main() -> None:
    """Build a deep learning framework from NumPy, one step at a time.

    Begin with `dezero-steps lab` to read the lessons, or with `dezero-steps start 1` to write the
    framework yourself. Each command has its own --help.
    """
    # Code and lesson titles are UTF-8, whatever encoding the system would give a pipe.
    if isinstance(sys.stdout, io.TextIOWrapper):
        encoding = sys.stdout.encoding if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")


main.add_command(lab.lab)
main.add_command(reading.list_steps)
main.add_command(reading.show)
main.add_command(reading.diff)
main.add_command(reading.history)
main.add_command(graph.graph)
main.add_command(mine.start)
main.add_command(mine.task)
main.add_command(mine.check)
main.add_command(mine.hint)
main.add_command(mine.next_step)
main.add_command(grade.handout)
main.add_command(grade.grade)
main.add_command(framework.run)
main.add_command(framework.export)
main.add_command(doctor.doctor)
