"""The methods of cv2.dnn.Net that choose a backend and run it."""

from collections.abc import Callable, Sequence
from typing import Any

import cv2
import numpy as np

from . import _native
from ._edits import EDITS, node_name
from ._patching import Function, methods_of, replace
from ._readers import MAJOR
from ._twin import BACKEND_DEFAULT, BACKEND_OPENCV, CUDA_TARGETS, Twin, cpu_backend_for, private, twin_of

_set_stock_input = cv2.dnn.Net.setInput


def backend_setter(stock: Function) -> Function:
    def set_backend(owner: Any, backendId: int) -> None:
        twin = twin_of(owner)
        twin.set_backend(backendId)
        means_cuda = backendId == BACKEND_DEFAULT and twin.wants_cuda
        if not twin.is_alone:
            stock(owner, BACKEND_OPENCV if means_cuda else cpu_backend_for(backendId))

    return set_backend


def target_setter(stock: Function) -> Function:
    def set_target(owner: Any, targetId: int) -> None:
        twin = twin_of(owner)
        twin.set_target(targetId)
        if not twin.is_alone and targetId not in CUDA_TARGETS:
            stock(owner, targetId)

    return set_target


def for_private(array: Any) -> Any:
    """In a form that the private OpenCV takes whole."""
    if type(array) is cv2.UMat:
        return array.get()
    if getattr(array, "dtype", None) == np.int64 and not np.array_equal(array, array.astype(np.int32)):
        return array.astype(np.float64)
    return array


def _input_setter(stock: Function) -> Function:
    def set_input(net: cv2.dnn.Net, blob: Any, *more: Any, **keywords: Any) -> None:
        twin = twin_of(net)
        if twin.is_alone or (twin.has_run and twin.wants_cuda and not twin.obstacle):
            twin.net.setInput(for_private(blob), *more, **keywords)
            twin.has_newer_inputs = True
            return
        _catch_up(net, twin)
        try:
            stock(net, blob, *more, **keywords)
        except cv2.error:
            if not twin.wants_cuda or twin.obstacle:
                raise
            twin.net.setInput(for_private(blob), *more, **keywords)
            twin.has_newer_inputs = True
        else:
            if not twin.obstacle:
                twin.follow("setInput", lambda: twin.net.setInput(for_private(blob), *more, **keywords))

    return set_input


def _catch_up(net: cv2.dnn.Net, twin: Twin) -> None:
    if twin.has_newer_inputs:
        twin.has_newer_inputs = False
        for arguments in _native.inputs_of(twin.net):
            _set_stock_input(net, *arguments)


def _running(name: str, on_cuda: Callable[..., Any]) -> Callable[[Function], Function]:
    """`on_cuda` gives None if the twin falls back to the CPU."""

    def make(stock: Function) -> Function:
        def run(net: cv2.dnn.Net, *arguments: Any, **keywords: Any) -> Any:
            twin = twin_of(net)
            results = on_cuda(twin, *arguments, **keywords) if twin.takes_over() else None
            twin.has_run = results is not None
            if twin.has_run:
                return results
            if twin.is_alone:
                return getattr(twin.net, name)(*arguments, **keywords)
            _catch_up(net, twin)
            return stock(net, *arguments, **keywords)

        return run

    return make


def _compute(twin: Twin, names: Sequence[str], *, all_ports: bool) -> list[list[Any]] | None:
    return _native.forward(twin.net, names, all_ports, MAJOR) if twin.wants_cuda else None


def _are_names(value: Any) -> bool:
    return isinstance(value, list | tuple | np.ndarray) and len(value) > 0 and isinstance(value[0], str)


def _forward(twin: Twin, first: Any = None, second: Any = None, /, **keywords: Any) -> Any:
    """cv2's overloads are ([outputName]), (outBlobNames[, outputBlobs]) and (outputBlobs[, outputName])."""
    if _are_names(names := keywords.get("outBlobNames", first)):
        layers = _compute(twin, list(names), all_ports=False)
    elif second is None and "outputBlobs" not in keywords and (first is None or isinstance(first, str)):
        layers = _compute(twin, [first or keywords.get("outputName") or twin.default_outputs[0]], all_ports=False)
        return layers and layers[0][0]
    else:
        name = second or keywords.get("outputName")
        layers = _compute(twin, [name] if name else twin.default_outputs, all_ports=True)
    return layers and tuple(array for layer in layers for array in layer)


def _forward_and_retrieve(twin: Twin, outBlobNames: Sequence[str]) -> Any:
    layers = _compute(twin, list(outBlobNames), all_ports=True)
    return layers and tuple(map(tuple, layers))


def _forward_async(twin: Twin, outputName: str = "") -> Any:
    return twin.net.forwardAsync(outputName or twin.default_outputs[0])


def _profiler(stock: Function) -> Function:
    def get_profile(net: cv2.dnn.Net) -> Any:
        twin = twin_of(net)
        if not twin.has_run and not twin.is_alone:
            return stock(net)
        total, ticks = twin.net.getPerfProfile()
        if twin.is_alone:
            return total, ticks
        by_node = dict(zip(map(node_name, twin.net.getLayerNames()), np.ravel(ticks), strict=True))
        column = [by_node.get(node_name(name), 0.0) for name in net.getLayerNames()]
        return total, np.reshape(column, (-1, *np.shape(ticks)[1:]))

    return get_profile


def _asking(name: str) -> Callable[[Function], Function]:
    def make(stock: Function) -> Function:
        def ask(net: cv2.dnn.Net, *arguments: Any, **keywords: Any) -> Any:
            twin = twin_of(net)
            if twin.is_alone and hasattr(private.dnn.Net, name):
                return getattr(twin.net, name)(*arguments, **keywords)
            return stock(net, *arguments, **keywords)

        return ask

    return make


def patch() -> None:
    special = {
        "setPreferableBackend": backend_setter,
        "setPreferableTarget": target_setter,
        "setInput": _input_setter,
        "forward": _running("forward", _forward),
        "forwardAndRetrieve": _running("forwardAndRetrieve", _forward_and_retrieve),
        "forwardAsync": _running("forwardAsync", _forward_async),
        "getPerfProfile": _profiler,
        **EDITS,
    }
    for name in methods_of(cv2.dnn.Net):
        replace(cv2.dnn.Net, name, special.get(name) or _asking(name))
