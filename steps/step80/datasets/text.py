"""Text, as a sequence of characters."""

import numpy as np

from ..transforms.arrays import Transform
from ..utils.download import locate
from ..utils.files import FilePath
from .base import Dataset

MAX_TEXT_BYTES = 10**8  # about ninety times the real file


class Shakespear(Dataset):
    """A million characters of Shakespeare, as numbers, each labelled with the next.

    The text is Andrej Karpathy's selection. It downloads, or comes from input.txt in `folder`.
    """

    url = (
        "https://raw.githubusercontent.com/karpathy/char-rnn/master/data/tinyshakespeare/input.txt"
    )

    def __init__(
        self,
        train: bool = True,
        transform: Transform | None = None,
        target_transform: Transform | None = None,
        folder: FilePath | None = None,
    ) -> None:
        self.folder = folder
        super().__init__(train, transform, target_transform)

    def prepare(self) -> None:
        path = locate(self.url, None, self.folder)
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise ValueError(f"{path} is larger than the limit of {MAX_TEXT_BYTES} bytes")
        try:
            text = path.read_text(encoding="utf-8-sig")
        except UnicodeDecodeError as error:
            raise ValueError(f"{path} is not UTF-8 text: {error}") from error
        self.id_to_char = dict(enumerate(dict.fromkeys(text)))
        self.char_to_id = {char: i for i, char in self.id_to_char.items()}
        ids = np.array([self.char_to_id[char] for char in text], dtype=int)
        self.data, self.label = ids[:-1], ids[1:]
