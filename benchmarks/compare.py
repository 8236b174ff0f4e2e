"""Times cv::dnn::Net on this backend beside compiled PyTorch, on one GPU, and checks its accuracy."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import torch
import zoo
from programs import OURS, output_of
from zoo import Case

HERE = Path(__file__).resolve().parent
ERROR_LIMITS = {"fp32": 1e-5, "fp16": 4e-3}
COLUMNS = ["Network", "Target", "Host", "PyTorch", "Gain", "Device", "PyTorch", "Gain"]
COLUMNS += ["p99", "At 30 fps", "Cold, s", "Warm, s", "Error"]
Figures = dict[str, Any]


def prepare(folder: Path, case: Case) -> None:
    """Writes the model, an input, and the result in float64."""
    if (folder / f"{case}.expected.npy").exists():
        return
    torch.set_num_threads(4)
    model, blob = case.build(), case.blob()
    zoo.export(model, blob, folder / f"{case}.onnx")
    np.save(folder / f"{case}.input.npy", blob.numpy())
    with torch.no_grad():
        expected = model.double().cuda()((blob.double() if blob.is_floating_point() else blob).cuda())
    np.save(folder / f"{case}.expected.npy", expected.cpu().numpy())


def relative_error(folder: Path, case: Case, target: str) -> float:
    """In the L2 norm. A detector's boxes and scores each count on their own."""
    files = ["--input", folder / f"{case}.input.npy", "--output", folder / "results"]
    output_of("dnn-cuda", "run", folder / f"{case}.onnx", "--target", target, *files)
    actual, expected = np.load(folder / "results/0.npy"), np.load(folder / f"{case}.expected.npy")
    parts = [np.s_[:, :4], np.s_[:, 4:]] if case.network.startswith("yolo") else [np.s_[:]]
    return max(float(np.linalg.norm(actual[part] - expected[part]) / np.linalg.norm(expected[part])) for part in parts)


def time_ours(folder: Path, case: Case, target: str) -> Figures:
    """The first program finds the cache empty, and the second finds what the first has left."""
    model = folder / f"{case}.onnx"
    first = json.loads(output_of("dnn-cuda", "bench", model, "--target", target, "--json"))
    net = json.loads(output_of("time_net", model, target, *case.shape, **OURS))
    return {
        **first,
        **net,
        "cold_ms": first["first_forward_ms"],
        "error": relative_error(folder, case, target),
    }


def time_peers(runs: list[tuple[Case, str]], await_quiet: Callable[[], object]) -> list[Figures | None]:
    """All compile at once. They are timed one at a time, when nothing else runs any more. One that fails has none."""
    commands = [[sys.executable, str(HERE / "torch_peer.py"), str(case), target] for case, target in runs]
    peers = [
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) for command in commands
    ]
    pipes = [(peer.stdin, peer.stdout) for peer in peers if peer.stdin and peer.stdout]
    ready = ["ready\n" in replies for _, replies in pipes]
    await_quiet()
    figures: list[Figures | None] = [None] * len(runs)
    for index, (requests, replies) in enumerate(pipes):
        if ready[index]:
            print(file=requests, flush=True)
            figures[index] = json.loads(replies.readline())
    for peer in peers:
        peer.communicate()
    return figures


def print_row(case: Case, target: str, ours: Figures, peer: Figures | None) -> None:
    cells = [str(case), target]
    for key in ("host_ms", "device_ms"):
        cells += [f"{ours[key]:.3f}", *([f"{peer[key]:.3f}", f"{peer[key] / ours[key]:.2f}x"] if peer else ["", ""])]
    cells += [f"{ours[key]:.3f}" for key in ("host_p99_ms", "paced_ms")]
    cells += [f"{ours[key] / 1000:.2f}" for key in ("cold_ms", "first_forward_ms")]
    cells.append(f"{ours['error']:.1e}")
    print("|", " | ".join(cells), "|", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=zoo.NETWORKS, help="such as resnet50, or resnet50:4x3x200x300")
    parser.add_argument("--targets", nargs="+", default=["fp16"], choices=list(ERROR_LIMITS))
    parser.add_argument("--no-peer", action="store_true", help="time our backend alone")
    parser.add_argument("--folder", type=Path, help="keeps the exported models between runs")
    arguments = parser.parse_args()
    cases = [Case.parse(text) for text in arguments.cases]
    runs = [(case, target) for target in arguments.targets for case in cases]

    with tempfile.TemporaryDirectory() as temporary:
        folder = arguments.folder or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        with ProcessPoolExecutor(mp_context=get_context("spawn"), max_workers=len(cases)) as pool:
            prepared = pool.map(partial(prepare, folder), cases)
            peers = [None] * len(runs) if arguments.no_peer else time_peers(runs, lambda: list(prepared))
            list(prepared)
        print("|", " | ".join(COLUMNS), "|\n" + "|---" * len(COLUMNS) + "|")
        accurate = True
        for (case, target), peer in zip(runs, peers, strict=True):
            os.environ["DNN_CUDA_CACHE"] = tempfile.mkdtemp(dir=temporary)
            ours = time_ours(folder, case, target)
            print_row(case, target, ours, peer)
            accurate &= ours["error"] <= ERROR_LIMITS[target]
    print(f"On {ours['device']}." if accurate else "An error is beyond its limit.")
    return 0 if accurate else 1


if __name__ == "__main__":
    sys.exit(main())
