"""Seeds and runs the fuzzers: `fuzz.py BUILD SECONDS [TARGET...]`. Corpora and findings stay in BUILD/fuzz."""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx

ROOT = Path(__file__).resolve().parent.parent
TARGETS = ["onnx", "engine", "table", "npy"]
LARGEST_SEED = 16 << 10


def write_conformance_models(folder: Path) -> None:
    """Each as it is, and with its inputs as constants, which reaches the folding and the values that decide shapes."""
    for case in Path(onnx.__file__).parent.glob("backend/test/data/node/*/"):
        model = onnx.load(case / "model.onnx")
        variants = [model.SerializeToString()]
        if all(declared.type.HasField("tensor_type") for declared in model.graph.input):
            for index, declared in reversed(list(enumerate(model.graph.input))):
                model.graph.initializer.append(onnx.load_tensor(case / f"test_data_set_0/input_{index}.pb"))
                model.graph.initializer[-1].name = declared.name
                if index < 2:
                    variants.append(model.SerializeToString())
        for index, variant in enumerate(variants):
            if len(variant) <= LARGEST_SEED:
                (folder / f"{case.name}_{index}").write_bytes(variant)


def write_seeds(build: Path, seeds: Path) -> None:
    for target in TARGETS:
        (seeds / target).mkdir(parents=True)
    write_conformance_models(seeds / "onnx")
    subprocess.run([build / "bin/write_seeds", seeds], check=True)
    shutil.copytree(ROOT / "test/stored", seeds / "engine", dirs_exist_ok=True)
    table = {"format": "dnn_cuda calibration", "version": 1, "ranges": {"x": [-1.5, 2], "\u00e9": [0, 1e-3]}}
    (seeds / "table/table").write_text(json.dumps(table))
    for index, dtype in enumerate(["?", "i1", ">u2", "<i8", "<f2", ">f4", "<f8"]):
        np.save(seeds / f"npy/{index}", np.ones((2, 3, 1)[: index % 4], dtype, order="F" if index % 2 else "C"))


def main(build: Path, seconds: int, targets: list[str]) -> int:
    home = build / "fuzz"
    if not (home / "seeds").exists():
        write_seeds(build, home / "seeds")

    def fuzz(target: str) -> bool:
        corpus, log = home / "corpus" / target, home / f"{target}.log"
        corpus.mkdir(parents=True, exist_ok=True)
        flags = [f"-max_total_time={seconds}", f"-max_len={2 * LARGEST_SEED}", "-timeout=10", "-malloc_limit_mb=1024"]
        command = [home / "bin/fuzzer", *flags, f"-artifact_prefix={home}/{target}-", corpus, home / "seeds" / target]
        settings = {"DNN_CUDA_FUZZ": target, "DNN_CUDA_FORCE": "reference", "UBSAN_OPTIONS": "print_stacktrace=1"}
        settings["ASAN_OPTIONS"] = "malloc_context_size=0:detect_stack_use_after_return=0"  # they halve the pace
        with log.open("w") as output:
            result = subprocess.run(list(map(str, command)), env=os.environ | settings, stderr=output, check=False)
        print(f"{target}: {'a finding' if result.returncode else 'nothing found'}; see {log}", flush=True)
        return result.returncode == 0

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return 0 if all(list(pool.map(fuzz, targets))) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), int(sys.argv[2]), sys.argv[3:] or TARGETS))
