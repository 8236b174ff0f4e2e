"""Networks as people export them, with random weights, and made shallow where that leaves their operators the same."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import torch
import torchvision
from torch import nn

sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))
import zoo
from zoo import Wrapped


def pictures(shape):
    """With the contrast of photographs. The zoo's are so flat that FP16 alone costs 2e-3 of their finest detail."""
    return ((zoo.Case("", shape).pictures() - 0.5) * 2.5 + 0.5).clamp(0, 1)


@dataclass(frozen=True)
class Network:
    build: Callable[[], nn.Module]
    shape: tuple[int, ...]
    other_shape: tuple[int, ...]  # what an export with free sizes is run on
    selects: bool = False  # its results are rows that TopK or NMS chose
    tokens: bool = False

    def inputs(self, shape):
        if not self.tokens:
            return (pictures(shape),)
        return torch.randint(1000, shape), (torch.arange(shape[1]) < shape[1] - 3).long().repeat(shape[0], 1)


def calibrated(model, side, call=None):
    """Conditioned, and with batch norms that have seen pictures but do not blow up a nearly constant channel."""
    zoo.condition(model)
    model.eval()
    for layer in model.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.train().eps = 0.03
    wrapped = Wrapped(model, call or (lambda model, x: model(x)))
    with torch.no_grad():
        wrapped(pictures((8, 3, side, side)))
    return wrapped.eval()


def ultralytics_model(name):
    from ultralytics.nn import tasks

    kind = (
        tasks.RTDETRDetectionModel
        if "detr" in name
        else tasks.SegmentationModel
        if "seg" in name
        else tasks.DetectionModel
    )
    model = kind(f"{name}.yaml", verbose=False)
    wrapped = calibrated(model, 192)
    for layer in model.modules():
        if hasattr(layer, "export"):
            layer.export, layer.format, layer.dynamic = True, "onnx", True
    if "26" in name:
        model.end2end = True
    return wrapped


def transformer(name, call, **settings):
    import transformers

    kind = getattr(transformers, name)
    model = kind(kind.config_class(**settings))
    return Wrapped(model, call).eval()


def detr():
    import transformers

    backbone = transformers.ResNetConfig(depths=[1, 1, 1, 1], hidden_sizes=[64, 128, 256, 512], out_features=["stage4"])
    settings = {"backbone_config": backbone, "encoder_layers": 2, "decoder_layers": 2}
    return transformer("DetrForObjectDetection", lambda model, x: model(x, return_dict=False)[:2], **settings)


def torchvision_detector(name, **settings):
    model = torchvision.models.get_model(name, weights_backbone=None, num_classes=5, **settings)

    def detections(model, x):
        found = model(x)[0]
        return torch.cat([found["boxes"], found["scores"][:, None], found["labels"][:, None].float()], 1)

    return calibrated(model, 256, detections)


class UNet(nn.Module):
    def __init__(self):
        super().__init__()

        def block(inputs, outputs):
            return nn.Sequential(
                nn.Conv2d(inputs, outputs, 3, padding=1, padding_mode="reflect"), nn.GroupNorm(4, outputs), nn.ReLU()
            )

        self.down = nn.ModuleList([block(3, 16), block(16, 32), block(32, 64)])
        self.grow = nn.ModuleList([nn.ConvTranspose2d(64, 32, 2, 2), nn.ConvTranspose2d(32, 16, 4, 2, 1)])
        self.up = nn.ModuleList([block(64, 32), block(32, 16)])
        self.head = nn.Conv2d(16, 3, 1)

    def forward(self, x):
        skips = [self.down[0](x)]
        for block in self.down[1:]:
            skips.append(block(nn.functional.max_pool2d(skips[-1], 2)))
        x = skips.pop()
        for grow, block in zip(self.grow, self.up, strict=True):
            x = block(torch.cat([grow(x), skips.pop()], 1))
        return self.head(x)


