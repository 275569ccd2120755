"""examples/train_gpt.py, on files as people have them."""

import importlib.util
import os
import re
import subprocess
import sys

import numpy as np
import pytest

from dezero_steps import catalog

SCRIPT = catalog.ROOT / "examples" / "train_gpt.py"
STORY = "猫が庭で眠る。\nThe cat sleeps.\n" * 50


@pytest.fixture
def script(dz, monkeypatch, tmp_path):
    """The script as a module, with a smaller model, in a folder that holds story.txt."""
    monkeypatch.setitem(sys.modules, "dezero", dz)
    monkeypatch.setitem(sys.modules, "dezero.functions", dz.functions)
    spec = importlib.util.spec_from_file_location("train_gpt", SCRIPT)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.CONTEXT, module.SIZE, module.DEPTH = 8, 16, 1
    monkeypatch.chdir(tmp_path)
    (tmp_path / "story.txt").write_bytes(STORY.encode())
    return module


@pytest.fixture
def run(script, monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["train_gpt.py", "--steps=1", "--length=5", *arguments])
        script.main()
        return capsys.readouterr().out

    return run


def test_the_documented_command_works_on_a_terminal_without_japanese(tmp_path):
    (tmp_path / "私の 本.txt").write_bytes(STORY.encode())
    command = [sys.executable, "-m", "dezero_steps", "run", SCRIPT, "私の 本.txt"]
    result = subprocess.run(
        [*command, "--out", "重み 1.npz", "--steps", "2", "--length", "5"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stderr) == (0, "")
    assert "step 2 of 2" in result.stdout and "The cat" in result.stdout
    assert sorted(path.name for path in tmp_path.iterdir()) == ["私の 本.txt", "重み 1.npz"]


def test_it_beats_the_bigram_and_its_weights_load_again(run, tmp_path):
    baseline, final = map(
        float, re.findall(r"held-out loss (\S+)", run("story.txt", "--steps=200"))
    )
    assert final < baseline
    saved = (tmp_path / "gpt.npz").read_bytes()
    assert "猫が庭" in run("story.txt", "--load=gpt.npz", "--steps=0", "--prompt=.\n猫が")
    assert (tmp_path / "gpt.npz").read_bytes() == saved


def test_the_bigram_loss_is_that_of_a_full_table(script):
    seen, held_out = np.array([0, 1, 0, 1, 1]), np.array([0, 1, 2, 0])
    right = -np.log([2.1 / 2.3, 0.1 / 2.3, 0.1 / 0.3]).mean()
    assert script.bigram_loss(seen, held_out, 3) == pytest.approx(right)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_mark_and_line_ends_change_nothing(script, tmp_path, encoding, line_end):
    (tmp_path / "story.txt").write_bytes(STORY.replace("\n", line_end).encode(encoding))
    assert script.read_text(tmp_path / "story.txt") == STORY


BAD_FILES = {
    "is empty": lambda: b"",
    "story.txt is empty": lambda: b"\xef\xbb\xbf\r\n",
    "too short: 999 characters": lambda: "猫".encode() * 999,
    "limit of 20 MB": lambda: b"a" * (20 * 10**6 + 1),
    "not UTF-8": lambda: STORY.encode("shift_jis"),
    "as UTF-16 does": lambda: ("cat " * 500).encode("utf-16-le"),
    "10000 different": lambda: "".join(map(chr, range(0x4E00, 0x4E00 + 10_001))).encode(),
}


@pytest.mark.parametrize("words", BAD_FILES)
def test_a_bad_file_is_explained(run, tmp_path, words):
    (tmp_path / "story.txt").write_bytes(BAD_FILES[words]())
    with pytest.raises(SystemExit, match=words):
        run("story.txt")
    assert not (tmp_path / "gpt.npz").exists()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["nowhere.txt"], "nowhere.txt"),
        (["story.txt", "--out=old.npz"], "exists already"),
        (["story.txt", "--out=story.txt", "--overwrite"], "the text itself"),
        (["story.txt", "--out=.", "--overwrite"], "not an ordinary file"),
        (["story.txt", "--out=nowhere/new.npz"], "cannot write"),
        (["story.txt", "--prompt=犬"], "no token for '犬'"),
        (["story.txt", "--load=story.txt"], "no weights file"),
        (["story.txt", "--load=old.npz"], "not saved by this script"),
    ],
)
def test_a_bad_option_is_refused_before_training(run, tmp_path, capsys, arguments, words):
    np.savez(tmp_path / "old.npz", W=np.ones(2))
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(SystemExit, match=words):
        run(*arguments)
    assert capsys.readouterr().out == ""
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_weights_are_replaced_on_request(run, tmp_path):
    (tmp_path / "gpt.npz").write_text("old")
    run("story.txt", "--overwrite")
    assert "tokens/W" in dict(np.load(tmp_path / "gpt.npz"))


def test_an_interrupted_run_saves_and_spares_a_file_that_came_meanwhile(script, run, tmp_path):
    def train(*_):
        (tmp_path / "gpt.npz").write_text("from another run")
        raise KeyboardInterrupt

    script.train = train
    assert "gpt-2.npz" in run("story.txt")
    assert (tmp_path / "gpt.npz").read_text() == "from another run"
    assert "tokens/W" in dict(np.load(tmp_path / "gpt-2.npz"))
