"""The file format, as the onnx package writes it."""

import os
import subprocess

import numpy as np
import onnx
import onnx.parser
import pytest
from onnx import TensorProto, helper, numpy_helper

X = np.array([1, -2, 3], "f4")


def parse(text, opset=17):
    return onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["": {opset}, "local": 1]>' + text)


def weighted():
    model = parse("g (float[3] x) => (float[3] y) { y = Mul(x, w) }")
    model.graph.initializer.append(numpy_helper.from_array(X, "w"))
    return model


@pytest.fixture
def run(run_model, tmp_path):
    def save_and_run(model, **options):
        onnx.save(model, tmp_path / "modèle.onnx", **options)
        return run_model(tmp_path / "modèle.onnx", {"x": X})[0].tolist()

    return save_and_run


@pytest.fixture
def refusal(tool, tmp_path):
    def inspect(model):
        (tmp_path / "inner").mkdir(exist_ok=True)
        (tmp_path / "inner/model.onnx").write_bytes(model.SerializeToString())
        result = tool("inspect", tmp_path / "inner/model.onnx")
        assert result.returncode == 1
        assert "model.onnx" in result.stderr
        return result.stderr

    return inspect


def test_external_data(run):
    assert run(weighted(), save_as_external_data=True, location="poids é.data", size_threshold=0) == [1, 4, 9]


@pytest.mark.parametrize("location", ["../secret", "link", "{folder}/secret", "../inner2/secret"])
def test_external_data_stays_in_the_models_folder(refusal, tmp_path, location):
    for folder in ("inner", "inner2"):
        (tmp_path / folder).mkdir()
    for name in ("secret", "inner2/secret"):
        (tmp_path / name).write_bytes(X.tobytes())
    (tmp_path / "inner/link").symlink_to(tmp_path / "secret")
    model = weighted()
    onnx.external_data_helper.set_external_data(model.graph.initializer[0], location.format(folder=tmp_path))
    assert "outside the model's folder" in refusal(model)


def test_missing_and_short_external_data(refusal, tmp_path):
    model = weighted()
    onnx.external_data_helper.set_external_data(model.graph.initializer[0], "weights.data")
    assert "weights.data" in refusal(model)
    (tmp_path / "inner/weights.data").write_bytes(b"123")
    assert "'weights.data' is cut off" in refusal(model)


def test_an_initializer_listed_as_an_input(run):
    model = weighted()
    model.graph.input.insert(0, helper.make_tensor_value_info("w", TensorProto.FLOAT, [3]))
    assert run(model) == [1, 4, 9]


def test_a_sparse_initializer(run):
    model = parse("g (float[3] x) => (float[3] y) { y = Mul(x, w) }")
    values, indices = numpy_helper.from_array(X[:2], "w"), numpy_helper.from_array(np.array([0, 2]))
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, [3]))
    assert run(model) == [1, 0, -6]


@pytest.mark.parametrize(
    "kind", ["FLOAT16", "BFLOAT16", "DOUBLE", "INT8", "INT16", "INT32", "INT64", "UINT8", "UINT16", "UINT32", "UINT64"]
)
def test_values_in_typed_fields(run, kind):
    model = parse("g (float[3] x) => (float[3] y) { v = Add(w, w) y = CastLike(v, x) }")
    model.graph.initializer.append(helper.make_tensor("w", getattr(TensorProto, kind), [3], [0, 7, 60]))
    assert run(model) == [0, 14, 120]


def test_local_functions_nest_and_pass_attributes(run):
    model = parse("""
        g (float[3] x) => (float[3] y) { t = local.Twice<slope=0.5>(x) y = local.Leaky(t) }
        <domain: "local", opset_import: ["": 17]>
        Leaky<slope: float = 4.0>(a) => (b) { b = LeakyRelu<alpha: float = @slope>(a) }
        <domain: "local", opset_import: ["": 17, "local": 1]>
        Twice<slope>(a) => (b) { t = local.Leaky<slope: float = @slope>(a) b = local.Leaky<slope: float = @slope>(t) }
    """)
    assert run(model) == [1, -2, 3]
    model.graph.node[0].attribute[0].f = 2
    assert run(model) == [1, -32, 3]


def test_unsorted_nodes(run):
    assert run(parse("g (float[3] x) => (float[3] y) { y = Relu(t) t = Neg(x) }")) == [0, 2, 0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("g (float x) => (float y) { y = Add(x, t) t = Neg(y) }", "cycle"),
        ("g (float x) => (float y) { y = Add(x, t) }", "nothing defines the tensor 't'"),
        ("g (float x) => (float y) { y = Neg(x) y = Abs(x) }", "'y' is defined twice"),
        ("g (string x) => (string y) { y = Identity(x) }", "strings are not supported"),
        ('g (float x) => (float y) { y = local.F(x) } <domain: "local"> F(a) => (b) { b = local.F(a) }', "nested"),
    ],
)
def test_a_broken_graph_is_refused(refusal, text, cause):
    assert cause in refusal(parse(text))


def test_a_net_with_external_data_never_reaches_opencvs_importer(build, tmp_path):
    model = parse("g (float[1, 3, 4, 4] x) => (float[1, 2, 4, 4] y) { y = Conv(x, w) }")
    model.graph.initializer.append(numpy_helper.from_array(np.ones((2, 3, 1, 1), "f4"), "w"))
    onnx.save(model, tmp_path / "m.onnx", save_as_external_data=True, location="m.data", size_threshold=0)
    np.save(tmp_path / "input0.npy", np.ones((1, 3, 4, 4), "f4"))
    command = [build / "bin/run_net", tmp_path / "m.onnx", "fp32", tmp_path, "x", "--", "y"]
    subprocess.run(command, env=os.environ | {"DNN_CUDA_FORCE": "reference"}, check=True)
    assert (np.load(tmp_path / "output0.npy") == 3).all()
    (tmp_path / "m.data").unlink()
    assert "m.data" in subprocess.run(command, capture_output=True, text=True, check=False).stderr
