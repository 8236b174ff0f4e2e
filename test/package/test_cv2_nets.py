import gc
from pathlib import Path

import numpy as np
import pytest

import dnn_cuda
from dnn_cuda import _twin

X = np.float32([[[[1, -2], [3, 4]]]])
TWO_OUTPUTS = "g (float[1, 1, 2, 2] x) => (float[1, 1, 2, 2] z, float[1, 1, 2, 2] a) { z = Relu(x) a = Sigmoid(z) }"
CAFFE = """input: "data" input_shape { dim: 1 dim: 1 dim: 2 dim: 2 }
    layer { name: "scale" type: "Convolution" bottom: "data" top: "scale"
            convolution_param { num_output: 1 kernel_size: 1 bias_term: false } }"""


def forward(net, blob=X, *names):
    net.setInput(blob)
    return net.forward(*names)


def assert_same(actual, expected):
    assert isinstance(actual, np.ndarray) == isinstance(expected, np.ndarray)
    if isinstance(expected, np.ndarray):
        assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
        np.testing.assert_allclose(actual, expected, rtol=1e-6)
    else:
        for pair in zip(actual, expected, strict=True):
            assert_same(*pair)


@pytest.mark.parametrize(
    "call",
    [
        lambda net: net.forward(),
        lambda net: net.forward("z"),
        lambda net: net.forward(outputName="z"),
        lambda net: net.forward(["a", "z"]),
        lambda net: net.forward(outBlobNames=("z", "a")),
        lambda net: net.forward(net.getUnconnectedOutLayersNames()),
    ],
)
def test_each_form_of_forward_gives_what_this_cv2_does(cv2, on_cuda, save, call):
    nets = cv2.dnn.readNet(save(TWO_OUTPUTS)), on_cuda(lambda: cv2.dnn.readNet(save(TWO_OUTPUTS)))
    for net in nets:
        net.setInput(X)
    assert_same(call(nets[1]), call(nets[0]))
    assert type(nets[1]) is cv2.dnn.Net
    assert dnn_cuda.report(nets[1]).kernels


def test_the_other_ways_to_run(cv2, on_cuda, save):
    net = on_cuda(lambda: cv2.dnn.readNetFromONNX(np.fromfile(save(TWO_OUTPUTS), np.uint8)))
    net.setInput(X)
    assert_same(net.forwardAndRetrieve(["z"]), ((X.clip(0),),))
    assert_same(net.forward([], "z"), (X.clip(0),))
    assert_same(net.forwardAsync("z").get(), X.clip(0))
    total, ticks = net.getPerfProfile()
    assert total > 0
    assert len(ticks) == len(net.getLayerNames())


