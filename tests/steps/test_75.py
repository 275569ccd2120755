"""Save all that a run remembers in one file, and resume from it to the last bit."""

import json
import pickle
import random
import sys
import zipfile
from types import SimpleNamespace

import numpy as np
import pytest

from dezero_steps.testing import expect, part

X = np.array([[1, -2, 3], [0.5, 4, -1]], np.float32)


@pytest.fixture
def path(tmp_path):
    return str(tmp_path / "run.npz")


def same(given, got, right):
    expect(given, got, right, rtol=0, atol=0)


def there_and_back(dz, value):
    arrays = {}
    text = json.dumps(dz.state.pack(value, arrays, "extra"))
    return dz.state.unpack(json.loads(text), arrays)


def learner(dz, rule="Adam", sizes=(4, 2)):
    model = dz.models.MLP(sizes)
    model(dz.Variable(X))
    kind = getattr(dz.optimizers, rule) if isinstance(rule, str) else rule
    return model, kind().setup(model)


def train(dz, model, optimizer, steps=2):
    for _ in range(steps):
        model.cleargrads()
        dz.functions.sum(model(dz.Variable(X)) ** 2).backward()
        optimizer.update()
    return model.l0.W.data.copy()


def goes_on_alike(dz, path, rule):
    model, optimizer = learner(dz, rule)
    train(dz, model, optimizer, 3)
    dz.save_state(path, model=model, optimizer=optimizer)
    twin, fresh = learner(dz, rule)
    dz.load_state(path, model=twin, optimizer=fresh)
    same("l0/W, two updates after resuming", train(dz, twin, fresh), train(dz, model, optimizer))


def numbers(dz, size=10):
    dataset = dz.Dataset()
    dataset.data, dataset.label = np.arange(size), np.arange(size)
    return dataset


def labels(batches):
    return [int(label) for _, t in batches for label in t]


part(
    "packing",
    """
    Make a module `state`, and export it from the package. In it:

    - `pack(value, arrays, name)` returns something that `json.dumps` accepts. The value is None, a
      bool, an int, a float, a str, an array, a NumPy scalar, or a list, tuple or dict of such
      values, keys included. Each array or NumPy scalar is added to the dict `arrays`, under a new
      key that is a str, and only that key goes into the result. Any other value is a TypeError
      whose message contains `name`.
    - `unpack(packed, arrays)` gives the value back, with the same types and dtypes, also after the
      packed form has been through `json.dumps` and `json.loads`.
    """,
    covers="state/packing.py",
    where={"state/packing.py": "Make the file, with both functions."},
    extra="""
    - An array of Python objects is such a TypeError too.
    - A list that holds itself is a ValueError, and not a RecursionError.
    """,
    hint="""
    Wrap each container in a dict that names its kind, as in `{"tuple": [1, 2]}`. Pack a dict as a
    list of (key, value) pairs.
    """,
)


@pytest.mark.parametrize(
    "value",
    [None, True, 2**80, 0.1, "猫", [1, (2, [3])], {1: "a", ("b", 2): {}}, {"array": "list"}],
    ids=repr,
)
def test_plain_values_come_back_as_they_were(dz, value):
    """JSON alone would turn a tuple into a list, and the key 1 into "1"."""
    expect("the value after packing and unpacking", repr(there_and_back(dz, value)), repr(value))


def test_arrays_keep_their_dtypes(dz):
    """Each array needs a key of its own, and a NumPy scalar must not come back as an array."""
    first, (second, scalar) = there_and_back(dz, [X, (np.arange(2, dtype=np.uint8), X[0, 0])])
    same("the first array", first, X)
    same("the second array", second, [0, 1])
    expect("their dtypes", f"{first.dtype} {second.dtype}", "float32 uint8")
    expect("the type of a float32 scalar", type(scalar), np.float32)


def test_an_object_is_refused_by_name(dz):
    """Only a pickle could hold an arbitrary object, and reading a pickle can run code."""
    with pytest.raises(TypeError, match="history"):
        dz.state.pack({"a": [object()]}, {}, "history")


@pytest.mark.extra
def test_what_cannot_be_packed(dz):
    """Look at an array's dtype, and count how deep the recursion has gone."""
    with pytest.raises(TypeError, match="history"):
        dz.state.pack(np.array([print]), {}, "history")
    loop = []
    loop.append(loop)
    with pytest.raises(ValueError):
        dz.state.pack(loop, {}, "history")


