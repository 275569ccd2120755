"""`track` iterates anywhere, and in a notebook its bar moves but is stored the same each time."""

import shutil
import subprocess
import sys
from itertools import count

import pytest

from dezero_steps import catalog, progress_bar, track
from dezero_steps.authoring import lessons
from dezero_steps.errors import CourseError


@pytest.fixture
def shown(monkeypatch):
    """Stand in for a notebook, with a clock that stands still. Gives each state of the bar."""
    states = []
    monkeypatch.setattr(progress_bar, "_in_notebook", lambda: True)
    monkeypatch.setattr(progress_bar, "monotonic", lambda: 0)
    for method in ("display", "update"):
        monkeypatch.setattr(
            f"IPython.display.DisplayHandle.{method}",
            lambda self, bundle, raw: states.append(bundle["text/html"]),
        )
    return states


def test_a_script_just_iterates():
    code = (
        "import sys; from dezero_steps import track\n"
        "print(list(track('ab', 'letters')), 'IPython' in sys.modules)"
    )
    command = [sys.executable, "-c", code]
    result = subprocess.run(command, cwd=catalog.ROOT, capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("['a', 'b'] False\n", "")


def test_a_number_is_refused_at_once():
    with pytest.raises(CourseError, match="something to loop over, but got int"):
        track(10)


def test_a_fast_loop_sends_only_its_first_and_last_state(shown):
    assert list(track(range(5000))) == list(range(5000))
    assert len(shown) == 2
    assert '<progress value="0" max="5000"></progress> 0 / 5,000' in shown[0]
    assert '<progress value="5000" max="5000"></progress> 5,000 / 5,000' in shown[1]


def test_a_slow_loop_shows_each_item_as_it_ends(shown, monkeypatch):
    monkeypatch.setattr(progress_bar, "monotonic", count().__next__)
    for done in track(range(3)):
        assert f" {done} / 3" in shown[-1]


def test_a_loop_of_unknown_length_counts_and_then_fills_its_bar(shown):
    assert list(track(letter for letter in "abc")) == ["a", "b", "c"]
    assert "<progress></progress> 0" in shown[0] and " 3 / 3" in shown[-1]


def test_a_loop_that_fails_shows_where_it_stopped(shown):
    with pytest.raises(ZeroDivisionError):
        for x in track([2, 1, 0, -1]):
            assert 1 / x
    assert " 2 / 4" in shown[-1]


def test_a_label_stays_text(shown):
    assert list(track([], "<b>損失</b> & more")) == []
    assert "&lt;b&gt;損失&lt;/b&gt; &amp; more" in shown[-1]


def test_a_lesson_with_bars_is_stored_the_same_each_time_and_passes_nbval(tmp_path, monkeypatch):
    monkeypatch.setattr(catalog, "NOTEBOOKS", tmp_path / "notebooks")
    lessons.source_path(14).parent.mkdir(parents=True)
    lessons.source_path(14).write_text(
        "```python\nimport random, time\nfrom dezero_steps import track\n"
        "for i in track(range(6), 'epochs'):\n    time.sleep(random.random() / 8)\n    print(i)\n"
        "for i in track(range(100)):\n    if i == 40:\n        break\n```\n"
    )
    lessons.build(14)  # which fails on anything written to stderr
    first = lessons.notebook_path(14).read_bytes()
    whole, printed, broken_off = lessons.build(14).cells[0].outputs
    assert lessons.notebook_path(14).read_bytes() == first
    assert " 6 / 6" in whole.data["text/html"] and " 40 / 100" in broken_off.data["text/html"]
    assert printed.text.split() == list("012345")

    for name in ("conftest.py", "pyproject.toml"):
        shutil.copy(catalog.ROOT / name, tmp_path)
    command = [sys.executable, "-m", "pytest", "notebooks"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0 and "1 passed" in result.stdout, result.stdout
