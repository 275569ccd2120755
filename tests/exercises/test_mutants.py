"""No check lets a mutant of its own solution through, unless that mutant is listed as harmless."""

import sys
from dataclasses import replace

import pytest

if sys.platform != "linux":
    pytest.skip("the limit on a mutant's memory needs Linux", allow_module_level=True)

from dezero_steps.exercises.registry import find
from tests.exercises.answers import every_exercise
from tests.exercises.trials import Trial, survivors


@every_exercise
def test_only_harmless_mutants_pass(item):
    passed = survivors(item)
    assert [name for name in passed if name not in item.harmless] == [], "tighten the check"
    assert [name for name in item.harmless if name not in passed] == [], "no longer harmless"
    assert all(item.harmless.values()), "each needs its reason"


def test_a_lax_check_is_found_out():
    def lax(answer):
        assert answer(2, 2) == 4

    item = replace(find("14.accumulate"), judge=lax, solution="def f(a, b):\n    return a + b")
    assert survivors(item) == ["a + b -> a * b"]


@pytest.mark.parametrize("body", ["while True: pass", "bytearray(2**32)"])
def test_a_runaway_is_stopped(body):
    code = f"def f(a, b):\n    {body}\n    return b if a is None else a + b"
    assert not Trial(find("14.accumulate"), code, most_turns=100).passed
