import os
import subprocess
from pathlib import Path

import numpy as np
import onnx.parser
import pytest

BUILD = Path(os.environ.get("DNN_CUDA_BUILD", Path(__file__).parents[2] / "build"))


@pytest.fixture(scope="session")
def build():
    return BUILD


@pytest.fixture(scope="session")
def tool():
    def call(*arguments):
        return subprocess.run([BUILD / "bin/dnn-cuda", *arguments], capture_output=True, text=True, check=False)

    return call


@pytest.fixture
def save(tmp_path):
    def write(graph):
        onnx.save(onnx.parser.parse_model('<ir_version: 8, opset_import: ["": 17]>' + graph), tmp_path / "a model.onnx")
        return tmp_path / "a model.onnx"

    return write


@pytest.fixture
def negation(save):
    return save("g (float[N, 3] x) => (float[N, 3] y, int64[2] s) { y = Neg(x) s = Shape(x) }")


@pytest.fixture(params=["evaluator", "gpu"])
def anywhere(request, has_gpu, monkeypatch):
    """What would run on the GPU does, or runs on the evaluator."""
    if request.param == "gpu" and not has_gpu:
        pytest.skip("needs a GPU")
    monkeypatch.setenv("DNN_CUDA_FORCE", "" if request.param == "gpu" else "reference")


@pytest.fixture(scope="session")
def has_gpu():
    found = Path("/dev/nvidiactl").exists()
    assert found or "DNN_CUDA_REQUIRE_GPU" not in os.environ, "there is no GPU"
    return found


@pytest.fixture(params=["reference", "fp32", "fp16"])
def target(request, has_gpu):
    if request.param != "reference" and not has_gpu:
        pytest.skip("needs a GPU")
    return request.param


@pytest.fixture
def run_model(tool, tmp_path):
    def run(model, inputs, target="reference"):
        arguments = []
        for index, (name, value) in enumerate(inputs.items()):
            np.save(tmp_path / f"input {index}.npy", value)
            arguments += ["--input", f"{name}={tmp_path}/input {index}.npy"]
        result = tool("run", model, "--target", target, "--output", tmp_path / "résultats", *arguments)
        assert (result.returncode, result.stderr) == (0, "")
        return [np.load(tmp_path / f"résultats/{index}.npy") for index in range(len(result.stdout.splitlines()))]

    return run


@pytest.fixture(scope="session")
def shared_models():
    if "DNN_CUDA_TEST_DATA" not in os.environ:
        pytest.skip("DNN_CUDA_TEST_DATA is not set")
    return Path(os.environ["DNN_CUDA_TEST_DATA"])
