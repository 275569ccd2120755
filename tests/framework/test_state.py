"""`save_state` and `load_state`: the same bits after any stop, and no change after any bad file."""

import json
import pickle
import random
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from dezero_steps import catalog
from tests.framework import runs
from tests.framework.fixtures import make

FIXTURES = Path(__file__).parent / "fixtures"
INDEX = "dezero-state.json"
X = np.float32([[1, -2], [0.5, 3]])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "途中 1.npz"


def finish(dz, run):
    for _ in runs.updates(dz, run):
        pass
    return runs.outcome(run)


def straight_and_stopped(dz, path, optimizers, stops):
    """Each resumed run is built from another seed, so that only the file can make it right."""
    straight, run = finish(dz, runs.build(dz, optimizers())), runs.build(dz, optimizers())
    for seed, count in enumerate(stops, 1):
        for _ in zip(range(count), runs.updates(dz, run)):
            pass
        dz.save_state(path, *run.parts, extra=run.losses)
        run = runs.build(dz, optimizers(), seed)
        run.losses = dz.load_state(path, *run.parts)
    return straight, finish(dz, run)


def test_every_optimiser_resumes(dz, path):
    classes = [x for x in vars(dz.optimizers).values() if hasattr(x, "update_one")]
    assert {kind.__name__ for kind in classes} == {"Optimizer", *runs.RULES}
    straight, stopped = straight_and_stopped(dz, path, lambda: runs.every_optimizer(dz), [6])
    assert stopped == straight


@pytest.mark.parametrize("stops", [[1] * 12, [4, 0, 4], [3, 6]], ids=str)
def test_a_stop_may_come_after_any_batch(dz, path, stops):
    def optimizers():
        return [runs.by_id(dz), dz.optimizers.MomentumSGD()]

    straight, stopped = straight_and_stopped(dz, path, optimizers, stops)
    assert stopped == straight


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_fused_updates_and_jit_resume(dz, path, tmp_path, monkeypatch):
    monkeypatch.setenv("DEZERO_CACHE", str(tmp_path))
    F, results = dz.functions, []

    def start():
        np.random.seed(0)
        model = dz.models.Sequential(dz.layers.Linear(8, nobias=True), F.dropout)
        optimizer = dz.fuse_updates(dz.optimizers.Adam(0.1).setup(model))
        return model, optimizer, dz.jit(lambda x: F.sum(model(x) ** 2))

    for stop in (None, 1, 3):
        model, optimizer, loss = start()
        for step in range(5):
            if step == stop:
                dz.save_state(path, model, optimizer)
                model, optimizer, loss = start()
                dz.load_state(path, model, optimizer)
            model.cleargrads()
            loss(X).backward()
            optimizer.update()
        results.append(model.l0.W.data.tobytes())
    assert len(set(results)) == 1


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_a_killed_run_resumes_to_the_same_bits(dz, path):
    """Killed in an update, while a draft is half written, before the rename, and just after it."""
    command = [sys.executable, "-m", "tests.framework.runs", "train", path]
    for moment in ["update_one:70", "save:500", "replace:2", "unlink:1"]:
        ended = subprocess.run([*command, moment], cwd=catalog.ROOT, timeout=120)
        assert ended.returncode == -signal.SIGKILL
    drafts = [file.name for file in path.parent.iterdir() if file != path]
    assert len(drafts) == 2 and all(name[0] == "." and name[-4:] == ".tmp" for name in drafts)

    straight = finish(dz, runs.build(dz, runs.every_optimizer(dz)))
    run = runs.build(dz, runs.every_optimizer(dz), seed=1)
    run.losses = dz.load_state(path, *run.parts)
    assert len(run.losses) // 8 in (5, 6, 7), "the last kill is to fall within the second epoch"
    assert finish(dz, run) == straight


def test_a_file_of_format_1_resumes(dz):
    run = runs.fixture_run(dz, seed=5)
    extra = dz.load_state(FIXTURES / "state1.npz", *run.parts)
    assert extra == {"猫": (1, None), 2: 0.5} and type(extra[2]) is np.float32
    assert run.parts[2][0].epochs_done == 1
    right = json.loads((FIXTURES / "state1.json").read_text())
    assert finish(dz, run)[0] == pytest.approx(right, rel=1e-3)  # another CPU may round otherwise


def test_a_weights_file_of_the_release_loads(dz):
    record, model = json.loads((FIXTURES / "version1_nested.json").read_text()), make.nested(dz)
    assert dz.load_state(FIXTURES / "version1_nested.npz", model) is None
    np.testing.assert_allclose(model(np.float32(record["x"])).data, record["y"], rtol=1e-5)


@pytest.fixture
def attempt(dz, path):
    """Load a file into a run in progress. Return its error, having seen that nothing changed."""
    run, witness = runs.fixture_run(dz, seed=3), path.with_name("witness")
    next(runs.updates(dz, run))

    def state():
        dz.save_state(witness, *run.parts)
        with np.load(witness) as archive:
            return {name: array.tobytes() for name, array in archive.items()}

    def attempt(*contents):
        before, errors = state(), []
        for content in contents:
            if isinstance(content, dict):
                np.savez(path, **content)
            else:
                path.write_bytes(content)
            with pytest.raises(ValueError, match=path.name) as caught:
                dz.load_state(path, *run.parts)
            errors.append(str(caught.value))
        assert state() == before
        return errors

    return attempt


