"""Code that cannot be read, never ends or crashes still gets a plain answer."""

import os
import signal
import subprocess
import sys
import threading

import pytest

FORWARD = "        return x**2\n"


def test_a_syntax_error_gets_its_line(learner):
    learner.write(1)
    learner.file.write_text("import numpy\n\nclass Variable\n    pass\n")
    report = learner.fails("check", 1)
    assert "SyntaxError: expected ':' Where: mine/dezero.py, line 3 class Variable" in report
    assert "line 3: expected ':'" in learner.fails("diff", 1, "--mine")


def test_a_syntax_error_in_a_package_gets_its_file(learner):
    learner.write(23, ("import threading", "import threading)"), file="config.py")
    assert "mine/dezero/config.py, line 4" in learner.fails("check", 23)


def test_a_bom_and_crlf_change_nothing(learner):
    learner.write(22)
    text = learner.file.read_text(encoding="utf-8")
    learner.file.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert learner.run("diff", 22, "--mine") == ""
    assert "Step 22 passes." in learner.run("check", 22)
    learner.run("next", "--force")
    assert "has a module `functions`" in learner.fails("check")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "shift_jis"])
def test_another_encoding_is_named(learner, encoding):
    learner.write(1)
    learner.file.write_text("\n\n\n# 変数\nclass Variable: ...\n", encoding=encoding)
    assert "Save it as UTF-8" in learner.fails("check", 1)


def test_a_huge_file_is_refused(learner):
    learner.write(1)
    learner.file.write_text("#" * 1_000_001)
    assert "larger than 1,000,000 bytes" in learner.fails("check", 1)


@pytest.mark.parametrize("loop", ["while True: pass", "while True: print('x' * 999)"])
def test_an_endless_loop_is_stopped_and_found(learner, loop):
    learner.write(2, (FORWARD, f"        {loop}\n"))
    report = learner.fails("check", 2, "--timeout", 2)
    assert "no answer within 2 s Where: mine/dezero.py, line" in report and loop in report
    assert "(step 2)" in report and "dz.Square()" in report


def test_an_endless_loop_at_the_top_level_is_stopped(learner):
    learner.write(1)
    learner.file.write_text("sum(iter(int, 1))\n")
    report = learner.fails("check", 1, "--timeout", 1)
    assert "could not be imported" in report and "mine/dezero.py, line 1" in report


@pytest.mark.parametrize(
    "statement, words",
    [
        ("raise SystemExit(0)", "must not wait for input or end the program"),
        ("input()", "must not wait for input"),
        ("import os; os._exit(0)", "Python stopped before the end"),
        ("raise KeyboardInterrupt", "Python stopped before the end"),
        ("return self.forward(x)", "calls itself too many times"),
        ("raise ValueError('\\x1b[2J\\ud800' + 'x' * 10**6)", "ValueError: \\x1b[2J\\ud800"),
        pytest.param(
            "np.empty(5 * 2**30, np.uint8)",
            "MemoryError",
            marks=pytest.mark.skipif(sys.platform != "linux", reason="no memory limit elsewhere"),
        ),
    ],
)
def test_code_that_ends_badly_fails(learner, statement, words):
    learner.write(2, (FORWARD, f"        {statement}\n"))
    report = learner.fails("check", 2)
    assert words in report and len(report) < 2000


def test_prints_and_breakpoints_do_no_harm(learner):
    learner.write(2, (FORWARD, f"        print('二乗'); breakpoint()\n{FORWARD}"))
    assert "二乗" not in learner.run("check", 2)


def test_nothing_around_the_code_affects_the_check(learner, monkeypatch):
    learner.write(2)
    for folder in (learner.mine, learner.folder.parent):
        for name in ("conftest.py", "copy.py", "numpy.py"):
            (folder / name).write_text("raise RuntimeError")
        (folder / "pytest.ini").write_text("[pytest]\naddopts = --nonsense")
    monkeypatch.setenv("PYTEST_ADDOPTS", "-k nothing")
    before = learner.files()
    assert "12 tests passed" in learner.run("check", 2)
    assert {name for name in learner.files() if name.startswith("mine")} <= set(before)


def test_a_file_beside_a_package_is_not_silently_ignored(learner):
    learner.write(23)
    learner.file.touch()
    assert "Python would ignore" in learner.fails("check", 23)


@pytest.mark.parametrize("seconds", ["0", "-1", "nan", "1e9"])
def test_an_impossible_time_limit_is_refused(learner, seconds):
    assert "from 0.1 to 3600" in learner.run("check", 1, "--timeout", seconds, status=2)


@pytest.mark.skipif(os.name != "posix", reason="sends Ctrl+C as a signal")
def test_watch_checks_again_after_each_save(learner):
    learner.run("start", 14)
    command = [sys.executable, "-m", "dezero_steps", "check", "--watch"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        guard = threading.Timer(300, process.kill)
        guard.start()

        def wait_for(words):
            for wanted in (words, "Save to check again"):
                assert any(wanted in line for line in process.stdout)

        try:
            wait_for("overwritten")
            learner.edit(("x.grad = gx", "x.grad = gx if x.grad is None else x.grad + gx"))
            wait_for("has no `cleargrad`")
            learner.file.unlink()
            wait_for("There is no")
            method = "    def cleargrad(self):\n        self.grad = None\n\n"
            learner.run("start", 14)
            learner.edit(
                ("x.grad = gx", "x.grad = gx if x.grad is None else x.grad + gx"),
                ("    def set_creator", f"{method}    def set_creator"),
            )
            wait_for("Step 14 passes.")
            process.send_signal(signal.SIGINT)
            assert "Traceback" not in process.stdout.read()
            assert process.wait() == 0
        finally:
            guard.cancel()
            process.kill()
