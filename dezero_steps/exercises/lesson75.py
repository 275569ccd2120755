"""Exercises of lesson 75."""

import contextlib
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from dezero_steps.step75 import DataLoader, Dataset, Layer, Parameter, save_state

from .comparing import expect, explained
from .registry import Wrong, exercise


class Interruption(Exception):
    """What a check raises to stop the learner's code halfway."""


_ASIDE = """
import numpy as np

def aside(f):
    place = np.random.get_state()
    try:
        return f()
    finally:
        np.random.set_state(place)
"""


@exercise(
    "75.aside",
    hints=(
        "Note the place on the tape before the call. Which clause runs even after an error?",
        "Keep `np.random.get_state()`. Return `f()` inside `try`, and `set_state` in `finally`.",
    ),
    solution=_ASIDE,
    reason="Whatever f draws, and however it ends, the tape is wound back to the same place.",
    mistakes={
        _ASIDE.replace("set_state(place)", "seed(0)"): "The generator has moved",
        _ASIDE.replace("finally:", "except ZeroDivisionError:"): "The generator has moved",
        """
        import numpy as np

        def aside(f):
            place = np.random.get_state()
            result = f()
            np.random.set_state(place)
            return result
        """: "`finally`",
    },
)
def aside(answer: Any) -> None:
    def fail() -> None:
        np.random.randn(2)
        raise Interruption

    tape = np.random.RandomState(7).randn(4)
    np.random.seed(7)
    np.random.randn()  # which leaves a spare one waiting
    got = answer(lambda: np.random.randn(3))
    expect("An f that draws the next three numbers", got, tape[1:])
    expect("After that, randn(3)", np.random.randn(3), tape[1:], "The generator has moved.")

    np.random.seed(7)
    with contextlib.suppress(Interruption):
        answer(fail)
        raise Wrong("f raised an error, and `aside` hid it. Let it through.")
    advice = "Put the generator back in a `finally` clause."
    expect("After an f that raised an error, randn(4)", np.random.randn(4), tape, advice)


_RNG = """
import os
import numpy as np
from dezero_steps.step75 import load_state

def resume_rng(path, seed):
    rng = np.random.default_rng(seed)
    if os.path.exists(path):
        rng.bit_generator.state = load_state(path)["rng"]
    return rng
"""


@exercise(
    "75.resume_rng",
    hints=(
        "Make a generator in either case. `load_state(path)` returns what was saved as `extra`.",
        'If `Path(path).exists()`, assign `load_state(path)["rng"]` to `rng.bit_generator.state`.',
    ),
    solution=_RNG,
    reason="The seed matters only on the first start. After that, the saved place replaces it.",
    mistakes={
        _RNG.replace("rng.bit_generator.state =", "place ="): "the start of the seed's tape",
        _RNG.replace("os.path.exists(path)", "True"): "no file yet",
        _RNG.replace("if os.path.exists(path):", "try:").replace(
            "    return", "    except Exception:\n        pass\n    return"
        ): "damaged",
    },
)
def resume_rng(answer: Any) -> None:
    def draws(path: Path, seed: int) -> np.ndarray:
        rng = answer(path, seed)
        if not isinstance(rng, np.random.Generator):
            raise Wrong(f"You returned a {type(rng).__name__}, and not a generator.")
        return rng.random(3)

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "run.npz")
        for seed in (3, 8):
            start = np.random.default_rng(seed).random(3)
            with explained(
                FileNotFoundError, "run.npz", "On the first start there is no file yet."
            ):
                expect(f"With no file and the seed {seed}, random(3)", draws(path, seed), start)

        rng = np.random.default_rng(8)
        rng.random(5)
        save_state(path, extra={"step": 5, "rng": rng.bit_generator.state})
        got = draws(path, 8)
        advice = "That is the start of the seed's tape." if np.array_equal(got, start) else ""
        expect("With a file saved after five draws, random(3)", got, rng.random(3), advice)

        path.write_bytes(path.read_bytes()[:-100])
        with contextlib.suppress(ValueError):
            answer(path, 8)
            raise Wrong(
                "The file was damaged, and you returned a generator. Let the error through."
            )


_REKEY = """
def rekey(table, old, new):
    params = dict(new.named_params())
    return {
        params[path]: table[param]
        for path, param in old.named_params()
        if param in table and path in params
    }
"""


