"""From C source to a function that Python can call."""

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
    if not library.exists():
        library.parent.mkdir(parents=True, exist_ok=True)
        # Build aside and then rename, so that another process never loads half a library.
        with tempfile.TemporaryDirectory(dir=library.parent) as folder:
            Path(folder, "kernel.c").write_text(source, encoding="utf-8")
            paths = [str(Path(folder, "kernel.c")), "-o", str(Path(folder, "kernel.so"))]
            result = subprocess.run(
                [*compiler, *FLAGS, *paths, "-lm"], capture_output=True, text=True
            )
            if result.returncode != 0:
                raise RuntimeError(f"{compiler[0]} could not compile a kernel:\n{result.stderr}")
            Path(folder, "kernel.so").replace(library)
    return ctypes.CDLL(str(library))
