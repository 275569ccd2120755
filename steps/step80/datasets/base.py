"""What all data sets share."""

from typing import Any

import numpy as np

from ..transforms.arrays import Compose, Transform


class Dataset:
    """Numbered samples. A subclass fills in `data`, and `label` if there is one, in `prepare`.

    The transforms are applied to a sample and its label each time that they are asked for.
    """

    def __init__(
        self,
        train: bool = True,
        transform: Transform | None = None,
        target_transform: Transform | None = None,
    ) -> None:
        self.train = train
        self.transform = transform or Compose()
        self.target_transform = target_transform or Compose()
        self.data: Any = None
        self.label: Any = None
        self.prepare()

    def prepare(self) -> None:
        """Load or make the samples. Not needed if a subclass has its own indexing and length."""

    def __len__(self) -> int:
        return len(self.data)

    def __getitem__(self, index: int) -> tuple[Any, Any]:
        if not isinstance(index, (int, np.integer)):
            raise TypeError(f"a data set takes one whole number as its index, not {index!r}")
        x = self.transform(self.data[index])
        return x, None if self.label is None else self.target_transform(self.label[index])
