"""Which code in a notebook makes up an answer."""

from pathlib import Path

import pytest

from dezero_steps.errors import CourseError
from dezero_steps.exercises.registry import find
from dezero_steps.grading.notebooks import Notebook, lessons_in
from tests.grading.work import LESSON, answered, notebook, write

NAME = "16.generation_of"
CHECK = f"check('{NAME}', generation_of)"


def read(content):
    write({"a.ipynb": content})
    return Notebook(Path("a.ipynb"))


def results(*cells):
    """What each attempt gives for 1, in the order that they are tried."""
    found = []
    for attempt in read(notebook(*cells)).attempts(find(NAME)):
        exec("\n".join(attempt.program), names := {})
        found.append(eval(attempt.answer, names)(1))
    return found


@pytest.mark.parametrize(
    "cells",
    [
        ["def generation_of(v): return 2 * v"],
        ["1 / 0", "def generation_of(v): return 2\ngeneration_of(1 / 0)", CHECK],
        ["import nothing, math", "def generation_of(v): return math.ceil(1.5)", CHECK],
        ["def generation_of(v): return two()", "def two(): return 2", CHECK],
        ["def generation_of(v): return two()", CHECK, "def two(): return 2"],
        ["k = 1 / 0", "k = 1", "k += 1", "def generation_of(v): return k", CHECK, "k = 3"],
        ["v = 1 / 0", "def generation_of(v): return v + 1", CHECK],
        ["t = {}", "t[0] = []", "t[0].append(2)", "generation_of = lambda v: t[0][0]", CHECK],
        ["class A: ...", "setattr(A, 'k', 2)", "def generation_of(v): return A.k", CHECK],
        ["from math import *", "def generation_of(v): return ceil(1.5)", CHECK],
        ["%%time\n!ls\n%time 1\ndef generation_of(v):\r\n    return 2", CHECK],
        ["a = (1,\n2); b = 1 / 0; generation_of = lambda v: a[1]", CHECK],
        ["def twice(f): return lambda v: 2 * f(v)", "@twice\ndef generation_of(v): return v"],
        ["def mine(v): return 2", f'dezero_steps.check("{NAME}", answer=mine)'],
    ],
)
def test_an_answer_gets_what_it_needs_and_nothing_else(cells):
    assert results(*cells) == [2]


def test_every_attempt_counts_and_the_last_comes_first():
    cells = [f"def generation_of(v): return {i}\n{CHECK}" for i in (1, 2)]
    assert results(*cells, "def generation_of(v): return 3") == [3, 2, 1]


def test_none_of_a_lessons_own_cells_are_needed():
    (attempt,) = read(answered({NAME: find(NAME).solution})).attempts(find(NAME))
    assert attempt.program == (find(NAME).solution,)


def test_a_cell_that_is_not_python_spoils_only_its_own_exercise():
    found = read(answered({NAME: "def generation_of(v)\n    return 0"}))
    (attempt,) = found.attempts(find(NAME))
    assert "SyntaxError" in attempt.error and "def generation_of(v)" in attempt.error
    assert [attempt.error for attempt in found.attempts(find("16.backward_order"))] == [""]


@pytest.mark.parametrize(
    "call, count", [("", 0), ("hint({!r})", 1), ("hint({!r}, 2)", 2), ("solution({!r})", 3)]
)
def test_hints_that_were_left_in_are_counted(call, count):
    assert read(notebook(call.format(NAME))).hints(find(NAME)) == count


def test_a_hint_that_the_lesson_asks_for_is_not_the_students():
    assert Notebook(LESSON.with_name("01_variable.ipynb")).hints(find("1.count")) == 0


def test_a_byte_order_mark_and_crlf_change_nothing():
    found = read(b"\xef\xbb\xbf" + LESSON.read_bytes().replace(b"\n", b"\r\n"))
    assert [s.text for s in found.program] == [s.text for s in Notebook(LESSON).program]
    assert lessons_in(Path("a.ipynb")) == {16}


@pytest.mark.parametrize(
    "content, words",
    [
        ("", "damaged"),
        ('{"cells": [1]}', "damaged"),
        ("[" * 100_000, "damaged"),
        (notebook("x").encode("utf-16"), "not UTF-8"),
        (notebook("x = 1\n" * 6000), "more than 5,000 lines"),
    ],
    ids=["empty", "no cells", "deep", "UTF-16", "long"],
)
def test_a_bad_notebook_is_refused_with_its_cause(content, words):
    with pytest.raises(CourseError, match=words):
        read(content)


def test_the_wrong_answer_that_lesson_1_shows_is_not_the_students():
    attempts = Notebook(LESSON.with_name("01_variable.ipynb")).attempts(find("1.count"))
    assert [attempt.is_untouched for attempt in attempts] == [True, True]


def test_another_lessons_namesake_is_no_answer():
    found = read(notebook("def generation_of(v): return 0", "check('15.count_uses', f)"))
    assert list(found.attempts(find(NAME))) == []
