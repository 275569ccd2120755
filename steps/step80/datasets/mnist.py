"""Grey pictures of 28 by 28 pixels in ten classes: 60,000 to train on, and 10,000 to test."""

import gzip
import math
import zlib
from pathlib import Path

import numpy as np

from ..core import Array
from ..transforms.arrays import Compose, Flatten, Normalize, ToFloat, Transform
from ..utils.download import locate
from ..utils.files import FilePath
from .base import Dataset

MAX_BYTES = 2**30  # over twenty times the largest of the real files
TO_UNIT_VECTOR = Compose([Flatten(), ToFloat(), Normalize(0, 255)])


def read_idx(path: Path, ndim: int) -> Array:
    """Read a gzipped IDX file of bytes: four bytes of type, the size of each axis, the elements."""
    try:
        with gzip.open(path) as file:
            if file.read(4) != bytes([0, 0, 8, ndim]):
                raise ValueError("it does not begin as one")
            shape = np.frombuffer(file.read(4 * ndim), ">u4", count=ndim).tolist()
            if math.prod(shape) > MAX_BYTES:
                raise ValueError(f"its shape {shape} is past the limit of {MAX_BYTES} bytes")
            # Asking for one byte more takes gzip to the end, where it checks its own checksum.
            return np.frombuffer(file.read(math.prod(shape) + 1), np.uint8).reshape(shape).copy()
    except (gzip.BadGzipFile, zlib.error, EOFError, ValueError) as error:
        raise ValueError(f"cannot read {path} as a gzipped IDX file: {error}") from error


class MNIST(Dataset):
    """Handwritten digits, from LeCun, Cortes and Burges. They download, or come from `folder`.

    A sample is 784 floats from 0 to 1. With `transform=None`, it is bytes shaped (1, 28, 28).
    """

    url = "https://ossci-datasets.s3.amazonaws.com/mnist/"
    checksums = {
        "train-images-idx3-ubyte.gz": "md5:f68b3c2dcbeaaa9fbdd348bbdeb94873",
        "train-labels-idx1-ubyte.gz": "md5:d53e105ee54ea40749a09fcbcd1e9432",
        "t10k-images-idx3-ubyte.gz": "md5:9fb629c4189551a2d022fa330f9573f3",
        "t10k-labels-idx1-ubyte.gz": "md5:ec29112dd5afa0611ce80d1b7f02629c",
    }

    def __init__(
        self,
        train: bool = True,
        transform: Transform | None = TO_UNIT_VECTOR,
        target_transform: Transform | None = None,
        folder: FilePath | None = None,
    ) -> None:
        self.folder = folder
        super().__init__(train, transform, target_transform)

    def prepare(self) -> None:
        self.data = self.read("images", ndim=3)[:, np.newaxis]
        self.label = self.read("labels", ndim=1).astype(int)
        if len(self.data) != len(self.label):
            raise ValueError(f"there are {len(self.data)} images, but {len(self.label)} labels")

    def read(self, kind: str, ndim: int) -> Array:
        """Read this set's file of "images" or of "labels"."""
        name = f"{'train' if self.train else 't10k'}-{kind}-idx{ndim}-ubyte.gz"
        return read_idx(locate(self.url + name, self.checksums[name], self.folder), ndim)

    @staticmethod
    def labels() -> dict[int, str]:
        """The name of each class."""
        return {digit: str(digit) for digit in range(10)}


class FashionMNIST(MNIST):
    """Clothes and shoes, from Zalando Research, in the same form as `MNIST`."""

    url = "https://raw.githubusercontent.com/zalandoresearch/fashion-mnist/master/data/fashion/"
    checksums = {
        "train-images-idx3-ubyte.gz": "md5:8d4fb7e6c68d591d4c3dfef9ec88bf0d",
        "train-labels-idx1-ubyte.gz": "md5:25c81989df183df01b3e8a0aad5dffbe",
        "t10k-images-idx3-ubyte.gz": "md5:bef4ecab320f06d8554ea6380940ec79",
        "t10k-labels-idx1-ubyte.gz": "md5:bb300cfdad3c16e7a12a480ee83cd310",
    }

    @staticmethod
    def labels() -> dict[int, str]:
        """The name of each class."""
        names = "T-shirt,Trouser,Pullover,Dress,Coat,Sandal,Shirt,Sneaker,Bag,Ankle boot"
        return dict(enumerate(names.split(",")))
