import pytest


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    (tmp_path / "採点 folder").mkdir()
    monkeypatch.chdir(tmp_path / "採点 folder")
