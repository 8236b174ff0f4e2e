"""The functions that make a Net."""

from contextlib import suppress
from functools import partial
from typing import Any

import cv2

from . import _native
from ._patching import Function, replace
from ._twin import BACKEND_OPENCV, Twin, private, twins

_FORMATS = ("Caffe", "Darknet", "ONNX", "TFLite", "Tensorflow", "Torch")
_READERS = ["readNet", *(f"readNetFrom{name}" for name in _FORMATS)]
MAJOR = cv2.getVersionMajor()
_set_backend = cv2.dnn.Net.setPreferableBackend


def _attach(net: cv2.dnn.Net, twin: Twin) -> cv2.dnn.Net:
    twins[id(net)] = twin
    if twin.wants_cuda:  # OpenCV may have taken CUDA for its own default
        _set_backend(net, BACKEND_OPENCV)
    return net


def _has_new_engine(net: cv2.dnn.Net) -> bool:
    """It counts its layers from 0, and the classic one from 1."""
    return MAJOR >= 5 and any(net.getLayerId(name) == 0 for name in net.getLayerNames()[:1])


def _read_privately(name: str, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    # OpenCV 5 adds an engine, and after that the names of more outputs, which we find anyway.
    end = next((place for place, one in enumerate(arguments) if type(one) is int), len(arguments))
    known = {key: value for key, value in keywords.items() if key not in ("engine", "extraOutputs")}
    return getattr(private.dnn, name)(*arguments[:end], **known)


def _read(name: str, stock: Function | None, *arguments: Any, **keywords: Any) -> cv2.dnn.Net:
    try:
        twin = Twin(_read_privately(name, arguments, keywords))
    except private.error as error:
        with suppress(cv2.error):
            if stock and not (net := stock(*arguments, **keywords)).empty():
                return _attach(net, Twin(obstacle=f"only your OpenCV can read this model: {str(error).strip()}"))
        raise

    # OpenCV 4 may crash on what its last release rejects, such as weights in other files.
    if stock and not (MAJOR < 5 and _native.runs_on_cuda_alone(twin.net)):
        with suppress(cv2.error):
            if not (net := stock(*arguments, **keywords)).empty():
                if _has_new_engine(net):
                    twin.default_outputs = list(net.getUnconnectedOutLayersNames())
                return _attach(net, twin)
    twin.is_alone = True
    return _attach(cv2.dnn.Net(), twin)


def _constructor(stock: Function) -> Function:
    def construct(net: cv2.dnn.Net) -> None:
        stock(net)
        _attach(net, Twin())

    return construct


def patch() -> None:
    replace(cv2.dnn.Net, "__init__", _constructor)
    # OpenCV 5 has dropped some of the formats, and so gains their readers.
    for name in _READERS:
        stock = getattr(cv2.dnn, name, None)
        reader = partial(_read, name, stock)
        reader.__doc__ = getattr(private.dnn, name).__doc__ if stock is None else stock.__doc__
        setattr(cv2.dnn, name, reader)
