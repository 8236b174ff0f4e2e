"""A CUDA backend for OpenCV's dnn module.

After `install()`, a `cv2.dnn` script that asks for `DNN_BACKEND_CUDA` runs on the GPU. `Engine` and `Context` run
models on arrays of NumPy, PyTorch and CuPy, and need no cv2.
"""

from . import _libraries

_libraries.load()

from ._context import Context
from ._engine import BindingInfo, Engine, Report, report
from ._install import install
from ._native import Error
from ._options import BoxDecoding, Format, Options, Preprocessing

__all__ = [
    "BindingInfo",
    "BoxDecoding",
    "Context",
    "Engine",
    "Error",
    "Format",
    "Options",
    "Preprocessing",
    "Report",
    "install",
    "report",
]
