"""examples/fashion_diffusion.py, on the first few pictures of the bundled slice."""

import importlib.util
import re
import sys

import numpy as np
import pytest
from PIL import Image

from dezero_steps import catalog, data


@pytest.fixture
def script(dz, monkeypatch, tmp_path):
    """The script as a module, in an empty folder. Nothing is compiled, as that takes longest."""
    for name in ("", ".functions", ".layers", ".diffusion", ".utils.files"):
        monkeypatch.setitem(sys.modules, f"dezero{name}", sys.modules[dz.__name__ + name])
    for name in ("fashion_cnn", "fashion_diffusion"):
        path = catalog.ROOT / "examples" / f"{name}.py"
        spec = importlib.util.spec_from_file_location(name, path)
        spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
        monkeypatch.setitem(sys.modules, name, module)
    whole = dz.datasets.FashionMNIST

    def first_few(**options):
        dataset = whole(**options)
        dataset.data, dataset.label = dataset.data[:12], dataset.label[:12]
        return dataset

    monkeypatch.setattr(dz.datasets, "FashionMNIST", first_few)
    monkeypatch.setattr(dz, "jit", lambda f: f)
    module.BATCH_SIZE, module.SAVE_EVERY = 4, 2
    monkeypatch.chdir(tmp_path)
    return module


@pytest.fixture
def run(script, monkeypatch, capsys):
    def run(*arguments):
        usual = [f"--folder={data.FASHION_SLICE}", "--updates=5", "--channels=2", "--samples=1"]
        monkeypatch.setattr(sys, "argv", ["fashion_diffusion.py", *usual, *arguments])
        capsys.readouterr()
        script.main()
        return capsys.readouterr().out.splitlines()

    return run


def picture(path):
    with Image.open(path) as image:
        return np.array(image)


def test_a_finished_run_resumes_to_the_same_picture(run):
    first = run()
    assert [line.partition(":")[0] for line in first[:3]] == ["update 2", "update 4", "update 5"]
    assert re.fullmatch(r"and \d+\.\d% of the 10 drawn ones as was asked", first[-1])
    assert picture("samples.png").shape == (3 * 28, 3 * 280) and picture("samples.png").std() > 0

    assert run("--picture=again.png") == ["resuming after 5 updates", *first[-2:]]
    assert np.array_equal(picture("again.png"), picture("samples.png"))


def test_a_stopped_run_ends_as_if_it_had_not_stopped(script, run, monkeypatch):
    straight = run("--state=straight.npz", "--picture=straight.png")
    update, calls = script.update, iter(range(100))

    def stop_after_the_third(optimizer, loss):
        update(optimizer, loss)
        if next(calls) == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(script, "update", stop_after_the_third)
    with pytest.raises(SystemExit, match="Stopped"):
        run()
    assert run() == ["resuming after 2 updates", *straight[1:]]
    assert np.array_equal(picture("samples.png"), picture("straight.png"))


def test_the_state_of_another_run_is_refused_and_kept(run, tmp_path):
    run()
    saved = (tmp_path / "diffusion.npz").read_bytes()
    for option, words in [("--updates=6", "from another run"), ("--channels=3", "cannot resume")]:
        with pytest.raises(SystemExit, match=words):
            run(option)
    assert (tmp_path / "diffusion.npz").read_bytes() == saved


def test_bad_options_are_refused_before_training(run, tmp_path, capsys):
    with pytest.raises(SystemExit, match="Cannot go on"):
        run("--folder=nowhere")
    with pytest.raises(SystemExit):
        run("--samples=0")
    assert "at least 1" in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []
