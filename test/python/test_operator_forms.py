"""Forms of operators that ONNX's own cases leave out, against ONNX Runtime."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper

LENGTHS = np.array([4, 1, 3], "i4")


def recurrent(gates, directions):
    """Three sequences of five features, with four hidden units."""
    weights = [(directions, gates * 4, 5), (directions, gates * 4, 4), (directions, gates * 8)]
    return [(4, 3, 5), *weights, LENGTHS, (directions, 3, 4)]


# A tuple stands for random floats of that shape. The weights arrive at run time.
FORMS = [
    (
        "ConvTranspose",
        [(2, 6, 7), (6, 2, 5), (6,)],
        {"group": 3, "strides": [3], "pads": [4, 1], "output_padding": [2]},
    ),
    ("ConvTranspose", [(1, 3, 4, 5), (3, 4, 3, 2)], {"strides": [2, 3], "dilations": [2, 2], "pads": [1, 0, 0, 2]}),
    ("ConvTranspose", [(1, 4, 5, 5), (4, 1, 4, 4)], {"group": 4, "strides": [2, 2], "auto_pad": "SAME_LOWER"}),
    ("ConvTranspose", [(1, 2, 3, 4, 3), (2, 3, 2, 1, 3), (3,)], {"strides": [2, 3, 1], "dilations": [1, 1, 2]}),
    ("Conv", [(2, 4, 6, 5, 7), (8, 1, 3, 2, 3), (8,)], {"group": 4, "strides": [2, 1, 3], "auto_pad": "SAME_UPPER"}),
    ("Conv", [(1, 5, 9), (5, 1, 4), (5,)], {"group": 5, "dilations": [2], "pads": [6, 0]}),
    ("Conv", [(1, 3, 4, 4), (2, 3, 1, 1)], {"pads": [1, 0, 0, 2]}),
    (
        "AveragePool",
        [(1, 2, 7, 6, 5)],
        {"kernel_shape": [3, 2, 2], "strides": [2, 2, 2], "pads": [1] * 6, "ceil_mode": 1},
    ),
    ("MaxPool", [(2, 3, 11)], {"kernel_shape": [3], "strides": [2], "dilations": [2], "pads": [1, 2], "outputs": 2}),
    ("Pad", [(2, 3, 5), np.array([0, 1, -2, 0, 2, 2])], {"mode": "reflect"}),
    ("Pad", [(4, 5), np.array([-1, 2, 1, -3])], {}),
    ("Einsum", [(2, 3, 4), (4, 5), (2, 5, 3)], {"equation": "bij,jk,bkl->bli"}),
    ("Einsum", [(2, 1, 3, 4), (5, 3, 4)], {"equation": "n...ik, ...jk -> n...ij"}),
    ("Det", [(3, 5, 5)], {}),
    ("GatherND", [(2, 3, 4, 5), np.array([[[0, -1]], [[2, 1]]])], {"batch_dims": 1}),
    ("Unique", [np.array([[2, 1], [0, 3], [2, 1], [0, 1]], "f4")], {"axis": 0, "sorted": 0, "outputs": 4}),
    ("GridSample", [(1, 2, 5, 6), (1, 7, 7, 2)], {"mode": "bicubic", "padding_mode": "reflection"}),
    (
        "RoiAlign",
        [(2, 3, 9, 9), np.array([[0, 1, 8, 5], [-2, 3, 4, 12]], "f4"), np.array([1, 0])],
        {"output_height": 2},
    ),
    ("LSTM", [*recurrent(4, 2), (2, 3, 4), (2, 12)], {"hidden_size": 4, "direction": "bidirectional", "outputs": 3}),
    ("GRU", recurrent(3, 1), {"hidden_size": 4, "direction": "reverse", "linear_before_reset": 1, "outputs": 2}),
    ("RNN", recurrent(1, 1), {"hidden_size": 4, "activations": ["LeakyRelu"], "activation_alpha": [0.3], "clip": 1.0}),
]


@pytest.mark.parametrize(("op", "given", "attributes"), FORMS, ids=[form[0] for form in FORMS])
def test_agrees_with_onnxruntime(run_model, tmp_path, target, op, given, attributes):
    random = np.random.default_rng(1)
    arrays = [random.normal(0, 0.7, item).astype("f4") if isinstance(item, tuple) else item for item in given]
    inputs = {f"x{index}": array for index, array in enumerate(arrays)}
    attributes = dict(attributes)
    outputs = [f"y{index}" for index in range(attributes.pop("outputs", 1))]
    graph = helper.make_graph(
        [helper.make_node(op, inputs, outputs, **attributes)],
        op,
        [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for name, x in inputs.items()
        ],
        [helper.make_empty_tensor_value_info(name) for name in outputs],
    )
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9), tmp_path / "m.onnx")
    expected = onnxruntime.InferenceSession(tmp_path / "m.onnx").run(None, inputs)
    for actual, wanted in zip(run_model(tmp_path / "m.onnx", inputs, target), expected, strict=True):
        np.testing.assert_allclose(actual, wanted, atol=2e-2 if target == "fp16" else 1e-4, strict=True)
