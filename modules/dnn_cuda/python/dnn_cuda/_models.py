"""dnn.Model and its kin call their Net from C++, out of our reach. So each has a twin too, on the twin of its Net."""

from collections.abc import Callable
from os import PathLike
from typing import Any

import cv2

from ._nets import backend_setter, for_private, target_setter
from ._patching import Function, methods_of, named, replace
from ._readers import MAJOR
from ._twin import Twin, private, stand_ins, twin_of, twins, watch

_Maker = Callable[[Function], Function]


def _net_for(first: Any = None, *more: Any, **keywords: Any) -> Any:
    given = named("model config", (first, *more) if first is not None else (), keywords)
    source = given.get("network", given.get("model"))
    return cv2.dnn.readNet(source, given.get("config", "")) if isinstance(source, str | PathLike) else source


def _constructor(kind: str) -> _Maker:
    def make(stock: Function) -> Function:
        def construct(model: Any, *arguments: Any, **keywords: Any) -> None:
            net = _net_for(*arguments, **keywords)
            if not isinstance(net, cv2.dnn.Net):
                return stock(model, *arguments, **keywords)  # type: ignore[no-any-return]
            twin = twins[id(model)] = twin_of(net)

            def make_stand_in() -> None:
                stand_in = stand_ins[id(model)] = getattr(private.dnn, kind)(twin.net)
                if MAJOR >= 5 and not twin.is_alone:  # it has another order
                    stand_in.setOutputNames(net.getUnconnectedOutLayersNames())

            if twin.is_alone:
                return make_stand_in()
            stock(model, net)
            twin.follow(kind, make_stand_in)

        return construct

    return make


def _setter(name: str) -> _Maker:
    def make(stock: Function) -> Function:
        def configure(model: Any, *arguments: Any, **keywords: Any) -> Any:
            twin = twin_of(model)
            if twin.is_alone:
                result = getattr(stand_ins[id(model)], name)(*arguments, **keywords)
            else:
                result = stock(model, *arguments, **keywords)
                if not name.startswith("enable"):  # those tune the CPU
                    twin.follow(name, lambda: getattr(stand_ins[id(model)], name)(*arguments, **keywords))
            return None if result is None else model  # a copy would have no twin

        return configure

    return make


def _chained(make: _Maker) -> _Maker:
    def make_chained(stock: Function) -> Function:
        choose = make(stock)

        def configure(model: Any, *arguments: Any, **keywords: Any) -> Any:
            choose(model, *arguments, **keywords)
            return model

        return configure

    return make_chained


def _routed(name: str, goes_to_twin: Callable[[Twin], bool]) -> _Maker:
    def make(stock: Function) -> Function:
        def call(model: Any, *arguments: Any, **keywords: Any) -> Any:
            if not goes_to_twin(twin_of(model)):
                return stock(model, *arguments, **keywords)
            known = {key: for_private(value) for key, value in keywords.items()}
            return getattr(stand_ins[id(model)], name)(*map(for_private, arguments), **known)

        return call

    return make


def _maker_for(name: str) -> _Maker:
    if name.startswith("setPreferable"):
        return _chained(backend_setter if name.endswith("Backend") else target_setter)
    if name.startswith(("set", "enable")):
        return _setter(name)
    return _routed(name, (lambda twin: twin.is_alone) if name.startswith("get") else Twin.takes_over)


def patch() -> None:
    for name, ours in vars(private.dnn).items():
        kind = getattr(cv2, f"dnn_{name}", None)
        if not (isinstance(ours, type) and issubclass(ours, private.dnn.Model) and kind):
            continue
        watch(kind)
        if "__init__" in vars(kind):
            replace(kind, "__init__", _constructor(name))
        for method in methods_of(kind):
            replace(kind, method, _maker_for(method))
