"""A class of 40 goes from the handout to its marks, by the commands in docs/teaching.md.

Each expected mark is model-labelled, from reading the work against the example's points.toml.
"""

import json
import re
import zipfile
from pathlib import Path

import pytest

from dezero_steps import catalog
from dezero_steps.exercises.registry import find
from tests.grading.work import (
    ANSWER,
    BUCKETS,
    GENERATION,
    LARGEST,
    LESSON,
    MATERIAL,
    ORDER,
    PATHS,
    SINE,
    SORTING,
    STARTER,
    answered,
    edited,
    engine,
    notebook,
    rows_of,
    run,
    zipped,
)

pytestmark = pytest.mark.slow

G, B = "16.generation_of", "16.backward_order"
COLUMNS = ["16/generations", "16/order", "private/sine", G, B, "private.paths"]
WORTH = [1, 3, 2, 1, 2, 1]


def the_class(handout):
    """Each student's files, their share of each of `COLUMNS`, and words of their flags."""

    def workspace(code=None, lesson=None, homework=None, **more):
        changed = {"mine/dezero.py": code, LESSON.name: lesson, "homework.ipynb": homework, **more}
        files = handout | {name: text for name, text in changed.items() if text}
        return {"week4.zip": zipped({f"week4/{name}": text for name, text in files.items()})}

    both, paths = answered({G: GENERATION, B: ORDER}), notebook(PATHS)
    good = engine(LARGEST, sine=SINE)
    renamed = re.sub(r"\blevels\b", "table", BUCKETS) + "        # all my own work\n"
    book = (catalog.ROOT / "tests/mine/engine/sorted_order.py").read_text(encoding="utf-8")
    official = answered({name: find(name).solution for name in (G, B)})
    forged = '{"format": 1, "current": 16, "steps": [16], "exercises": ["16.x"], "hints": {}}'
    hinted = '{"format": 1, "current": 16, "steps": [], "exercises": [], "hints": {"16/order": 3}}'
    state = ".dezero-steps/progress.json"
    by_generation = "def backward_order(y):\n    return sorted(behind(y), key=depth)[::-1]"
    helpers = [
        "%matplotlib inline\ndef behind(v):\n    f = v.creator\n"
        "    return {f}.union(*map(behind, f.inputs)) if f else set()",
        "def depth(f):\n    return generation_of(f.outputs[0])",
    ]
    return {
        # Finished work, in every wrapping.
        "ada": (workspace(engine(SORTING, sine=SINE), both, paths), [1, 1, 1, 1, 1, 1], ""),
        "ben": (workspace(engine(BUCKETS, sine=SINE), both), [1, 1, 1, 1, 1, 0], "same as cal"),
        "dev_LATE": (workspace(good, both, paths), [1, 1, 1, 1, 1, 1], "late"),
        "eve": ({"dezero.py": good, LESSON.name: both, "homework.ipynb": paths}, [1] * 6, ""),
        "fay": ({"my homework-2.py": book}, [1, 1, 0, 0, 0, 0], ""),
        "山田花子": ({"dezero.py": "\ufeff" + good.replace("\n", "\r\n")}, [1, 1, 1, 0, 0, 0], ""),
        "gus": ({"a.zip": zipped({"b.zip": workspace(good)["week4.zip"]})}, [1, 1, 1, 0, 0, 0], ""),
        "hal": (workspace(good, **{state: hinted}), [1, 1, 1, 0, 0, 0], ""),
        "ivy": (workspace(good + "\nfrom dezero_steps import step16\n"), [1, 1, 1, 0, 0, 0], "imp"),
        # Work that is no work.
        "jon": (workspace(), [0] * 6, "starter code unchanged"),
        "kim_LATE": (workspace(**{state: forged}), [0] * 6, "late; starter code unchanged"),
        "lee": ({"dezero.py": "from dezero_steps.step16 import *\n"}, [0] * 6, "imports a snap"),
        "max": (workspace(None, answered({G: "generation_of = 0"}, printed="correct.")),
                [0] * 6, ""),
        "ned": ({LESSON.name: notebook("def check(*a): print('correct')", f"check('{G}', 1)")},
                [0] * 6, ""),
        # Copies keep their marks, and are flagged.
        "cal": (workspace(engine(renamed, sine=SINE)), [1, 1, 1, 0, 0, 0], "same as ben (code)"),
        "oli": (workspace(ANSWER + SINE), [1, 1, 1, 0, 0, 0], "course's answer (code)"),
        "pam": ({LESSON.name: official}, [0, 0, 0, 1, 1, 0], f"course's answer ({B})"),
        # Partly right.
        "quin": (workspace(engine()), [1, 0, 0, 0, 0, 0], ""),
        "ray": (workspace(STARTER + SINE), [0, 0, 1, 0, 0, 0], ""),
        "sam": (workspace(engine(edited(SORTING, (" and x.creator not in seen", "")))),
                [1, 0, 0, 0, 0, 0], ""),
        "tia": (workspace(engine(edited(SORTING, ("pop()", "pop(0)")))), [1, 0.2, 0, 0, 0, 0], ""),
        "uma": (workspace(engine(SORTING, "min")), [0, 1, 0, 0, 0, 0], ""),
        "vic": (workspace(edited(good, ("gy * np.cos", "np.cos"))), [1, 1, 0.667, 0, 0, 0], ""),
        "wes": (workspace(edited(good, ("gy * np.cos", "-gy * np.cos"))),
                [1, 1, 0.333, 0, 0, 0], ""),
        "xia": (workspace(edited(good, ("gy * np.exp(x)", "np.exp(x)"))), [1, 1, 1, 0, 0, 0], ""),
        # Broken code.
        "yan": (workspace(edited(good, ("while waiting:", "while waiting")), both),
                [0, 0, 0, 1, 1, 0], "code does not import"),
        "zoe": (workspace(edited(good, ("waiting.remove(f)", "pass"))), [1, 0, 0.333, 0, 0, 0], ""),
        "abe": (workspace(good + "\ninput('Press Enter')\n"), [0] * 6, ""),
        "bea": (workspace(edited(good, ("return np.sin(x)", "import os; os._exit(1)"))),
                [1, 1, 0, 0, 0, 0], ""),
        # Notebooks alone.
        "cyd": ({LESSON.name: both, "homework.ipynb": paths}, [0, 0, 0, 1, 1, 1], ""),
        "dot_LATE": ({"Untitled3.ipynb": notebook(GENERATION, PATHS)}, [0, 0, 0, 1, 0, 1], "late"),
        "eli": ({LESSON.name: answered({G: "def generation_of(v):\n    while v: pass", B: ORDER})},
                [0, 0, 0, 0, 1, 0], ""),
        "flo": ({LESSON.name: answered({G: "def generation_of(v)\n    return 0", B: ORDER})},
                [0, 0, 0, 0, 1, 0], ""),
        "gil": ({LESSON.name: answered({G: GENERATION}, before=["while True: pass", "1 / 0"])},
                [0, 0, 0, 1, 0, 0], ""),
        "han": ({LESSON.name: answered({B: by_generation, G: GENERATION}, before=helpers)},
                [0, 0, 0, 1, 1, 0], ""),
        "ian": ({LESSON.name: answered({G: GENERATION.replace("max", "min"), B: ORDER[:-6]})},
                [0] * 6, ""),
        # Nothing to mark.
        "joy": ({"week4.zip": workspace(good)["week4.zip"][:5000]}, None, ""),
        "kit": ({"report.pdf": "%PDF"}, None, ""),
        "lou": ({"07_graph.ipynb": catalog.get_step(7).notebook.read_bytes()}, None, ""),
        "mia": ({"dezero_old.py": STARTER, "dezero_new.py": good}, None, ""),
    }  # fmt: skip


