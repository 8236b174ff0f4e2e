"""How an Engine is planned, and what it takes and gives. The manual's page on Engine says what each field means."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import Literal

Shape = Sequence[int]
Channels = Literal["first", "last"]
PerChannel = float | Sequence[float]


@dataclass(frozen=True, kw_only=True)
class Format:
    """How a binding differs from the model's tensor. Its values become (value - mean) * scale."""

    dtype: str | None = None
    channels: Channels | None = None
    scale: PerChannel = 1
    mean: PerChannel = 0


@dataclass(frozen=True, kw_only=True)
class Preprocessing:
    """Makes an input from 8-bit frames of any size, as cv2.dnn.blobFromImages does."""

    input: str = ""
    fit: Literal["stretch", "crop", "letterbox"] = "stretch"
    swap_rb: bool = False
    scale: PerChannel = 1
    mean: PerChannel = 0
    border: tuple[float, float, float] = (0, 0, 0)


@dataclass(frozen=True, kw_only=True)
class BoxDecoding:
    """Gives "boxes", with rows of x, y, width, height, score and class, and their "counts"."""

    layout: Literal["yolov8", "yolov5", "darknet"] = "yolov8"
    score_threshold: float = 0.25
    nms_threshold: float = 0.45
    top_k: int = 0
    max_boxes: int = 300
    classes: int = 0
    outputs: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class Options:
    """Inputs go by name, or "" for the first. `shapes` has a shape for each, or (min, opt, max) and perhaps a step."""

    device: int | None = None
    precision: Literal["fp32", "tf32", "fp16", "int8"] = "fp32"
    tuning: Literal["off", "normal", "thorough"] = "normal"
    strict: bool = False
    workspace_limit: int | None = None
    memory_limit: int | None = None
    loop_limit: int | None = None
    shapes: Mapping[str, Shape | Sequence[Shape]] = field(default_factory=dict)
    calibration: str | PathLike[str] | None = None
    model_channels: Channels = "first"
    outputs: Sequence[str] = ()
    formats: Mapping[str, Format] = field(default_factory=dict)
    frames: Preprocessing | None = None
    boxes: BoxDecoding | None = None
