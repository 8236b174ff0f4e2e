"""Runs an unchanged script or module, whose cv2.dnn then has this backend."""

import argparse
import multiprocessing
import os
import runpy
import sys
from pathlib import Path
from typing import Any

from . import install


class _InstallOnArrival:
    def __reduce__(self) -> tuple[Any, ...]:
        return install, ()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m dnn_cuda", description=__doc__, allow_abbrev=False)
    force = "every Net runs on CUDA, also where the script does not ask for it"
    parser.add_argument("--force", "--force=fp32", action="store_const", const="fp32", help=force)
    parser.add_argument("--force=fp16", dest="force", action="store_const", const="fp16", help="likewise, in FP16")
    parser.add_argument("-m", dest="is_module", action="store_true", help="the script is a module")
    parser.add_argument("command", nargs=argparse.REMAINDER, metavar="script [arguments]")
    arguments = parser.parse_args()
    if not arguments.command:
        parser.error("name a script")
    script = Path(arguments.command[0])
    if not arguments.is_module and not script.exists():
        parser.error(f"there is no file '{script}'")
    if arguments.force:
        os.environ["DNN_CUDA_FORCE"] = arguments.force

    install()
    # Workers that are spawned start afresh, but unpickle their parent's configuration.
    vars(multiprocessing.current_process())["_config"]["dnn_cuda"] = _InstallOnArrival()
    sys.argv = arguments.command
    if arguments.is_module:
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    else:
        sys.path[: 0 if getattr(sys.flags, "safe_path", False) else 1] = [str(script.resolve().parent)]
        runpy.run_path(sys.argv[0], run_name="__main__")


if __name__ == "__main__":
    main()
