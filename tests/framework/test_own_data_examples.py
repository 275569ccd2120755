"""examples/finetune.py and examples/csv_regression.py."""

import importlib.util
import re
import sys

import numpy as np
import pytest
from PIL import Image

from dezero_steps import catalog


@pytest.fixture
def script(dz, monkeypatch, tmp_path, capsys):
    """Return a function that runs an example in an empty folder, and gives what it printed."""
    for name in ("", ".functions", ".transforms"):
        monkeypatch.setitem(sys.modules, f"dezero{name}", sys.modules[dz.__name__ + name])
    monkeypatch.chdir(tmp_path)

    def run(name, *arguments):
        spec = importlib.util.spec_from_file_location(
            name, catalog.ROOT / "examples" / f"{name}.py"
        )
        spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
        monkeypatch.setattr(sys, "argv", [name, *arguments])
        capsys.readouterr()
        module.main()
        return capsys.readouterr().out

    return run


@pytest.fixture
def finetune(dz, script, monkeypatch, tmp_path):
    """The script on red and blue pictures, with a small trunk in place of the download."""

    class Small(dz.Model):
        def __init__(self, pretrained):
            self.conv, self.norm = dz.layers.Conv2d(512, 1, stride=16), dz.layers.BatchNorm()
            self.norm(self.conv(np.ones((1, 3, 1, 1), np.float32)))

        def forward(self, x):
            return self.fc(self.norm(self.conv(x)).mean((2, 3)))

    monkeypatch.setattr(dz.models, "ResNet18", Small)
    rng = np.random.default_rng(0)
    for name, colour in [("赤", [150, 0, 0]), ("blue", [0, 0, 150])]:
        (tmp_path / "my pictures" / name).mkdir(parents=True)
        for i in range(7):
            pixels = np.uint8(rng.integers(100, size=(40, 30 + i, 3)) + colour)
            Image.fromarray(pixels).save(tmp_path / "my pictures" / name / f"{i}.PNG")
    usual = ["my pictures", "--size=32", "--epochs=2", "--batch-size=4", "--save-every=0"]
    return lambda *arguments: script("finetune", *usual, *arguments)


def test_a_stopped_run_ends_with_the_same_weights(dz, finetune, monkeypatch, tmp_path):
    straight = finetune().splitlines()
    assert straight[-2] == "held out: 3 of 3 right"
    (tmp_path / "finetune.npz").unlink()

    original, calls = dz.optimizers.Adam.update_one, iter(range(100))

    def update_one(optimizer, param):
        if next(calls) == 9:  # in the fifth update, between W and b
            raise KeyboardInterrupt
        original(optimizer, param)

    monkeypatch.setattr(dz.optimizers.Adam, "update_one", update_one)
    with pytest.raises(SystemExit, match="Stopped"):
        finetune()
    assert finetune().splitlines()[2:] == [
        "resuming after 1 epoch(s) and 1 batch(es)",
        *straight[3:],
    ]


def test_another_runs_file_is_never_replaced(finetune, tmp_path):
    finetune("--epochs=0")
    (tmp_path / "notes.txt").write_text("mine")
    saved = (tmp_path / "finetune.npz").read_bytes()
    for option, words in [("--lr=0.1", "differs in: --lr"), ("--state=notes.txt", "notes.txt")]:
        with pytest.raises(SystemExit, match=words):
            finetune(option)
    (tmp_path / "my pictures/blue/0.PNG").rename(tmp_path / "my pictures/赤/9.PNG")
    with pytest.raises(SystemExit, match="differs in: files"):
        finetune()
    assert (tmp_path / "finetune.npz").read_bytes() == saved
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_a_damaged_picture_is_named_before_training(finetune, tmp_path):
    (tmp_path / "my pictures/blue/3.PNG").write_bytes(b"")
    with pytest.raises(SystemExit, match="3.PNG"):
        finetune()
    assert not (tmp_path / "finetune.npz").exists()


TABLE = "street,値段,area,floors\n" + "".join(
    f'"{i}, High St",{1000 + 30 * (i * 7 % 40)},{i * 7 % 40},2\n' for i in range(40)
)


@pytest.fixture
def regress(script, tmp_path):
    def run(content, *arguments):
        (tmp_path / "家 1.csv").write_bytes(
            content.encode() if isinstance(content, str) else content
        )
        return script("csv_regression", "家 1.csv", "値段", "--ignore", "street", *arguments)

    return run


def test_the_regression_beats_the_mean(regress):
    ours, baseline = re.search(
        r"rows: (\S+), against (\S+)", regress(TABLE, "--steps=150")
    ).groups()
    assert float(ours) < float(baseline) / 5


def test_a_table_as_people_save_it_gives_the_same_result(regress):
    right = regress(TABLE, "--steps=2")
    assert right.startswith("40 rows, 2 input(s)")
    for text in ["\ufeff" + TABLE.replace("\n", "\r\n"), TABLE.replace(",", ", ") + "\n,,,\n"]:
        assert regress(text, "--steps=2") == right
    assert regress(TABLE.replace(",", "\t"), "--steps=2", "--delimiter=tab") == right


BAD_TABLES = {
    "not UTF-8": TABLE.encode("shift_jis"),
    "--delimiter": TABLE.replace(",", ";"),
    "no column": "",
    "line 42 has '' under 'area'": TABLE + "a,1,,2\n",
    "line 42 has 'nan'": TABLE + "a,1,nan,2\n",
    "line 42 has '1,5'": TABLE + 'a,1,"1,5",2\n',
    "line 42 has 3 cells": TABLE + "a,1,2\n",
    "at least 10 rows": "street,値段,area\na,1,2\n",
    "unexpected end": TABLE + '"a,1,2,3\n',
}


@pytest.mark.parametrize("words", BAD_TABLES)
def test_a_bad_table_is_explained(regress, words):
    with pytest.raises(SystemExit, match=words):
        regress(BAD_TABLES[words])
