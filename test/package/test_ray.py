import csv
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

SAMPLE = Path(__file__).parents[2] / "samples/ray_classify.py"


def test_the_sample_classifies_a_folder_on_a_local_cluster(executor, save, tmp_path):
    pytest.importorskip("ray")
    executor()
    (tmp_path / "photos").mkdir()
    for number in range(11):
        picture = np.zeros((20 + number, 30, 3), "u1")
        picture[..., number % 3] = 255
        Image.fromarray(picture).save(tmp_path / f"photos/{number}.png")
    model = save("g (float[N, 3, 8, 8] x) => (float[N, 3] y) { p = GlobalAveragePool(x) y = Flatten(p) }")
    gpus = "0" if os.environ["DNN_CUDA_FORCE"] else "0.5"
    command = [sys.executable, SAMPLE, model, tmp_path / "photos", tmp_path / "classes", "--size", "8", "--batch", "4"]
    subprocess.run(
        [*command, "--actors", "2", "--gpus-per-actor", gpus],
        env=os.environ | {"RAY_ADDRESS": "local", "RAY_USAGE_STATS_ENABLED": "0"},
        check=True,
        timeout=240,
    )
    rows = [row for file in (tmp_path / "classes").iterdir() for row in csv.DictReader(file.read_text().splitlines())]
    assert sorted((int(Path(row["path"]).stem), int(row["class"])) for row in rows) == [(n, n % 3) for n in range(11)]
