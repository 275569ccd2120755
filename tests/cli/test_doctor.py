"""`doctor`. A missing or broken library is played by a file that comes first on the path."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from dezero_steps.doctor import checks as doctor

CHECKS = {check.probe: check for check in doctor.CHECKS}


@pytest.fixture
def library(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", os.getcwd(), prepend=os.pathsep)
    return lambda name, code: Path(f"{name}.py").write_text(code)


def test_missing_extras_get_advice_and_are_no_failure(cli, library, monkeypatch):
    for name in ("cupy", "mpi4py"):
        library(name, f"raise ModuleNotFoundError(name={name!r})")
    monkeypatch.setenv("CC", "no-such-compiler -O2")
    text = " ".join(cli("doctor").split())
    assert "ok Rendering" in text and "ok Kernel" in text
    assert "missing GPU: cupy is not installed" in text and 'pip install ".[cuda12]"' in text
    assert re.search("missing C compiler: .*no-such-compiler", text)
    assert "missing MPI: mpi4py is not installed" in text and 'pip install ".[mpi]"' in text


def test_broken_rendering_is_a_failure(python, library):
    library("pygraphviz", "raise ImportError('libcgraph is\\nmissing')")
    result = python("-m", "dezero_steps", "doctor")
    assert (result.returncode, result.stderr) == (1, "")
    assert "FAILED   Rendering: ImportError: libcgraph is missing\n" in result.stdout


def test_a_kernel_that_lacks_the_course_is_found(monkeypatch):
    hide = "import sys; sys.modules['dezero_steps'] = None"
    start = "from ipykernel.kernelapp import launch_new_instance as start; start()"
    argv = [sys.executable, "-c", f"{hide}; {start}", "-f", "{connection_file}"]
    Path("kernels/python3").mkdir(parents=True)
    Path("kernels/python3/kernel.json").write_text(json.dumps({"argv": argv, "display_name": "x"}))
    monkeypatch.setenv("JUPYTER_PATH", os.getcwd())
    finding = doctor.run_check(CHECKS["kernel"])
    assert not finding.works and "cannot import the course" in finding.detail


@pytest.mark.parametrize(
    ("code", "detail"),
    [
        ("raise RuntimeError('no driver')", "RuntimeError: no driver"),
        ("import os; os._exit(3)", "the check crashed, with exit status 3"),
    ],
)
def test_a_broken_cupy_is_reported(library, code, detail):
    library("cupy", code)
    assert doctor.run_check(CHECKS["gpu"])[1:] == (False, detail)


def test_a_check_that_hangs_is_ended(library, monkeypatch):
    library("cupy", "import threading; threading.Event().wait()")
    monkeypatch.setattr(doctor, "SECONDS", 0.5)
    assert doctor.run_check(CHECKS["gpu"])[1:] == (False, "no answer in 0.5 seconds")


@pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler")
@pytest.mark.parametrize(("cc", "works"), [("", True), ("cc -O2", True), ("cc --nonsense", False)])
def test_the_compiler_is_really_tried(monkeypatch, cc, works):
    monkeypatch.setenv("CC", cc)
    finding = doctor.run_check(CHECKS["compiler"])
    assert finding.works == works and (works or "--nonsense" in finding.detail)


@pytest.mark.skipif(not shutil.which("cc") or os.name != "posix", reason="needs cc and sh")
def test_a_compiler_that_refuses_the_flags_of_jit_fails_and_no_cache_is_touched(
    monkeypatch, tmp_path
):
    fussy = tmp_path / "fussy"
    fussy.write_text(
        '#!/bin/sh\ncase "$*" in *-O*) echo "error: no -O" >&2; exit 1;; esac; cc "$@"'
    )
    fussy.chmod(0o755)
    monkeypatch.setenv("DEZERO_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("CC", str(fussy))
    assert doctor.run_check(CHECKS["compiler"])[1:] == (False, "error: no -O")
    monkeypatch.setenv("CC", "cc")
    assert doctor.run_check(CHECKS["compiler"]).works and not (tmp_path / "cache").exists()


def test_mpi_is_really_tried():
    pytest.importorskip("mpi4py")
    finding = doctor.run_check(CHECKS["mpi"])
    assert finding.works and "two processes" in finding.detail
