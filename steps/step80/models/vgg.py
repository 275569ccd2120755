"""VGG16 (Simonyan and Zisserman, 2014): 3 by 3 convolutions, stacked with no shortcuts."""

from typing import Any

from .. import functions as F
from ..core import Array, Variable
from ..layers import Conv2d, Linear
from ..utils.files import FilePath
from .pretrained import ImageNetModel

STAGES = [(64, 2), (128, 2), (256, 3), (512, 3), (512, 3)]  # channels, and how many convolutions


class VGG16(ImageNetModel):
    """Thirteen convolutions, named conv1_1 to conv5_3, and then fc6, fc7 and fc8."""

    hub_name = "timm/vgg16.tv_in1k"

    def __init__(self, pretrained: bool | FilePath = False) -> None:
        self.stages = [
            [f"conv{s}_{i + 1}" for i in range(count)] for s, (_, count) in enumerate(STAGES, 1)
        ]
        for names, (channels, _) in zip(self.stages, STAGES):
            for name in names:
                setattr(self, name, Conv2d(channels, 3, pad=1))
        self.fc6, self.fc7, self.fc8 = Linear(4096), Linear(4096), Linear(1000)
        if pretrained:
            self.load_pretrained(pretrained)

    def forward(self, x: Any) -> Variable:
        for names in self.stages:
            for name in names:
                x = F.relu(getattr(self, name)(x))
            x = F.pooling(x, 2, stride=2)
        x = F.dropout(F.relu(self.fc6(F.flatten(x))))
        x = F.dropout(F.relu(self.fc7(x)))
        return self.fc8(x)

    def translate(self, tensors: dict[str, Array]) -> dict[str, Array]:
        layers = {"pre_logits.fc1": "fc6", "pre_logits.fc2": "fc7", "head.fc": "fc8"}
        position = 0  # they number the convolutions, ReLUs and poolings in one sequence
        for names in self.stages:
            layers |= {f"features.{position + 2 * i}": name for i, name in enumerate(names)}
            position += 2 * len(names) + 1

        arrays = {}
        for name, array in tensors.items():
            theirs, _, kind = name.rpartition(".")
            ours = layers.get(theirs, theirs)
            if ours.startswith("fc") and kind == "weight":
                array = array.reshape(len(array), -1).T
            arrays[f"{ours}/{'W' if kind == 'weight' else 'b'}"] = array
        return arrays
