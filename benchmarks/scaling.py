"""Times the first forward of graphs of several forms, at ten times the nodes: `scaling.py [NODES] [FORM...]`."""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx.parser
from onnx import numpy_helper
from programs import output_of

MOST_GROWTH = 12
SHAPE = (1, 8, 4, 4)


def chain(*links: str) -> Callable[[int], list[str]]:
    """In a link, {a} is the value before it, {b} the next, and {i} its number."""

    def lines(nodes: int) -> list[str]:
        made = [links[i % len(links)].format(a=f"t{i}", b=f"t{i + 1}", i=i) for i in range(nodes)]
        return ["t0 = Relu(x)", *made, f"y = Neg(t{nodes})"]

    return lines


def fan(nodes: int) -> list[str]:
    ways = range(nodes // 3)
    parts = [f"k{i} = Constant<value_float={i}.0>() p{i} = Add(x, k{i}) t{i} = Conv(p{i}, w)" for i in ways]
    return [*parts, f"y = Concat<axis=1>({', '.join(f't{i}' for i in ways)})"]


def skips(nodes: int) -> list[str]:
    """As in a U-Net, each value of the first half is read again in the second."""
    half = nodes // 3
    down = [f"t{i + 1} = Conv(t{i}, w)" for i in range(half)]
    up = [
        f"c{i} = Conv(t{half + i}, w) s{i} = Add(c{i}, t{half - i}) t{half + i + 1} = Tanh(s{i})" for i in range(half)
    ]
    return ["t0 = Relu(x)", *down, *up, f"y = Neg(t{2 * half})"]


def constants(nodes: int) -> list[str]:
    return ["t0 = Neg(w)", *(f"t{i + 1} = Cos(t{i})" for i in range(nodes)), f"y = Conv(x, t{nodes})"]


def segments(nodes: int) -> list[str]:
    """Each twentieth node has a shape that depends on data."""
    choose = "k{i} = Constant<value_float=-{i}.5>() s{i} = ReduceMax<axes=[1, 2, 3], keepdims=0>({a}) "
    choose += "m{i} = Greater(s{i}, k{i}) {b} = Compress<axis=0>({a}, m{i})"
    return chain(choose, *["{b} = Tanh({a})"] * 19)(nodes)


FORMS = {
    "maps": chain("{b} = Tanh({a})", "{b} = Add({a}, x)"),
    "convolutions": chain("{b} = Conv({a}, w)", "{b} = Relu({a})"),
    "moves": chain("{b} = Transpose<perm=[0, 2, 1, 3]>({a})", "{b} = Reshape({a}, shape)"),
    "reductions": chain("{b} = Softmax({a})", "{b} = MatMul({a}, x)"),
    "fan": fan,
    "skips": skips,
    "constants": constants,
    "segments": segments,
}


def seconds_for(lines: list[str], folder: Path) -> float:
    head = f'<ir_version: 8, opset_import: ["": 17]> g (float{list(SHAPE)} x) => (float y)'
    model = onnx.parser.parse_model(f"{head} {{ {' '.join(lines)} }}")
    constants = {"w": np.eye(8, dtype="f4").reshape(8, 8, 1, 1), "shape": np.array(SHAPE)}
    model.graph.initializer.extend(numpy_helper.from_array(value, name) for name, value in constants.items())
    onnx.save(model, folder / "model.onnx")
    np.save(folder / "x.npy", np.zeros(SHAPE, "f4"))
    arguments = ["run", folder / "model.onnx", "--input", f"x={folder}/x.npy", "--output", folder, "--target", "fp16"]
    times = []
    for _ in range(4):  # the first fills the cache
        start = time.perf_counter()
        output_of("dnn-cuda", *arguments)
        times.append(time.perf_counter() - start)
    return min(times)


def main(nodes: int, forms: list[str]) -> int:
    print(f"| Form | {nodes} nodes, s | {10 * nodes} nodes, s | Growth |\n|---|---|---|---|")
    worst = 0.0
    with tempfile.TemporaryDirectory() as folder:
        for form in forms:
            few, many = (seconds_for(FORMS[form](count), Path(folder)) for count in (nodes, 10 * nodes))
            print(f"| {form} | {few:.3f} | {many:.3f} | {many / few:.1f}x |", flush=True)
            worst = max(worst, many / few)
    return 0 if worst <= MOST_GROWTH else 1


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 2000, sys.argv[2:] or list(FORMS)))
