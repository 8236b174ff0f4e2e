"""The libraries whose tensors a Context makes, and whose current stream it works on. None is imported here."""

import sys
from functools import cache, partial
from typing import Any, Protocol

_CUDA_MEMORY = (2, 13)  # DLPack's kDLCUDA and kDLCUDAManaged
LEGACY_STREAM = 1


class Library(Protocol):
    def device_of(self, tensor: Any) -> int | None:
        """None on the host."""

    def stream_on(self, device: int) -> int: ...

    def export(self, tensor: Any) -> object:
        """As DLPack, without ordering any stream."""

    def allocate(self, device: int, dtype: str, shape: list[int]) -> tuple[Any, int]:
        """A tensor, and its address."""


class Torch:
    def __init__(self) -> None:
        self._torch = sys.modules["torch"]
        self._device = cache(partial(self._torch.device, "cuda"))
        self.from_numpy = self._torch.from_numpy

    def device_of(self, tensor: Any) -> int | None:
        return tensor.get_device() if tensor.is_cuda else None

    def stream_on(self, device: int) -> int:
        # What Triton's launcher calls; torch.cuda.current_stream takes several microseconds.
        return int(self._torch._C._cuda_getCurrentRawStream(device))

    def export(self, tensor: Any) -> object:
        return self._torch.to_dlpack(tensor)

    def allocate(self, device: int, dtype: str, shape: list[int]) -> tuple[Any, int]:
        tensor = self._torch.empty(shape, dtype=getattr(self._torch, dtype), device=self._device(device))
        return tensor, tensor.data_ptr()


class CuPy:
    def __init__(self) -> None:
        self._cupy = sys.modules["cupy"]

    def device_of(self, tensor: Any) -> int | None:
        return int(tensor.data.device_id)

    def stream_on(self, device: int) -> int:
        return int(self._cupy.cuda.get_current_stream(device).ptr)

    def export(self, tensor: Any) -> object:
        return tensor.__dlpack__(stream=-1)

    def allocate(self, device: int, dtype: str, shape: list[int]) -> tuple[Any, int]:
        tensor = self._cupy.empty(shape, dtype)  # the engine's device is the current one meanwhile
        return tensor, tensor.data.ptr


@cache
def library_of(kind: type) -> Library | None:
    homes = {base.__module__.partition(".")[0] for base in kind.__mro__}
    return _one_of(Torch) if "torch" in homes else _one_of(CuPy) if "cupy" in homes else None


@cache
def _one_of(library: type[Torch | CuPy]) -> Library:
    return library()


def is_on_gpu(tensor: Any) -> bool:
    """Of any library that speaks DLPack."""
    return hasattr(tensor, "__dlpack_device__") and tensor.__dlpack_device__()[0] in _CUDA_MEMORY
