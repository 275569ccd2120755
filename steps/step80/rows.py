"""One input of a function in many calls at once. A function's `batch` rule takes these."""

from dataclasses import dataclass

from numpy.lib.array_utils import normalize_axis_tuple

from .core import Axes, Function, Variable
from .specs import Spec


@dataclass(frozen=True, eq=False)
class Rows(Spec):
    """`shape` and `dtype` are those of the input in one of the `count` calls.

    If `mapped`, `value` has a row for each call. If not, it is the input itself, which all share.
    """

    value: Variable
    mapped: bool
    count: int

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def full(self) -> Variable:
        """A row for each call, even if they are all the same."""
        return functions.broadcast_to(self.value, (self.count, *self.shape))

    def aligned(self, ndim: int) -> Variable:
        """Make each row broadcast as an array of `ndim` axes would, and leave axis 0 out of it."""
        if not self.mapped:
            return self.value  # NumPy adds axes on the left by itself
        return self.value.reshape((self.count, *[1] * (ndim - self.ndim), *self.shape))

    def shifted(self, axis: Axes) -> tuple[int, ...]:
        """Say where these axes of a row, or all of them for None, are in `value`."""
        everything = axis is None or self.ndim == 0
        axes = range(self.ndim) if everything else normalize_axis_tuple(axis, self.ndim)
        return tuple(i + 1 for i in axes)


def lined_up(f: Function, *xs: Rows) -> Variable:
    """The rule of a function that works element by element, on inputs that may broadcast."""
    ndim = len(f.describe(*xs).shape)
    return f.unlinked()(*[x.aligned(ndim) for x in xs])


def along_shifted_axis(f: Function, x: Rows) -> Variable:
    """The rule of a function that works along `f.axis`, which is now one further on."""
    twin = f.unlinked()
    vars(twin)["axis"] = x.shifted(vars(f)["axis"])
    return twin(x.value)


def as_one_batch(f: Function, *xs: Rows) -> Variable:
    """The rule of a function that already treats each place on axis 0 by itself."""
    merged = [x.full().reshape((x.count * x.shape[0], *x.shape[1:])) for x in xs]
    return f.unlinked()(*merged).reshape((xs[0].count, *f.describe(*xs).shape))


def reshaped(f: Function, x: Rows) -> Variable:
    """The rule of a function that changes only the shape."""
    return x.value.reshape((x.count, *f.describe(x).shape))


from . import functions  # noqa: E402
