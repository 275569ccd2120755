"""Pictures of your own, in a folder for each class."""

import unicodedata
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from ..guards.reports import user_frame
from ..transforms.arrays import Compose, Normalize, Transform
from ..transforms.images import Fit, ToArray, upright_rgb
from ..utils.files import FilePath
from .base import Dataset

SUFFIXES = set(".avif .bmp .gif .jfif .jpeg .jpg .pgm .png .ppm .tif .tiff .webp".split())
NEED_A_PLUGIN = {".heic", ".heif"}  # as from an iPhone
TO_UNIT_SQUARE = Compose([Fit(224), ToArray(), Normalize(0, 255)])


def _name(path: Path) -> str:
    """macOS may store が as か and a mark. The order of classes must not depend on that."""
    return unicodedata.normalize("NFC", path.as_posix())


def _is_hidden(path: Path) -> bool:
    """Is this something that a program left, such as .DS_Store or the __MACOSX of a zip file?"""
    return any(part.startswith(".") or part in ("__MACOSX", "@eaDir") for part in path.parts)


def read_picture(path: FilePath) -> Any:
    """Open a picture as a viewer would show it. If it is damaged, the error names the file."""
    from PIL import Image

    try:
        with Image.open(path) as image:
            return upright_rgb(image)
    except (OSError, RuntimeError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise ValueError(f"cannot read the picture {path}: {error}") from error


class ImageFolder(Dataset):
    """The pictures in `root`/cat, `root`/dog and so on, labelled by the order of those names.

    A sample is the middle square, as floats from 0 to 1 shaped (3, 224, 224). A `transform` of your
    own gets a Pillow photo. `classes` has the names, `data` the paths, and `skipped` other files.
    """

    def __init__(
        self,
        root: FilePath,
        transform: Transform | None = TO_UNIT_SQUARE,
        target_transform: Transform | None = None,
    ) -> None:
        self.root = Path(root).expanduser()
        super().__init__(True, transform, target_transform)

    def prepare(self) -> None:
        from PIL import Image

        readable = (SUFFIXES | NEED_A_PLUGIN) & set(Image.registered_extensions())
        entries = sorted(
            (p for p in self.root.iterdir() if not _is_hidden(Path(p.name))), key=_name
        )
        folders = [path for path in entries if path.is_dir()]
        if not folders:
            raise ValueError(f"{self.root} holds no folders: put each class's pictures in one")
        self.classes = [_name(Path(folder.name)) for folder in folders]
        self.data, self.skipped = [], [path for path in entries if path.is_file()]
        labels: list[int] = []
        for label, folder in enumerate(folders):
            for path in sorted(folder.rglob("*"), key=_name):
                if not path.is_dir() and not _is_hidden(path.relative_to(folder)):
                    (self.data if path.suffix.lower() in readable else self.skipped).append(path)
            if len(self.data) == len(labels):
                raise ValueError(
                    f"{folder} holds no pictures of these kinds: {' '.join(sorted(readable))}"
                )
            labels += [label] * (len(self.data) - len(labels))
        self.label = np.array(labels)
        lost = [path for path in self.skipped if path.suffix.lower() in SUFFIXES | NEED_A_PLUGIN]
        if lost:
            warnings.warn(
                f"{len(lost)} picture(s) are left out, such as {lost[0]}. A picture must lie in a "
                "class's folder, and be of a kind that Pillow reads: convert HEIC to JPEG",
                stacklevel=user_frame()[1],
            )

    def __getitem__(self, index: int) -> tuple[Any, Any]:
        picture = read_picture(self.data[index])
        return self.transform(picture), self.target_transform(self.label[index])

    def labels(self) -> dict[int, str]:
        """The name of each class."""
        return dict(enumerate(self.classes))