def test_cut_and_flipped_files_change_nothing(attempt):
    whole, rng = (FIXTURES / "state1.npz").read_bytes(), random.Random(0)
    contents = [whole[:size] for size in (0, 3, 1000, len(whole) // 2, len(whole) - 1)]
    text = whole.rindex(b"\x93NUMPY")  # the JSON's entry, which is too long to be read at one go
    for place in [*range(text, text + 70, 5), *rng.sample(range(text, text + 5000), 5)]:
        flipped = bytearray(whole)
        flipped[place] ^= 1 << rng.randrange(8)
        contents.append(flipped)
    assert all("damaged" in error for error in attempt(*contents))


def test_nothing_is_unpickled(attempt, capsys):
    class Announces:
        def __reduce__(self):
            return print, ("unpickled",)

    arrays = dict(np.load(FIXTURES / "state1.npz"))
    attempt(pickle.dumps(Announces()), arrays | {"array/0": np.array([Announces()])})
    assert capsys.readouterr().out == ""


def test_whole_archives_that_make_no_sense_change_nothing(attempt):
    arrays = dict(np.load(FIXTURES / "state1.npz"))
    text = arrays[INDEX].tobytes()

    def saying(text):
        return arrays | {INDEX: np.frombuffer(text, np.uint8)}

    ticket = next(name for name in arrays if name.startswith("array/"))
    cases = {
        "version 2": saying(text.replace(b'"version": 1', b'"version": 2')),
        "is AdaMax, not Adam": saying(text.replace(b'"Adam"', b'"AdaMax"')),
        "MT19937": saying(text.replace(b'"MT19937"', b'"PCG64"')),
        "Expecting": saying(text[:-1]),
        "AttributeError": saying(b"7"),
        "RecursionError": saying(b"[" * 100_000),
        "KeyError": {name: array for name, array in arrays.items() if name != ticket},
        "1/l3/b has shape": arrays | {"model/1/l3/b": np.zeros(1)},
        "holds only weights": {"W": np.zeros(1)},
    }
    for words, error in zip(cases, attempt(*cases.values())):
        assert words in error


def test_lists_must_be_as_long_as_the_saved_ones(dz):
    _, optimizers, loaders = runs.fixture_run(dz).parts
    with pytest.raises(ValueError, match=r"2 optimizer\(s\), not 1"):
        dz.load_state(FIXTURES / "state1.npz", optimizer=optimizers[0])
    with pytest.raises(ValueError, match="shuffle=True"):
        dz.load_state(FIXTURES / "state1.npz", loader=loaders[::-1])


@pytest.mark.parametrize("rule", ["Adam", "by id"])
def test_a_replaced_head_leaves_the_trunks_memory_whole(dz, path, rule):
    def start():
        model = dz.models.Sequential(dz.layers.Linear(2), dz.layers.Linear(2))
        return model, (dz.optimizers.Adam() if rule == "Adam" else runs.by_id(dz)).setup(model)

    def update(model, optimizer):
        model.cleargrads()
        dz.functions.sum(model(X) ** 2).backward()
        optimizer.update()
        return model.l0.W.data.tobytes()

    first, second = start(), start()
    update(*first)
    old_head, first[0].l1 = first[0].l1, dz.layers.Linear(2)  # kept, so that no id is used again
    update(*first)
    dz.save_state(path, *first)
    dz.load_state(path, *second)
    assert update(*second) == update(*first) and old_head is not first[0].l1


def test_random_nests_come_back(dz, path):
    rng = random.Random(0)
    leaves = [None, False, -(2**70), 0.1, float("inf"), "猫\n", np.int8(3), np.float64(0.1)]
    leaves += [np.array(2.5, np.float16), np.eye(2, dtype=bool), np.array(["a"]), np.empty((0, 2))]

    def nest(depth):
        if depth == 0 or rng.random() < 0.2:
            return rng.choice(leaves)
        items = [nest(depth - 1) for _ in range(rng.randrange(4))]
        return rng.choice([items, tuple(items), dict(zip(["array", 1, (2, None)], items))])

    values = [nest(4) for _ in range(30)]
    dz.save_state(path, extra=values)
    assert repr(dz.load_state(path)) == repr(values)


def test_what_cannot_be_saved_leaves_the_old_file(dz, path):
    model = dz.models.MLP((2,))
    dz.save_state(path, extra="old")
    with pytest.raises(TypeError, match="extra, which holds a Variable"):
        dz.save_state(path, extra=[dz.Variable(X)])
    with pytest.raises(ValueError, match="no size yet"):
        dz.save_state(path, model)
    with pytest.raises(ValueError, match="setup"):
        dz.save_state(path, optimizer=dz.optimizers.SGD())
    assert dz.load_state(path) == "old" and list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("resumed_on_gpu", [True, False])
def test_a_run_from_the_gpu_resumes_on_either_device(dz, cupy, path, resumed_on_gpu):
    def start(on_gpu):
        model = dz.layers.LSTM(2, in_size=2)
        if on_gpu:
            model.to_gpu()
        return model, dz.optimizers.Adam(0.1).setup(model)

    def update(model, optimizer):
        y = model(cupy.asarray(X) if model.x2f.W.on_gpu else X)
        model.cleargrads()
        dz.functions.sum(y).backward()
        y.unchain_backward()
        optimizer.update()
        return dz.cuda.as_numpy(model.x2u.W)

    first, second = start(True), start(resumed_on_gpu)
    update(*first)
    dz.save_state(path, *first)
    dz.load_state(path, *second)
    np.testing.assert_allclose(update(*second), update(*first), rtol=1e-5)
