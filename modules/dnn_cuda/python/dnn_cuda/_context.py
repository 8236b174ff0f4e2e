from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from . import _native
from ._engine import Engine
from ._tensors import LEGACY_STREAM, Library, Torch, is_on_gpu, library_of

_CONVERTIBLE = (np.ndarray, np.generic, list, int, float)


class _Run:
    """Where the tensors of one run lie. The first of PyTorch's or CuPy's on a GPU chooses the stream."""

    __slots__ = ("library", "stream", "torch", "waits")

    def __init__(self) -> None:
        self.library: Library | None = None
        self.stream: int | None = None
        self.waits = False
        self.torch: Torch | None = None  # if it has a tensor on the host

    def export(self, tensor: Any) -> object:
        if type(tensor) is np.ndarray:
            self.waits = True
            return tensor
        library = library_of(type(tensor))  # type: ignore[arg-type]
        if library and (device := library.device_of(tensor)) >= 0:
            if self.stream is None:
                self.library, self.stream = library, library.stream_on(device)
            if library is self.library:
                return library.export(tensor)
        # Its owner knows nothing of our stream, and may free it as soon as we return.
        self.waits = True
        if is_on_gpu(tensor):
            self.stream = self.stream or LEGACY_STREAM
            return tensor.__dlpack__(stream=self.stream)
        if isinstance(library, Torch):
            self.torch = library
            return library.export(tensor)
        return tensor


class Context:
    """The activations for runs of an Engine. Make one for each thread or stream: those that share one take turns."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self._context = _native.Context(engine._engine)
        self._inputs = {"": next(iter(engine.inputs.values()), None), **engine.inputs}
        self._dtypes = {
            name: np.dtype(info.dtype)
            for name, info in self._inputs.items()
            if info and info.dtype != "bfloat16" and not info.takes_frames
        }

    def run(
        self,
        inputs: Any,
        outputs: Mapping[str, Any] | None = None,
        *,
        pixel_format: Literal["bgr", "rgb", "grey", "nv12"] | None = None,
    ) -> dict[str, Any]:
        """Runs the model on one input or a dict of them, and gives its outputs by name, in the model's order.

        With PyTorch's or CuPy's tensors on the GPU, it works on that library's current stream, returns at once, and
        gives such tensors. With others it waits. `outputs` has those that are to be written in place.
        """
        run = _Run()
        exported: dict[str, object] = {}
        for name, value in inputs.items() if hasattr(inputs, "items") else (("", inputs),):
            dtype = self._dtypes.get(name)
            if dtype is not None and isinstance(value, _CONVERTIBLE):
                value = _conformed(value, dtype, name)
            elif dtype is None and (info := self._inputs.get(name)) and info.takes_frames:
                exported[name] = [run.export(frame) for frame in _frames_of(value)]
                continue
            exported[name] = run.export(value)
        places = {name: run.export(value) for name, value in outputs.items()} if outputs else {}

        allocate = run.library.allocate if run.library else None
        results = self._context.run(exported, places, pixel_format, run.stream, allocate, run.waits or not allocate)
        if outputs or (run.torch and not allocate):
            for name, result in results.items():
                if outputs and name in outputs:
                    results[name] = _filled_part(outputs[name], result)
                elif run.torch and not allocate:
                    results[name] = run.torch.from_numpy(result)
        return results

    def take_overflow(self) -> bool:
        """Waits, and says whether a value exceeded FP16 since the last call, in a run that did not wait."""
        return self._context.take_overflow()


def _conformed(value: Any, dtype: np.dtype[Any], name: str) -> Any:
    array = np.asarray(value, order="C")
    if array.dtype == dtype:
        return array
    if not np.can_cast(array.dtype, dtype, "same_kind"):
        raise _native.Error(f"the input '{name}' is {array.dtype}, but must be {dtype}")
    converted = array.astype(dtype)
    if dtype.kind != "f" and not np.array_equal(converted, array):
        raise _native.Error(f"the input '{name}' has values that {dtype} can't hold")
    return converted


def _frames_of(value: Any) -> Any:
    return value if isinstance(value, list | tuple) or getattr(value, "ndim", 0) == 4 else (value,)


def _filled_part(room: Any, shape: tuple[int, ...]) -> Any:
    return room if room.shape == shape else room.reshape(-1)[: int(np.prod(shape))].reshape(shape)
