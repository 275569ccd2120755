"""The live website's kernel. It is plain Python, so these tests need no browser."""

import ast
import json
import sys
import weakref
from importlib import import_module

import numpy as np
import pytest

import dezero_steps
from dezero_steps import catalog, step17
from dezero_steps.browser import freeing, kernel, limits, page, requests
from dezero_steps.browser.names import needed_by
from dezero_steps.exercises import registry

IMPORTS = "import numpy as np\nfrom dezero_steps import check"
ANSWER = 'def f(a, b):\n    return {}\n\n\ncheck("14.accumulate", f)'


@pytest.fixture
def ask(monkeypatch):
    """Send a request as a page does, and give the events."""
    monkeypatch.setitem(vars(dezero_steps), "check", kernel.check)  # so that it is undone
    monkeypatch.setattr(page, "send", page.send)
    monkeypatch.setattr(freeing, "guard_snapshots", lambda: None)
    events = []
    answer = requests.connect(lambda event: events.append(json.loads(event)), None)

    def ask(**request):
        events.clear()
        answer(json.dumps(request))
        return list(events)

    return ask


def printed(events):
    return "".join(event["text"] for event in events if event["type"] == "text")


def test_a_cell_runs_after_those_above_it_and_they_run_once(ask):
    sources = ["xs = []", "xs.append(1)", ANSWER.format("1 / 0"), "xs.append(2); xs"]
    assert printed(ask(cell=3, sources=sources)) == "[1, 2]\n"
    assert printed(ask(cell=3, sources=sources)) == "[1, 2, 2]\n"


def test_an_exercise_waits_only_for_the_statements_that_it_needs(ask):
    sources = [
        IMPORTS,
        "print('training')\nadd = np.add",
        ANSWER.format("b if a is None else add(a, b)"),
    ]
    events = ask(cell=2, sources=sources)
    assert printed(events) == "" and events[-1]["outcome"] == "correct"
    assert printed(ask(cell=1, sources=sources)) == "training\n"


def test_needs_follow_decorators_tables_and_the_latest_binding():
    sources = [
        "a = 1\nt = {}\ndef wrap(f): return f",
        "a = 2\na += 1\nt['k'] = a\nother = 3",
        "def (",
        "@wrap\ndef g():\n    return t",
        "other = 4\ng(), other",
    ]
    assert needed_by(4, sources) == {
        0: "t = {}\ndef wrap(f): return f",
        1: "a = 2\na += 1\nt['k'] = a",
        3: sources[3],
    }


@pytest.mark.parametrize(
    "body, outcome, words",
    [
        ("b", "not right yet", "the earlier path was overwritten"),
        ("totl", "not right yet", "this line: return totl"),
        ("...", "not attempted yet", ""),
    ],
)
def test_a_check_explains_as_in_a_notebook(ask, body, outcome, words):
    verdict = ask(cell=1, sources=[IMPORTS, ANSWER.format(body)])[-1]
    assert verdict["outcome"] == outcome and words in verdict["text"]


def test_no_answer_is_blamed_for_what_the_browser_lacks(ask, monkeypatch):
    item = registry.find("14.accumulate")
    needy = registry.Exercise(**vars(item) | {"judge": lambda answer: import_module("absent")})
    monkeypatch.setitem(registry._defined, item.name, needy)
    monkeypatch.setattr(limits, "obstacle", limits.obstacle.__wrapped__)
    event = ask(cell=1, sources=[IMPORTS, ANSWER.format("b")])[-1]
    assert event["type"] == "unavailable" and "the package `absent`" in event["text"]


def test_no_file_of_exercises_begins_by_importing_what_a_browser_lacks():
    """That would take all of a lesson's exercises from the website, for the sake of one."""
    present = sys.stdlib_module_names | {"dezero_steps", "graphviz", "numpy", "pygments"}
    present |= {path.stem for path in (catalog.PACKAGE / "browser" / "stand_ins").iterdir()}
    for path in (catalog.PACKAGE / "exercises").glob("*.py"):
        for node in ast.parse(path.read_text("utf-8")).body:
            match node:
                case ast.Import([ast.alias(name), *_]) | ast.ImportFrom(str(name), level=0):
                    assert name.partition(".")[0] in present, path.name


def test_a_missing_package_stops_only_the_cells_that_depend_on_it(ask):
    sources = ["from absent.part import read\nn = 2", "photo = read()", "n + 1", "photo", "typo"]
    assert printed(ask(cell=2, sources=sources)) == "3\n"
    event = ask(cell=3, sources=sources)[-1]
    assert event["type"] == "unavailable" and "`absent`" in event["text"]
    assert ask(cell=4, sources=sources)[-1]["type"] == "error"


@pytest.mark.parametrize(
    "source, words",
    [("x = 1\nx / 0", "line 2"), ("if x", "SyntaxError"), ("raise SystemExit(3)", "SystemExit")],
)
def test_an_error_shows_only_the_visitors_code(ask, source, words):
    event = ask(cell=0, sources=[source])[-1]
    assert event["type"] == "error" and words in event["text"] and ".py" not in event["text"]


def test_endless_output_is_cut_short(ask):
    events = ask(cell=0, sources=["for i in range(999): print('x' * 999)"])
    assert len(printed(events)) < 2 * page.MAX_CHARACTERS and events[-1]["type"] == "note"


def test_a_plots_cell_runs_to_its_end(ask):
    source = """import dezero_steps.browser.stand_ins.matplotlib.pyplot as plt
fig, (top, bottom) = plt.subplots(2, 3, sharex=True)
(line,) = top[2].plot([1])
plt.subplots()[1].spines["top"].set_visible(False)
print(len(bottom), fig.subplots(2, squeeze=False).shape)
plt.show()"""
    events = ask(cell=0, sources=[source])
    assert printed(events) == "3 (2, 1)\n" and events[-1] == {"type": "plot"}


def test_the_playground_plays_a_formula_or_names_the_fault(ask):
    _, picture, player = ask(step="22", formula="x * w1", values="x = [1, 2], w1=[3, 4];")
    assert "<img" in picture["text"] and "dz-player" in player["text"]
    assert "use step 22" in ask(step="20", formula="x - x", values="x=1")[-1]["text"]
    assert "x has no value" in ask(step="22", formula="x", values="")[-1]["text"]


def test_each_program_starts_afresh_on_its_own_step(ask):
    program = "print('dezero' in globals())\nimport dezero\nprint(dezero.__name__)"
    for step in (14, 40):
        assert printed(ask(step=step, program=program)) == f"False\ndezero_steps.step{step}\n"


def test_a_long_graph_is_freed_at_once_and_without_nesting(monkeypatch):
    monkeypatch.setattr(step17.Function, "__del__", freeing._release, raising=False)
    y = step17.Variable(np.array(1.0))
    first, depths = weakref.ref(y), set()
    for _ in range(500):
        weakref.finalize(y, lambda: depths.add(sys._getframe(2).f_code.co_name))
        y = step17.square(y)
    del y
    assert first() is None and depths == {"_release"} and freeing._waiting == []
