"""Runs clang-tidy on all C++ and CUDA code, on all cores: `tidy.py BUILD CLANG_TIDY [FILE...]`."""

import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DEVICE_FLAGS = ["-xc++", "-std=c++20", "--target=nvptx64", "-Wno-pragma-once-outside-header"]


def main(build: Path, tidy: str, chosen: list[Path]) -> int:
    commands = json.loads((build / "compile_commands.json").read_bytes())
    compiled = [Path(entry["file"]) for entry in commands]
    files = chosen or [file for file in compiled if not file.is_relative_to(build)] + sorted(ROOT.glob("kernels/*.cuh"))

    # Clang would take the system's C++ library, which may be older than that of the build's compiler.
    compiler = shlex.split(commands[0]["command"])[0]
    gcc = Path(subprocess.check_output([compiler, "-print-libgcc-file-name"], text=True).strip()).parent

    def check(file: Path) -> bool:
        device = ["--", *DEVICE_FLAGS, "-include", str(ROOT / "scripts/nvrtc_builtins.h")]
        # The build's -Werror is meant for GCC's warnings.
        host = ["-p", str(build), "--extra-arg=-Wno-error", f"--extra-arg=--gcc-install-dir={gcc}"]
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
