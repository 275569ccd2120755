"""What counts as the same code."""

import random
import re
from pathlib import Path

import pytest

from dezero_steps import catalog
from dezero_steps.grading import flags
from dezero_steps.grading.assignment import Assignment
from dezero_steps.grading.marks import Marks
from dezero_steps.grading.submissions import Submission
from tests.grading.work import ANSWER, BUCKETS, LARGEST, SINE, SORTING, STARTER, engine, write


def flagged(**codes):
    everyone = [Marks(Submission(name, name)) for name in codes]
    for marks, (name, text) in zip(everyone, codes.items()):
        write({"mine/dezero.py": text}, name)
        flags.of_code(marks, Path(name), Assignment((catalog.get_step(16),)))
    flags.compare(everyone)
    return ["; ".join(marks.flags) for marks in everyone]


def disguised(text, seed):
    rng = random.Random(seed)
    for name in rng.sample(["funcs", "seen", "gxs", "gx", "ys", "output"], 4):
        text = re.sub(rf"\b{name}\b", f"{name}_{rng.randrange(99)}", text)
    lines = text.replace(" -> None:", ":").splitlines()
    return "".join(line + rng.choice(["\n", "\n", "\n\n"]) for line in lines) + "# mine\n"


@pytest.mark.parametrize("seed", range(3))
def test_a_disguise_hides_no_copy(seed):
    codes = {"a": engine(SORTING), "b": disguised(engine(SORTING), seed) + SINE}
    assert flagged(**codes, c=disguised(ANSWER, seed)) == [
        "same as b (code)",
        "same as a (code)",
        "same as the course's answer (code)",
    ]


def test_shared_starter_code_and_a_few_lines_are_no_copy():
    codes = dict(zip("abcd", map(engine, [SORTING, BUCKETS, LARGEST, None])))
    assert flagged(**codes, e=STARTER, f=STARTER) == [""] * 4 + ["starter code unchanged"] * 2


@pytest.mark.parametrize(
    "text, is_flagged",
    [
        ("from dezero_steps.step16 import *", True),
        ("from dezero_steps import (draw,\n step17 as s)", True),
        ("import dezero_steps\ndezero_steps.use(16)", True),
        ("s = __import__('dezero_steps.step16')", True),
        ("from dezero_steps import draw", False),
        ('"""Not from dezero_steps.step16."""  # import dezero_steps.step16', False),
    ],
)
def test_an_import_of_a_snapshot(text, is_flagged):
    assert flagged(a=text) == ["imports a snapshot" * is_flagged]
