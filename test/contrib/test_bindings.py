"""The cv2 of a contrib build, for scripts/check_contrib.sh."""

import cv2
import numpy as np
import onnx.parser


def read(graph):
    model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 13, "mine": 1]> {graph}')
    net = cv2.dnn.readNetFromONNX(np.frombuffer(model.SerializeToString(), np.uint8))
    net.setPreferableBackend(cv2.dnn.DNN_BACKEND_CUDA)
    return net


def test_a_model_that_opencv_rejects_runs():
    net = read("g (float[1, 2, 2] x) => (float[1] y) { y = Det(x) }")
    net.setInput(np.float32([[[1, 2], [3, 4]]]))
    np.testing.assert_allclose(net.forward().ravel(), [-2], rtol=1e-6)


class Mirror:
    def __init__(self, params, blobs):
        pass

    def getMemoryShapes(self, inputs):
        return inputs

    def forward(self, inputs):
        return [np.ascontiguousarray(inputs[0][..., ::-1])]


def test_a_layer_in_python_runs_inside_the_plan(capfd):
    cv2.dnn_registerLayer("Mirror", Mirror)
    net = read("g (float[1, 1, 2, 3] x) => (float[1, 1, 2, 3] y) { a = Relu(x) b = Mirror(a) y = Add(a, b) }")
    x = np.float32([[[[1, -2, 3], [4, 5, -6]]]])
    net.setInput(x)
    np.testing.assert_array_equal(net.forward(), [[[[4, 0, 4], [4, 10, 4]]]])
    assert "only CPU code for Mirror" in capfd.readouterr().err
