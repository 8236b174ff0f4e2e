import json

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper, numpy_helper
from onnxruntime import quantization
from onnxruntime.quantization import QuantFormat, QuantType
from PIL import Image
from skimage import data, transform

MEAN, DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


def layer(folder, op, input_shape, weight_shape, **attributes):
    random = np.random.default_rng(1)
    channels = weight_shape[-1] if op == "MatMul" else weight_shape[0]
    constants = {"w": random.normal(size=weight_shape), "b": random.normal(size=channels)}
    inputs = ["x", "w"] if op == "MatMul" else ["x", "w", "b"]
    graph = helper.make_graph(
        [helper.make_node(op, inputs, ["y"], "layer", **attributes)],
        "g",
        [helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, input_shape)],
        [helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, [None] * len(input_shape))],
        [numpy_helper.from_array(constants[name].astype("f4"), name) for name in inputs[1:]],
    )
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), folder / "float.onnx"
    )
    return folder / "float.onnx", random.normal(0.5, size=input_shape).astype("f4")


class Samples(quantization.CalibrationDataReader):
    def __init__(self, *samples):
        self.samples = iter(samples)

    def get_next(self):
        return next(self.samples, None)


@pytest.mark.parametrize("form", [QuantFormat.QDQ, QuantFormat.QOperator])
@pytest.mark.parametrize("activations", [QuantType.QInt8, QuantType.QUInt8])
@pytest.mark.parametrize(
    ("op", "input_shape", "weight_shape", "attributes"),
    [("Conv", [2, 32, 9, 11], [24, 32, 3, 3], {"pads": [1] * 4}), ("MatMul", [2, 37, 80], [80, 40], {})],
)
def test_a_quantised_layer_is_within_a_step_of_onnxruntime(
    tool, run_model, tmp_path, target, form, activations, op, input_shape, weight_shape, attributes
):
    model, x = layer(tmp_path, op, input_shape, weight_shape, **attributes)
    file = tmp_path / "int8.onnx"
    # Its own sums saturate on older CPUs, unless the weights have 7 bits or it computes in floats.
    how = {"per_channel": True, "activation_type": activations, "reduce_range": form == QuantFormat.QOperator}
    quantization.quantize_static(model, file, Samples({"x": x}), form, **how)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    (expected,) = onnxruntime.InferenceSession(file, options).run(None, {"x": x})
    (actual,) = run_model(file, {"x": x}, target)
    steps = np.abs(actual - expected) / np.diff(np.unique(expected)).min()
    assert steps.max() < 1.01
    assert steps.mean() < 0.01
    assert "2 steps" in tool("inspect", file, "--picture", tmp_path / "plan.dot").stdout


def photographs(*names):
    return [transform.resize(getattr(data, name)(), (224, 224), preserve_range=True).astype("u1") for name in names]


@pytest.mark.parametrize("method", ["entropy", "min-max"])
def test_resnet18_keeps_its_logits_on_photographs_that_it_did_not_see(tool, build, tmp_path, anywhere, method):
    model = build / "demo/resnet18.onnx"
    if not model.exists():
        pytest.skip("'./run demo' fetches the model")
    (tmp_path / "photos/more").mkdir(parents=True)
    seen = photographs("astronaut", "rocket", "immunohistochemistry", "camera", "coins")
    for name, picture in zip(["a.png", "b.JPG", "c.bmp", "more/d.jpeg", "more/é.png"], seen, strict=True):
        Image.fromarray(picture).save(tmp_path / "photos" / name)
    (tmp_path / "photos/._a.png").write_text("what macOS leaves beside a file")
    blob = [
        "--swap-rb",
        "--mean",
        str((MEAN * 255).tolist()),
        "--scale",
        ",".join(f"1/{one}" for one in DEVIATION * 255),
    ]
    made = tool("calibrate", model, tmp_path / "photos", "--output", tmp_path / "table", "--method", method, *blob)
    assert "from 5 images" in made.stdout, made.stderr
    assert json.loads((tmp_path / "table").read_text())["version"] == 1

    unseen = ((np.stack(photographs("chelsea", "coffee")) / 255 - MEAN) / DEVIATION).transpose(0, 3, 1, 2).astype("f4")
    np.save(tmp_path / "x.npy", unseen)
    ran = tool("run", model, "--calibration", tmp_path / "table", "--input", tmp_path / "x.npy", "--output", tmp_path)
    assert ran.stderr == ""
    session = onnxruntime.InferenceSession(model)
    for picture, actual in zip(unseen, np.load(tmp_path / "0.npy"), strict=True):
        expected = session.run(None, {"image": picture[None]})[0][0]
        cosine = actual @ expected / np.linalg.norm(actual) / np.linalg.norm(expected)
        print(f"{method}: {cosine:.5f}")
        assert 0.99 <= cosine < 0.999999
