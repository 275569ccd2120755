"""Colour photos: the CIFAR data sets, from Alex Krizhevsky, and the names of ImageNet's classes."""

import gzip
import tarfile
import zlib
from pathlib import Path

import numpy as np

from ..transforms.arrays import Compose, Normalize, ToFloat, Transform
from ..utils.download import locate
from ..utils.files import FilePath
from ..utils.hub import read_settings
from .base import Dataset
from .mnist import MAX_BYTES

TO_UNIT_RANGE = Compose([ToFloat(), Normalize(0, 255)])


def _read_members(path: Path, names: list[str]) -> bytes:
    """Join these files of a .tar.gz archive, without unpacking anything onto the disk."""
    found, total = {}, 0
    try:
        with tarfile.open(path, "r:gz") as archive:
            for member in archive:
                if (total := total + member.size) > MAX_BYTES:
                    raise ValueError(f"{path} unpacks to more than the limit of {MAX_BYTES} bytes")
                if member.isfile() and Path(member.name).name in names:
                    found[Path(member.name).name] = archive.extractfile(member).read()
            archive.fileobj.read(2**20)  # on through the padding, to where gzip checks its checksum
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise ValueError(f"{path} is damaged, or is no .tar.gz archive: {error}") from error
    if missing := [name for name in names if name not in found]:
        raise ValueError(f"{path} lacks {', '.join(missing)}")
    return b"".join(found[name] for name in names)


class CIFAR10(Dataset):
    """Photos in 10 classes, as floats from 0 to 1 shaped (3, 32, 32). They download, or come from
    `folder`, which must hold the "binary version" of the archive.
    """

    url = "https://www.cs.toronto.edu/~kriz/cifar-10-binary.tar.gz"
    checksum = "md5:c32a1d4ab5d03f1284b67883e8d87530"
    train_files, test_files = [f"data_batch_{i}.bin" for i in range(1, 6)], ["test_batch.bin"]
    label_bytes = 1  # before each photo's pixels; we use the last of them

    def __init__(
        self,
        train: bool = True,
        transform: Transform | None = TO_UNIT_RANGE,
        target_transform: Transform | None = None,
        folder: FilePath | None = None,
    ) -> None:
        self.folder = folder
        super().__init__(train, transform, target_transform)

    def prepare(self) -> None:
        path = locate(self.url, self.checksum, self.folder)
        content = _read_members(path, self.train_files if self.train else self.test_files)
        record = self.label_bytes + 3 * 32 * 32
        if len(content) % record:
            raise ValueError(f"{path} does not hold a whole number of {record}-byte records")
        records = np.frombuffer(content, np.uint8).reshape(-1, record)
        self.label = records[:, self.label_bytes - 1].astype(int)
        self.data = records[:, self.label_bytes :].reshape(-1, 3, 32, 32).copy()


class CIFAR100(CIFAR10):
    """Photos in 100 classes, in the same form as `CIFAR10`."""

    url = "https://www.cs.toronto.edu/~kriz/cifar-100-binary.tar.gz"
    checksum = "md5:03b5dce01913d631647c71ecec9e9cb8"
    train_files, test_files = ["train.bin"], ["test.bin"]
    label_bytes = 2


class ImageNet:
    """The classes that the pretrained models tell apart. The photos themselves are not public."""

    @staticmethod
    def labels(source: FilePath = "microsoft/resnet-50") -> dict[int, str]:
        """The name of each class, from the settings of a published model."""
        (names,) = read_settings(source, "id2label")
        return {int(number): name for number, name in names.items()}
