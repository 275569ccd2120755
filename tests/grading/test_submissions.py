"""Who handed in what, and where the work lies. No student's code runs here."""

import os
from pathlib import Path

import pytest

from dezero_steps.errors import CourseError
from dezero_steps.grading import archives
from dezero_steps.grading.contents import Contents
from dezero_steps.grading.submissions import Pile
from tests.grading.work import LESSON, write, zipped

CODE = "class Variable: ...\n"


@pytest.fixture
def gather(tmp_path):
    def students(*paths, **how):
        found = Pile(tmp_path).gather(map(Path, paths), **how)
        return [(s.student, s.student_id, s.is_late, [n for n, _ in s.files]) for s in found]

    return students


@pytest.fixture
def opened(tmp_path):
    def contents(files):
        write(files, "ann")
        (submission,) = Pile(tmp_path).gather([Path("ann")], single=True)
        return Contents(submission, tmp_path)

    return contents


@pytest.mark.parametrize("place", ["class", "class.zip"])
def test_a_download_is_sorted_by_student(place, gather):
    files = {
        "doeann_1234_56789_dezero-1.py": "",
        "doeann_1234_56790_16_generations.ipynb": "",
        "roe_bo_LATE_2345_56791_work.zip": "",
        "smith_3456_text.html": "",
        "山田 花子_77_assignsubmission_file_/dezero.py": "",
        "山田 花子_77_assignsubmission_onlinetext/onlinetext.html": "",
        "山田 花子_78_assignsubmission_file_dezero.py": "",
        "__MACOSX/._x": "",
    }
    write(files, "class")
    write({"class.zip": zipped({f"download/{name}": "" for name in files})})
    assert gather(place) == [
        ("doeann", "1234", False, ["dezero-1.py", "16_generations.ipynb"]),
        ("roe_bo", "2345", True, ["work.zip"]),
        ("smith", "3456", False, ["text.html"]),
        ("山田 花子", "77", False, ["", ""]),
        ("山田 花子", "78", False, ["dezero.py"]),
    ]


def test_loose_files_go_by_their_stems_and_the_rest_is_named(tmp_path):
    names = "ann.py ann.ipynb bo.ZIP cy.rar hw_16_2_di.py hw_16_2_ed.py list.txt m.csv out/a.html"
    write(dict.fromkeys(names.split(), ""), "class")
    pile = Pile(tmp_path, [Path("class/m.csv"), Path("class/out")])
    found = {s.student: len(s.files) for s in pile.gather([Path("class")])}
    assert found == {"ann": 2, "bo": 1, "cy": 1, "hw_16_2_di": 1, "hw_16_2_ed": 1}
    assert pile.skipped == [str(Path("class/list.txt"))]


def test_one_students_folder_or_zip_is_not_taken_for_a_class(gather):
    write({"dezero.py": "", LESSON.name: "", "notes.txt": ""}, "ann")
    write({"bo.zip": zipped({"w/mine/dezero.py": "", "w/old/mine/dezero.py": "", "w/a.zip": ""})})
    write({"all.zip": zipped({"w/cy/mine/dezero.py": "", "w/di.zip": ""})})
    write({"a.py": "", "b.ipynb": ""}, "ed")
    assert [found[0] for found in gather("ann", "bo.zip", "all.zip")] == ["ann", "bo", "cy", "di"]
    assert (len(gather("ed")), len(gather("ed", single=True))) == (2, 1)


@pytest.mark.parametrize(
    "files, place, unused",
    [
        ({"hw.py": CODE}, "dezero.py", []),
        ({"hw.py": CODE, "try.py": "", "a.pdf": ""}, "dezero.py", ["a.pdf", "try.py"]),
        ({"x/mine/dezero.py": CODE, "dezero.py": ""}, "dezero.py", ["dezero.py"]),
        ({"dezero.py": CODE, "backups/step14-1/dezero.py": ""}, "dezero.py", []),
        ({"__init__.py": "", "core.py": CODE}, "dezero/core.py", []),
        ({"a.zip": zipped({"w\\mine\\dezero.py": CODE})}, "dezero.py", []),
        ({"a.zip": zipped({"dezero/__init__.py": CODE})}, "dezero/__init__.py", []),
    ],
)
def test_the_framework_is_found(files, place, unused, opened):
    contents = opened(files)
    assert contents.take_framework(Path("work"))
    assert Path("work/mine", place).read_text() == CODE
    assert list(map(str, contents.unused())) == unused


def test_between_two_frameworks_there_is_no_guess(opened):
    with pytest.raises(CourseError, match="any of a.py, b.py"):
        opened({"a.py": CODE, "b.py": CODE}).take_framework(Path("work"))


@pytest.mark.skipif(os.name != "posix", reason="it needs links and pipes")
def test_a_link_that_leads_back_and_a_pipe_do_not_hang(opened):
    os.makedirs("ann/mine")
    os.symlink("..", "ann/mine/back")
    os.mkfifo("ann/mine/pipe.py")
    os.mkfifo("ann/pipe.ipynb")
    contents = opened({"mine/dezero.py": CODE})
    assert contents.take_framework(Path("work")) and not contents.notebooks()


@pytest.mark.parametrize(
    "content, words",
    [
        (zipped({"../../out.py": CODE}), "outside its folder"),
        (zipped({"/out.py": CODE}), "outside its folder"),
        (zipped({"C:\\out.py": CODE}), "outside its folder"),
        (zipped({"out.py": " " * 2_000_001}), "more than 2 MB"),
        (zipped(dict.fromkeys("abcdef", "")), "more than 5 files"),
        (zipped({"out.py": CODE})[:40], "not a zip"),
    ],
    ids=["parent", "root", "drive", "size", "count", "cut off"],
)
def test_a_bad_zip_is_refused(content, words, opened, tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MAX_BYTES", 2_000_000)
    monkeypatch.setattr(archives, "MAX_FILES", 5)
    (problem,) = opened({"a.zip": content}).problems
    assert words in problem and not list(tmp_path.rglob("out.py"))
