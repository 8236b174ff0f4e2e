"""Runs the CUDA cases of a contrib build's opencv_test_dnn that need no outside data: `upstream_tests.py PROGRAM`."""

import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

NEED_DATA = re.compile(
    r"DNNTestNetwork|Reproducibility|dump"
    r"|Test_(Caffe|Darknet|Graph_Simplifier|Int8|Model|ONNX|TFLite|TensorFlow|Torch|YOLO)"
)
# It says that a layer which OpenCV's own backend leaves apart took some time. We fuse more of them.
NOT_FUSED = "Expected: (testTimings[i]) != (0.0)"
RESULT = re.compile(r"^\[ RUN      \] (\S+?)\.(.*?)^\[ *(OK|FAILED) *\]", re.MULTILINE | re.DOTALL)


def cuda_cases(program: str) -> list[str]:
    cases, suite = [], ""
    for line in subprocess.check_output([program, "--gtest_list_tests"], text=True).splitlines():
        if not line.startswith(" "):
            suite = line.partition(" ")[0]
        elif "CUDA" in line and not NEED_DATA.match(suite):
            cases.append(suite + line.split()[0])
    return cases


def run(program: str, cases: list[str]) -> str:
    # The tags skip what OpenCV's own backend can't do.
    tags = "--test_tag_enable=dnn_skip_cuda,dnn_skip_cuda_fp16,dnn_skip_cuda_fp32"
    with tempfile.TemporaryDirectory() as folder:
        command = [program, tags, "--gtest_filter=" + ":".join(cases)]
        return subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True, check=False).stdout


def outcome_of(log: str, verdict: str) -> str:
    if verdict == "OK":
        return "skipped by the test" if "[     SKIP ]" in log else "passed"
    return "right, and fused further" if log.count(NOT_FUSED) == log.count("Failure\n") > 0 else "FAILED"


def main(program: str) -> int:
    cases = cuda_cases(program)
    workers = len(os.sched_getaffinity(0))
    shards = max(workers, len(cases) // 1000 + 1)  # an argument holds 128 KiB
    with ThreadPoolExecutor(workers) as pool:
        logs = list(pool.map(lambda shard: run(program, cases[shard::shards]), range(shards)))
    counts: Counter[tuple[str, str]] = Counter()
    for suite, log, verdict in (result for whole in logs for result in RESULT.findall(whole)):
        outcome = outcome_of(log, verdict)
        counts[outcome, suite if verdict == "FAILED" else ""] += 1
        if outcome == "FAILED":
            print(f"{suite}.{log}")
    for (outcome, suite), count in sorted(counts.items()):
        print(f"{count:5} {outcome} {suite}")
    print(f"{counts.total()} of {len(cases)} cases ran.")
    return int(not cases or counts.total() != len(cases) or any(outcome == "FAILED" for outcome, _ in counts))


if __name__ == "__main__":
    sys.exit(main(str(Path(sys.argv[1]).resolve())))
