from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal

from . import _native
from ._options import Options, Shape
from ._twin import twin_of

if TYPE_CHECKING:
    import cv2

File = str | PathLike[str]
_DEFAULTS = Options()


@dataclass(frozen=True)
class BindingInfo:
    """An input or an output. Its shape has -1 where it varies; that of one which takes frames is the batch size."""

    name: str
    is_input: bool
    dtype: str
    shape: tuple[int, ...]
    min: tuple[int, ...]
    opt: tuple[int, ...]
    max: tuple[int, ...]
    takes_frames: bool


@dataclass(frozen=True)
class Report:
    """Where and how a model runs. `device` is negative if it is no GPU, and `kernels` has (node, kernel)."""

    device: int
    device_name: str
    precision: Literal["fp32", "tf32", "fp16", "int8"]
    kernels: list[tuple[str, str]]
    cpu_nodes: list[str]
    weight_bytes: int
    activation_bytes: int


class Engine:
    """A model that is planned for one GPU and a profile of shapes. Threads share it, and it can be pickled."""

    def __init__(self, model: "File | bytes | cv2.dnn.Net", options: Options = _DEFAULTS) -> None:
        """From an ONNX file or its bytes, or from any Net that was read after `install()`."""
        if isinstance(model, str | PathLike):
            self._adopt(_native.Engine.from_file(model, options))
        elif isinstance(model, bytes | bytearray | memoryview):
            self._adopt(_native.Engine.from_bytes(bytes(model), options))
        elif hasattr(model, "setPreferableBackend"):
            self._adopt(_native.make_engine(twin_of(model).faithful_net(), options))
        else:
            raise TypeError(f"a model is a path, bytes or a cv2.dnn.Net, not {type(model).__name__}")

    @classmethod
    def load(cls, file: File, device: int | None = None) -> "Engine":
        """Opens a saved engine, on any GPU."""
        return cls.__new__(cls)._adopt(_native.Engine.load(file, -1 if device is None else device))

    @classmethod
    def load_or_build(cls, file: File, model: File, options: Options = _DEFAULTS) -> "Engine":
        """Loads `file` if it was built from this model in this way. If not, builds the engine and saves it there."""
        return cls.__new__(cls)._adopt(_native.Engine.load_or_build(file, model, options))

    def save(self, file: File) -> None:
        self._engine.save(file)

    def supports(self, shapes: Mapping[str, Shape]) -> bool:
        """Whether these input shapes are within the profile, and the model can compute them."""
        return self._engine.supports(dict(shapes))

    def output_shapes(self, shapes: Mapping[str, Shape]) -> dict[str, tuple[int, ...]]:
        return {name: tuple(shape) for name, shape in self._engine.output_shapes(dict(shapes)).items()}

    def report(self) -> Report:
        return Report(*self._engine.report())

    def __getstate__(self) -> bytes:
        return self._engine.serialize()

    def __setstate__(self, content: bytes) -> None:
        self._adopt(_native.Engine.deserialize(content))

    def _adopt(self, engine: _native.Engine) -> "Engine":
        self._engine = engine
        bindings = [BindingInfo(*row) for row in engine.bindings()]
        self.inputs: Mapping[str, BindingInfo] = {one.name: one for one in bindings if one.is_input}
        self.outputs: Mapping[str, BindingInfo] = {one.name: one for one in bindings if not one.is_input}
        return self


def report(net: Any) -> Report:
    """Of the last forward on CUDA of a cv2.dnn.Net, or of a Model."""
    return Report(*_native.report_of(twin_of(net).faithful_net()))
