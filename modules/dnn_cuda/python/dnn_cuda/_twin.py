"""Each of the user's Nets has a twin in the private OpenCV. It gets the same edits, and runs in its place on CUDA."""

from collections.abc import Callable
from typing import Any

from . import _native

private: Any = _native.opencv
BACKEND_DEFAULT, BACKEND_OPENCV, BACKEND_CUDA = 0, 3, 5
TARGET_CPU, CUDA_TARGETS = 0, (6, 7)

_reported: set[str] = set()


def report_cpu_use(cause: str, subject: str = "this Net") -> None:
    if _native.is_strict():
        raise private.error(f"dnn_cuda: {cause}, and DNN_CUDA_STRICT forbids the CPU")
    if cause not in _reported:
        _reported.add(cause)
        _native.warn(f"{cause}; {subject} runs on the CPU")


def cpu_backend_for(backend: int) -> int:
    """The user's OpenCV never sees the CUDA ids: newer versions assert on them."""
    return BACKEND_OPENCV if backend == BACKEND_CUDA else backend


def cpu_target_for(target: int) -> int:
    return TARGET_CPU if target in CUDA_TARGETS else target


class Twin:
    def __init__(self, net: Any = None, *, obstacle: str | None = None, is_alone: bool = False) -> None:
        self.net = private.dnn.Net() if net is None else net
        self.obstacle = obstacle
        """Why it can't stand for the user's Net."""
        self.is_alone = is_alone
        """The user's OpenCV can't read the model, so its Net is an empty shell."""
        self.wants_cuda = _native.wants_cuda(self.net)
        self.has_run = False
        """On CUDA. Inputs then come here alone."""
        self.has_newer_inputs = False
        self.default_outputs = [""]
        self._gpu_is_checked = False

    def set_backend(self, backend: int) -> None:
        self.net.setPreferableBackend(backend if backend in (BACKEND_DEFAULT, BACKEND_CUDA) else BACKEND_OPENCV)
        self.wants_cuda = _native.wants_cuda(self.net)

    def set_target(self, target: int) -> None:
        self.net.setPreferableTarget(target if target in CUDA_TARGETS else TARGET_CPU)
        self.wants_cuda = _native.wants_cuda(self.net)

    def follow(self, what: str, edit: Callable[[], object]) -> None:
        """Repeats what the user's Net has taken. If it fails here, that Net runs on the CPU, and so loses no edit."""
        try:
            edit()
        except (private.error, AttributeError, LookupError, TypeError) as error:
            self.obstacle = self.obstacle or f"{what} can't be followed: {str(error).strip()}"

    def takes_over(self) -> bool:
        """Whether it runs the next forward."""
        if self.is_alone or not self.wants_cuda:
            return self.is_alone
        if not self._gpu_is_checked:
            if reason := _native.why_no_gpu():
                self.obstacle = f"there is no usable GPU: {reason}"
            self._gpu_is_checked = True
        if self.obstacle:
            report_cpu_use(self.obstacle)
        return not self.obstacle

    def faithful_net(self) -> Any:
        if self.obstacle:
            raise _native.Error(self.obstacle)
        return self.net


twins: dict[int, Twin] = {}
"""By the id of a Net or a Model. An entry goes with that."""
stand_ins: dict[int, Any] = {}
"""Likewise, the private OpenCV's Model for each of the user's."""
_watched_types: list[type] = []


def watch(kind: type) -> None:
    _native.make_mutable(kind)
    _native.forget_when_dropped(kind, [twins, stand_ins])
    _watched_types.append(kind)


def twin_of(owner: object) -> Twin:
    if twin := twins.get(id(owner)):
        return twin
    twin = Twin(obstacle="the Net was made before dnn_cuda.install(), or by a function that it does not reach")
    if isinstance(owner, tuple(_watched_types)):
        twins[id(owner)] = twin
    return twin
