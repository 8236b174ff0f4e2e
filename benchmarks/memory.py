"""Holds GPU memory against what a network needs, and time and memory against ten times the batch or the pixels."""

import argparse
import json
import math
import sys
from pathlib import Path

import onnx
from engine import exported
from programs import output_of

MOST_GROWTH = 11
# Each case, and then the same with ten times the batch and the pixels.
CASES = [
    ("resnet50:8x3x224x224", "resnet50:80x3x224x224", "resnet50:8x3x448x1120"),
    ("yolov8n:2x3x640x640", "yolov8n:20x3x640x640", "yolov8n:2x3x1280x3200"),
]


def needed_elements(path: Path) -> tuple[int, int]:
    """The weights, and the largest set of activations that are live at once, in the file's own order."""
    graph = onnx.shape_inference.infer_shapes(onnx.load(path), data_prop=True).graph
    tensors = (*graph.input, *graph.value_info, *graph.output)
    sizes = {one.name: math.prod(axis.dim_value for axis in one.type.tensor_type.shape.dim) for one in tensors}
    last_use = {name: index for index, node in enumerate(graph.node) for name in node.input}
    live = {one.name for one in graph.input}
    most = 0
    for index, node in enumerate(graph.node):
        if live.intersection(node.input):
            live.update(node.output)
        most = max(most, sum(sizes.get(name, 0) for name in live))
        live -= {name for name in node.input if last_use[name] == index}
    return sum(math.prod(weights.dims) for weights in graph.initializer), most


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", default="fp16", choices=["fp16", "fp32"])
    parser.add_argument("--folder", type=Path, required=True, help="keeps the exported models")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    element_bytes = 2 if arguments.target == "fp16" else 4
    print("| Network | Taken, MB | Limit, MB | Host, ms | Growth of memory | Of time |\n" + "|---" * 6 + "|")
    within = True
    for cases in CASES:
        first: tuple[float, float] | None = None
        for case in cases:
            model = exported(arguments.folder, case)
            report = json.loads(output_of("dnn-cuda", "bench", model, "--target", arguments.target, "--json"))
            taken, time = report["gpu_taken_bytes"] / 1e6, report["host_ms"]
            limit = 1.25 * sum(needed_elements(model)) * element_bytes / 1e6 + 64
            first = first or (taken, time)
            growths = taken / first[0], time / first[1]
            print(f"| {case} | {taken:.0f} | {limit:.0f} | {time:.2f} | {growths[0]:.1f}x | {growths[1]:.1f}x |")
            within &= taken <= limit and max(growths) <= MOST_GROWTH
    return 0 if within else 1


if __name__ == "__main__":
    sys.exit(main())
