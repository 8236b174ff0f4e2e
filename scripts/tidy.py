"""Runs clang-tidy on all C++ and CUDA code, on all cores: `tidy.py BUILD CLANG_TIDY [FILE...]`.

A source that has passed is skipped until it, a header that it reads, its flags or the checks change.
"""

import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from hashlib import sha256
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "dnn_cuda_tidy")
DEVICE_FLAGS = ["-xc++", "-std=c++20", "--target=nvptx64", "-Wno-pragma-once-outside-header"]


@cache
def output_of(*command: str, folder: str | None = None) -> str:
    return subprocess.check_output(command, cwd=folder, text=True)


@cache
def digest_of(file: Path) -> str:
    return sha256(file.read_bytes()).hexdigest()


def fingerprint(entry: dict[str, str], tidy: str) -> str:
    """Of all that decides the findings. It is the same in each checkout."""
    words = shlex.split(entry["command"])
    flags = words[: words.index("-o")]
    _, *sources = shlex.split(output_of(*flags, "-M", entry["file"], folder=entry["directory"]).replace("\\\n", ""))
    files = [Path(__file__), ROOT / ".clang-tidy", *map(Path, sources)]
    parts = [output_of(tidy, "--version"), *flags, *map(digest_of, files)]
    return sha256(" ".join(parts).replace(str(ROOT), "").encode()).hexdigest()


def passes(*command: str | Path) -> bool:
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout, result.stderr, flush=True)
    return result.returncode == 0


def check_kernel(file: Path, tidy: str) -> bool:
    return passes(tidy, "--quiet", file, "--", *DEVICE_FLAGS, "-include", ROOT / "scripts/nvrtc_builtins.h")


def check_source(entry: dict[str, str], build: Path, tidy: str) -> bool:
    record = PASSED / fingerprint(entry, tidy)
    # Clang would take the system's C++ library, which may be older than that of the build's compiler.
    gcc = Path(output_of(shlex.split(entry["command"])[0], "-print-libgcc-file-name").strip()).parent
    extra = ["--extra-arg=-Wno-error", f"--extra-arg=--gcc-install-dir={gcc}"]  # -Werror is meant for GCC's warnings
    if not record.exists() and passes(tidy, "--quiet", entry["file"], "-p", build, *extra):
        record.touch()
    return record.exists()


def main(build: Path, tidy: str, chosen: list[Path]) -> int:
    entries = {Path(entry["file"]): entry for entry in json.loads((build / "compile_commands.json").read_bytes())}
    files = chosen or [file for file in entries if not file.is_relative_to(build)] + sorted(ROOT.glob("kernels/*.cuh"))
    PASSED.mkdir(parents=True, exist_ok=True)

    def check(file: Path) -> bool:
        return check_kernel(file, tidy) if file.suffix == ".cuh" else check_source(entries[file], build, tidy)

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failures = list(pool.map(check, files)).count(False)
    print(f"clang-tidy: {failures} of {len(files)} files have findings")
    return min(failures, 1)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), sys.argv[2], [Path(name).resolve() for name in sys.argv[3:]]))
