"""Residual networks (He et al., 2015): each block learns what to add to its input."""

from typing import Any

from .. import functions as F
from ..core import Array, Variable
from ..layers import BatchNorm, Conv2d, Layer, Linear
from ..utils.files import FilePath
from .pretrained import ImageNetModel


class ConvNorm(Layer):
    """A convolution, then batch norm, whose shift does the work of a bias."""

    def __init__(self, channels: int, kernel_size: int, stride: int = 1) -> None:
        self.conv = Conv2d(channels, kernel_size, stride, pad=kernel_size // 2, nobias=True)
        self.norm = BatchNorm(eps=1e-5)

    def forward(self, x: Any) -> Variable:
        return self.norm(self.conv(x))


class ResidualBlock(Layer):
    """Computes relu(x + branch(x)). If the branch changes the shape, `shortcut` does so for x."""

    def __init__(self, branch: list[ConvNorm], shortcut: ConvNorm | None) -> None:
        self.branch = branch
        self.shortcut = shortcut

    def forward(self, x: Variable) -> Variable:
        y = self.branch[0](x)
        for layer in self.branch[1:]:
            y = layer(F.relu(y))
        return F.relu(y + (x if self.shortcut is None else self.shortcut(x)))


class ResNet(ImageNetModel):
    """Four stages of blocks. From one to the next, the image halves and the channels double."""

    depths: tuple[int, ...]  # the number of blocks in each stage
    bottleneck = True  # do blocks work in a quarter of their channels?

    def __init__(self, pretrained: bool | FilePath = False) -> None:
        self.stem = ConvNorm(64, 7, stride=2)
        self.stages = [
            [self.block(stage, i) for i in range(depth)] for stage, depth in enumerate(self.depths)
        ]
        self.fc = Linear(1000)
        if pretrained:
            self.load_pretrained(pretrained)

    def block(self, stage: int, i: int) -> ResidualBlock:
        """Make block i of a stage."""
        width, stride = 64 * 2**stage, 2 if stage > 0 and i == 0 else 1
        if self.bottleneck:
            branch = [ConvNorm(width, 1), ConvNorm(width, 3, stride), ConvNorm(4 * width, 1)]
        else:
            branch = [ConvNorm(width, 3, stride), ConvNorm(width, 3)]
        reshapes = i == 0 and (stage > 0 or self.bottleneck)
        return ResidualBlock(
            branch, ConvNorm(branch[-1].conv.out_channels, 1, stride) if reshapes else None
        )

    def features(self, x: Any) -> Variable:
        """The last block's maps: 7 by 7 for an image of 224 by 224."""
        x = F.pooling(F.relu(self.stem(x)), 3, stride=2, pad=1)
        for stage in self.stages:
            for block in stage:
                x = block(x)
        return x

    def classify(self, maps: Variable) -> Variable:
        """Average each map, and score the classes."""
        return self.fc(F.mean(maps, axis=(2, 3)))

    def forward(self, x: Any) -> Variable:
        return self.classify(self.features(x))

    def translate(self, tensors: dict[str, Array]) -> dict[str, Array]:
        units = {"stem": ("conv1", "bn1")}  # our ConvNorm, and their names for its two halves
        for s, stage in enumerate(self.stages):
            for i, block in enumerate(stage):
                ours, theirs = f"stages/{s}/{i}", f"layer{s + 1}.{i}"
                for k in range(len(block.branch)):
                    units[f"{ours}/branch/{k}"] = f"{theirs}.conv{k + 1}", f"{theirs}.bn{k + 1}"
                units[f"{ours}/shortcut"] = f"{theirs}.downsample.0", f"{theirs}.downsample.1"

        names = {"fc.weight": "fc/W", "fc.bias": "fc/b"}
        vectors = {
            "weight": "gamma",
            "bias": "beta",
            "running_mean": "avg_mean",
            "running_var": "avg_var",
        }
        for unit, (conv, norm) in units.items():
            names[f"{conv}.weight"] = f"{unit}/conv/W"
            names |= {f"{norm}.{old}": f"{unit}/norm/{new}" for old, new in vectors.items()}
        return {
            names.get(name, name): array.T if name == "fc.weight" else array  # theirs is (out, in)
            for name, array in tensors.items()
            if not name.endswith("num_batches_tracked")
        }


class ResNet18(ResNet):
    """A ResNet with 18 layers of weights."""

    hub_name, depths, bottleneck = "timm/resnet18.a1_in1k", (2, 2, 2, 2), False


class ResNet50(ResNet):
    """A ResNet with 50 layers of weights."""

    hub_name, depths = "timm/resnet50.a1_in1k", (3, 4, 6, 3)


class ResNet101(ResNet):
    """A ResNet with 101 layers of weights."""

    hub_name, depths = "timm/resnet101.a1_in1k", (3, 4, 23, 3)


class ResNet152(ResNet):
    """A ResNet with 152 layers of weights."""

    hub_name, depths = "timm/resnet152.a1_in1k", (3, 8, 36, 3)
