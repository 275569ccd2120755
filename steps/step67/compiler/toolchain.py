"""From C source to a function that Python can call."""

import contextlib
import ctypes
import hashlib
import os
import platform
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

from ..utils.download import cache_folder

FLAGS = [
    *["-O3", "-march=native", "-shared", "-fPIC", "-fopenmp-simd"],
    # Not -ffast-math, which assumes that nan and infinity never occur. These change no result:
    *["-fno-math-errno", "-fno-trapping-math"],
    "-ffp-contract=off",  # round a * b before adding c, as NumPy does
    *["-fno-builtin-sin", "-fno-builtin-sinf"],  # or sin and cos merge, and lose their vector forms
]


def build(source: str) -> ctypes.CDLL:
    """Compile C source into a shared library, unless that has been done before, and load it."""
    compiler = shlex.split(os.environ.get("CC", "")) or ["cc"]
    if shutil.which(compiler[0]) is None:
        raise RuntimeError(
            f"jit needs a C compiler, but finds no {compiler[0]!r}: install one, or set CC"
        )

    # The machine's name is part of the key, because -march=native suits this processor alone.
    key = hashlib.sha256(repr((source, compiler, FLAGS, platform.node())).encode()).hexdigest()
    library = cache_folder() / "kernels" / f"{key}.so"
    with contextlib.suppress(OSError):  # which means that it is missing, or damaged
        return ctypes.CDLL(str(library))
    try:
        _compile(compiler, source, library)
        return ctypes.CDLL(str(library))
    except OSError as error:
        raise OSError(f"jit cannot keep kernels in its cache: set DEZERO_CACHE. {error}") from error


def _compile(compiler: list[str], source: str, library: Path) -> None:
    """Build aside and then rename, so that another process never loads half a library."""
    library.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=library.parent) as folder:
        code, draft = Path(folder, "kernel.c"), Path(folder, "kernel.so")
        code.write_text(source, encoding="utf-8")
        command = [*compiler, *FLAGS, str(code), "-o", str(draft), "-lm"]
        result = subprocess.run(command, capture_output=True, text=True)
        if result.returncode != 0:
            raise RuntimeError(f"{compiler[0]} could not compile a kernel:\n{result.stderr}")
        draft.replace(library)
