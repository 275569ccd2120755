"""Exercises of lesson 50."""

from typing import Any

import numpy as np

from dezero_steps.step50 import DataLoader, Variable

from .registry import Wrong, exercise


@exercise(
    "50.full_batches",
    hints=(
        "The parent's plan is right, except for any batch that is too short. Round the count down.",
        "`__len__` is `len(self.dataset) // self.batch_size`. In `plan_epoch`, loop over "
        "`super().plan_epoch()`, and yield only rows whose length is `self.batch_size`.",
    ),
    solution="""
        from dezero_steps.step50 import DataLoader

        class FullBatches(DataLoader):
            def __len__(self):
                return len(self.dataset) // self.batch_size

            def plan_epoch(self):
                for rows in super().plan_epoch():
                    if len(rows) == self.batch_size:
                        yield rows
    """,
    reason="The shuffle comes before the cut, so different samples sit out in each epoch.",
    mistakes={
        """
        from dezero_steps.step50 import DataLoader

        class FullBatches(DataLoader):
            def __len__(self):
                return len(self.dataset) // self.batch_size

            def plan_epoch(self):
                yield from list(super().plan_epoch())[:-1]
        """: "the last batch is full",
        """
        from dezero_steps.step50 import DataLoader

        class FullBatches(DataLoader):
            def plan_epoch(self):
                return (rows for rows in super().plan_epoch() if len(rows) == self.batch_size)
        """: "round down",
        """
        import numpy as np
        from dezero_steps.step50 import DataLoader

        class FullBatches(DataLoader):
            def __len__(self):
                return len(self.dataset) // self.batch_size

            def plan_epoch(self):
                size = len(self) * self.batch_size
                order = np.random.permutation(size) if self.shuffle else np.arange(size)
                yield from order.reshape(-1, self.batch_size)
        """: "never served",
    },
)
def full_batches(answer: Any) -> None:
    right = [[0, 1, 2, 3], [4, 5, 6, 7]]
    for size in (10, 8):
        loader = answer([(float(i), i) for i in range(size)], 4, shuffle=False)
        given = f"{size} samples in batches of 4, not shuffled,"
        if not isinstance(loader, DataLoader):
            raise Wrong("The answer must be a subclass of `DataLoader`.")
        got = [np.asarray(t).tolist() for _, t in loader]
        if got != right:
            cause = " Here the last batch is full, and must stay." if got == right[:1] else ""
            raise Wrong(f"{given} gave {got}, not {right}.{cause}")
        if len(loader) != 2:
            cause = ": round down" if len(loader) == 3 else ""
            raise Wrong(f"{given} make 2 batches, but `len` says {len(loader)}{cause}.")

    loader = answer([(float(i), i) for i in range(10)], 4, shuffle=True)
    served = {int(label) for _ in range(30) for _, t in loader for label in t}
    if missing := sorted(set(range(10)) - served):
        raise Wrong(
            f"In 30 shuffled epochs over 10 samples, {missing} were never served. "
            "Shuffle all the rows first, and drop the leftovers afterwards."
        )


@exercise(
    "50.class_accuracy",
    hints=(
        "Keep two counts for each class, seen and right, and divide only after the last batch.",
        "In each batch, `hit = model(x).data.argmax(axis=1) == t`. For class c, add "
        "`(t == c).sum()` to `seen[c]`, and `hit[t == c].sum()` to `right[c]`.",
    ),
    solution="""
        import numpy as np

        def class_accuracy(model, loader, classes):
            seen, right = np.zeros(classes), np.zeros(classes)
            for x, t in loader:
                hit = model(x).data.argmax(axis=1) == t
                for c in range(classes):
                    seen[c] += (t == c).sum()
                    right[c] += hit[t == c].sum()
            return right / seen
    """,
    reason="Counts can be added across batches of any size. Shares cannot.",
    mistakes={
        """
        import numpy as np

        def class_accuracy(model, loader, classes):
            shares = [[] for _ in range(classes)]
            for x, t in loader:
                hit = model(x).data.argmax(axis=1) == t
                for c in set(t):
                    shares[c].append(hit[t == c].mean())
            return np.array([np.mean(share) for share in shares])
        """: "averages the batches",
        """
        import numpy as np

        def class_accuracy(model, loader, classes):
            seen, right = np.zeros(classes), np.zeros(classes)
            for x, t in loader:
                said = model(x).data.argmax(axis=1)
                seen += np.bincount(said, minlength=classes)
                right += np.bincount(t[said == t], minlength=classes)
            return right / seen
        """: "what the model said",
        """
        import numpy as np

        def class_accuracy(model, loader, classes):
            seen, right = np.zeros(classes), np.zeros(classes)
            for x, t in loader:
                seen[t] += 1
                right[t[model(x).data.argmax(axis=1) == t]] += 1
            return right / seen
        """: "repeated index",
    },
)
def class_accuracy(answer: Any) -> None:
    labels, said = [0, 0, 0, 1, 0, 1, 1, 2, 2, 2], [0, 0, 0, 1, 1, 0, 2, 2, 2, 0]
    loader = DataLoader(list(zip(np.eye(3)[said], labels)), 4, shuffle=False)
    got = np.asarray(answer(Variable, loader, 3), float)  # the samples are their own scores
    right = np.array([3 / 4, 1 / 3, 2 / 3])
    causes = {
        (1 / 2, 1 / 2, 3 / 4): " That averages the batches' shares. Add up counts instead.",
        (3 / 5, 1 / 2, 2 / 3): " That groups the samples by what the model said, not by label.",
        (1 / 2, 1 / 2, 1): " `counts[t] += 1` adds only once for a repeated index.",
    }
    if got.shape != (3,):
        raise Wrong(f"Three classes need an array of three shares, not {got}.")
    if not np.allclose(got, right):
        cause = next((why for value, why in causes.items() if np.allclose(got, value)), "")
        raise Wrong(
            f"The labels {labels} and the answers {said}, in batches of 4, "
            f"gave {got.round(2)}, not {right.round(2)}.{cause}"
        )
