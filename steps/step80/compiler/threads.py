"""Calling compiled code with its arguments made ready, and sharing a long loop among threads."""

import ctypes
import functools
import os
import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

from ..core import Array
from .c_kernel import HEADER, thread_limit
from .elementary import ELEMENTARY
from .toolchain import build

Call = Callable[[], Any]
WORK_PER_THREAD = 2**18  # elements. On fewer, waking a thread takes longer than the work it saves
_compiling: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)


@functools.cache
def helpers(process: int) -> ThreadPoolExecutor:
    """Threads that stay, and wait for work. A forked process lacks them, so it gets its own."""
    return ThreadPoolExecutor(thread_limit())


@functools.lru_cache(maxsize=4096)
def _load(source: str) -> Any:
    function = build(HEADER + ELEMENTARY + source).kernel
    function.restype = None
    return function


def bind(source: str, arrays: Sequence[Array], rounds: int, work: int) -> Call:
    """Compile `kernel(start, stop, arrays)`, and return a call that runs it from 0 to `rounds`.

    `work` is the number of elements, or 0 if the rounds must not be shared out.
    """
    with _compiling[source]:
        function = _load(source)
    pointers = (ctypes.c_void_p * len(arrays))(*[array.ctypes.data for array in arrays])
    pointers.arrays = arrays  # type: ignore[attr-defined]  # an address alone keeps nothing alive
    useful = min(work // WORK_PER_THREAD, rounds)
    threads = min(useful, thread_limit()) if useful > 1 else 1
    edges = [ctypes.c_long(rounds * i // threads) for i in range(threads + 1)]
    calls = [functools.partial(function, start, stop, pointers) for start, stop in pairwise(edges)]
    return calls[0] if threads == 1 else functools.partial(_together, calls)


def _together(calls: Sequence[Call]) -> None:
    others = [helpers(os.getpid()).submit(call) for call in calls[1:]]
    calls[0]()
    for other in others:
        other.result()
