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

X86_FLAGS = ["-march=native", "-mprefer-vector-width=512"]
FLAGS = [
    *["-O3", "-shared", "-fPIC", "-fopenmp-simd"],
    # Use all of this processor's instructions. On ARM the default has the vector ones already,
    # and on Windows, which calls this processor AMD64, GCC's code for the widest ones can crash.
    *(X86_FLAGS if platform.machine() in ("x86_64", "amd64") else []),
    # Not -ffast-math, which assumes that nan and infinity never occur. These change no result:
    *["-fno-math-errno", "-fno-trapping-math"],
    "-ffp-contract=off",  # round a * b before adding c, as NumPy does
    *["-fno-builtin-sin", "-fno-builtin-sinf"],  # or sin and cos merge, and lose their vector forms
]


class NoCompiler(RuntimeError):
    """This computer has no C compiler that we can find."""


def find_compiler() -> list[str]:
    """The command in CC, or else cc. CC may be a path as it stands, or a command with options."""
    setting = os.environ.get("CC", "").strip() or "cc"
    if shutil.which(setting):
        return [setting]
    words = shlex.shlex(setting, posix=True)
    words.whitespace_split, words.escape, words.commenters = True, "", ""  # \ and # are just text
    command = list(words)
    if shutil.which(command[0]) is None:
        raise NoCompiler(
            f"jit needs a C compiler, but finds no {command[0]!r}: install one, or set CC"
        )
    return command


def has_compiler() -> bool:
    """Can we find one?"""
    try:
        return bool(find_compiler())
    except NoCompiler:
        return False


def build(source: str) -> ctypes.CDLL:
    """Compile C source into a shared library, unless that has been done before, and load it."""
    compiler, folder = find_compiler(), cache_folder() / "kernels"
    # The machine's name is part of the key, because -march=native suits this processor alone.
    key = _digest(repr((source, compiler, FLAGS, platform.node())).encode())
    try:
        # Loading a damaged library would crash Python, so its name says what it should hold.
        for library in folder.glob(f"{key}-*.so"):
            if library.name == f"{key}-{_digest(library.read_bytes())}.so":
                return ctypes.CDLL(str(library))
        return ctypes.CDLL(str(_compile(compiler, source, folder, key)))
    except OSError as error:
        raise OSError(f"jit cannot keep kernels in its cache: set DEZERO_CACHE. {error}") from error


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def _compile(compiler: list[str], source: str, folder: Path, key: str) -> Path:
    """Build aside and then rename, so that another process never loads half a library."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        code, draft = Path(scratch, "kernel.c"), Path(scratch, "kernel.so")
        code.write_text(source, encoding="utf-8")
        # A compiler for Windows may be unable to spell the folder's name, so it starts inside it.
        inside = scratch if os.name == "nt" else None
        c_file, library = (path.name if inside else str(path) for path in (code, draft))
        command = [*compiler, *FLAGS, c_file, "-o", library, "-lm"]
        result = subprocess.run(command, cwd=inside, capture_output=True, errors="replace")
        if result.returncode != 0 or not draft.exists():
            raise RuntimeError(f"{compiler[0]} could not compile a kernel:\n{result.stderr}")
        return draft.replace(folder / f"{key}-{_digest(draft.read_bytes())}.so")