def test_types_and_ranks_follow_this_cv2(cv2, on_cuda, save):
    net = on_cuda(lambda: cv2.dnn.readNet(save("g (int64[2] x) => (int64[2] y) { y = Add(x, x) }")))
    doubled = np.int64([2, 2**41])
    expected = doubled if cv2.getVersionMajor() >= 5 else doubled.astype("f4").reshape(2, 1)
    assert_same(forward(net, doubled // 2), expected)


def test_inputs_count_on_whichever_backend_comes_next(cv2, gpu, scaling):
    net = cv2.dnn.readNet(scaling)
    blob = X.copy()
    net.setInput(blob, "x")
    blob[:] = 0
    net.setPreferableBackend(cv2.dnn.DNN_BACKEND_CUDA)
    assert_same(net.forward(), 3 * X)
    assert dnn_cuda.report(net).device >= 0
    net.setInput(-X)
    net.setPreferableBackend(cv2.dnn.DNN_BACKEND_OPENCV)
    assert_same(net.forward(), -3 * X)


def test_results_are_the_callers_own(cv2, on_cuda, scaling):
    net = on_cuda(lambda: cv2.dnn.readNet(scaling))
    Path(scaling).unlink()
    first = forward(net)
    assert_same(forward(net, -X), -3 * X)
    del net
    first += 1
    assert_same(first, 3 * X + 1)


def test_a_model_that_cv2_rejects_runs(cv2, on_cuda, save):
    model = save("g (float[1, 1, 2, 2] x) => (float[1, 1] y) { t = Abs(x) y = Det(t) }")
    net = on_cuda(lambda: cv2.dnn.readNet(model))
    assert not net.empty()
    assert_same(forward(net, X, net.getUnconnectedOutLayersNames()), (np.float32([[-2]]),))


def test_errors_are_those_of_cv2_and_cost_nothing(cv2, on_cuda, scaling):
    net = on_cuda(lambda: cv2.dnn.readNet(scaling))
    with pytest.raises(cv2.error, match=r"missing\.onnx"):
        cv2.dnn.readNet("missing.onnx")
    with pytest.raises(cv2.error, match="nowhere"):
        forward(net, X, "nowhere")
    with pytest.raises(cv2.error, match="no input 'z'"):
        net.setInput(X, "z")
    with pytest.raises(cv2.error, match="Conv"):
        forward(net, np.zeros((1, 5, 2, 2), "f4"))
    assert_same(forward(net), 3 * X)


def test_blobs_that_a_script_supplies_count(cv2, on_cuda, tmp_path):
    (tmp_path / "net.prototxt").write_text(CAFFE)
    net = on_cuda(lambda: cv2.dnn.readNetFromCaffe(str(tmp_path / "net.prototxt")))
    net.getLayer(net.getLayerId("scale")).blobs = [np.full((1, 1, 1, 1), 5, "f4")]
    assert_same(forward(net), 5 * X)
    net.setParam(net.getLayerId("scale"), 0, np.full((1, 1, 1, 1), 7, "f4"))
    assert_same(forward(net), 7 * X)


@pytest.mark.parametrize("by_blobs", [False, True])
def test_edits_of_an_onnx_model_count(cv2, on_cuda, scaling, by_blobs):
    if cv2.getVersionMajor() >= 5 and not hasattr(cv2.dnn, "ENGINE_CLASSIC"):
        pytest.skip("its layers have no blobs")
    engine = {"engine": cv2.dnn.ENGINE_CLASSIC} if cv2.getVersionMajor() >= 5 else {}
    net = on_cuda(lambda: cv2.dnn.readNet(scaling, **engine))
    weights = np.full((1, 1, 1, 1), -1, "f4")
    if by_blobs:
        net.getLayer(1).blobs = [weights]
    else:
        net.setParam(1, 0, weights)
    assert_same(forward(net), -X)


def test_an_edit_that_cannot_be_followed_is_not_lost(cv2, on_cuda, scaling, monkeypatch, capfd):
    if not hasattr(cv2.dnn, "ENGINE_NEW"):
        pytest.skip("needs the new engine of 5.0")
    net = on_cuda(lambda: cv2.dnn.readNet(scaling))
    net.setParam("y", 0, np.full((1, 1, 1, 1), -1, "f4"))
    with pytest.raises(cv2.error, match="setParam can't be followed"):
        forward(net)
    monkeypatch.delenv("DNN_CUDA_STRICT")
    _twin._reported.clear()
    assert_same(forward(net), -X)
    assert "runs on the CPU" in capfd.readouterr().err


def test_a_net_that_is_built_runs(cv2, on_cuda):
    if not hasattr(cv2.dnn.Net, "addLayerToPrev"):
        pytest.skip("this cv2 can't build one")
    net = on_cuda(cv2.dnn.Net)
    net.addLayerToPrev("leak", "ReLU", cv2.CV_32F, {"negative_slope": 0.5})
    assert_same(forward(net), np.maximum(X, X / 2))


class Mirror:
    def __init__(self, params, blobs):
        pass

    def getMemoryShapes(self, inputs):
        return inputs

    def forward(self, inputs):
        return [np.ascontiguousarray(inputs[0][..., ::-1])]


def test_a_layer_in_python_runs_inside_the_plan(cv2, on_cuda, save, monkeypatch):
    model = save("g (float[1, 1, 2, 2] x) => (float[1, 1, 2, 2] y) { a = Relu(x) b = Mirror(a) y = Add(a, b) }")

    def read():
        monkeypatch.delenv("DNN_CUDA_STRICT")
        return cv2.dnn.readNet(model)

    cv2.dnn_registerLayer("Mirror", Mirror)
    try:
        net = on_cuda(read)
        assert_same(forward(net), np.float32([[[[1, 1], [7, 7]]]]))
    finally:
        cv2.dnn_unregisterLayer("Mirror")
    assert len(dnn_cuda.report(net).cpu_nodes) == 1


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * 4096


def test_a_thousand_nets_come_and_go(cv2, on_cuda, save, scaling):
    models = [
        (scaling, 3 * X),
        (save("g (float[1, 1, 2, 2] x) => (float[1, 1, 2, 2] y) { y = Relu(x) }", "b.onnx"), X.clip(0)),
    ]
    gc.collect()
    gc.disable()  # they must go at once, with their GPU memory
    try:
        known = len(_twin.twins)
        for turn in range(1000):
            model, expected = models[turn % 2]
            np.testing.assert_array_equal(forward(on_cuda(lambda model=model: cv2.dnn.readNet(model))), expected)
            if turn == 200:
                settled = resident_bytes()
        assert len(_twin.twins) == known
    finally:
        gc.enable()
    assert resident_bytes() - settled < 8e6
