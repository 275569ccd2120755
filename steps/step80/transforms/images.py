"""Transforms of photos, which are Pillow images until `ToArray`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ..core import Array
from ..utils.windows import Size, pair

if TYPE_CHECKING:
    from PIL.Image import Image as Photo


def upright_rgb(image: Photo) -> Photo:
    """Return the photo as a viewer shows it: turned as its EXIF tag says, in colour, on white."""
    from PIL import Image, ImageOps

    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I;16"):  # 16 bits a pixel, which `convert` would clip to white
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    white = Image.new("RGBA", image.size, "white")
    return Image.alpha_composite(white, image.convert("RGBA")).convert("RGB")


class Convert:
    """Converts a photo to one of Pillow's modes, such as "RGB" or "L" (grey), or to "BGR"."""

    def __init__(self, mode: str = "RGB") -> None:
        self.mode = mode

    def __call__(self, image: Photo) -> Photo:
        if self.mode == "BGR":
            return ToPIL()(ToArray(np.uint8)(image.convert("RGB"))[::-1])
        return image.convert(self.mode)


class Resize:
    """Stretches a photo to a square, or to (width, height)."""

    def __init__(self, size: Size) -> None:
        self.size = pair(size)

    def __call__(self, image: Photo) -> Photo:
        return image.resize(self.size)


class CenterCrop:
    """Cuts a square, or (width, height), out of the middle of a photo."""

    def __init__(self, size: Size) -> None:
        self.size = pair(size)

    def __call__(self, image: Photo) -> Photo:
        width, height = self.size
        left, top = (image.width - width) // 2, (image.height - height) // 2
        return image.crop((left, top, left + width, top + height))


class Fit:
    """Scales a photo until it just covers a square, or (width, height), and trims what is over."""

    def __init__(self, size: Size) -> None:
        self.size = pair(size)

    def __call__(self, image: Photo) -> Photo:
        from PIL import ImageOps

        return ImageOps.fit(image, self.size)


class RandomCrop:
    """Cuts a square, or (width, height), from a random place in a photo or an array (C, H, W).

    A black border of `pad` pixels is added first.
    """

    def __init__(self, size: Size, pad: int = 0) -> None:
        self.size, self.pad = pair(size), pad
        if min(self.size) < 1 or pad < 0:
            raise ValueError(f"size must be at least 1 and pad at least 0, not {size} and {pad}")

    def __call__(self, image: Any) -> Any:
        is_array = isinstance(image, np.ndarray)
        whole = image.shape[:-3:-1] if is_array else image.size
        slack = [full + 2 * self.pad - part for full, part in zip(whole, self.size)]
        if min(slack) < 0:
            raise ValueError(
                f"cannot crop {self.size} from a picture of {whole}: enlarge it with Fit"
            )
        (left, top), (width, height) = (np.random.randint(room + 1) for room in slack), self.size
        if is_array:
            padded = np.pad(image, [(0, 0)] * (image.ndim - 2) + [(self.pad, self.pad)] * 2)
            return padded[..., top : top + height, left : left + width]
        left, top = left - self.pad, top - self.pad  # Pillow fills in black beyond the edges
        return image.crop((left, top, left + width, top + height))


class ToArray:
    """Turns a photo into an array shaped (C, H, W). An array is let through as it is."""

    def __init__(self, dtype: Any = np.float32) -> None:
        self.dtype = dtype

    def __call__(self, image: Photo | Array) -> Array:
        if isinstance(image, np.ndarray):
            return image
        if image.mode == "P":  # its pixels are places in a palette, not colours
            image = image.convert("RGBA" if "transparency" in image.info else "RGB")
        return np.atleast_3d(np.asarray(image)).transpose(2, 0, 1).astype(self.dtype)


class ToPIL:
    """Turns an array shaped (C, H, W), with values from 0 to 255, into a photo."""

    def __call__(self, array: Array) -> Photo:
        from PIL import Image

        pixels = array.clip(0, 255).round().astype(np.uint8).transpose(1, 2, 0)
        return Image.fromarray(pixels[:, :, 0] if len(array) == 1 else pixels)


class RandomHorizontalFlip:
    """Mirrors a photo, or an array shaped (C, H, W), half of the time."""

    def __call__(self, image: Any) -> Any:
        if np.random.random() < 0.5:
            return image
        if isinstance(image, np.ndarray):
            return image[..., ::-1]
        from PIL import ImageOps

        return ImageOps.mirror(image)
