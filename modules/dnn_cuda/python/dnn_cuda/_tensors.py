"""The libraries whose tensors a Context makes, and whose current stream it works on. None is imported here."""

import sys
from collections.abc import Callable
from functools import cache, lru_cache
from operator import attrgetter, methodcaller
from typing import Any, Protocol

_CUDA_MEMORY = (2, 13)  # DLPack's kDLCUDA and kDLCUDAManaged
LEGACY_STREAM = 1

Allocator = Callable[[str, list[int]], tuple[Any, int]]
"""From a type and a shape to a tensor and its address. The engine's device is the current one meanwhile."""


class Library(Protocol):
    """These run in every forward, so where they can be, they are the library's own functions."""

    device_of: Callable[[Any], int]
    """Negative on the host."""
    stream_on: Callable[[int], int]
    export: Callable[[Any], object]
    """As DLPack, without ordering any stream."""
    allocate: Allocator


class Torch:
    def __init__(self) -> None:
        torch = sys.modules["torch"]
        self.device_of = torch.Tensor.get_device
        # What Triton's launcher calls; torch.cuda.current_stream takes several microseconds. A CPU build has none.
        self.stream_on: Any = getattr(torch._C, "_cuda_getCurrentRawStream", None)
        self.export = torch.to_dlpack
        self.from_numpy = torch.from_numpy
        # What compiled PyTorch calls, for the same reason.
        empty: Any = getattr(torch._C._dynamo.guards, "_empty_strided_cuda", None)

        @lru_cache(maxsize=256)
        def arguments_for(dtype: str, *shape: int) -> tuple[object, ...]:
            return shape, torch.empty(shape, device="meta").stride(), getattr(torch, dtype)

        def allocate(dtype: str, shape: list[int]) -> tuple[Any, int]:
            tensor = empty(*arguments_for(dtype, *shape))
            return tensor, tensor.data_ptr()

        self.allocate: Allocator = allocate


class CuPy:
    def __init__(self) -> None:
        cupy = sys.modules["cupy"]

        def allocate(dtype: str, shape: list[int]) -> tuple[Any, int]:
            tensor = cupy.ndarray(shape, dtype)
            return tensor, tensor.data.ptr

        self.device_of: Any = attrgetter("data.device_id")
        self.stream_on: Any = lambda device: cupy.cuda.get_current_stream(device).ptr
        self.export: Any = methodcaller("__dlpack__", stream=-1)
        self.allocate: Allocator = allocate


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
