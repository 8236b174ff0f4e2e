import subprocess

import numpy as np
import onnxruntime
import pytest
from skimage import data, transform

ERROR_LIMITS = {"reference": 1e-5, "fp32": 1e-5, "fp16": 4e-3}


def blob_of(image, size):
    return transform.resize(image, size).transpose(2, 0, 1)[None].astype("f4")


def assert_agrees_with_onnxruntime(run_model, model, blob, target, levels=1):
    """A detector gives each kind of result in several levels, and each kind counts on its own."""
    session = onnxruntime.InferenceSession(model)
    inputs = {session.get_inputs()[0].name: blob}
    outputs = run_model(model, inputs, target)
    references = session.run(None, inputs)
    assert [output.shape for output in outputs] == [reference.shape for reference in references]
    for first in range(0, len(outputs), levels):
        actual, expected = (np.concatenate(arrays[first : first + levels], None) for arrays in (outputs, references))
        assert np.linalg.norm(actual - expected) <= ERROR_LIMITS[target] * np.linalg.norm(expected)
    return outputs


@pytest.fixture
def demo(build):
    if not (build / "demo").exists():
        pytest.skip("'./run demo' fetches the model")
    return build / "demo"


def test_resnet18_names_the_cat(run_model, demo, target):
    blob = (blob_of(data.chelsea(), (224, 224)) - 0.45) / 0.225
    (logits,) = assert_agrees_with_onnxruntime(run_model, demo / "resnet18.onnx", blob, target)
    assert "cat" in (demo / "labels.txt").read_text().splitlines()[logits.argmax()]


def test_the_demo_answers_on_every_backend(build, demo, has_gpu):
    files = [demo / name for name in ("resnet18.onnx", "labels.txt", "photograph.png")]
    report = subprocess.check_output([build / "bin/classify", *files], text=True)
    assert report.count(" cat") == (3 if has_gpu else 1)
    assert ("no usable GPU" in report) != has_gpu


@pytest.mark.parametrize(("name", "size"), [("yunet_n_640_640", (640, 640)), ("yunet_n_dynamic", (224, 352))])
def test_yunet_finds_the_face(run_model, shared_models, target, name, size):
    blob = blob_of(data.astronaut()[..., ::-1], size) * 255
    outputs = assert_agrees_with_onnxruntime(run_model, shared_models / f"{name}.onnx", blob, target, levels=3)
    assert max((outputs[level] * outputs[3 + level]).max() for level in range(3)) > 0.6
