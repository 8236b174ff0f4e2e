"""Times what Python adds to a forward in FP16: each way to run a model, beside the same in C++."""

import argparse
import json
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import cupy
import cv2
import numpy as np
import torch
from engine import exported
from programs import output_of

import dnn_cuda


def microseconds_of(action: Callable[[], object]) -> float:
    action()
    times: list[float] = []
    end = time.perf_counter() + 0.7
    while (start := time.perf_counter()) < end:
        action()
        times.append(time.perf_counter() - start)
    return 1e6 * median(times)


def time_python(model: Path) -> dict[str, tuple[str, float]]:
    """By way: the like of it among time_engine's figures, and the time until the result is there."""
    engine = dnn_cuda.Engine(model, dnn_cuda.Options(precision="fp16"))
    context = dnn_cuda.Context(engine)
    blob = np.random.default_rng(1).random(next(iter(engine.inputs.values())).opt, np.float32)
    net = cv2.dnn.readNet(str(model))
    net.setPreferableBackend(cv2.dnn.DNN_BACKEND_CUDA)
    net.setPreferableTarget(cv2.dnn.DNN_TARGET_CUDA_FP16)

    def forward() -> None:
        net.setInput(blob)
        net.forward()

    tensor, array = torch.from_numpy(blob).cuda(), cupy.asarray(blob)
    # As in C++, it is a stream of its own: CUDA's default one takes longer to launch on, in any language.
    stream = cupy.cuda.Stream(non_blocking=True).use()
    torch.cuda.synchronize()
    torch.cuda.set_stream(torch.cuda.ExternalStream(stream.ptr))
    wait = stream.synchronize
    figures = {
        "cv2.dnn.Net": ("net_ms", microseconds_of(forward)),
        "NumPy": ("pageable_ms", microseconds_of(lambda: context.run(blob))),
        "PyTorch": ("device_ms", microseconds_of(lambda: (context.run(tensor), wait()))),
        "CuPy": ("device_ms", microseconds_of(lambda: (context.run(array), wait()))),
    }
    torch.cuda.set_stream(torch.cuda.default_stream())
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", nargs="*", default=["resnet50", "yolov8n"], help="as for compare.py")
    parser.add_argument("--folder", type=Path, required=True, help="keeps the exported models")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    dnn_cuda.install()
    print("| Network | Through | Python, us | C++, us | Added |\n" + "|---" * 5 + "|")
    for name in arguments.networks:
        model = exported(arguments.folder, name)
        in_cpp = json.loads(output_of("time_engine", "tensors", model))
        for way, (like, ours) in time_python(model).items():
            theirs = 1000 * in_cpp[like]
            print(f"| {name} | {way} | {ours:.0f} | {theirs:.0f} | {ours - theirs:.1f} |", flush=True)


if __name__ == "__main__":
    main()