part(
    "save",
    """
    Define `save_state(path, model=None, optimizer=None, loader=None, extra=None)` in `state`, and
    export it from the package. Later parts give `model`, `optimizer` and `loader` their meaning.

    It writes one .npz archive, which `np.load` reads without pickles. That holds `extra`, which is
    any value that `pack` takes, and the states of `np.random` and of Python's `random`. Each array
    among those is an entry of the archive. The rest of the layout is yours to choose.
    """,
    covers="""
    VERSION INDEX MODEL save_state State random_state weights.arrays_of weights.save weights.write
    """,
    where={
        "state/files.py": "Make the file, with `save_state`.",
        "state/parts.py": "The course makes this file for what each part of a run remembers.",
        "weights.py": "The course splits `write` out of `save`, so that it can take any arrays.",
    },
    hint="""
    Pack `np.random.get_state(legacy=False)`, `random.getstate()` and `extra`. Store the JSON as one
    more array: `np.frombuffer(text.encode(), np.uint8)`.
    """,
)


def test_the_file_is_an_archive_of_plain_arrays(dz, path):
    """Every entry must be an array of numbers or text, the JSON too."""
    dz.save_state(path, extra={"step": 7, "best": X})
    with np.load(path, allow_pickle=False) as archive:
        found = [np.array_equal(array, X) for array in archive.values()]
    expect('the number of entries that equal extra["best"]', sum(found), 1)


part(
    "load",
    """
    Define `load_state(path, model=None, optimizer=None, loader=None)` beside it, and export that
    too. It puts both generators back as they were at the save, and returns `extra`. Saving must
    draw no random number.
    """,
    covers="state/files.py Restore check_random",
    where={
        "state/files.py": "Add `load_state`.",
        "state/parts.py": "The course restores the generators here.",
    },
    extra="""
    - The file has exactly the given name.
    - If a save fails or is interrupted, an older file stays whole, and no other file is left.
    """,
    hint="`json.loads(array.tobytes())` reads the JSON. Each generator has a way to set its state.",
)


def test_extra_comes_back(dz, path):
    """Unpack the JSON with the archive's other entries as the table of arrays."""
    dz.save_state(path, extra={"step": 7, "best": X})
    extra = dz.load_state(path)
    expect('extra["step"]', extra["step"], 7)
    same('extra["best"]', extra["best"], X)


def test_both_generators_go_on_from_where_they_were(dz, path):
    """NumPy makes normal numbers in pairs. After an odd count, the spare one is state too."""

    def draws():
        return [np.random.randn(), np.random.rand(), random.random()]

    np.random.seed(1)
    random.seed(1)
    draws()
    right = draws()
    np.random.seed(1)
    random.seed(1)
    draws()
    dz.save_state(path)
    same("three draws after saving, beside those of a run that did not save", draws(), right)
    dz.load_state(path)
    same("three draws after loading", draws(), right)


@pytest.mark.extra
def test_a_failed_save_leaves_the_old_state(dz, tmp_path, monkeypatch):
    """Pack everything first, write a draft, and rename that once it is complete."""
    path, original = tmp_path / "状態 1", zipfile.ZipFile.open
    dz.save_state(path, extra="old")

    def fail_on_the_second_array(archive, *args, **options):
        if archive.namelist():
            raise KeyboardInterrupt
        return original(archive, *args, **options)

    with pytest.raises(TypeError):
        dz.save_state(path, extra=print)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(zipfile.ZipFile, "open", fail_on_the_second_array)
        dz.save_state(path, extra=[X, X])
    expect("extra, after two failed saves", dz.load_state(path), "old")
    expect("the files", " ".join(file.name for file in tmp_path.iterdir()), path.name)


part(
    "model",
    """
    Given a `model`, `save_state` also stores what follows, and `load_state` puts it into the model
    that it is given:

    - The data of each parameter, by its path, as `save_weights` and `load_weights` do.
    - What the model, or any layer inside it, carries from call to call: if it has a `reset_state`
      method, each attribute that is a Variable but no Parameter, such as an LSTM's `h` and `c`.
      Loading calls `reset_state`, and then sets those attributes to new Variables.
    """,
    covers="_recurrent_layers recurrent_state _is_carried check_recurrent",
    takes={"save_state": 4, "load_state": 5},
    where={
        "state/parts.py": "Add the reading and restoring of what recurrent layers carry.",
        "state/files.py": "Let both functions handle `model`.",
    },
    extra="""
    - `model` may be a list of models.
    - Given only a model, `load_state` also reads a file from `save_weights`, and returns None. If
      an optimiser or a loader is asked for as well, that is a ValueError.
    """,
)


