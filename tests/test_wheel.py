"""The wheel holds the whole course: installed away from the checkout, it runs a lesson."""

import os
import site
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from dezero_steps import catalog, workspace

pytestmark = pytest.mark.slow


class Installation:
    """A new environment that holds the wheel, and borrows its dependencies from this one."""

    def __init__(self, folder):
        self.folder = folder
        prefix = folder / "environment"
        places = sysconfig.get_paths("venv", {"base": prefix, "platbase": prefix})
        self.scripts, self.library = Path(places["scripts"]), Path(places["purelib"])
        venv.create(prefix, symlinks=os.name == "posix")

        self.run(sys.executable, "-m", "build", "-w", "--no-isolation", "-o", folder, catalog.ROOT)
        (wheel,) = folder.glob("*.whl")
        pip = [sys.executable, "-m", "pip", "--python", prefix]
        self.run(*pip, "install", "--no-deps", "--no-index", wheel)
        # The .pth files in a borrowed folder are not read, so an editable install stays unseen.
        (self.library / "borrowed.pth").write_text("\n".join(site.getsitepackages()))

    def run(self, program, *arguments):
        """Run one of the environment's programs, or one given by its full path."""
        unwanted = ("PYTHONPATH", workspace.VARIABLE)
        environment = {name: value for name, value in os.environ.items() if name not in unwanted}
        result = subprocess.run(
            [self.scripts / program, *arguments],
            cwd=self.folder,
            env=environment | {"PYTHONUTF8": "1"},
            capture_output=True,
            encoding="utf-8",
            timeout=600,
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    return Installation(tmp_path_factory.mktemp("wheel"))


def test_the_wheel_carries_every_file_of_the_course(installed):
    package = installed.library / "dezero_steps"
    root = installed.run("python", "-c", "from dezero_steps import catalog; print(catalog.ROOT)")
    assert (package / "course").samefile(root.strip())

    def files(folder):
        paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
        left_out = {"__pycache__", ".ipynb_checkpoints", "src"}
        return {path for path in paths if not left_out & set(path.parts)}

    assert files(catalog.PACKAGE) <= files(package)
    for folder in (catalog.SNAPSHOTS, catalog.NOTEBOOKS, catalog.EXAMPLES, catalog.STEP_TESTS):
        assert files(folder) == files(package / "course" / folder.relative_to(catalog.ROOT))


def test_the_command_works(installed):
    assert "+    def cleargrad" in installed.run("dezero-steps", "diff", "14")

    installed.run("dezero-steps", "graph", "x**3", "x=2", "--play", "-o", "pass.html")
    assert "x.grad = 12." in (installed.folder / "pass.html").read_text(encoding="utf-8")

    (installed.folder / "script.py").write_text("import dezero.core; print(dezero.core.__file__)")
    core = Path(installed.run("dezero-steps", "run", "script.py").strip())
    assert core.is_relative_to(installed.library.resolve())


def test_a_lesson_runs_in_a_new_workspace(installed):
    code = """
import os, sys, nbclient, nbformat
from dezero_steps import catalog, workspace

folder = workspace.locate()
workspace.copy_lessons(folder)
os.chdir(folder)
assert os.path.isfile('examples/train_gpt.py')
lesson = nbformat.read(catalog.get_step(16).notebook.name, 4)
lesson.cells.append(nbformat.v4.new_code_cell("import dezero_steps; print(dezero_steps.__file__)"))
nbclient.execute(lesson)
assert lesson.cells[-1].outputs[0].text.strip() == sys.modules["dezero_steps"].__file__
for cell in lesson.cells:
    for output in cell.get("outputs", []):
        print(output.get("data", {}).get("text/plain", ""))
"""
    text = installed.run("python", "-c", code)
    assert "Backward ends with x.grad = 96." in text and "Backward ends with x.grad = 64." in text
