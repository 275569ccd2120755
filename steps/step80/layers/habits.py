"""Arguments that mean one thing to PyTorch's layers and another to ours, and raise no error."""

from numbers import Integral
from typing import Any

from ..guards.reports import warn


def check_nobias(out_size: int, nobias: Any) -> None:
    if isinstance(nobias, Integral) and not isinstance(nobias, bool) and nobias:
        warn(
            f"Linear({out_size}, {nobias}) has {out_size} outputs and nobias={nobias}. The size of "
            f"the input is not needed: write Linear({nobias}), or give it as in_size={out_size}"
        )


def check_kernel(name: str, out_channels: int, kernel_size: Any, stride: Any) -> None:
    if isinstance(kernel_size, int) and kernel_size > max(out_channels, 5) and stride in (3, 5, 7):
        warn(
            f"{name}({out_channels}, {kernel_size}, {stride}) has kernel_size={kernel_size} and "
            f"stride={stride}. The input's channels are not needed: write {name}({kernel_size}, "
            f"{stride}). If you did mean it, give the kernel's size in a tuple"
        )


def check_eps(eps: float) -> None:
    if eps >= 1:
        warn(f"BatchNorm({eps}) sets eps={eps}. It needs no number of channels: write BatchNorm()")


def check_one_step(name: str, x: Any) -> None:
    if x.ndim > 2:
        warn(
            f"{name} reads one time step in each call, so the steps of an input of shape {x.shape} "
            "do not affect each other. Call it in a loop, on x[:, t]"
        )
