"""Models: layers that make up a whole network."""

from .base import MLP, Model, Sequential
from .gpt import GPT
from .gpt2 import load_gpt2, load_tokenizer
from .pretrained import ImageNetModel
from .resnet import ResNet, ResNet18, ResNet50, ResNet101, ResNet152
from .unet import UNet
from .vgg import VGG16
