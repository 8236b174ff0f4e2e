"""The programs of the build that is measured."""

import os
import subprocess
from pathlib import Path

BUILD = Path(os.environ.get("DNN_CUDA_BUILD", Path(__file__).resolve().parents[1] / "build"))
OURS = {"LD_PRELOAD": str(BUILD / "lib/libopencv_dnn_cuda.so"), "DNN_CUDA_STRICT": "1"}


def output_of(program: str, *arguments: object, **environment: str) -> str:
    command = [str(BUILD / "bin" / program), *map(str, arguments)]
    return subprocess.check_output(command, env=os.environ | environment, text=True)
