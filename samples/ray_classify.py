"""Classifies a folder of pictures on a Ray cluster, with one Engine in each actor, and writes CSV files."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import ray

import dnn_cuda

IMAGENET = dnn_cuda.Preprocessing(
    fit="crop", swap_rb=True, mean=(123.675, 116.28, 103.53), scale=(1 / 58.395, 1 / 57.12, 1 / 57.375)
)


class Classifier:
    def __init__(self, model: Any, size: int, batch: int) -> None:
        one, full = (1, 3, size, size), (batch, 3, size, size)
        options = dnn_cuda.Options(precision="fp16", shapes={"": (one, full, full)}, frames=IMAGENET)
        self.context = dnn_cuda.Context(dnn_cuda.Engine(ray.get(model), options))

    def __call__(self, rows: dict[str, Any]) -> dict[str, Any]:
        # They may have any size: the GPU resizes them.
        pictures = [np.ascontiguousarray(picture) for picture in rows["image"]]
        scores, *_ = self.context.run(pictures, pixel_format="rgb").values()
        return {"path": rows["path"], "class": scores.argmax(1), "score": scores.max(1)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="an ImageNet classifier in ONNX")
    parser.add_argument("pictures", help="a folder that every machine can read")
    parser.add_argument("output", help="a folder that every machine can write")
    parser.add_argument("--size", type=int, default=224)
    parser.add_argument("--batch", type=int, default=32)
    parser.add_argument("--actors", type=int, default=1)
    parser.add_argument("--gpus-per-actor", type=float, default=1)
    arguments = parser.parse_args()

    ray.init()
    # The model travels as bytes, so this machine needs no GPU, and the others need no copy of the file.
    model = ray.put(arguments.model.read_bytes())
    ray.data.read_images(arguments.pictures, mode="RGB", include_paths=True).map_batches(
        Classifier,
        fn_constructor_args=(model, arguments.size, arguments.batch),
        batch_size=arguments.batch,
        compute=ray.data.ActorPoolStrategy(size=arguments.actors),
        num_cpus=0.25,
        num_gpus=arguments.gpus_per_actor,
    ).write_csv(arguments.output)


if __name__ == "__main__":
    main()
