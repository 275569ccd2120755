"""Programs that use only the book's API run through `dezero-steps run`, and get right answers."""

import subprocess
import sys

import pytest

from dezero_steps import catalog

PROGRAMS = catalog.ROOT / "examples" / "book_api"


@pytest.fixture(params=[60, len(catalog.steps())], ids="step{}".format)
def run(request, tmp_path):
    """Run a program, and return what it printed after each label."""

    def run(name):
        command = [sys.executable, "-m", "dezero_steps", "run", PROGRAMS / name]
        result = subprocess.run(
            [*command, "--step", str(request.param)], cwd=tmp_path, capture_output=True, text=True
        )
        assert (result.returncode, result.stderr) == (0, "")
        assert list(tmp_path.iterdir()) == []
        return dict(line.split(": ") for line in result.stdout.splitlines())

    return run


def test_the_classifier_learns_and_its_weights_load(run):
    printed = run("classifier.py")
    assert float(printed["untrained"]) < 0.6 and float(printed["trained"]) > 0.9
    assert printed["loaded"] == printed["trained"]


def test_the_policy_learns_to_go_right_in_every_cell(run):
    before, after, reward = map(float, run("policy_gradient.py").values())
    assert before < 0.6 and after > 0.9
    assert reward == pytest.approx(0.8**3, abs=0.1)  # the reward comes on the fourth move


def test_a_custom_function_has_two_derivatives(run):
    assert run("custom_function.py") == {
        "value": "7.000000",
        "slope in x0": f"{2 / 7:.6f}",
        "gradient check": "True",
        "shortest path at": "1.000000",  # where the two angles are equal
    }