def test_a_new_model_takes_the_weights(dz, path):
    """The new model has not been called, so its parameters have no size yet."""
    (model, _), twin = learner(dz), dz.models.MLP((4, 2))
    dz.save_state(path, model=model)
    dz.load_state(path, model=twin)
    same("the loaded model's output", twin(dz.Variable(X)), model(dz.Variable(X)))


@pytest.mark.parametrize("calls", [0, 2])
@pytest.mark.parametrize("nested", [False, True], ids=["alone", "inside a model"])
def test_an_lstm_goes_on_with_its_sequence(dz, path, calls, nested):
    """h and c are no parameters. If they were None at the save, they must be None again."""
    cells, x = [dz.layers.LSTM(2), dz.layers.LSTM(2)], dz.Variable(X)
    model, twin = (dz.models.Sequential(cell) if nested else cell for cell in cells)
    model(x), twin(x)
    cells[0].reset_state()
    for _ in range(calls):
        model(x)
    dz.save_state(path, model=model)
    dz.load_state(path, model=twin)
    same(f"the next output, for a save {calls} calls into a sequence", twin(x), model(x))


@pytest.mark.extra
def test_a_list_of_models(dz, path):
    """Both have an l0/W, so each path needs the model's place in the list."""
    models, twins = ([learner(dz)[0], learner(dz)[0]] for _ in range(2))
    dz.save_state(path, model=models)
    dz.load_state(path, model=twins)
    for i in range(2):
        same(f"l0/W of model {i}", twins[i].l0.W, models[i].l0.W)


@pytest.mark.extra
def test_a_weights_file_will_do_for_a_model_alone(dz, path):
    """Such a file has no JSON. It cannot resume a run, and must not seem to."""
    (model, _), (twin, optimizer) = learner(dz), learner(dz)
    model.save_weights(path)
    with pytest.raises(ValueError):
        dz.load_state(path, model=twin, optimizer=optimizer)
    expect("what load_state returns", dz.load_state(path, model=twin), None)
    same("l0/W", twin.l0.W, model.l0.W)


part(
    "optimiser",
    """
    Given an `optimizer` that has been set up, save and restore all that decides its next updates:
    its settings, such as `lr`, the arrays of `memory`, and Adam's count of steps. Loading fills
    another optimiser of the same class, whose model has other Parameter objects at the same paths.
    So store what belongs to a parameter under its path. The target and the hooks are not saved.
    """,
    covers="_params_of _is_table optimizer_state check_optimizer _listed _matched",
    takes={"save_state": 2},
    where={
        "state/parts.py": "Add the reading and restoring of an optimiser.",
        "state/files.py": "Let both functions handle `optimizer`.",
    },
    extra="""
    - A user's own rule is saved too, if its attributes are values that `pack` takes, or dicts whose
      keys are parameters or their `id`s. An entry for a parameter that has left the model is
      dropped.
    - `optimizer` may be a list.
    """,
    hint="""
    Go through `vars(optimizer)`. In a dict by parameter, swap each key for its path, and swap it
    back on loading.
    """,
)


@pytest.mark.parametrize("rule", ["MomentumSGD", "AdaDelta", "Adam"])
def test_the_next_updates_are_the_same(dz, path, rule):
    """Velocities and running means are state, and so is the t of Adam's corrections."""
    goes_on_alike(dz, path, rule)


def test_a_changed_learning_rate_is_kept(dz, path):
    """A schedule may have lowered the rate since the optimiser was made."""
    (model, optimizer), (twin, fresh) = learner(dz, "SGD"), learner(dz, "SGD")
    optimizer.lr = 0.125
    dz.save_state(path, model=model, optimizer=optimizer)
    dz.load_state(path, model=twin, optimizer=fresh)
    expect("lr after loading", fresh.lr, 0.125)


@pytest.mark.extra
def test_a_rule_that_keys_on_ids(dz, path):
    """An id means nothing in another process. Other whole numbers, such as epochs, are kept."""

    class Own(dz.optimizers.Optimizer):
        def __init__(self):
            super().__init__()
            self.sums, self.rates = {id(self): 0}, {0: 0.01}  # the first is no parameter's id

        def update_one(self, param):
            self.sums[id(param)] = self.sums.get(id(param), 0) + param.grad.data
            param.data -= self.rates[0] * self.sums[id(param)]

    goes_on_alike(dz, path, Own)


