"""Times INT8 beside FP16 on the device, after calibrating on made-up pictures."""

import argparse
import json
from pathlib import Path

import numpy as np
from engine import exported
from PIL import Image
from programs import output_of
from zoo import Case


def calibrated(folder: Path, case: Case) -> Path:
    pictures = folder / f"{case} pictures"
    pictures.mkdir(exist_ok=True)
    for number, picture in enumerate(case.pictures(4).permute(0, 2, 3, 1).numpy()):
        Image.fromarray((255 * picture).astype(np.uint8)).save(pictures / f"{number}.png")
    table = folder / f"{case}.json"
    model, one = exported(folder, str(case)), (1, *case.shape[1:])
    output_of("dnn-cuda", "calibrate", model, pictures, "--scale", "1/255", "--shape", one, "--output", table)
    return table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=[f"resnet50:{batch}x3x224x224" for batch in (32, 128)])
    parser.add_argument("--folder", type=Path, required=True, help="keeps the exported models")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    print("| Network | FP16, ms | INT8, ms | Gain | Images a second |\n" + "|---" * 5 + "|")
    for case in map(Case.parse, arguments.cases):
        model = exported(arguments.folder, str(case))
        half, integers = (
            json.loads(output_of("dnn-cuda", "bench", model, "--json", *how))["device_ms"]
            for how in (["--target", "fp16"], ["--calibration", str(calibrated(arguments.folder, case))])
        )
        rate = 1000 * case.shape[0] / integers
        print(f"| {case} | {half:.3f} | {integers:.3f} | {half / integers:.2f}x | {rate:,.0f} |", flush=True)


if __name__ == "__main__":
    main()
