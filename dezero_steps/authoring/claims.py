"""Claims: what a lesson's prose asserts, checked in its kernel but kept out of its notebook."""

import ast
import re
from typing import Any

TAG = "claim"
VARIES = "varies"
FIGURE = re.compile(r" *[-+]?\d+(,\d{3})*(\.\d*)?(e[-+]?\d+)? *")  # with the spaces that align it


def command(claim: str) -> str:
    """The code that checks a claim in a lesson's kernel, and binds no name there."""
    return f"__import__('importlib').import_module({__name__!r}).verify({claim!r}, globals())"


def verify(claim: str, variables: dict[str, Any]) -> None:
    """Run a claim on a copy of `variables`. An `assert` that fails reports what it compared."""
    tree = ast.parse(claim)
    asserts = [node for node in ast.walk(tree) if isinstance(node, ast.Assert)]
    if not asserts:
        raise AssertionError(f"there is no `assert` in {claim.strip()!r}")
    for node in asserts:
        node.msg = node.msg or ast.parse(_message(node.test), mode="eval").body
    scope = dict(variables)
    try:
        exec(compile(tree, "<claim>", "exec"), scope)
    finally:
        scope.clear()  # some lessons measure what is still in memory


def _message(test: ast.expr) -> str:
    """An expression for the message: the test, and the sides of a comparison."""
    sides = [test.left, *test.comparators] if isinstance(test, ast.Compare) else []
    codes = [ast.unparse(side) for side in sides if not isinstance(side, ast.Constant)]
    parts = [repr(f"{ast.unparse(test)} is false")]
    parts += [f"{code!r} + ' is ' + str(({code}))" for code in codes]
    return f"'; '.join([{', '.join(parts)}])"


def without_figures(output: object) -> object:
    """What is compared of a cell whose numbers vary: the words around them."""
    return FIGURE.sub("#", output) if isinstance(output, str) else output