class TextRecogniser(nn.Module):
    def __init__(self):
        super().__init__()
        self.features = nn.Sequential(
            nn.Conv2d(3, 32, 3, 2, 1), nn.ReLU(), nn.Conv2d(32, 64, 3, 2, 1), nn.ReLU(), nn.Conv2d(64, 96, (8, 1))
        )
        self.lstm = nn.LSTM(96, 64, 2, bidirectional=True)
        self.head = nn.Linear(128, 37)

    def forward(self, x):
        return self.head(self.lstm(self.features(x).squeeze(2).permute(2, 0, 1))[0]).log_softmax(2)


SMALL = (2, 3, 192, 192)
OTHER = (3, 3, 160, 224)
NETWORKS = {
    **{
        name: Network(zoo.Case.parse(name).build, (2, 3, 224, 224), OTHER)
        for name in ("resnet50", "mobilenet_v2", "efficientnet_b0", "convnext_tiny")
    },
    "vit_b_16": Network(zoo.Case.parse("vit_b_16").build, (2, 3, 224, 224), (1, 3, 224, 224)),
    "detector": Network(zoo.Case.parse("yolov8n").build, (2, 3, 640, 640), (1, 3, 640, 640)),
    **{
        name: Network(partial(ultralytics_model, name), SMALL, OTHER)
        for name in ("yolov5n", "yolov8n", "yolov8n-seg", "yolo11n")
    },
    **{name: Network(partial(ultralytics_model, name), SMALL, OTHER, selects=True) for name in ("yolo26n", "rtdetr-l")},
    "detr": Network(detr, SMALL, OTHER),
    "dinov2": Network(
        partial(
            transformer,
            "Dinov2Model",
            lambda model, x: model(x)[0],
            hidden_size=384,
            num_attention_heads=6,
            num_hidden_layers=3,
        ),
        (2, 3, 196, 196),
        (3, 3, 140, 238),
    ),
    "swin": Network(lambda: calibrated(torchvision.models.swin_t(), 224), (2, 3, 224, 224), (1, 3, 224, 224)),
    "deeplabv3": Network(
        lambda: calibrated(
            torchvision.models.get_model("deeplabv3_mobilenet_v3_large", weights_backbone=None),
            192,
            lambda model, x: model(x)["out"],
        ),
        SMALL,
        OTHER,
    ),
    "unet": Network(lambda: calibrated(UNet(), 64), (2, 3, 64, 64), (3, 3, 120, 92)),
    "ssd": Network(
        partial(torchvision_detector, "ssdlite320_mobilenet_v3_large"), (1, 3, 320, 320), (1, 3, 240, 300), selects=True
    ),
    "faster_rcnn": Network(
        partial(torchvision_detector, "fasterrcnn_mobilenet_v3_large_320_fpn"),
        (1, 3, 320, 320),
        (1, 3, 240, 300),
        selects=True,
    ),
    "bert": Network(
        partial(
            transformer,
            "BertModel",
            lambda model, ids, mask: model(ids, mask)[:2],
            vocab_size=1000,
            num_hidden_layers=2,
        ),
        (2, 32),
        (3, 45),
        tokens=True,
    ),
    "lstm": Network(lambda: calibrated(TextRecogniser(), 32), (2, 3, 32, 100), (3, 3, 32, 148)),
}


def export(network, path, exporter, free):
    torch.manual_seed(0)
    model, inputs = network.build(), network.inputs(network.shape)
    axes = [axis for axis, extent in enumerate(network.shape) if free and extent != network.other_shape[axis]]
    names = [f"input{index}" for index in range(len(inputs))]
    if exporter == "dynamo":
        shapes = tuple(dict.fromkeys(axes, torch.export.Dim.AUTO) for _ in inputs)
        settings = {"dynamo": True, "dynamic_shapes": (shapes,) if isinstance(model, Wrapped) else shapes}
    else:
        settings = {
            "dynamo": False,
            "opset_version": 17,
            "dynamic_axes": {name: {axis: f"axis{axis}" for axis in axes} for name in names},
        }
    torch.onnx.export(model, inputs, path, input_names=names, **settings)
