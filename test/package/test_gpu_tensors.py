import numpy as np
import pytest

from dnn_cuda import Context, Engine, Error, Options, Preprocessing


@pytest.fixture
def torch(gpu):
    return pytest.importorskip("torch")


@pytest.fixture
def cupy(gpu):
    return pytest.importorskip("cupy")


@pytest.fixture
def context(gpu, save):
    return Context(Engine(save("g (float[64, 64] a, float[64, 64] b) => (float[64, 64] y) { y = Sub(a, b) }")))


def test_torch_runs_in_the_order_of_its_stream(torch, context):
    a, b = torch.zeros(2, 64, 64, device="cuda")
    context.run({"a": a, "b": b})["y"].mul_(2).add_(1).fill_(0)  # loading these kernels would wait
    torch.cuda.synchronize()
    for stream in (torch.cuda.default_stream(), torch.cuda.Stream()):
        with torch.cuda.stream(stream):
            torch.cuda._sleep(500_000_000)
            a.fill_(5)
            y = context.run({"a": a, "b": b})["y"]
            y.mul_(2)
            a.fill_(0)
            assert not stream.query()
            assert y.unique().tolist() == [10]


def test_torch_can_capture_it_and_nothing_is_copied(torch, context):
    a, b, y = torch.zeros(3, 64, 64, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        assert context.run({"a": a, "b": b}, {"y": y})["y"] is y
    a.fill_(4)
    graph.replay()
    assert y.unique().tolist() == [4]


def test_cupy_runs_in_the_order_of_its_stream(cupy, context):
    with cupy.cuda.Stream(non_blocking=True):
        slow = cupy.ones((4096, 4096), "f4")
        a = (slow @ slow @ slow)[:64, :64].copy()
        y = context.run({"a": a, "b": cupy.ones_like(a)})["y"]
        assert isinstance(y, cupy.ndarray)
        assert (y + 1).get().tolist() == a.get().tolist()


def test_libraries_may_be_mixed(torch, cupy, context):
    threes, ones = np.full((64, 64), 3, "f4"), np.ones((64, 64), "f4")
    on_host = torch.from_numpy(threes)
    for a, b, kind in [
        (on_host.cuda(), cupy.asarray(ones), torch.Tensor),
        (threes, cupy.asarray(ones), cupy.ndarray),
        (on_host, ones, torch.Tensor),
        (on_host.pin_memory(), ones, torch.Tensor),
    ]:
        y = context.run({"a": a, "b": b})["y"]
        assert isinstance(y, kind)
        assert float(y.min()) == float(y.max()) == 2


def test_any_library_that_speaks_dlpack_will_do(torch, context):
    class Foreign:
        def __init__(self, tensor):
            self.__dlpack__, self.__dlpack_device__ = tensor.__dlpack__, tensor.__dlpack_device__

    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(100_000_000)
        y = context.run({"a": Foreign(torch.full((64, 64), 7.0, device="cuda")), "b": np.ones((64, 64))})["y"]
    np.testing.assert_array_equal(y, np.full((64, 64), 6, "f4"), strict=True)


def test_a_tensor_on_the_gpu_is_never_converted(torch, context):
    a = torch.zeros(64, 64, device="cuda")
    with pytest.raises(Error, match="'b': it is not contiguous"):
        context.run({"a": a, "b": a.T})
    with pytest.raises(Error, match="'b': it is float16"):
        context.run({"a": a, "b": a.half()})


def test_frames_and_shapes_that_depend_on_data(torch, save):
    graph = "g (float[1, 3, 2, 2] x) => (int64[4, N] y) { y = NonZero(x) }"
    frame = torch.zeros(9, 9, 3, dtype=torch.uint8, device="cuda")
    frame[4, 5, 2] = 1
    y = Context(Engine(save(graph), Options(frames=Preprocessing()))).run(frame[4:6, 4:6])["y"]
    assert y.is_cuda
    assert y.T.tolist() == [[0, 2, 0, 1]]


@pytest.mark.parametrize("imports", ["torch, dnn_cuda", "dnn_cuda, torch"])
def test_it_shares_nvidias_libraries_with_torch(torch, python, save, imports):
    script = f"""
import pathlib, sys, {imports}
engine = dnn_cuda.Engine(sys.argv[1], dnn_cuda.Options(precision="fp16"))
x, w = torch.ones(16, 128, 64, 64, device="cuda"), torch.full((128, 128, 3, 3), 0.5, device="cuda")
print(torch.equal(dnn_cuda.Context(engine).run(x)["y"], torch.nn.functional.conv2d(x, w)))
files = {{line.split()[-1] for line in open("/proc/self/maps")}}
names = [pathlib.Path(file).name.partition(".so")[0] for file in files]
print([names.count(name) for name in ("libcudart", "libcudnn", "libnvrtc")])
"""
    graph = """g (float[16, 128, 64, 64] x) => (float[16, 128, 62, 62] y) <int64[4] s = {128, 128, 3, 3}> {
        w = ConstantOfShape<value = float[1] {0.5}>(s) y = Conv(x, w) }"""
    result = python(script, save(graph), options=())
    assert result.stdout == "True\n[1, 1, 1]\n", result.stderr