def _holding(*names: str) -> Any:
    """A layer with a layer under each name, whose parameters are all called W."""
    model = Layer()
    for name in names:
        inner: Any = Layer()
        inner.W = Parameter(np.zeros(2), name="W")
        setattr(model, name, inner)
    return model


@exercise(
    "75.rekey",
    hints=(
        "`old.named_params()` leads from a parameter to its path, and `new`'s leads on from there.",
        "Make `params = dict(new.named_params())`. For each `path, param` of `old`, if `param` is "
        "in the table and `path` in `params`, file `table[param]` under `params[path]`.",
    ),
    solution=_REKEY,
    reason="The path is the one thing that the two parameters have in common.",
    mistakes={
        _REKEY.replace("params[path]:", "path:"): "parameters of `new`",
        """
        def rekey(table, old, new):
            return {b: table[a] for a, b in zip(old.params(), new.params()) if a in table}
        """: "by path",
    },
)
def rekey(answer: Any) -> None:
    old, new = _holding("a", "b", "idle", "head"), _holding("b", "a", "idle", "other")
    table = {old.b.W: 2, old.a.W: 1, old.head.W: 3, Parameter(np.zeros(2)): 4}
    before, paths = dict(table), {param: path for path, param in new.named_params()}
    got = answer(table, old, new)
    if table != before:
        raise Wrong("The table was changed, and its optimiser may still need it. Make a new one.")
    if not isinstance(got, dict) or not all(key in paths for key in got):
        raise Wrong("Return a dictionary whose keys are parameters of `new`.")
    named, right = {paths[key]: value for key, value in got.items()}, {"a/W": 1, "b/W": 2}
    if named != right:
        cause = " Match by path, and not by position." if named.get("a/W") == 2 else ""
        raise Wrong(
            "`old` has the layers a, b, idle and head, and `new` has b, a, idle and other. For a "
            f"table with a/W: 1, b/W: 2, head/W: 3 and a stray: 4, you gave {named}, not {right}."
            + cause
        )


_RUN = """
import os
from dezero_steps.step75 import load_state, save_state

def run(path, loader, epochs, work):
    results = load_state(path, loader=loader) if os.path.exists(path) else []
    while loader.epochs_done < epochs:
        for x, t in loader:
            results.append(work(x, t))
            save_state(path, loader=loader, extra=results)
    return results
"""


@exercise(
    "75.run",
    hints=(
        "The list of results is state too. When is it in step with the loader's place?",
        "If the file exists, `results = load_state(path, loader=loader)`. Loop while "
        "`loader.epochs_done < epochs`, and after each `append` save with `extra=results`.",
    ),
    solution=_RUN,
    reason="Just after a batch's work, the results, the loader and the generator all agree.",
    mistakes={
        _RUN.replace("while loader.epochs_done < epochs", "for _ in range(epochs)"): "too many",
        _RUN.replace("extra=results", "extra=[]"): "too few",
        _RUN.replace("            save_state", "        save_state"): "after every batch",
    },
)
def run(answer: Any) -> None:
    dataset = Dataset()
    dataset.data, dataset.label = np.arange(5), np.arange(5) ** 2

    def value(x: np.ndarray, t: np.ndarray) -> int:
        return int(100 * x[0] + t[-1] + np.random.randint(50))

    def work(x: np.ndarray, t: np.ndarray, limit: int | None) -> int:
        result = value(x, t)
        if len(finished) == limit:
            raise Interruption
        if len(finished) > 30:
            raise Wrong("`work` was called over 30 times, for two epochs of three batches.")
        finished.append(result)
        return result

    finished: list[int] = []
    np.random.seed(0)
    right = [value(x, t) for _ in range(2) for x, t in DataLoader(dataset, 2)]
    for stop in (4, 3, 1, None):
        finished.clear()
        with tempfile.TemporaryDirectory() as folder:
            for limit in (stop, None):
                np.random.seed(0)
                path, loader = Path(folder, "run.npz"), DataLoader(dataset, 2)
                with contextlib.suppress(Interruption):
                    got = answer(path, loader, 2, partial(work, limit=limit))

        story = "run again after its end" if stop is None else f"stopped after {stop}"
        given = f"A run of two epochs of three batches, {story},"
        advice = ""
        if isinstance(got, list) and len(got) != len(right):
            advice = f"That is too {'many' if len(got) > len(right) else 'few'} results."
        expect(given, got, right, advice)
        if len(finished) != len(right):
            raise Wrong(f"{given} did the work {len(finished)} times. Save after every batch.")
