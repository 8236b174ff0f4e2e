"""Real exports through cv::dnn::Net, against ONNX Runtime: on the GPU if there is one, or else on the evaluator."""

import importlib.util
import os
import subprocess
from pathlib import Path

import networks
import numpy as np
import onnxruntime
import pytest
import torch
from skimage import data, transform

BUILD = Path(os.environ.get("DNN_CUDA_BUILD", Path(__file__).parents[2] / "build"))
ERROR_LIMITS = {"fp32": 1e-5, "fp16": 4e-3}


def run_net(model, target, inputs, output_names, folder):
    for index, value in enumerate(inputs.values()):
        np.save(folder / f"input{index}.npy", value)
    forced = "" if Path("/dev/nvidiactl").exists() or "DNN_CUDA_REQUIRE_GPU" in os.environ else "reference"
    environment = os.environ | {"DNN_CUDA_STRICT": "1", "DNN_CUDA_FORCE": forced}
    command = [BUILD / "bin/run_net", model, target, folder, *inputs, "--", *output_names]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    assert "dnn_cuda: warning" not in result.stderr
    return [np.load(folder / f"output{index}.npy") for index in range(len(output_names))]


def share_of_rows_found(actual, expected, limit):
    """Close scores may swap places, and a row at the edge of a selection may give way to another."""
    actual, expected = actual.reshape(-1, expected.shape[-1]), expected.reshape(-1, expected.shape[-1])
    scale = np.abs(expected).max(0) + 1e-6
    return np.mean([(np.abs(actual - row) / scale).max(1).min() <= 10 * limit for row in expected])


def assert_agrees(model, inputs, folder, selects=False):
    session = onnxruntime.InferenceSession(model)
    inputs = dict(zip([info.name for info in session.get_inputs()], inputs, strict=True))
    expected = session.run(None, inputs)
    for target, limit in ERROR_LIMITS.items():
        outputs = run_net(model, target, inputs, [info.name for info in session.get_outputs()], folder)
        for actual, wanted in zip(outputs, expected, strict=True):
            assert np.linalg.norm(wanted) > 0
            if selects:
                found = share_of_rows_found(actual, wanted, limit)
                print(f"{target}: found {found:.1%} of {wanted.shape}")
                assert found >= (0.99 if target == "fp32" else 0.9), target
            else:
                assert actual.shape == wanted.shape
                error = np.linalg.norm(actual - wanted) / np.linalg.norm(wanted)
                print(f"{target}: error {error:.1e} in {wanted.shape}")
                assert error <= limit, target


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("free", [False, True], ids=["static", "free"])
@pytest.mark.parametrize("exporter", ["torchscript", "dynamo"])
@pytest.mark.parametrize("name", networks.NETWORKS)
def test_a_pytorch_export_agrees(name, exporter, free, tmp_path):
    network = networks.NETWORKS[name]
    path = BUILD / "exports" / f"{name}-{exporter}-{'free' if free else 'static'}.onnx"
    path.parent.mkdir(exist_ok=True)
    try:
        if not path.exists():
            networks.export(network, path, exporter, free)
        torch.manual_seed(1)
        inputs = [value.numpy() for value in network.inputs(network.other_shape if free else network.shape)]
        onnxruntime.InferenceSession(path).run(None, {f"input{index}": value for index, value in enumerate(inputs)})
    except ImportError:
        raise
    except Exception as error:
        pytest.skip(f"PyTorch makes no export that ONNX Runtime runs: {str(error)[:200]!r}")
    assert_agrees(path, inputs, tmp_path, network.selects)


@pytest.mark.parametrize(("stage", "size"), [("det", (192, 384)), ("cls", (48, 192)), ("rec", (48, 448))])
def test_pp_ocr_agrees(stage, size, tmp_path):
    (model,) = Path(importlib.util.find_spec("rapidocr").origin).parent.glob(f"models/*{stage}*.onnx")
    picture = data.page() if stage == "det" else data.page()[8:38, :300]
    blob = np.tile(transform.resize(picture, size) * 2 - 1, (1, 3, 1, 1)).astype("f4")
    assert_agrees(model, [blob], tmp_path)
