"""Einstein's notation, worked out with transposes, sums and matrix products."""

import math
import re

from .. import cuda
from ..core import Operand, Variable, as_input
from .masks import where

Term = tuple[Variable, str]  # an operand, with a letter for each of its axes
HIDDEN = "ΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩ"  # letters for the axes that "..." stands for


def einsum(subscripts: str, *operands: Operand) -> Variable:
    """Multiply, and sum over each letter that the result lacks, as `np.einsum` does.

    Operands are multiplied from left to right, and a letter must have one size throughout.
    """
    xs = [as_input(x) for x in operands]
    names, wanted = _parse(subscripts.replace(" ", ""), [x.ndim for x in xs])
    sizes: dict[str, int] = {}
    for x, letters in zip(xs, names):
        for letter, size in zip(letters, x.shape):
            known = sizes.setdefault(letter, size)
            if known != size and not (letter in HIDDEN and 1 in (known, size)):
                raise ValueError(f"{subscripts!r} does not fit shapes {[x.shape for x in xs]}")

    term = _diagonal(xs[0], names[0])
    for i in range(1, len(xs)):
        term = _product(term, _diagonal(xs[i], names[i]), "".join(names[i + 1 :]) + wanted)
    return _arranged(_summed(term, wanted), wanted)


def _parse(subscripts: str, ranks: list[int]) -> tuple[list[str], str]:
    """Return the letters of each operand and of the result, with "..." spelled out."""
    left, arrow, right = subscripts.partition("->")
    names = left.split(",")
    extras = [rank - len(name.replace("...", "")) for name, rank in zip(names, ranks)]
    if (
        len(names) != len(ranks)
        or not all(re.fullmatch(r"[a-zA-Z]*(\.\.\.)?[a-zA-Z]*", name) for name in [*names, right])
        or any(extra < 0 or (extra and "..." not in name) for name, extra in zip(names, extras))
    ):
        raise ValueError(f"{subscripts!r} does not suit operands with {ranks} axes")
    hidden = HIDDEN[: max(extras)]
    names = [
        name.replace("...", hidden[len(hidden) - extra :]) for name, extra in zip(names, extras)
    ]
    if not arrow:  # the result has the letters that occur once, in alphabetical order
        right = "..." + "".join(sorted(c for c in left if c.isalpha() and left.count(c) == 1))
    wanted = right.replace("...", hidden)
    if len(set(wanted)) < len(wanted) or not set(wanted) <= set("".join(names)):
        raise ValueError(f"each letter of the result of {subscripts!r} must be an operand's, once")
    return names, wanted


def _diagonal(x: Variable, letters: str) -> Term:
    """Where a letter is repeated, keep the elements whose two positions agree."""
    for j, letter in enumerate(letters):
        if (i := letters.index(letter)) < j:
            places = cuda.get_array_module(x).arange(x.shape[i])
            first, second = (places.reshape(-1, *[1] * (x.ndim - 1 - axis)) for axis in (i, j))
            return _diagonal(where(first == second, x, 0).sum(j), letters[:j] + letters[j + 1 :])
    return x, letters


def _summed(term: Term, needed: str) -> Term:
    x, letters = term
    axes = tuple(i for i, letter in enumerate(letters) if letter not in needed)
    return x.sum(axes) if axes else x, "".join(letter for letter in letters if letter in needed)


def _arranged(term: Term, order: str) -> Variable:
    x, letters = term
    return x.transpose([letters.index(letter) for letter in order])


def _product(a: Term, b: Term, needed: str) -> Term:
    """One batch of matrix products. Letters of both are summed over, unless `needed` later."""
    a, b = _summed(a, needed + b[1]), _summed(b, needed + a[1])
    batch = "".join(c for c in a[1] if c in b[1] and (c in needed or c in HIDDEN))
    inner = "".join(c for c in a[1] if c in b[1] and c not in batch)
    rows, columns = ("".join(c for c in x[1] if c not in batch + inner) for x in (a, b))

    def sizes(term: Term, letters: str) -> list[int]:
        found = [term[0].shape[term[1].index(c)] for c in letters]
        return [-1 if size is None else size for size in found]

    def matrices(term: Term, down: str, across: str) -> Variable:
        merged = [max(math.prod(sizes(term, group)), -1) for group in (down, across)]
        return _arranged(term, batch + down + across).reshape([*sizes(term, batch), *merged])

    y = matrices(a, rows, inner) @ matrices(b, inner, columns)
    lead = [-1 if size is None else size for size in y.shape[:-2]]
    return y.reshape([*lead, *sizes(a, rows), *sizes(b, columns)]), batch + rows + columns
