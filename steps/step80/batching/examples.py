"""What a function under `vmap` gets: a variable that looks like one example, and stands for all."""

from typing import Any, NoReturn

from .. import functions as F
from ..core import Constant, Variable, float_type, is_frozen
from ..cuda import get_array_module
from ..lazy.unknown import NotYetKnown, UnknownArray


class ManyArrays(UnknownArray):
    """The `data` of an example. It has a shape and a dtype, but no single value."""

    def refuse(self, *args: Any, **options: Any) -> NoReturn:
        raise NotYetKnown(
            "this needs the value of a variable from inside vmap, which has one for each example. "
            "Use functions such as `where` and `gather` on it, and return it if you want to keep it"
        )

    __getattr__ = __getitem__ = __array__ = __bool__ = __float__ = __int__ = refuse
    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = refuse
    __neg__ = __add__ = __sub__ = __mul__ = __truediv__ = __pow__ = __matmul__ = refuse


class Example(Variable):
    """Stands for each row of `whole`, in the call of `vmap` whose level is `home`."""

    def __init__(self, whole: Variable, home: Any) -> None:
        super().__init__(None, whole.name)
        self._data = ManyArrays(whole.shape[1:], whole.dtype, whole.on_gpu)
        self.whole, self.home = whole, home
        if is_frozen([whole]):
            self.needs_grad, self.freezes = False, True

    @property
    def on_gpu(self) -> bool:
        return self._data.on_gpu

    def filled(self, value: float) -> Variable:
        """Make a constant of this shape. It is the same for every example, so they share it."""
        return Constant(get_array_module(self).full(self.shape, value, float_type(self.dtype)))

    def backward(self, *args: Any, **options: Any) -> NoReturn:
        raise TypeError("inside vmap each example has its own gradient: return grad([y], [x])")

    def __eq__(self, other: Any) -> Any:
        """It may be standing for a bare array, so `==` compares its elements."""
        return F.equal(self, other) if self.differs_from(other) else super().__eq__(other)

    def __ne__(self, other: Any) -> Any:
        return F.not_equal(self, other) if self.differs_from(other) else super().__ne__(other)

    def differs_from(self, other: Any) -> bool:
        return isinstance(other, Variable) and other is not self

    __hash__ = object.__hash__
