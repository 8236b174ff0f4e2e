"""Whole scripts, each in a process of its own."""

import pytest

ASKS_FOR_CUDA = """
import sys, numpy
from cv2.dnn import DNN_BACKEND_CUDA, DNN_TARGET_CUDA_FP16, readNet

def answer(model):
    net = readNet(model)
    net.setPreferableBackend(DNN_BACKEND_CUDA)
    net.setPreferableTarget(DNN_TARGET_CUDA_FP16)
    net.setInput(numpy.full((1, 1, 2, 2), 1 / 3, "f4"))
    return "fp32" if net.forward().max() == 1 else "fp16"

if __name__ == "__main__":
"""
NO_GPU = {"CUDA_VISIBLE_DEVICES": "", "DNN_CUDA_FORCE": "", "DNN_CUDA_STRICT": ""}


def test_an_unchanged_script_gets_its_arguments_and_status(python, executor, scaling):
    executor()
    result = python(
        ASKS_FOR_CUDA + "    print(answer(sys.argv[1]), sys.argv[2:]); sys.exit(7)", scaling, "--force", "-m"
    )
    assert (result.returncode, result.stdout, result.stderr) == (7, "fp16 ['--force', '-m']\n", "")


def test_spawned_workers_have_it_too(python, executor, scaling):
    executor()
    script = """
import multiprocessing, sys, cv2, numpy

def work(model):
    net = cv2.dnn.readNet(model)
    net.setPreferableBackend(cv2.dnn.DNN_BACKEND_CUDA)
    net.setInput(numpy.ones((1, 1, 2, 2), "f4"))
    net.forward()
    print(len(sys.modules["dnn_cuda"].report(net).kernels))

if __name__ == "__main__":
    multiprocessing.get_context("spawn").Process(target=work, args=sys.argv[1:]).start()
"""
    assert python(script, scaling).stdout == "1\n"


@pytest.mark.parametrize("imports", ["import cv2, dnn_cuda", "import dnn_cuda, cv2", "import dnn_cuda"])
def test_the_order_of_imports_does_not_matter(python, executor, scaling, imports):
    executor()
    script = f"{imports}\ndnn_cuda.install(); dnn_cuda.install()\n{ASKS_FOR_CUDA}    print(answer(sys.argv[1]))"
    result = python(script, scaling, options=())
    assert (result.stdout, result.stderr) == ("fp16\n", "")


def test_force_reaches_a_script_that_does_not_ask(python, gpu, scaling):
    script = ASKS_FOR_CUDA.replace("    net.setPref", "    # ") + "    print(answer(sys.argv[1]))"
    assert python(script, scaling).stdout == "fp32\n"
    assert python(script, scaling, options=("-m", "dnn_cuda", "--force=fp16")).stdout == "fp16\n"


def test_without_a_gpu_it_says_so_once(python, scaling):
    script = ASKS_FOR_CUDA + "    print(answer(sys.argv[1]), answer(sys.argv[1]))"
    result = python(script, scaling, **NO_GPU)
    assert result.stdout == "fp32 fp32\n"
    assert result.stderr.count("no usable GPU") == len(result.stderr.splitlines()) == 1
    assert "forbids the CPU" in python(script, scaling, **NO_GPU | {"DNN_CUDA_STRICT": "1"}).stderr


def test_cuda_as_opencvs_default_counts(python, scaling):
    script = ASKS_FOR_CUDA.replace("    net.setPref", "    # ") + "    print(answer(sys.argv[1]))"
    result = python(script, scaling, OPENCV_DNN_BACKEND_DEFAULT="5", **NO_GPU)
    assert result.stdout == "fp32\n"
    assert "no usable GPU" in result.stderr


def test_a_net_from_before_install_says_so(python, executor, scaling):
    executor()
    script = ASKS_FOR_CUDA + "    import dnn_cuda; dnn_cuda.install(); print(answer(sys.argv[1]))"
    result = python(script, scaling, options=(), DNN_CUDA_STRICT="")
    assert result.stdout == "fp32\n"
    assert "before dnn_cuda.install()" in result.stderr


def test_a_tracker_says_once_that_it_stays_on_the_cpu(cv2, python, save):
    if not hasattr(cv2, "TrackerVit"):
        pytest.skip("this cv2 has no TrackerVit")
    script = """
import sys, cv2, numpy
parameters = cv2.TrackerVit_Params()
parameters.net, parameters.backend, parameters.target = sys.argv[1], cv2.dnn.DNN_BACKEND_CUDA, cv2.dnn.DNN_TARGET_CUDA
for create in (cv2.TrackerVit_create, cv2.TrackerVit.create):
    tracker = create(parameters)
    tracker.init(numpy.zeros((99, 99, 3), "u1"), (9, 9, 30, 30))
    tracker.update(numpy.zeros((99, 99, 3), "u1"))
print(parameters.backend)
"""
    graph = """g (float[1, 3, 128, 128] template, float[1, 3, 256, 256] search)
        => (float[1, 1, 16, 16] output1, float[1, 2, 16, 16] output2, float[1, 2, 16, 16] output3)
        <float[1, 3, 1, 1] one = {1, 1, 1}, float[2, 3, 1, 1] two = {1, 1, 1, 1, 1, 1}> {
        output1 = Conv<kernel_shape = [1, 1], strides = [8, 8]>(template, one)
        output2 = Conv<kernel_shape = [1, 1], strides = [16, 16]>(search, two)
        output3 = Conv<kernel_shape = [1, 1], strides = [16, 16]>(search, two) }"""
    result = python(script, save(graph), **NO_GPU)
    assert result.stdout == "5\n", result.stderr
    assert result.stderr.count("TrackerVit is out of reach") == 1


def test_superres_says_once_that_it_stays_on_the_cpu(cv2, python, shared):
    if not hasattr(cv2, "dnn_superres"):
        pytest.skip("this cv2 has no contrib modules")
    script = """
import sys, cv2, numpy
upscaler = cv2.dnn_superres.DnnSuperResImpl_create()
upscaler.readModel(sys.argv[1])
upscaler.setModel("espcn", 2)
upscaler.setPreferableBackend(cv2.dnn.DNN_BACKEND_CUDA)
upscaler.setPreferableTarget(cv2.dnn.DNN_TARGET_CUDA)
print(upscaler.upsample(numpy.zeros((9, 8, 3), "u1")).shape)
"""
    result = python(script, shared("ESPCN_x2.pb"), **NO_GPU)
    assert result.stdout == "(18, 16, 3)\n", result.stderr
    assert result.stderr.count("dnn_superres is out of reach") == 1
