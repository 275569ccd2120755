"""Use the installed `dezero-steps` as a learner would, and say what works on this platform.

    python tools/tour.py            # every stop
    python tools/tour.py lab jit    # or some

It works in a temporary folder with a space and Japanese in its name, and exits with 1 on a failure.
"""

import os
import platform
import shutil
import socket
import subprocess
import sys
import sysconfig
import tempfile
import time
import urllib.error
import urllib.request
from collections.abc import Callable
from contextlib import chdir, suppress
from pathlib import Path

COMMAND = shutil.which("dezero-steps", path=sysconfig.get_path("scripts")) or "dezero-steps"
SECONDS = 600
JIT = """
import dezero, numpy as np
x = dezero.Variable(np.linspace(0, 1, 1000))
y = dezero.jit(lambda x: dezero.functions.exp(x) * 2 + 1)(x)
y.backward()
print("agrees:", np.allclose(y.data, 2 * np.exp(x.data) + 1), np.allclose(x.grad.data, y.data - 1))
"""


class Failed(Exception):
    """A stop gave something else than it should."""


def expect(holds: object, complaint: str) -> None:
    if not holds:
        raise Failed(complaint)


def run(*arguments: str, prints: str = "", status: int = 0) -> str:
    done = subprocess.run([COMMAND, *arguments], capture_output=True, input=b"", timeout=SECONDS)
    text = (done.stdout + done.stderr).decode(errors="replace")
    wanted = f"{' '.join(arguments)} should print {prints!r} and exit with {status}"
    expect(done.returncode == status and prints in text, f"{wanted}:\n{text}({done.returncode})")
    return text


def reading() -> None:
    run("list", prints="Automatic differentiation")
    run("show", "23", "core.py", prints="class Variable")
    run("show", "60", "layers/base.py", prints="class Layer")
    run("diff", "14", prints="x.grad + gx")
    run("history", "Variable.backward", "--html", "履歴.html", prints="履歴.html")


def drawing() -> None:
    Path("xor.py").touch()  # which the wildcard x*y would match
    run("graph", "x*y", "x=2", "y=3", "--step", "22", prints="x = 2, grad 3")
    for suffix, start in {"svg": b"<svg", "png": b"\x89PNG", "pdf": b"%PDF"}.items():
        run("graph", "x**2", "x=2", "-o", f"図.{suffix}")
        expect(Path(f"図.{suffix}").read_bytes().startswith(start), f"that is no {suffix} file")
    run("graph", "x**2", "x=2", "--play", "-o", "pass.html")
    expect(b"dz-player" in Path("pass.html").read_bytes(), "the page has no player")


def building() -> None:
    mine = Path("dezero-course/mine/dezero.py")
    run("start", "14")
    run("check", prints="does not pass yet", status=1)
    run("hint")
    run("export", "22", "answer")
    answer = Path("answer/dezero/__init__.py").read_text(encoding="utf-8")
    mine.write_text(answer, encoding="utf-8-sig", newline="\r\n")  # as Notepad may save it
    run("check", "22")
    run("next", prints="23")
    expect(Path("dezero-course/mine/dezero/core.py").exists(), "next made no package")
    run("grade", "dezero-course", "--step", "22", "--csv", "marks.csv", prints="1 of 1 passed")


def endless_loop() -> None:
    run("start", "1")
    Path("dezero-course/mine/dezero.py").write_text("while True:\n    pass\n", encoding="utf-8")
    run("check", "--timeout", "3", prints="dezero.py", status=1)


def scripts() -> None:
    code = "import dezero, sys\nprint(dezero.is_simple_core, *sys.argv[1:])\nsys.exit(3)\n"
    Path("my script.py").write_text(code, encoding="utf-8")
    run("run", "my script.py", "--step", "24", "*.py", prints="True *.py", status=3)


def jit() -> None:
    Path("fast.py").write_text(JIT, encoding="utf-8")
    for _ in ("compiled", "from the cache"):
        run("run", "fast.py", prints="agrees: True True")


def lab() -> None:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = [
        "--no-browser",
        f"--port={port}",
        "--port-retries=0",
        "--IdentityProvider.token=tour",
    ]
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def ask(what: str, data: bytes | None = None) -> bytes:
        with direct.open(f"http://127.0.0.1:{port}/api/{what}?token=tour", data, SECONDS) as reply:
            return bytes(reply.read())

    quiet = subprocess.DEVNULL
    server = subprocess.Popen([COMMAND, "lab", *options], stdin=quiet, stdout=quiet, stderr=quiet)
    try:
        deadline, notebook = time.monotonic() + SECONDS, b""
        while not notebook and server.poll() is None and time.monotonic() < deadline:
            time.sleep(1)
            with suppress(urllib.error.URLError):
                notebook = ask("contents/00_start.ipynb")
        expect(b'"cells"' in notebook, "JupyterLab did not serve the first lesson")
        ask("shutdown", b"")
        server.wait(SECONDS)
    finally:
        server.kill()


def doctor() -> None:
    print(run("doctor"), end="")


STOPS = [reading, drawing, building, endless_loop, scripts, jit, lab, doctor]


def visit(stop: Callable[[], None]) -> bool:
    with (
        tempfile.TemporaryDirectory(prefix="作業 folder ", ignore_cleanup_errors=True) as folder,
        chdir(folder),
    ):
        os.environ.update(DEZERO_CACHE=str(Path(folder, "cache")), DEZERO_STEPS_WORKSPACE="")
        try:
            stop()
        except (Failed, OSError, subprocess.TimeoutExpired) as error:
            print(f"FAILED {stop.__name__}: {error}", flush=True)
            return False
    print(f"passed {stop.__name__}", flush=True)
    return True


def main(names: list[str]) -> None:
    stops = {stop.__name__: stop for stop in STOPS}
    if unknown := set(names) - set(stops):
        sys.exit(f"There is no stop {', '.join(sorted(unknown))}. There are: {', '.join(stops)}.")
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    print(f"Python {platform.python_version()} on {platform.platform()}")
    sys.exit(not all([visit(stops[name]) for name in names or stops]))


if __name__ == "__main__":
    main(sys.argv[1:])