@pytest.mark.extra
def test_a_list_of_optimisers(dz, path):
    """A GAN has two. Each is matched with the one that was saved at its place in the list."""
    (model, _), (twin, _) = learner(dz), learner(dz)
    old = [dz.optimizers.SGD(lr).setup(model) for lr in (0.5, 0.25)]
    new = [dz.optimizers.SGD().setup(twin) for _ in range(2)]
    dz.save_state(path, optimizer=old)
    dz.load_state(path, optimizer=new)
    expect("the two learning rates", [optimizer.lr for optimizer in new], [0.5, 0.25])


part(
    "epochs",
    """
    Give `DataLoader` a count `epochs_done`. It starts at 0, and rises by 1 when a pass is asked for
    a batch and has none left. A loop that ends with `break` does not count.

    For the next part, let the loader also keep track of the batches that its latest pass has yet to
    serve, and be able to begin its next pass with a given list of batches.
    """,
    covers="dataloaders.py",
    where={"dataloaders.py": "Add `epochs_done`, and let a pass tell the loader where it is."},
    extra="An iterator that has ended counts once, however often it is asked again.",
)


def test_only_whole_passes_count(dz):
    """Count when the batches run out, and not when a pass begins."""
    loader = dz.DataLoader(numbers(dz), 4)
    expect("epochs_done inside the first loop", [loader.epochs_done for _ in loader], [0, 0, 0])
    expect("epochs_done after it", loader.epochs_done, 1)
    for _ in loader:
        break
    labels(loader)
    expect("epochs_done after a break, and another whole loop", loader.epochs_done, 2)


@pytest.mark.extra
def test_an_ended_pass_counts_once(dz):
    """`zip` and `next` may ask an iterator again after its end."""
    loader = dz.DataLoader(numbers(dz), 4)
    batches = iter(loader)
    labels(batches), labels(batches)
    expect("epochs_done after one iterator has ended twice", loader.epochs_done, 1)


part(
    "place",
    """
    Given a `loader`, save its `epochs_done` and, if a pass is under way, the indices of the batches
    that the pass has yet to serve. There may be none left. Saving does not disturb the pass.

    After `load_state`, the given loader has that `epochs_done`. If a pass was under way, its next
    pass serves just those batches, and draws no random number. Later passes are whole epochs again.
    This holds for a `SeqDataLoader` too.
    """,
    covers="_settings_of loader_state check_loader DataParallel.batches",
    takes={"save_state": 2},
    where={
        "state/parts.py": "Add the reading and restoring of a loader's place.",
        "state/files.py": "Let both functions handle `loader`.",
        "parallel.py": "For the extras: let `batches` keep the loader's place.",
    },
    extra="""
    - The same holds for `next(loader)`, and for `DataParallel`'s `batches(loader)`.
    - A save straight after a load keeps the place. `loader.reset()` gives it up.
    - `loader` may be a list.
    """,
)


@pytest.mark.parametrize("kind", ["DataLoader", "SeqDataLoader"])
@pytest.mark.parametrize("stop", [1, 3, 5])
def test_the_batches_go_on_from_mid_epoch(dz, path, kind, stop):
    """The shuffle was drawn when the epoch began, so the generator's state cannot bring it back."""

    def run(loader, save_at=None):
        seen = []
        while loader.epochs_done < 3 and len(seen) < 20:
            for _, t in loader:
                seen.append(t.tolist())
                if len(seen) == save_at:
                    dz.save_state(path, loader=loader)
        return seen

    old, new = (getattr(dz, kind)(numbers(dz, 13 if "Seq" in kind else 10), 4) for _ in range(2))
    whole = run(old, stop)
    expect("the number of batches in three epochs of three, with a save", len(whole), 9)
    dz.load_state(path, loader=new)
    expect(f"the batches after a save at batch {stop}", str(run(new)), str(whole[stop:]))


def test_a_save_between_epochs(dz, path):
    """No pass is under way then, so the next one is whole, and draws its own order."""
    old, new = dz.DataLoader(numbers(dz), 4), dz.DataLoader(numbers(dz), 4)
    labels(old)
    dz.save_state(path, loader=old)
    right = labels(old)
    dz.load_state(path, loader=new)
    expect("epochs_done after loading", new.epochs_done, 1)
    expect("the next epoch's labels", labels(new), right)


