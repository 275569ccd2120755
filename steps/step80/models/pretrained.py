"""What image classifiers trained on ImageNet have in common."""

from typing import Any

from .. import weights
from ..core import Array
from ..transforms.arrays import Normalize
from ..transforms.images import ToArray, upright_rgb
from ..utils.files import FilePath
from ..utils.hub import read_tensors
from .base import Model


class ImageNetModel(Model):
    """Gives 1,000 scores for each image of a batch: see `datasets.ImageNet.labels`."""

    hub_name: str

    @staticmethod
    def preprocess(image: Any) -> Array:
        """Make a Pillow photo look as the training images did: its middle, as (3, 224, 224)."""
        from PIL import ImageOps

        pixels = ToArray()(ImageOps.fit(upright_rgb(image), (224, 224))) / 255
        return Normalize(mean=(0.485, 0.456, 0.406), std=(0.229, 0.224, 0.225))(pixels)

    def load_pretrained(self, source: bool | FilePath) -> None:
        """Load published weights: the usual ones for True, or those of a folder or Hub name."""
        source = self.hub_name if isinstance(source, bool) else source
        arrays = self.translate(read_tensors(source))
        weights.assign(dict(self.named_params()), arrays, str(source))

    def translate(self, tensors: dict[str, Array]) -> dict[str, Array]:
        """Give published arrays our names and our layout."""
        raise NotImplementedError(f"{type(self).__name__} does not define translate")
