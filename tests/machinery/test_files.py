"""Replacing a file changes its content, and not who may read it."""

import os
import stat
from pathlib import Path

import pytest
from click.testing import CliRunner

from dezero_steps.cli import main
from dezero_steps.files import write_atomically

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX modes")


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("old", [0o600, 0o640, 0o664, 0o755, 0o444], ids=oct)
def test_a_replaced_file_keeps_its_mode_even_through_a_link(tmp_path, old):
    file, link = tmp_path / "成績 1.csv", tmp_path / "link"
    file.touch()
    file.chmod(old)
    link.symlink_to(file.name)
    write_atomically(link, "new")
    assert (file.read_text(), mode(file), link.is_symlink()) == ("new", old, True)


def test_a_new_file_has_the_usual_mode(tmp_path):
    (tmp_path / "usual").write_text("")
    write_atomically(tmp_path / "new", "")
    assert mode(tmp_path / "new") == mode(tmp_path / "usual")


def test_the_draft_of_a_private_file_is_private(tmp_path, monkeypatch):
    (tmp_path / "file").touch(0o600)
    modes = []
    monkeypatch.setattr(Path, "write_bytes", lambda draft, _: modes.append(mode(draft)))
    write_atomically(tmp_path / "file", "secret")
    assert modes == [0o600]


def test_root_leaves_a_file_to_its_owner(tmp_path):
    if os.geteuid() != 0:
        pytest.skip("only root can write over another's file")
    file = tmp_path / "file"
    file.touch(0o600)
    os.chown(file, 1234, 5678)
    write_atomically(file, "new")
    assert (file.stat().st_uid, file.stat().st_gid) == (1234, 5678)


def test_private_grades_stay_private(tmp_path):
    grades = tmp_path / "grades.csv"
    grades.touch(0o600)
    (tmp_path / "student").mkdir()
    result = CliRunner().invoke(main, ["grade", str(tmp_path / "student"), "--csv", str(grades)])
    assert "student" in grades.read_text("utf-8-sig") and mode(grades) == 0o600, result.output
