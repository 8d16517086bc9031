"""torchvision's ResNet-18: ``etymon capture examples/resnet18.py:build -o model.mlir``."""

import torch
import torchvision

from weights import calibrate


def build() -> tuple[torch.nn.Module, tuple[torch.Tensor]]:
    torch.manual_seed(0)
    image = torch.randn(1, 3, 224, 224)
    return calibrate(torchvision.models.resnet18(), image), (image,)
