"""The package dnn_cuda, beside whichever cv2 is installed."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx.parser
import pytest

import dnn_cuda

HAS_GPU = Path("/dev/nvidiactl").exists()
assert HAS_GPU or "DNN_CUDA_REQUIRE_GPU" not in os.environ, "there is no GPU"


@pytest.fixture(scope="session")
def cv2():
    dnn_cuda.install()
    return sys.modules["cv2"]


@pytest.fixture
def gpu():
    if not HAS_GPU:
        pytest.skip("needs a GPU")


@pytest.fixture(params=["reference", "gpu"])
def executor(request, monkeypatch):
    """Call it before whatever is to run here is made. On the evaluator, every Net does so from then on."""
    if request.param == "gpu":
        request.getfixturevalue("gpu")

    def start():
        monkeypatch.setenv("DNN_CUDA_FORCE", "" if request.param == "gpu" else "reference")
        monkeypatch.setenv("DNN_CUDA_STRICT", "1")

    return start


@pytest.fixture
def on_cuda(cv2, executor):
    def make(read):
        executor()
        made = read()
        made.setPreferableBackend(cv2.dnn.DNN_BACKEND_CUDA)
        made.setPreferableTarget(cv2.dnn.DNN_TARGET_CUDA)
        return made

    return make


@pytest.fixture
def save(tmp_path):
    def write(graph, name="modèle 1.onnx"):
        header = '<ir_version: 8, opset_import: ["": 13, "mine": 1]>'
        (tmp_path / name).write_bytes(onnx.parser.parse_model(header + graph).SerializeToString())
        return str(tmp_path / name)

    return write


@pytest.fixture
def scaling(save):
    """Triples its input."""
    return save("""g (float[1, 1, 2, 2] x) => (float[1, 1, 2, 2] y) <float[1, 1, 1, 1] w = {3}> {
        y = Conv<kernel_shape = [1, 1]>(x, w) }""")


@pytest.fixture(scope="session")
def shared():
    if "DNN_CUDA_TEST_DATA" not in os.environ:
        pytest.skip("DNN_CUDA_TEST_DATA is not set")
    return lambda name: str(Path(os.environ["DNN_CUDA_TEST_DATA"], name))


@pytest.fixture(scope="session")
def photograph():
    default = Path(__file__).parents[2] / "build/astronaut.npy"
    return np.load(os.environ.get("DNN_CUDA_TEST_PICTURE", default))[..., ::-1].copy()


@pytest.fixture
def python(tmp_path):
    """Runs a script in a process of its own."""

    def run(script, *arguments, options=("-m", "dnn_cuda"), **environment):
        (tmp_path / "a script.py").write_text(script)
        command = [sys.executable, *options, tmp_path / "a script.py", *arguments]
        return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, check=False)

    return run
