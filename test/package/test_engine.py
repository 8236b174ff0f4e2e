import ast
import pickle
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import dnn_cuda
from dnn_cuda import BoxDecoding, Context, Engine, Error, Format, Options, Preprocessing

SUM = (
    "g (float[N, 3] a, float[1, 3] b) => (float[N, 3] z, int64[N, 1] best) { z = Add(a, b) best = ArgMax<axis = 1>(z) }"
)
BATCHES = Options(shapes={"a": ((1, 3), (2, 3), (4, 3))})
A = np.float32([[1, 5, 2], [7, 0, 3]])
B = np.float32([[1, 1, 2]])


@pytest.fixture(autouse=True)
def started(executor):
    executor()


@pytest.fixture
def engine(save):
    return Engine(save(SUM), BATCHES)


def assert_sums(engine):
    results = Context(engine).run({"a": A, "b": B})
    assert list(results) == ["z", "best"]
    np.testing.assert_array_equal(results["z"], A + B, strict=True)
    np.testing.assert_array_equal(results["best"], np.int64([[1], [0]]), strict=True)


def test_it_describes_itself(engine):
    assert engine.inputs["a"] == dnn_cuda.BindingInfo("a", True, "float32", (-1, 3), (1, 3), (2, 3), (4, 3), False)
    assert engine.outputs["best"].dtype == "int64"
    assert engine.supports({"a": (4, 3)})
    assert not engine.supports({"a": (5, 3)})
    assert engine.output_shapes({"a": [3, 3]}) == {"z": (3, 3), "best": (3, 1)}
    assert engine.report().kernels


def test_it_comes_from_files_bytes_and_pickles(engine, save, tmp_path):
    assert_sums(Engine(Path(save(SUM)).read_bytes(), BATCHES))
    assert_sums(Engine.load_or_build(tmp_path / "built", Path(save(SUM)), BATCHES))
    assert_sums(Engine.load(tmp_path / "built"))
    engine.save(tmp_path / "saved")
    assert_sums(Engine.load(str(tmp_path / "saved")))
    assert_sums(pickle.loads(pickle.dumps(engine)))


def test_it_comes_from_a_net(cv2, save):
    assert_sums(Engine(cv2.dnn.readNet(save(SUM)), BATCHES))


@pytest.mark.parametrize("a", [A.astype("f8"), A.astype(">f4"), np.asfortranarray(A), A.tolist(), A.astype("u1")])
def test_inputs_on_the_host_are_converted(engine, a):
    np.testing.assert_array_equal(Context(engine).run({"a": a, "b": B})["z"], A + B)


def test_outputs_are_written_in_place(engine):
    room = np.zeros((4, 3), "f4")
    results = Context(engine).run({"": A, "b": B}, {"z": room})
    np.testing.assert_array_equal(room[:2], A + B)
    assert results["z"].shape == (2, 3)
    assert np.shares_memory(results["z"], room)


def test_large_results_outlive_their_context(save):
    context = Context(Engine(save("g (float[300, 300] x) => (float[300, 300] y) { y = Neg(x) }")))
    results = [context.run(np.full((300, 300), value, "f4"))["y"] for value in range(3)]
    del context
    assert [np.unique(result).tolist() for result in results] == [[0], [-1], [-2]]


def test_shapes_may_depend_on_data(save):
    context = Context(Engine(save("g (float[4] x) => (int64[1, N] y) { y = NonZero(x) }")))
    assert context.run([0, 2, 0, 1])["y"].tolist() == [[1, 3]]
    assert context.run([0, 0, 0, 0])["y"].shape == (1, 0)


