"""Exercises of lesson 49."""

from typing import Any

import numpy as np

from .registry import Wrong, exercise


@exercise(
    "49.windows",
    hints=(
        "Window `index` starts at `index`. The last window must leave one value for its label.",
        "There are `len(self.series) - self.width` windows. With `end = index + self.width`, the "
        "sample is `self.series[index:end]`, and the label is the value at `end`.",
    ),
    solution="""
        from dezero_steps.step49 import Dataset

        class Windows(Dataset):
            def __init__(self, series, width):
                super().__init__()
                self.series, self.width = series, width

            def __len__(self):
                return len(self.series) - self.width

            def __getitem__(self, index):
                end = index + self.width
                return self.series[index:end], self.series[end]
    """,
    reason="Each value appears in several samples, but is stored only once.",
    mistakes={
        """
        class Windows:
            def __init__(self, series, width):
                self.series, self.width = series, width

            def __len__(self):
                return len(self.series) - self.width + 1
        """: "no value after it",
        """
        class Windows:
            def __init__(self, series, width):
                self.series, self.width = series, width

            def __len__(self):
                return len(self.series) - self.width

            def __getitem__(self, index):
                window = self.series[index : index + self.width]
                return window, window[-1]
        """: "could just copy it",
    },
    harmless={
        "super().__init__() -> pass": "it sets up only what these two methods replace",
    },
)
def windows(answer: Any) -> None:
    for values, width in (([10, 11, 12, 13], 2), ([3, 1, 4, 5, 9, 2, 6, 8], 3)):
        dataset, count = answer(np.array(values), width), len(values) - width
        given = f"Windows({values}, {width})"
        if not hasattr(dataset, "__len__"):
            raise Wrong(f"{given} has no length. Define `__len__`.")
        if len(dataset) != count:
            cause = " The last window has no value after it." if len(dataset) == count + 1 else ""
            raise Wrong(f"{given} has length {len(dataset)}, not {count}.{cause}")
        for i in range(count):
            pair, right = dataset[i], (values[i : i + width], values[i + width])
            if not isinstance(pair, tuple | list) or len(pair) != 2:
                raise Wrong(f"{given}[{i}] gave {pair}, not the pair {right}.")
            got = tuple(np.asarray(part).tolist() for part in pair)
            if got != right:
                copied = got == (right[0], right[0][-1])
                cause = " That label is in the window, so a model could just copy it." * copied
                raise Wrong(f"{given}[{i}] gave {got}, not {right}.{cause}")


@exercise(
    "49.fit_normalize",
    hints=(
        "Stack the samples, without their labels. Which axis of the stack holds the channels?",
        "The stack has shape (samples, channels, height, width). Take its `mean` and its `std` "
        "with `axis=(0, 2, 3)`, and give both to `transforms.Normalize`.",
    ),
    solution="""
        import numpy as np
        from dezero_steps.step49 import transforms

        def fit_normalize(dataset):
            x = np.array([dataset[i][0] for i in range(len(dataset))])
            return transforms.Normalize(x.mean(axis=(0, 2, 3)), x.std(axis=(0, 2, 3)))
    """,
    reason="Reducing over every axis but the channels leaves one number for each channel.",
    mistakes={
        """
        import numpy as np
        from dezero_steps.step49 import transforms

        def fit_normalize(dataset):
            x = np.array([dataset[i][0] for i in range(len(dataset))])
            return transforms.Normalize(x.mean(), x.std())
        """: "a mean of its own",
        """
        import numpy as np
        from dezero_steps.step49 import transforms

        def fit_normalize(dataset):
            x = np.array([dataset[i][0] for i in range(len(dataset))])
            return transforms.Normalize(x.mean(axis=(0, 2, 3)), x.std(axis=(2, 3)).mean(axis=0))
        """: "differences between pictures",
        """
        import numpy as np
        from dezero_steps.step49 import transforms

        def fit_normalize(dataset):
            x = np.array([dataset[i][0] for i in range(len(dataset))])
            return transforms.Normalize(x.mean(axis=(0, 2, 3)), x.var(axis=(0, 2, 3)))
        """: "variance",
    },
)
def fit_normalize(answer: Any) -> None:
    pixels = np.random.default_rng(0).normal(size=(6, 2, 8, 9))
    x = (pixels + np.arange(6).reshape(6, 1, 1, 1)) * [[[3]], [[10]]] + [[[5]], [[100]]]
    transform = answer([(picture.copy(), 0) for picture in x])
    if not callable(transform):
        raise Wrong(f"Return a `transforms.Normalize`, not {type(transform).__name__}.")
    y = np.array([transform(picture) for picture in x])
    mean, std = y.mean(axis=(0, 2, 3)), y.std(axis=(0, 2, 3))
    given = "On six pictures of two channels, your transform leaves the"
    if not np.allclose(mean, 0, atol=0.01):
        shared = abs(mean.sum()) < 0.01
        cause = " Each channel needs a mean of its own." if shared else ""
        raise Wrong(f"{given} means {mean.round(2)}, not [0 0].{cause}")
    if not np.allclose(std, 1, atol=0.01):
        cause = ""
        if np.allclose(std * x.std(axis=(0, 2, 3)), 1):
            cause = " That divides by the variance, which is the square of the deviation."
        elif np.allclose(y.std(axis=(2, 3)).mean(axis=0), 1, atol=0.02):
            cause = " Averaging each picture's own deviation misses differences between pictures."
        raise Wrong(f"{given} deviations {std.round(2)}, not [1 1].{cause}")
