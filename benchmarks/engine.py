"""Times the Engine API in FP16: a whole detection loop, loading a saved engine, and each way to pass tensors."""

import argparse
import json
import tempfile
from pathlib import Path
from statistics import median

import zoo
from programs import OURS, output_of
from zoo import Case


def exported(folder: Path, name: str) -> Path:
    case = Case.parse(name)
    path = folder / f"{case}.onnx"
    if not path.exists():
        zoo.export(case.build(), case.blob(), path)
    return path


def time_loading(model: Path) -> float:
    """In fresh processes, with an empty cache."""
    engine = model.with_suffix(".engine")
    output_of("dnn-cuda", "build", model, "--target", "fp16", "--output", engine)
    with tempfile.TemporaryDirectory() as cache:
        reports = [output_of("time_engine", "load", engine, DNN_CUDA_CACHE=cache) for _ in range(3)]
    return float(median(json.loads(report)["first_result_ms"] for report in reports))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", nargs="*", default=["resnet50", "yolov8n"], help="as for compare.py")
    parser.add_argument("--folder", type=Path, required=True, help="keeps the exported models")
    parser.add_argument("--upstream", action="store_true", help="this build's OpenCV has a CUDA backend: time that too")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)

    detector = exported(arguments.folder, "yolov8n")
    if arguments.upstream:
        print("OpenCV's backend", output_of("time_detection", detector), end="")
    print("This backend", output_of("time_detection", detector, **OURS), end="")
    print("Engine", output_of("time_engine", "detect", detector), end="", flush=True)
    batched = exported(arguments.folder, "yolov8n:4x3x640x640")
    print("Engine, batches of 4", output_of("time_engine", "detect", batched), end="", flush=True)
    for name in arguments.networks:
        model = exported(arguments.folder, name)
        print(name, output_of("time_engine", "tensors", model), end="")
        print(f"{name} loads in {time_loading(model):.0f} ms", flush=True)


if __name__ == "__main__":
    main()