@pytest.mark.parametrize(
    ("inputs", "outputs", "cause"),
    [
        ({"a": A}, None, "no binding for 'b'"),
        ({"a": A, "b": B, "c": B}, None, "'c'"),
        ({"a": np.zeros((5, 3)), "b": B}, None, r"'a'.*\[5, 3\]"),
        ({"a": A * 1j, "b": B}, None, "'a' is complex"),
        ({"a": "text", "b": B}, None, "'a': it is no array"),
        ({"a": A, "b": B}, {"z": np.zeros((3, 2), "f4").T}, "'z': it is not contiguous"),
        ({"a": A, "b": B}, {"z": np.frombuffer(bytes(24), "f4")}, "'z': it is no writable array"),
        ({"a": A, "b": B}, {"z": np.zeros(5, "f4")}, "'z'.*room"),
        ({"a": A}, {"b": B}, "'b' is no output"),
    ],
)
def test_bad_bindings_are_named_and_cost_nothing(engine, inputs, outputs, cause):
    context = Context(engine)
    with pytest.raises(Error, match=cause):
        context.run(inputs, outputs)
    np.testing.assert_array_equal(context.run({"a": A, "b": B})["z"], A + B)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"precision": "fp8"}, "precision is 'fp8'"),
        ({"memory_limit": -1}, "memory_limit"),
        ({"shapes": {"a": ((1, 3), (2, 3))}}, "no shape"),
        ({"formats": {"a": Format(dtype="float128")}}, "float128"),
    ],
)
def test_bad_options_are_named(save, options, cause):
    with pytest.raises(Error, match=cause):
        Engine(save(SUM), Options(**options))


def test_an_overflow_of_fp16_is_an_error(scaling):
    context = Context(Engine(scaling, Options(precision="fp16")))
    with pytest.raises(Error, match="range of FP16"):
        context.run(np.full((1, 1, 2, 2), 1e6))
    assert context.run(np.ones((1, 1, 2, 2)))["y"].max() == 3


def test_formats_and_frames_match_cv2(cv2, save, photograph):
    frames = Preprocessing(swap_rb=True, scale=0.5, mean=(1, 2, 3))
    options = Options(
        shapes={"": (2, 3, 20, 30)}, frames=frames, formats={"y": Format(dtype="float16", channels="last")}
    )
    context = Context(Engine(save("g (float[N, 3, H, W] x) => (float[N, 3, H, W] y) { y = Identity(x) }"), options))
    pictures = [photograph, photograph[100:200, 50:300]]
    expected = cv2.dnn.blobFromImages(pictures, 0.5, (30, 20), (1, 2, 3), True).transpose(0, 2, 3, 1).astype("f2")
    np.testing.assert_allclose(context.run(pictures)["y"], expected, atol=0.5, strict=True)
    flipped = [picture[..., ::-1].copy() for picture in pictures]
    np.testing.assert_allclose(context.run(flipped, pixel_format="rgb")["y"], expected, atol=0.5)
    with pytest.raises(Error, match="not in order"):
        context.run([photograph, photograph[..., ::-1]])


def test_boxes_come_from_a_frame(cv2, shared, photograph):
    net = cv2.dnn.readNet(shared("yolo-fastest-1.1.weights"), shared("yolo-fastest-1.1.cfg"))
    options = Options(
        shapes={"": (1, 3, 320, 320)},
        frames=Preprocessing(swap_rb=True, scale=1 / 255),
        boxes=BoxDecoding(layout="darknet", score_threshold=0.5),
    )
    boxes, counts = Context(Engine(net, options)).run(photograph).values()
    assert counts.tolist() == [1]
    assert boxes[0, 0, 5] == 0
    assert boxes[0, 0, 3] > 400


def test_threads_may_share_a_context(engine):
    context = Context(engine)
    with ThreadPoolExecutor(4) as pool:
        sums = list(pool.map(lambda step: context.run({"a": A + step, "b": B})["z"], range(200)))
    np.testing.assert_array_equal(sums, [A + B + step for step in range(200)])


def test_other_threads_run_meanwhile(save):
    graph = """g (float[1] x) => (float[1] y) <int64 n = {5000}, bool go = {1}> {
        y = Loop(n, go, x) <body = b (int64 i, bool c, float[1] v) => (bool d, float[1] w) {
            d = Identity(c) w = Sin(v) }> }"""
    context = Context(Engine(save(graph)))
    worker = threading.Thread(target=context.run, args=[[1.0]])
    turns = 0
    worker.start()
    while worker.is_alive():
        time.sleep(0)
        turns += 1
    assert turns > 20


def test_the_stub_has_all_of_the_extension():
    stub = ast.parse(Path(dnn_cuda.__file__).with_name("_native.pyi").read_text())

    def public(names):
        return {name for name in names if not name.startswith("_")}

    def declared(scope):
        return public(node.name for node in scope.body if hasattr(node, "name"))

    assert declared(stub) | {"opencv"} == public(vars(dnn_cuda._native))
    for scope in (node for node in stub.body if isinstance(node, ast.ClassDef)):
        assert declared(scope) == public(vars(getattr(dnn_cuda._native, scope.name)))
