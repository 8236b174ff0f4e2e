"""Trained models of each format, and the classes that hold a Net. The CPU is the reference."""

import numpy as np
import pytest

import dnn_cuda


class DepthToSpace:
    """What ESPCN's file calls so is not OpenCV's layer of that name."""

    def __init__(self, params, blobs):
        pass

    def getMemoryShapes(self, inputs):
        batch, _, rows, columns = inputs[0]
        return [[batch, 1, 2 * rows, 2 * columns]]

    def forward(self, inputs):
        batch, _, rows, columns = inputs[0].shape
        blocks = inputs[0].reshape(batch, 2, 2, rows, columns).transpose(0, 3, 1, 4, 2)
        return [blocks.reshape(batch, 1, 2 * rows, 2 * columns)]


def results_of(net, blob):
    net.setInput(blob)
    names = net.getUnconnectedOutLayersNames()
    return dict(zip(names, net.forward(names), strict=True))


def assert_close(actual, expected):
    assert actual.shape == expected.shape
    assert np.linalg.norm(actual - expected) <= 1e-4 * np.linalg.norm(expected)


@pytest.mark.parametrize(
    ("files", "size", "scale", "channels"),
    [
        (["yunet_n_640_640.onnx"], 640, 1, 3),
        (["yolo-fastest-1.1.weights", "yolo-fastest-1.1.cfg"], 320, 1 / 255, 3),
        (["wechat_qr_detect.prototxt", "wechat_qr_detect.caffemodel"], 384, 1 / 255, 1),
        (["selfie_segmentation.tflite"], 256, 1 / 255, 3),
    ],
    ids=["onnx", "darknet", "caffe", "tflite"],
)
def test_a_net_gives_what_the_cpu_does(cv2, on_cuda, shared, photograph, files, size, scale, channels):
    picture = photograph.copy()
    picture[300:475, 300:475] = cv2.resize(cv2.QRCodeEncoder_create().encode("dnn_cuda"), (175, 175), interpolation=0)[
        ..., None
    ]
    blob = cv2.dnn.blobFromImage(picture if channels == 3 else picture[..., 1], scale, (size, size))
    expected = results_of(cv2.dnn.readNet(*map(shared, files)), blob)
    net = on_cuda(lambda: cv2.dnn.readNet(*map(shared, files)))
    actual = results_of(net, blob)
    assert list(actual) == list(expected)
    for name, result in expected.items():
        assert_close(actual[name], result)
    assert dnn_cuda.report(net).cpu_nodes == []


def test_tensorflow_with_a_layer_in_python(cv2, on_cuda, shared, photograph, monkeypatch):
    def read():
        monkeypatch.delenv("DNN_CUDA_STRICT", raising=False)
        return cv2.dnn.readNetFromTensorflow(shared("ESPCN_x2.pb"))

    blob = cv2.dnn.blobFromImage(photograph[60:100, 170:230, 1], 1 / 255)
    cv2.dnn_registerLayer("DepthToSpace", DepthToSpace)
    try:
        net = on_cuda(read)
        (larger,) = results_of(net, blob).values()
    finally:
        cv2.dnn_unregisterLayer("DepthToSpace")
    assert np.abs(larger[0, 0] - cv2.resize(blob[0, 0], (120, 80), interpolation=cv2.INTER_CUBIC)).mean() < 0.02
    assert len(dnn_cuda.report(net).kernels) >= 3


@pytest.mark.parametrize("from_net", [False, True])
def test_detection_model_finds_the_person(cv2, on_cuda, shared, photograph, from_net):
    files = shared("yolo-fastest-1.1.weights"), shared("yolo-fastest-1.1.cfg")
    reference = cv2.dnn_DetectionModel(*files)
    if from_net:
        model = cv2.dnn_DetectionModel(on_cuda(lambda: cv2.dnn.readNetFromDarknet(files[1], files[0])))
    else:
        model = on_cuda(lambda: cv2.dnn.DetectionModel(*files))
    results = []
    for one in (reference, model):
        one.setInputSize(320, 320).setInputScale(1 / 255).setInputSwapRB(True)
        results.append(one.detect(photograph, confThreshold=0.5, nmsThreshold=0.4))
    assert list(results[1][0]) == [0]
    for actual, expected in zip(results[1], results[0], strict=True):
        assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
        np.testing.assert_allclose(actual, expected, rtol=1e-4)
    assert dnn_cuda.report(model).kernels


MAPS = "g (float[1, 3, 4, 4] x) => (float[1, 3, 4, 4] y) { y = Relu(x) }"
MEANS = "g (float[1, 3, 4, 4] x) => (float[1, 3] y) { p = GlobalAveragePool(x) y = Flatten(p) }"


@pytest.mark.parametrize(
    ("kind", "graph", "method"),
    [
        ("Model", MAPS, "predict"),
        ("ClassificationModel", MEANS, "classify"),
        ("KeypointsModel", MAPS, "estimate"),
        ("SegmentationModel", MAPS, "segment"),
    ],
)
def test_each_model_class_gives_what_the_cpu_does(cv2, on_cuda, save, photograph, kind, graph, method):
    def make():
        model = getattr(cv2, f"dnn_{kind}")(save(graph))
        model.setInputParams(scale=0.5, size=(4, 4), mean=(10, 20, 30), swapRB=True)
        return model

    expected = getattr(make(), method)(photograph[::128, ::128].copy())
    model = on_cuda(make)
    np.testing.assert_allclose(getattr(model, method)(photograph[::128, ::128].copy()), expected, rtol=1e-6)
    assert dnn_cuda.report(model).kernels


def test_text_recognition_model_keeps_its_settings(cv2, on_cuda, save):
    graph = "g (float[1, 1, 3, 3] x) => (float[3, 1, 3] y) <int64[3] s = {3, 1, 3}> { r = Relu(x) y = Reshape(r, s) }"
    model = on_cuda(lambda: cv2.dnn_TextRecognitionModel(save(graph)))
    model.setDecodeType("CTC-greedy").setVocabulary(["a", "b"]).setInputSize((3, 3))
    assert model.recognize(np.uint8([[0, 0, 9], [9, 0, 0], [0, 9, 0]])) == "ba"
    assert list(model.getVocabulary()) == ["a", "b"]
    assert dnn_cuda.report(model).kernels


@pytest.mark.parametrize("name", ["yunet_n_640_640.onnx", "yunet_n_dynamic.onnx"])
def test_face_detector_finds_the_face(cv2, executor, shared, photograph, name):
    executor()
    create = cv2.FaceDetectorYN.create if "dynamic" in name else cv2.FaceDetectorYN_create
    detector = create(shared(name), "", (320, 320), 0.8, backend_id=cv2.dnn.DNN_BACKEND_CUDA)
    detector.setInputSize((640, 640))
    _, faces = detector.detect(cv2.resize(photograph, (640, 640)))
    ((left, top, width, height, *_),) = faces
    assert left < 280 < left + width < 360
    assert top < 150 < top + height < 240


def test_face_recognizer_gives_what_the_cpu_does(cv2, executor, save, photograph):
    model = save(MEANS.replace("4, 4", "112, 112"))
    face = photograph[60:172, 170:282].copy()
    expected = cv2.FaceRecognizerSF.create(model, "").feature(face)
    executor()
    recognizer = cv2.FaceRecognizerSF.create(model, "", cv2.dnn.DNN_BACKEND_CUDA, cv2.dnn.DNN_TARGET_CUDA)
    feature = recognizer.feature(face)
    assert_close(feature, expected)
    assert recognizer.match(feature, expected) == pytest.approx(1)
