"""The rules of docs/maintaining.md for parts and supplied code, over every step that has parts.

tests/steps/conftest.py holds the other: that the parts can be built in their order.
"""

import pytest

from dezero_steps import catalog
from dezero_steps.authoring import coverage
from dezero_steps.authoring import parts as rules
from dezero_steps.errors import CourseError
from dezero_steps.mine import parts, porting, shares


def each(steps):
    return pytest.mark.parametrize("step", steps, ids=lambda step: step.module_name)


@each(catalog.steps())
def test_the_parts_keep_the_rules(step):
    assert rules.problems(step) == []


@each(catalog.steps())
def test_the_supplied_code_works_as_a_learner_receives_it(step):
    if shares.shares_of(step).supplied:
        assert rules.supplied_failures(step) == []
    else:
        assert parts.plan_of(step).supply is None


@pytest.fixture
def problems_after(tmp_path, monkeypatch):
    """The problems of step 46, once its tests have been edited."""
    step = catalog.get_step(46)

    def forget():
        for cached in (parts.plan_of, shares.shares_of, shares.supplied_keys, porting.port):
            cached.cache_clear()

    def edit(old, new):
        text, real = parts.tests_of(step).read_text(encoding="utf-8"), parts.tests_of
        assert old in text
        (tmp_path / "test.py").write_text(text.replace(old, new), encoding="utf-8")
        for module in (parts, rules):
            monkeypatch.setattr(
                module, "tests_of", lambda s: tmp_path / "test.py" if s == step else real(s)
            )
        forget()
        return " ".join(rules.problems(step))

    yield edit
    forget()


@pytest.mark.parametrize(
    "old, new, words",
    [
        ('covers="Adam"', 'covers=""', "Adam.update_one is in no part"),
        ('covers="Adam"', 'covers="Adam MomentumSGD"', "covered by both momentum and adam"),
        ('covers="Adam"', 'covers="Adam Eve"', "covers Eve, which this step does not change"),
        (
            'covers="Adam"',
            'covers="Adam Optimizer"',
            "45 is the most",
        ),
        (
            'covers="Adam"',
            'covers="Adam SGD.update_one"',
            "optimizers/base.py, which `where` omits",
        ),
        ('covers="Adam"', 'covers="Adam", takes={"Adam.update_one": 1}', "not one definition of"),
        ('covers="Adam"', 'covers="Adam", takes={"SGD.update_one": 9}', "than are taken"),
        ('covers="Adam"', 'covers="Adam", takes={"SGD.update_one": 1}', "which `where` omits"),
        ("\ndef test_", "\n@pytest.mark.extra\ndef test_", "has no core test"),
        ("`memory(param, count)`", "a memory", "uses `.memory`, but no task demands it"),
        ("`WeightDecay(rate)`", "weight decay", "uses `WeightDecay` in test_"),
    ],
)
def test_a_broken_rule_is_noticed(problems_after, old, new, words):
    assert words in problems_after(old, new)


def test_a_declaration_must_be_literal():
    with pytest.raises(CourseError, match="test_99.py, line 2"):
        parts.read('NAME = "a"\npart(NAME, "Do it.")', "test_99.py")


@pytest.mark.parametrize("number", [63, 66])
def test_retired_names_are_neither_built_nor_taught(number):
    step = catalog.get_step(number)
    assert shares.RETIRED in shares.files_of(step)
    blocks = [item.block for item in (*shares.pairs_of(step), *coverage.new_lines(step))]
    assert blocks and shares.RETIRED not in {block.file for block in blocks}
