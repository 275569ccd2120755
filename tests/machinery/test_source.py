"""Reading a snapshot's code by file and by symbol."""

import pytest

from dezero_steps import catalog
from dezero_steps.errors import CourseError
from dezero_steps.reading import source

SAMPLE = '''\
"""A sample."""

import os

# Why there is a limit.
LIMIT = 3


class Box:
    """A box."""

    @property
    def size(self):
        return self._size

    @size.setter
    def size(self, value):
        self._size = value


# Why it is cached.
@cache
def make():
    return Box()
'''


def code(files, symbol):
    return source.text(source.matching(source.blocks(files), symbol))


@pytest.mark.parametrize("step", catalog.steps(), ids=lambda step: step.module_name)
def test_blocks_cover_every_file_exactly(step):
    for file, text in source.files(step).items():
        assert source.text(source.blocks({file: text})) == text


def test_a_symbol_comes_with_its_comments_and_decorators():
    files = {"a.py": SAMPLE}
    assert code(files, "LIMIT") == "# Why there is a limit.\nLIMIT = 3\n"
    assert code(files, "make") == "# Why it is cached.\n@cache\ndef make():\n    return Box()\n"
    assert code(files, "Box.size").count("def size") == 2
    assert code(files, "Box").startswith("class Box:")
    assert code(files, "Box").endswith("= value\n")
    assert code(files, "a.py") == SAMPLE


def test_namesakes_are_told_apart_by_their_module():
    files = {"functions/shape.py": "sum_to = 1\n", "utils/shape.py": "sum_to = 2\n"}
    with pytest.raises(CourseError, match="'functions.shape.sum_to' or 'utils.shape.sum_to'"):
        code(files, "sum_to")
    with pytest.raises(CourseError, match="'functions/shape.py' or 'utils/shape.py'"):
        code(files, "shape.py")
    assert code(files, "functions.sum_to") == "sum_to = 1\n"
    assert code(files, "utils.shape.sum_to") == code(files, "utils/shape.py") == "sum_to = 2\n"


@pytest.mark.parametrize(
    ("step", "symbol", "message"),
    [
        (14, "Varaible", "Did you mean 'Variable'"),
        (14, "cleargrad", "as in 'Variable.cleargrad'"),
        (5, "Variable.cleargrad", "first appears in step 14"),
        (14, "core.py", "first appears in step 23"),
        (14, "", "has no ''"),
        (999, "Variable", "no step 999"),
    ],
)
def test_an_unknown_symbol_gets_help(step, symbol, message):
    with pytest.raises(CourseError, match=message):
        source.code(step, symbol)


def test_a_bom_and_crlf_change_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(catalog, "SNAPSHOTS", tmp_path)
    (tmp_path / "step01.py").write_text(SAMPLE, encoding="utf-8-sig", newline="\r\n")
    assert source.files(1) == {"step01.py": SAMPLE}


def test_broken_code_is_refused_with_its_place():
    with pytest.raises(CourseError, match="core.py, line 2"):
        source.blocks({"core.py": "x = 1\ndef f(:\n"})