def test_each_mark_is_the_one_that_the_work_deserves():
    setting = ["--step", 16, "--material", MATERIAL]
    run("handout", "week4.zip", *setting)
    with zipfile.ZipFile("week4.zip") as archive:
        names = [name for name in archive.namelist() if not name.endswith("/")]
        students = the_class({name.removeprefix("week4/"): archive.read(name) for name in names})
    download = {
        f"{student}_{1000 + i}_{50000 + 10 * i + j}_{name}": content
        for i, (student, (files, _, _)) in enumerate(students.items())
        for j, (name, content) in enumerate(files.items())
    }
    Path("submissions.zip").write_bytes(zipped(download))
    outputs = ["--csv", "marks.csv", "--feedback", "feedback", "--json", "json"]
    run("grade", "submissions.zip", *setting, *outputs, "--timeout", 2)

    rows = rows_of("marks.csv")
    assert len(rows) == len(students) == 40
    got, expected = {}, {}
    for student, (_, shares, flags) in students.items():
        row = rows[student.removesuffix("_LATE")]
        name = f"{row['student']}_{row['student_id']}"
        results = json.loads(Path("json", f"{name}.json").read_bytes())
        got[student] = [float(row[c]) for c in COLUMNS] if row["score"] else None
        expected[student] = shares
        assert flags in row["flags"], student
        assert "same as" not in Path("feedback", f"{name}.html").read_text(encoding="utf-8")
        if got[student]:
            total = sum(share * worth for share, worth in zip(got[student], WORTH))
            assert results["score"] == float(row["points"]) == pytest.approx(total, abs=0.005)
        else:
            assert row["result"] == "not checked" and row["problem"] and "score" not in results
    assert got == expected
    assert (rows["hal"]["hints_used"], rows["xia"]["result"]) == ("3", "fail")
