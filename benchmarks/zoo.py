"""The benchmark's networks, with seeded random weights."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
import torchvision
from detector import Detector
from image_to_image import UNet, Upscaler
from torch import nn

NETWORKS = ["resnet50", "mobilenet_v2", "efficientnet_b0", "yolov8n", "convnext_tiny", "vit_b_16"]
USUAL_SHAPES = {"yolo": (1, 3, 640, 640), "unet": (1, 3, 320, 480), "upscaler": (1, 3, 720, 1280), "bert": (1, 128)}
VOCABULARY = 30522


@dataclass(frozen=True)
class Case:
    """A network and the shape of its input, written `resnet50` or `resnet50:4x3x200x300`."""

    network: str
    shape: tuple[int, ...]

    @classmethod
    def parse(cls, text: str) -> "Case":
        network, _, shape = text.partition(":")
        usual = next((usual for name, usual in USUAL_SHAPES.items() if network.startswith(name)), (1, 3, 224, 224))
        return cls(network, tuple(map(int, shape.split("x"))) if shape else usual)

    def __str__(self) -> str:
        return f"{self.network}:{'x'.join(map(str, self.shape))}"

    def pictures(self, count: int | None = None) -> torch.Tensor:
        """Blobs in 0..1 that differ from each other at every scale, as photographs do."""
        batch, channels, *size = self.shape
        noise = [torch.rand(count or batch, channels, side, side) for side in (1, 4, 16, 64, max(size))]
        return torch.stack([nn.functional.interpolate(layer, size, mode="bilinear") for layer in noise]).mean(0)

    def blob(self) -> torch.Tensor:
        return torch.randint(VOCABULARY, self.shape) if self.network == "bert" else self.pictures()

    def build(self) -> nn.Module:
        torch.manual_seed(0)
        torch.backends.mha.set_fastpath_enabled(False)
        model = create(self.network)
        condition(model)
        norms = [layer for layer in model.eval().modules() if isinstance(layer, nn.BatchNorm2d)]
        if norms:
            nn.ModuleList(norms).train()
            with torch.no_grad():
                model(self.pictures(8))
        return model.eval()


class Wrapped(nn.Module):
    """A model, and what to do with it to get plain tensors."""

    def __init__(self, model: nn.Module, call: Callable[..., object]) -> None:
        super().__init__()
        self.model, self.call = model, call

    def forward(self, *inputs: torch.Tensor) -> object:
        return self.call(self.model, *inputs)


def create(network: str) -> nn.Module:
    """One of ours, `bert`, a detector of Ultralytics, `timm.NAME`, or else a classifier of torchvision."""
    ours = {"yolov8n": Detector, "unet": UNet, "upscaler": Upscaler}
    if network in ours:
        return ours[network]()
    if network == "bert":
        import transformers

        encoder = transformers.BertModel(transformers.BertConfig(vocab_size=VOCABULARY))
        return Wrapped(encoder, lambda model, tokens: model(tokens, (tokens != 1).long())[0])
    if network.startswith("yolo"):
        from ultralytics.nn.tasks import DetectionModel

        detector = DetectionModel(f"{network}.yaml", verbose=False)
        detector.model[-1].export, detector.model[-1].format = True, "onnx"
        return detector
    if network.startswith("timm."):
        import timm

        return timm.create_model(network.removeprefix("timm."))
    return torchvision.models.get_model(network)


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
