"""Puts the demo's model, labels and photograph into a folder: `fetch_demo.py DIR`.

The weights are timm's resnet18.a1_in1k (Apache-2.0), written out as ONNX with no need for PyTorch.
The photograph is scikit-image's Chelsea, by Stefan van der Walt (CC0).
"""

import json
import sys
from pathlib import Path
from typing import Any

import onnx
from huggingface_hub import hf_hub_download
from onnx import helper, numpy_helper
from PIL import Image
from safetensors.numpy import load_file
from skimage import data


class ResNet18:
    """Writes the network's nodes, with the names that the published weights have."""

    def __init__(self, weights_file: str) -> None:
        self.weights = load_file(weights_file)
        self.nodes: list[onnx.NodeProto] = []

    def node(self, op: str, inputs: list[str], name: str, **attributes: Any) -> str:
        self.nodes.append(helper.make_node(op, inputs, [name], name, **attributes))
        return name

    def conv_norm(self, x: str, conv: str, norm: str, stride: int) -> str:
        size = self.weights[f"{conv}.weight"].shape[-1]
        x = self.node(
            "Conv", [x, f"{conv}.weight"], conv, kernel_shape=[size] * 2, strides=[stride] * 2, pads=[size // 2] * 4
        )
        statistics = [f"{norm}.{part}" for part in ("weight", "bias", "running_mean", "running_var")]
        return self.node("BatchNormalization", [x, *statistics], norm)

    def block(self, x: str, name: str, stride: int) -> str:
        y = self.node("Relu", [self.conv_norm(x, f"{name}.conv1", f"{name}.bn1", stride)], f"{name}.act1")
        y = self.conv_norm(y, f"{name}.conv2", f"{name}.bn2", 1)
        if stride > 1:
            x = self.conv_norm(x, f"{name}.downsample.0", f"{name}.downsample.1", stride)
        return self.node("Relu", [self.node("Add", [y, x], f"{name}.add")], f"{name}.act2")

    def model(self) -> onnx.ModelProto:
        x = self.node("Relu", [self.conv_norm("image", "conv1", "bn1", 2)], "act1")
        x = self.node("MaxPool", [x], "maxpool", kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
        for stage in range(1, 5):
            x = self.block(x, f"layer{stage}.0", 1 if stage == 1 else 2)
            x = self.block(x, f"layer{stage}.1", 1)
        x = self.node("Flatten", [self.node("GlobalAveragePool", [x], "pool")], "features")
        self.node("Gemm", [x, "fc.weight", "fc.bias"], "logits", transB=1)

        used = {name for node in self.nodes for name in node.input}
        graph = helper.make_graph(
            self.nodes,
            "resnet18",
            [helper.make_tensor_value_info("image", onnx.TensorProto.FLOAT, [1, 3, 224, 224])],
            [helper.make_tensor_value_info("logits", onnx.TensorProto.FLOAT, [1, 1000])],
            [numpy_helper.from_array(value, name) for name, value in self.weights.items() if name in used],
        )
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)


def fetch(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    Image.fromarray(data.chelsea()).save(folder / "photograph.png")  # type: ignore[no-untyped-call]
    labels = json.loads(Path(hf_hub_download("microsoft/resnet-50", "config.json")).read_bytes())["id2label"]
    (folder / "labels.txt").write_text("".join(f"{labels[str(i)]}\n" for i in range(len(labels))), encoding="utf-8")
    # Last and in one step, because its presence says that the folder is complete.
    draft = folder / "draft.onnx"
    onnx.save(ResNet18(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")).model(), draft)
    draft.replace(folder / "resnet18.onnx")


if __name__ == "__main__":
    fetch(Path(sys.argv[1]))
