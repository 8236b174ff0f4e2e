"""Edits of a Net and of its layers, which its twin must follow."""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

from . import _native
from ._patching import Function, named
from ._twin import Twin, private, twin_of

_get_stock_layer = cv2.dnn.Net.getLayer
_Layer: Any = vars(cv2)["dnn_Layer"]
_stock_blobs = _Layer.blobs
_owners: dict[int, Twin] = {}
"""By the id of a layer that getLayer gave."""


def node_name(layer: str) -> str:
    """Each version has its own way to name a layer after its ONNX node."""
    return layer.partition("!")[2] if layer.startswith("onnx_node") else layer


def _counterpart(twin: Twin, name: str, blobs: Any) -> int:
    """The id of the twin's layer. Two importers may lay its blobs out in different ways, so they must be the same."""
    names = twin.net.getLayerNames()
    for candidate in [name] if name in names else [one for one in names if node_name(one) == node_name(name)]:
        id_ = twin.net.getLayerId(candidate)
        ours = twin.net.getLayer(id_).blobs
        if len(ours) == len(blobs) and all(map(np.array_equal, map(np.ravel, ours), map(np.ravel, blobs))):
            return int(id_)
    raise LookupError(f"the layer '{name}' is not as OpenCV {private.__version__} reads it")


def _edit(name: str, parameters: str = "", layer: str = "") -> Callable[[Function], Function]:
    """`layer` is the one of the parameters that names or numbers a layer."""

    def make(stock: Function) -> Function:
        def edit(net: cv2.dnn.Net, *arguments: Any, **keywords: Any) -> Any:
            twin = twin_of(net)
            if twin.is_alone:
                return getattr(twin.net, name)(*arguments, **keywords)
            if not layer:
                result = stock(net, *arguments, **keywords)
                twin.follow(name, lambda: getattr(twin.net, name)(*arguments, **keywords))
                return result

            given = named(parameters, arguments, {key.replace("layerName", "layer"): keywords[key] for key in keywords})
            try:
                found = _get_stock_layer(net, given[layer])
                before: tuple[str, Any] = found.name, found.blobs
            except (cv2.error, KeyError):  # the edit says so itself, unless it goes by a tensor's name
                before = str(given.get(layer)), [None]
            result = stock(net, *arguments, **keywords)
            twin.follow(name, lambda: getattr(twin.net, name)(**{**given, layer: _counterpart(twin, *before)}))
            return result

        return edit

    return make


def _layer_getter(stock: Function) -> Function:
    def get_layer(net: cv2.dnn.Net, *arguments: Any, **keywords: Any) -> Any:
        twin = twin_of(net)
        if twin.is_alone:
            return twin.net.getLayer(*arguments, **keywords)
        layer = stock(net, *arguments, **keywords)
        _owners[id(layer)] = twin
        return layer

    return get_layer


def _set_blobs(layer: Any, blobs: Any) -> None:
    before = layer.blobs
    _stock_blobs.__set__(layer, blobs)
    if twin := _owners.get(id(layer)):
        twin.follow(
            "a write to blobs",
            lambda: setattr(twin.net.getLayer(_counterpart(twin, layer.name, before)), "blobs", layer.blobs),
        )


_PLAIN = "addLayer addLayerToPrev connect enableFusion enableKVCache setInputShape setInputsNames"
EDITS = {
    **{name: _edit(name) for name in _PLAIN.split()},
    "setParam": _edit("setParam", "layer numParam blob", "layer"),
    "registerOutput": _edit("registerOutput", "outputName layerId outputPort", "layerId"),
    "getLayer": _layer_getter,
}


def patch() -> None:
    for kind in {_Layer, _stock_blobs.__objclass__}:  # from 5.1 on, a base class has them
        _native.make_mutable(kind)
        _native.forget_when_dropped(kind, [_owners])
        kind.blobs = property(_stock_blobs.__get__, _set_blobs)
