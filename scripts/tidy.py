"""Runs clang-tidy on all C++ and CUDA code, on all cores: `tidy.py BUILD CLANG_TIDY [FILE...]`."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DEVICE_FLAGS = ["-xc++", "-std=c++20", "--target=nvptx64", "-Wno-pragma-once-outside-header"]


def main(build: Path, tidy: str, chosen: list[Path]) -> int:
    compiled = [Path(entry["file"]) for entry in json.loads((build / "compile_commands.json").read_bytes())]
    files = chosen or [file for file in compiled if not file.is_relative_to(build)] + sorted(ROOT.glob("kernels/*.cuh"))

    def check(file: Path) -> bool:
        device = ["--", *DEVICE_FLAGS, "-include", str(ROOT / "scripts/nvrtc_builtins.h")]
        host = ["-p", str(build), "--extra-arg=-Wno-error"]  # the build's -Werror is meant for GCC's warnings
        command = [tidy, "--quiet", str(file), *(device if file.suffix == ".cuh" else host)]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            print(result.stdout, result.stderr, flush=True)
        return result.returncode == 0

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failures = list(pool.map(check, files)).count(False)
    print(f"clang-tidy: {failures} of {len(files)} files have findings")
    return min(failures, 1)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), sys.argv[2], [Path(name) for name in sys.argv[3:]]))