@pytest.mark.extra
def test_the_place_survives_a_second_save_but_no_reset(dz, path):
    """Between a load and the next batch, the place is in the loader and in no pass."""
    old, new, newer = (dz.DataLoader(numbers(dz), 4, shuffle=False) for _ in range(3))
    next(old)
    dz.save_state(path, loader=[old])
    dz.load_state(path, loader=[new])
    dz.save_state(path, loader=[new])
    dz.load_state(path, loader=[newer])
    expect("the second batch, after two saves and loads", next(newer)[1], [4, 5, 6, 7])
    new.reset()
    expect("the batch after a load and a reset", next(new)[1], [0, 1, 2, 3])


@pytest.mark.extra
def test_a_team_keeps_its_loaders_place(dz, path, monkeypatch):
    """`batches` walks through an epoch itself, so it too must tell the loader where it is."""
    world = SimpleNamespace(rank=0, size=1, Get_rank=lambda: 0, Get_size=lambda: 1)
    world.bcast = lambda value, root=0: value
    mpi = SimpleNamespace(COMM_WORLD=world)
    monkeypatch.setitem(sys.modules, "mpi4py", SimpleNamespace(MPI=mpi))
    monkeypatch.setitem(sys.modules, "mpi4py.MPI", mpi)
    team = dz.DataParallel(learner(dz)[0])
    old, new = dz.DataLoader(numbers(dz), 4), dz.DataLoader(numbers(dz), 4)
    next(batches := team.batches(old))
    dz.save_state(path, loader=old)
    dz.load_state(path, loader=new)
    expect("the rest of the epoch", labels(team.batches(new)), labels(batches))
    expect("epochs_done after it", new.epochs_done, 1)


part(
    "all-or-nothing",
    """
    Make `load_state` check everything before it changes anything. Each of these is a ValueError,
    after which the model, the optimiser, the loader and `np.random` are all as they were:

    - A model, an optimiser or a loader is asked for, and the file was saved without one.
    - A parameter that has data has another shape in the file.
    - The optimiser is of another class.
    - The loader has another number of samples, or another `batch_size`.
    """,
    covers="weights.read",
    takes={"load_state": 6, "_check": 3, "check_optimizer": 10, "_matched": 2},
    where={
        "state/files.py": "Gather the changes first, and make them last.",
        "state/parts.py": "Compare each saved part with the object that is to take it.",
        "weights.py": "For the extras: test every checksum of the archive.",
    },
    extra="""
    A file that is cut off, has a changed byte in an array or its header, or holds a pickle is a
    ValueError that names it. Nothing is unpickled.
    """,
    hint="Let each check return a function that makes its change, and call those at the very end.",
)


@pytest.mark.parametrize("fault", ["no loader", "shape", "class", "samples", "batch_size"])
def test_a_misfit_changes_nothing(dz, path, fault):
    """A fault in the last part to be checked must not find the first part changed already."""
    (model, optimizer), loader = learner(dz, "MomentumSGD"), dz.DataLoader(numbers(dz), 4)
    optimizer.lr = 0.125
    labels(loader)
    dz.save_state(path, model, optimizer, None if fault == "no loader" else loader)

    rule = "SGD" if fault == "class" else "MomentumSGD"
    twin, fresh = learner(dz, rule, (4, 3) if fault == "shape" else (4, 2))
    dataset = numbers(dz, 11 if fault == "samples" else 10)
    other = dz.DataLoader(dataset, 5 if fault == "batch_size" else 4)
    before = twin.l0.W.data.copy()
    np.random.seed(5)
    with pytest.raises(ValueError):
        dz.load_state(path, twin, fresh, other)
    same("l0/W after a refused load", twin.l0.W, before)
    expect("lr and epochs_done after it", [fresh.lr, other.epochs_done], [0.01, 0])
    same("the next random number", np.random.rand(), np.random.RandomState(5).rand())


@pytest.mark.extra
@pytest.mark.parametrize("fault", ["cut off", "header", "pickle"])
def test_a_damaged_file_is_named(dz, tmp_path, capsys, fault):
    """NumPy reads only as much as a header says, and so may miss the checksum. Use `testzip`."""

    class Announces:
        def __reduce__(self):
            return print, ("unpickled",)

    path = tmp_path / "run.npz"
    dz.save_state(path, extra=np.zeros(3000))
    whole = path.read_bytes()
    damaged = {"cut off": whole[:-100], "header": whole.replace(b"(3000,)", b"(1000,)")}
    path.write_bytes(damaged.get(fault, pickle.dumps(Announces())))
    with pytest.raises(ValueError, match="run.npz"):
        dz.load_state(path)
    expect("code in the file ran", "unpickled" in capsys.readouterr().out, False)
