"""cv2's functions whose effect or answer must hold for the private OpenCV too."""

from collections.abc import Callable
from typing import Any

import cv2

from . import _native
from ._patching import Function, replace
from ._twin import BACKEND_CUDA, private


def _on_both(name: str) -> Callable[[Function], Function]:
    def make(stock: Function) -> Function:
        def call(*arguments: Any, **keywords: Any) -> None:
            stock(*arguments, **keywords)
            getattr(private, name)(*arguments, **keywords)

        return call

    return make


def _target_lister(stock: Function) -> Function:
    def list_targets(be: int) -> Any:
        return (private.dnn.getAvailableTargets if be == BACKEND_CUDA else stock)(be)

    return list_targets


def patch() -> None:
    _native.raise_as(cv2.error)
    private.setNumThreads(cv2.getNumThreads())
    for name in ("setNumThreads", "dnn_registerLayer", "dnn_unregisterLayer"):
        replace(cv2, name, _on_both(name))
    replace(cv2.dnn, "getAvailableTargets", _target_lister)
    # getCudaEnabledDeviceCount stays: a script that saw a device there would go on to call missing algorithms.
    cv2.cuda.setDevice, cv2.cuda.getDevice = private.cuda.setDevice, private.cuda.getDevice
