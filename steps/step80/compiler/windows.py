"""Kernels that slide a window over images. Channels are innermost, and lie side by side."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .. import functions as F
from ..core import Array
from ..lazy.nodes import Node
from ..utils.windows import Window
from .loops import C_TYPES
from .nests import kernel_source, steps_of
from .threads import Call, bind

CHANNELS_LAST = (0, 2, 3, 1)
# The indices of each kind of array. The window is at (oh, ow), and its cell (i, j) covers (h, w).
IMAGE, POOLED, PATCHES = "n c h w", "n c oh ow", "n oh ow i j c"


class Recipe(NamedTuple):
    """What a function does for one channel, in C. {0}, {1}, ... are its inputs, then its output."""

    arrays: tuple[str, ...]
    inside: str  # for a cell of the window that covers a pixel
    outside: str = ""  # for a cell that covers padding
    first: str = ""  # once for each place of the window, before its cells


RECIPES: dict[type, Recipe] = {
    F.Im2col: Recipe((IMAGE, PATCHES), "{1} = {0};", outside="{1} = 0;"),
    F.Col2im: Recipe((PATCHES, IMAGE), "{1} += {0};"),
    F.Pooling: Recipe(
        (IMAGE, POOLED), "{1} = {0} > {1} | {0} != {0} ? {0} : {1};", first="{1} = -INFINITY;"
    ),
    F.Unpool: Recipe(
        (POOLED, IMAGE, POOLED, IMAGE),  # gy, x, y and then gx. In a tie, the first takes all
        "int won = open[c] & {1} == {2}; open[c] -= won; T g = {0}; {3} += won ? g : 0;",
        first="open[c] = 1;",
    ),
}


def element(k: int, array: Array, indices: str) -> str:
    """Write in C the element of array k that has these indices."""
    terms = map("{} * {}".format, indices.split(), steps_of(array, array.shape))
    return f"a{k}[{' + '.join(terms)}]"


class Sliding:
    """Runs a recipe on the CPU. Threads share out the images."""

    def __init__(self, recipe: Recipe, window: Window) -> None:
        self.recipe, self.window, self.source = recipe, window, ""
        self.sources: dict[tuple, str] = {}

    def order(self, xs: Sequence[Array], i: int) -> Sequence[int] | None:
        return None if self.recipe.arrays[-1] == PATCHES else CHANNELS_LAST

    def prepare(self, xs: Sequence[Array], ys: Sequence[Array]) -> Call:
        """Return a call that computes the arrays `ys` from `xs`."""
        arrays = [*xs, *ys]
        key = tuple([array.strides for array in arrays])
        self.source = self.sources[key] = self.sources.get(key) or self.write(arrays)
        return bind(self.source, arrays, len(ys[0]), max(array.size for array in arrays))

    def write(self, arrays: Sequence[Array]) -> str:
        recipe, last = self.recipe, len(arrays) - 1
        shape = arrays[recipe.arrays.index(IMAGE)].shape
        (_, C, H, W), (OH, OW) = shape, self.window.out_size(shape)
        (KH, KW), (SH, SW), (PH, PW) = self.window.kernel, self.window.stride, self.window.pad
        elements = list(map(element, range(len(arrays)), arrays, recipe.arrays))

        def each_channel(code: str) -> list[str]:
            head = ["#pragma omp simd", f"for (long c = 0; c < {C}; c++) {{"]
            return [*head, code.format(*elements), "}"] if code else []

        lines = [f"int open[{C}];"] if "open" in recipe.inside else []
        lines += ["for (long n = start; n < stop; n++) {"]
        if recipe.arrays[-1] == IMAGE:  # patches are added into it
            size = math.prod(shape[1:])
            lines.append(f"for (long k = 0; k < {size}; k++) a{last}[n * {size} + k] = 0;")
        lines += [f"for (long oh = 0; oh < {OH}; oh++) for (long ow = 0; ow < {OW}; ow++) {{"]
        lines += each_channel(recipe.first)
        lines += [f"for (long i = 0; i < {KH}; i++) for (long j = 0; j < {KW}; j++) {{"]
        lines += [f"long h = oh * {SH} + i - {PH}, w = ow * {SW} + j - {PW};"]
        lines += [f"if (0 <= h && h < {H} && 0 <= w && w < {W}) {{", *each_channel(recipe.inside)]
        lines += ["} else {", *each_channel(recipe.outside), *["}"] * 4]
        kind = C_TYPES[arrays[0].dtype]
        pointers = [f"{kind} *restrict a{k}" for k in range(len(arrays))]
        return kernel_source(pointers, [f"typedef {kind} T;", *lines])


def with_kernel(node: Node) -> Node:
    """Give the node a kernel, if there is a recipe for it. If not, NumPy does its work."""
    dtypes = {x.dtype for x in (*node.inputs, *node.outputs)}
    if type(node.f) not in RECIPES or dtypes not in ({np.dtype("float32")}, {np.dtype("float64")}):
        return node
    run: Any = Sliding(RECIPES[type(node.f)], vars(node.f)["window"])
    return Node(f"kernel[{node.name}]", run, node.inputs, node.outputs)
