"""Exercises of lesson 48."""

from typing import Any

import numpy as np

from .registry import Wrong, exercise


@exercise(
    "48.split",
    hints=(
        "Shuffle the row numbers once, and cut that one list in two.",
        "With `order = np.random.permutation(len(x))`, hold back the rows `order[:count]` and "
        "keep `order[count:]`. Index both `x` and `t` with each.",
    ),
    solution="""
        import numpy as np

        def split(x, t, count):
            order = np.random.permutation(len(x))
            held, kept = order[:count], order[count:]
            return x[kept], t[kept], x[held], t[held]
    """,
    reason="One permutation names every row once, and using it on both arrays keeps the pairs.",
    mistakes={
        """
        def split(x, t, count):
            return x[count:], t[count:], x[:count], t[:count]
        """: "not chosen at random",
        """
        import numpy as np

        def split(x, t, count):
            x, t = np.random.permutation(x), np.random.permutation(t)
            return x[count:], t[count:], x[:count], t[:count]
        """: "shuffled separately",
        """
        import numpy as np

        def split(x, t, count):
            order = np.random.randint(len(x), size=len(x))
            held, kept = order[:count], order[count:]
            return x[kept], t[kept], x[held], t[held]
        """: "drawn twice",
        """
        import numpy as np

        def split(x, t, count):
            np.random.shuffle(x)
            np.random.shuffle(t)
            return x[count:], t[count:], x[:count], t[:count]
        """: "in place",
    },
    guard_inputs=False,
)
def split(answer: Any) -> None:
    rows = np.arange(300)
    points = np.stack([rows, -rows], axis=1).astype(np.float32)
    x, t = points.copy(), rows // 100
    got = answer(x, t, 60)
    if not isinstance(got, tuple | list) or len(got) != 4:
        raise Wrong("Return four arrays: kept_x, kept_t, held_x and held_t.")
    shapes, right = [np.shape(part) for part in got], [(240, 2), (240,), (60, 2), (60,)]
    if shapes != right:
        raise Wrong(f"Holding back 60 of 300 points gave the shapes {shapes}, not {right}.")
    if not (np.array_equal(x, points) and np.array_equal(t, rows // 100)):
        raise Wrong("The caller's arrays changed. `np.random.shuffle` works in place.")

    served = np.concatenate([got[0], got[2]])[:, 0].astype(int)
    if strays := np.sum(np.concatenate([got[1], got[3]]) != served // 100):
        raise Wrong(
            f"{strays} of 300 points came out with the wrong label, where none should: "
            "`x` and `t` were shuffled separately."
        )
    if (distinct := len(set(served))) != 300:
        raise Wrong(
            f"Only {distinct} of the 300 points came out, because some rows were drawn twice. "
            "A permutation has each row once."
        )
    if len(set(np.asarray(got[3]))) == 1:
        raise Wrong(
            f"From rows sorted by label, all 60 held back have the label {got[3][0]}, where about "
            "20 of each class should: they were not chosen at random."
        )


@exercise(
    "48.least_sure",
    hints=(
        "Scores become probabilities through softmax. Which one in each row is the winner's?",
        "Take `F.softmax(scores).data.max(axis=1)`. `np.argsort` lists the smallest first.",
    ),
    solution="""
        import numpy as np
        from dezero_steps.step48 import functions as F

        def least_sure(scores, k):
            confidence = F.softmax(scores).data.max(axis=1)
            return np.argsort(confidence)[:k]
    """,
    reason="Only the gaps between scores matter. The least sure points lie along the boundary.",
    mistakes={
        """
        import numpy as np

        def least_sure(scores, k):
            return np.argsort(scores.max(axis=1))[:k]
        """: "raw scores",
        """
        import numpy as np
        from dezero_steps.step48 import functions as F

        def least_sure(scores, k):
            return np.argsort(-F.softmax(scores).data.max(axis=1))[:k]
        """: "the surest rows",
    },
)
def least_sure(answer: Any) -> None:
    scores = [[1, -5, -5], [2, 0, 0], [9, 9, 9], [0, 3, 0], [0, 5, 5]]
    causes = {
        (0, 1): " Those have the lowest raw scores, but [9, 9, 9] is a three-way tie: use softmax.",
        (0, 3): " Those are the surest rows. Sort with the smallest first.",
        (4, 2): " Put the least sure first.",
    }
    for k, right in ((2, [2, 4]), (4, [2, 4, 1, 3])):
        got = np.asarray(answer(np.array(scores, float), k)).tolist()
        if got != right:
            cause = next((why for rows, why in causes.items() if got == list(rows)), "")
            raise Wrong(f"The scores {scores} with k = {k} gave {got}, not {right}.{cause}")
