"""OpenCV's classes outside dnn that hold a Net of their own."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2

from . import _native
from ._patching import Function, named, replace
from ._twin import (
    BACKEND_CUDA,
    BACKEND_DEFAULT,
    CUDA_TARGETS,
    TARGET_CPU,
    Twin,
    cpu_backend_for,
    cpu_target_for,
    private,
    report_cpu_use,
    twin_of,
)

_FACE_PARAMETERS = {
    "FaceDetectorYN": "input_size score_threshold nms_threshold top_k backend_id target_id",
    "FaceRecognizerSF": "backend_id target_id",
}
_TRACKERS = ("TrackerDaSiamRPN", "TrackerNano", "TrackerVit")


def _wants_cuda(backend: int, target: int) -> bool:
    probe = Twin()
    probe.set_backend(backend)
    probe.set_target(target)
    return probe.wants_cuda


def _is_old_yunet(model: Any) -> bool:
    """Before 4.8 it had other outputs, which the private OpenCV does not decode."""
    return (cv2.getVersionMajor(), cv2.getVersionMinor()) < (4, 8) and b"cls_8" not in Path(model).read_bytes()


def _face_factory(kind: str) -> Callable[[Function], Function]:
    """The backend is fixed at creation, so on CUDA the private OpenCV's object takes the place of the user's."""

    def make(stock: Function) -> Function:
        def create(*arguments: Any, **keywords: Any) -> Any:
            in_memory = "bufferModel" in keywords or any(
                hasattr(one, "__len__") and not isinstance(one, str) for one in arguments[1:2]
            )
            source = "framework bufferModel bufferConfig" if in_memory else "model config"
            given = named(f"{source} {_FACE_PARAMETERS[kind]}", arguments, keywords)
            backend, target = given.get("backend_id", BACKEND_DEFAULT), given.get("target_id", TARGET_CPU)
            if _wants_cuda(backend, target):
                ours = getattr(private, kind).create(**given)
                if reason := _native.why_no_gpu():
                    report_cpu_use(f"there is no usable GPU: {reason}", kind)
                elif kind == "FaceDetectorYN" and not in_memory and _is_old_yunet(given["model"]):
                    report_cpu_use("this YuNet is from before 2023", kind)
                else:
                    return ours
            return stock(**{**given, "backend_id": cpu_backend_for(backend), "target_id": cpu_target_for(target)})

        return create

    return make


def _report_unreachable(kind: str) -> None:
    report_cpu_use(f"the Net inside {kind} is out of reach from Python", "it")


def _tracker_factory(kind: str) -> Callable[[Function], Function]:
    def make(stock: Function) -> Function:
        def create(*arguments: Any, **keywords: Any) -> Any:
            given = [*arguments, *keywords.values()]
            if any(isinstance(one, cv2.dnn.Net) and twin_of(one).wants_cuda for one in given):
                _report_unreachable(kind)
            parameters = next((one for one in given if hasattr(one, "backend")), None)
            if parameters is None:
                return stock(*arguments, **keywords)
            backend, target = parameters.backend, parameters.target
            if _wants_cuda(backend, target):
                _report_unreachable(kind)
            parameters.backend, parameters.target = cpu_backend_for(backend), cpu_target_for(target)
            try:
                return stock(*arguments, **keywords)
            finally:
                parameters.backend, parameters.target = backend, target

        return create

    return make


def _superres_setter(cuda_ids: tuple[int, ...], for_cpu: Callable[[int], int]) -> Callable[[Function], Function]:
    def make(stock: Function) -> Function:
        def choose(upscaler: Any, *arguments: int, **keywords: int) -> Any:
            if any(one in cuda_ids for one in (*arguments, *keywords.values())):
                _report_unreachable("dnn_superres")
            return stock(upscaler, *map(for_cpu, arguments), **{key: for_cpu(one) for key, one in keywords.items()})

        return choose

    return make


def patch() -> None:
    factories = {kind: _face_factory(kind) for kind in _FACE_PARAMETERS} | {
        kind: _tracker_factory(kind) for kind in _TRACKERS
    }
    for kind, make in factories.items():
        if hasattr(cv2, kind):
            _native.make_mutable(getattr(cv2, kind))
            replace(getattr(cv2, kind), "create", make, static=True)
            replace(cv2, f"{kind}_create", make)
    if upscaler := getattr(cv2, "dnn_superres_DnnSuperResImpl", None):
        _native.make_mutable(upscaler)
        replace(upscaler, "setPreferableBackend", _superres_setter((BACKEND_CUDA,), cpu_backend_for))
        replace(upscaler, "setPreferableTarget", _superres_setter(CUDA_TARGETS, cpu_target_for))
