"""`graph`: draw an expression, or play its backward pass."""

from pathlib import Path

import click

from ..import_alias import step_or_last
from .options import step_option


class ExpressionCommand(click.Command):
    """Reads "-cos(x)" as an expression, and not as the options -c, -o and -s."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        def shield(before: str, word: str) -> str:
            is_option = word in ("-o", "-h") or word.startswith("--")
            is_value = before in ("-o", "--output", "--step")
            return f" {word}" if word.startswith("-") and not (is_option or is_value) else word

        return super().parse_args(ctx, list(map(shield, ["", *args], args)))


@click.command(cls=ExpressionCommand)
@click.argument("expression")
@click.argument("values", nargs=-1, metavar="[NAME=VALUE]...")
@step_option
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Save as .svg, .png, .pdf or .dot; with --play, as .html. By default, print as text.",
)
@click.option("--play", is_flag=True, help="Show the backward pass, one function a frame.")
def graph(
    expression: str, values: tuple[str, ...], step: str | None, output: Path | None, play: bool
) -> None:
    """Draw an expression with its values and gradients.

    An expression has names, numbers, + - * / ** @, brackets and functions such as exp(x), as far
    as the step has them. It may have up to 1,000 characters and 100 operations. A value is a
    number or a list of numbers.

    \b
      dezero-steps graph "(x**2)**2 + (x**2)**2" x=2 --step 22 -o out.svg
      dezero-steps graph "add(square(x), x)" x=3 --step 14 --play -o pass.html
    """
    from ..formulas.computing import Computation

    computation = Computation(expression, values, step_or_last(step))
    result = computation.play() if play else computation.draw()
    if computation.remark:
        click.echo(computation.remark, err=True)
    if output is None:
        click.echo(result)
    else:
        result.save(output)
        click.echo(f"Wrote {output}.")
