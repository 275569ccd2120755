"""What every lesson owes its reader."""

import ast

import pytest

from dezero_steps import catalog
from dezero_steps.authoring import claims, coverage, lessons

each_step = pytest.mark.parametrize("step", catalog.steps(), ids=lambda step: step.module_name)


def cells(step):
    for sitting in step.sittings:
        yield from lessons.code_cells(lessons.read(lessons.source_path(sitting.label))[0])


def outside_functions(node):
    yield node
    if not isinstance(node, ast.FunctionDef):
        for child in ast.iter_child_nodes(node):
            yield from outside_functions(child)


@each_step
def test_the_new_lines_are_shown_or_supplied(step):
    measured = coverage.measure(step)
    assert measured.percent >= coverage.REQUIRED, measured.report()


@each_step
def test_no_bare_assert_can_stop_the_learner(step):
    nodes = [
        node for cell in cells(step) for node in outside_functions(coverage.syntax(cell.source))
    ]
    assert [ast.unparse(node) for node in nodes if isinstance(node, ast.Assert)] == []


@each_step
def test_the_dots_of_a_blank_have_a_line_to_themselves(step):
    lines = [line for cell in cells(step) for line in cell.source.splitlines()]
    assert [line for line in lines if line.partition("#")[0].rstrip().endswith(": ...")] == []


@each_step
def test_a_claim_bounds_each_figure_that_varies(step):
    for sitting in step.sittings:
        written, claimed = lessons.read(lessons.source_path(sitting.label))
        for index, cell in enumerate(lessons.code_cells(written)):
            assert index in claimed or claims.VARIES not in cell.metadata.get("tags", []), (
                cell.source
            )
