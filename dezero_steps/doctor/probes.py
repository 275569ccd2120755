"""The trials behind `dezero-steps doctor`. Each does a small real job, and says what it used.

`python -m dezero_steps.doctor.probes gpu` runs one, prints a line, and exits with 1 if it failed.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any

from .. import catalog, programs
from ..errors import CourseError

SECONDS = 90


def rendering() -> str:
    import pygraphviz

    from ..graph import render

    picture = render("digraph { x -> y }")
    with tempfile.TemporaryDirectory() as folder:
        for suffix in ("svg", "png", "pdf"):
            picture.save(Path(folder, f"graph.{suffix}"))
    return f"pygraphviz {pygraphviz.__version__} drew a graph as SVG, PNG and PDF"


def kernel() -> str:
    from jupyter_client.manager import run_kernel

    os.environ.setdefault("JUPYTER_PREFER_ENV_PATH", "1")  # as `dezero-steps lab` does
    client: Any  # a blocking client, though Jupyter's annotation says otherwise
    with (
        tempfile.TemporaryDirectory() as folder,
        run_kernel(kernel_name="python3", cwd=folder, startup_timeout=SECONDS) as client,
    ):
        code = "import matplotlib, numpy, dezero_steps.step01"
        reply = client.execute(code, store_history=False, reply=True, timeout=SECONDS)["content"]
    if reply["status"] != "ok":
        raise CourseError(f"the python3 kernel cannot import the course: {reply.get('evalue')}")
    return f"the python3 kernel of JupyterLab {version('jupyterlab')} imported the course"


def gpu() -> str:
    import cupy

    if cupy.cuda.runtime.getDeviceCount() == 0:
        raise CourseError("CuPy finds no card")
    ones = cupy.ones((2, 2))
    _expect(float((ones @ ones + 1).sum()), 12, "the GPU")  # both cuBLAS and a compiled kernel
    card = cupy.cuda.runtime.getDeviceProperties(cupy.cuda.Device().id)["name"].decode()
    return f"CuPy {cupy.__version__} multiplied matrices on {card}"


def compiler() -> str:
    """Build as `jit` does, with its flags and its reading of CC, but in an empty cache."""
    toolchain = import_module(f"dezero_steps.{catalog.steps()[-1].module_name}.compiler.toolchain")
    name = os.environ.get("CC", "").strip() or "cc"
    source = "#include <math.h>\nint root(int x) { return (int) sqrt(x); }\n"
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        os.environ["DEZERO_CACHE"] = folder
        try:
            library = toolchain.build(source)
        except RuntimeError as error:
            raise CourseError(_cause(str(error))) from error
        _expect(library.root(49), 7, name)
    return f"{name} built a library, and Python called it"


def mpi() -> str:
    import mpi4py

    launcher = shutil.which("mpiexec", path=programs.search_path())
    if launcher is None:
        raise CourseError("mpiexec was not found")
    code = "from mpi4py import MPI; n = MPI.COMM_WORLD.reduce(1); n and print('ranks', n)"
    if "ranks 2" not in _run([launcher, "-n", "2", sys.executable, "-P", "-c", code]):
        raise CourseError("the processes did not meet: mpiexec and mpi4py use different MPIs")
    return f"mpiexec ran two processes, which met through mpi4py {mpi4py.__version__}"


def _run(command: list[str]) -> str:
    result = subprocess.run(command, capture_output=True, errors="replace", timeout=SECONDS)
    if result.returncode:
        cause = _cause(result.stderr.strip() or f"exit status {result.returncode}")
        raise CourseError(f"{Path(command[0]).name} failed: {cause}")
    return result.stdout


def _cause(complaint: str) -> str:
    """The line of a program's complaint that says most."""
    lines = complaint.strip().splitlines()
    return next((line for line in lines if "error" in line.lower()), lines[-1])


def _expect(result: float, right: float, who: str) -> None:
    if result != right:
        raise CourseError(f"{who} computed {result} where {right} is right")


def main(name: str) -> int:
    probes = {probe.__name__: probe for probe in (rendering, kernel, gpu, compiler, mpi)}
    try:
        print(probes[name]())
        return 0
    except ModuleNotFoundError as error:
        print(f"{error.name} is not installed")
    except CourseError as error:
        print(" ".join(str(error).split()))
    except Exception as error:
        print(" ".join(f"{type(error).__name__}: {error}".split())[:300])
    return 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
