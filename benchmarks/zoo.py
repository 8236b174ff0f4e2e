"""The benchmark's networks, with seeded random weights."""

from dataclasses import dataclass
from pathlib import Path

import torch
import torchvision
from detector import Detector
from torch import nn

NETWORKS = ["resnet50", "mobilenet_v2", "efficientnet_b0", "yolov8n", "convnext_tiny", "vit_b_16"]


@dataclass(frozen=True)
class Case:
    """A network and the shape of its input, written `resnet50` or `resnet50:4x3x200x300`."""

    network: str
    shape: tuple[int, ...]

    @classmethod
    def parse(cls, text: str) -> "Case":
        network, _, shape = text.partition(":")
        side = 640 if network == "yolov8n" else 224
        return cls(network, tuple(map(int, shape.split("x"))) if shape else (1, 3, side, side))

    def __str__(self) -> str:
        return f"{self.network}:{'x'.join(map(str, self.shape))}"

    def pictures(self, count: int | None = None) -> torch.Tensor:
        """Blobs in 0..1 that differ from each other at every scale, as photographs do."""
        batch, channels, *size = self.shape
        noise = [torch.rand(count or batch, channels, side, side) for side in (1, 4, 16, 64, max(size))]
        return torch.stack([nn.functional.interpolate(layer, size, mode="bilinear") for layer in noise]).mean(0)

    def build(self) -> nn.Module:
        torch.manual_seed(0)
        torch.backends.mha.set_fastpath_enabled(False)
        model = Detector() if self.network == "yolov8n" else torchvision.models.get_model(self.network)
        condition(model)
        with torch.no_grad():
            model.train()(self.pictures(8))
        return model.eval()


def condition(model: nn.Module) -> None:
    """Fresh networks hide faults (zero biases, vanishing layer scales) or amplify rounding; trained ones do neither."""
    for key, weight in model.named_parameters():
        if key.endswith("bias"):
            nn.init.normal_(weight, std=0.1)
        elif key.endswith(("layer_scale", "bn3.weight")):
            nn.init.uniform_(weight, 0.2, 0.4)
        elif weight.dim() == 1:
            nn.init.uniform_(weight, 0.6, 1.0)
        elif not weight.any():
            nn.init.normal_(weight, std=0.02)
    for layer in model.modules():
        if isinstance(layer, nn.BatchNorm2d):
            nn.init.normal_(layer.bias, 0.6, 0.2)
            layer.momentum = 1.0


def export(model: nn.Module, blob: torch.Tensor, path: Path) -> None:
    torch.onnx.export(model, (blob,), path, opset_version=17, dynamo=False)
