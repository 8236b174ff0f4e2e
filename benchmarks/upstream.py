"""Times trained models of each format on this backend and on OpenCV's own, in one OpenCV that was built with CUDA."""

import argparse
import json
from pathlib import Path
from statistics import geometric_mean

from programs import OURS, output_of

MODELS = [
    (["yunet_n_640_640.onnx"], [1, 3, 640, 640]),
    (["yolo-fastest-1.1.weights", "yolo-fastest-1.1.cfg"], [1, 3, 320, 320]),
    (["wechat_qr_detect.caffemodel", "wechat_qr_detect.prototxt"], [1, 1, 384, 384]),
    (["ESPCN_x2.pb"], [1, 1, 360, 640]),
    (["selfie_segmentation.tflite"], [1, 3, 256, 256]),
]


def host_milliseconds(arguments: list[object], environment: dict[str, str]) -> float:
    report = output_of("time_net", *arguments, **environment).splitlines()[-1]
    return float(json.loads(report)["host_ms"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the models")
    parser.add_argument("--targets", nargs="+", default=["fp16", "fp32"], choices=["fp16", "fp32"])
    arguments = parser.parse_args()
    print("| Model | Target | Host | OpenCV's | Gain |\n|---|---|---|---|---|")
    for target in arguments.targets:
        gains = []
        for files, shape in MODELS:
            call = [*(arguments.folder / name for name in files), target, *shape]
            ours, theirs = host_milliseconds(call, OURS), host_milliseconds(call, {})
            gains.append(theirs / ours)
            print(f"| {files[0]} | {target} | {ours:.3f} | {theirs:.3f} | {gains[-1]:.1f}x |", flush=True)
        print(f"| Geometric mean | {target} | | | {geometric_mean(gains):.1f}x |")


if __name__ == "__main__":
    main()
