"""How near the memory-bound operators come to the bandwidth of a copy, on tensors far larger than the L2 cache."""

import json
import math
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from programs import output_of

TARGET_SHARE = 0.7
PICTURES = (8, 64, 256, 256)
SMALLER = (8, 64, 128, 128)
ROWS = (32768, 1024)
TWICE = np.array([1, 1, 2, 2], "f4")
SHUFFLE = np.random.default_rng(0).permutation(ROWS[0])

# The operator, its inputs (a tuple is the shape of a float input, an array is a constant), and its attributes.
CASES: dict[str, tuple[str, list[Any], dict[str, Any]]] = {
    "pointwise": ("Add", [PICTURES, PICTURES], {}),
    "pointwise, odd size": ("Sigmoid", [(4001, 8191)], {}),
    "broadcast": ("Mul", [PICTURES, (8, 64, 1, 1)], {}),
    "transpose, matrix": ("Transpose", [(4096, 8192)], {}),
    "transpose, to channels last": ("Transpose", [PICTURES], {"perm": [0, 2, 3, 1]}),
    "reduce, rows": ("ReduceMean", [ROWS], {"axes": [1]}),
    "reduce, columns": ("ReduceMean", [ROWS], {"axes": [0]}),
    "reduce, all": ("ReduceMax", [PICTURES], {}),
    "softmax, rows": ("Softmax", [ROWS], {}),
    "softmax, channels": ("Softmax", [PICTURES], {"axis": 1}),
    "layer normalisation": ("LayerNormalization", [ROWS, np.ones(1024, "f4"), np.full(1024, 0.5, "f4")], {}),
    "resize, nearest": ("Resize", [SMALLER, None, TWICE], {}),
    "resize, linear": ("Resize", [SMALLER, None, TWICE], {"mode": "linear"}),
    "gather, rows": ("Gather", [ROWS, SHUFFLE], {}),
    "max pool, 3x3": ("MaxPool", [PICTURES], {"kernel_shape": [3, 3], "strides": [2, 2], "pads": [1] * 4}),
    "average pool, 2x2": ("AveragePool", [PICTURES], {"kernel_shape": [2, 2], "strides": [2, 2]}),
}


def copy_bandwidth() -> float:
    """Bytes read and written in a second."""
    source = torch.rand(PICTURES, device="cuda")
    target = source.clone()
    start, end = torch.cuda.Event(True), torch.cuda.Event(True)
    start.record()
    for _ in range(50):
        target.copy_(source)
    end.record()
    end.synchronize()
    return float(50 * 2 * source.nbytes / start.elapsed_time(end) * 1000)


def write_model(op: str, given: list[Any], attributes: dict[str, Any], path: Path) -> int:
    """Returns the bytes of its inputs and its output."""
    named = [("" if item is None else f"x{index}", item) for index, item in enumerate(given)]
    graph = helper.make_graph(
        [helper.make_node(op, [name for name, _ in named], ["y"], **attributes)],
        op,
        [
            helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, item)
            for name, item in named
            if isinstance(item, tuple)
        ],
        [helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, None)],
        [numpy_helper.from_array(item, name) for name, item in named if isinstance(item, np.ndarray)],
    )
    model = onnx.shape_inference.infer_shapes(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)]))
    onnx.save(model, path)
    edges = [*model.graph.input, *model.graph.output]
    return sum(4 * math.prod(dim.dim_value for dim in edge.type.tensor_type.shape.dim) for edge in edges)


def main(chosen: list[str]) -> int:
    ceiling = copy_bandwidth()
    print(f"A copy moves {ceiling / 1e9:.0f} GB/s on {torch.cuda.get_device_name()}.\n")
    print("| Operator | us | GB/s | Of a copy |\n|---|---|---|---|")
    shares = []
    with tempfile.TemporaryDirectory() as folder:
        for name, (op, given, attributes) in CASES.items():
            if chosen and not name.startswith(tuple(chosen)):
                continue
            size = write_model(op, given, attributes, Path(folder) / "model.onnx")
            report = json.loads(output_of("dnn-cuda", "bench", f"{folder}/model.onnx", "--json"))
            bandwidth = size / report["device_ms"] * 1000
            shares.append(bandwidth / ceiling)
            print(
                f"| {name} | {1000 * report['device_ms']:.0f} | {bandwidth / 1e9:.0f} | {shares[-1]:.0%} |", flush=True
            )
    return 0 if min(shares) >= TARGET_SHARE else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
