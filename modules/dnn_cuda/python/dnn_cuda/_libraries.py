"""NVIDIA's PyPI packages are on no search path of the loader."""

import ctypes
import os
import sys
from importlib.util import find_spec
from pathlib import Path


def _folders() -> list[Path]:
    spec = find_spec("nvidia")
    homes = spec.submodule_search_locations if spec else None
    return [Path(home, "cu13", "lib") for home in homes or []]


def load() -> None:
    """Loads those that the extension links. It finds cuDNN and cuBLASLt beside them, when it needs them."""
    for name in ("libcudart.so.13", "libnvrtc.so.13"):
        if file := next((folder / name for folder in _folders() if (folder / name).exists()), None):
            ctypes.CDLL(str(file))


def run_tool() -> None:
    """Is the command `dnn-cuda`."""
    folders = [*map(str, _folders()), os.environ.get("LD_LIBRARY_PATH")]
    environment = {**os.environ, "LD_LIBRARY_PATH": ":".join(filter(None, folders))}
    os.execve(Path(__file__).with_name("dnn-cuda"), ["dnn-cuda", *sys.argv[1:]], environment)
