"""doctor, check, the picture of a plan, and what a profiler or a terminal shows."""

import os
import pty
import re
import shutil
import subprocess
from xml.etree import ElementTree

import onnx
import pytest

# In FP16 `lifted` loses all that `dropped` would bring back.
CANCELLING = """g (float[1, 1, 4, 4] x) => (float[1, 1, 4, 4] fine, float[1, 1, 4, 4] y)
    <float[1, 1, 1, 1] one = {1}, float[1] up = {4096}, float[1] down = {-4096}> {
    fine = Relu(x) lifted = Conv(fine, one, up) side = Sigmoid(fine) dropped = Conv(lifted, one, down)
    a = Tanh(dropped) b = Neg(side) c = Abs(b) y = Add(a, c) }"""


def test_doctor_finds_all_well_but_for_a_missing_gpu(tool, has_gpu):
    result = tool("doctor")
    problems = re.findall(r"^problem +(\w+)", result.stdout, re.MULTILINE)
    assert (result.returncode, problems) == ((0, []) if has_gpu else (1, ["driver"]))
    assert re.search(r"ok +cuDNN +9\.\d+\.\d+\n", result.stdout)
    assert re.search(r"ok +OpenCV .* OpenCV [45]\.\d+\n", result.stdout)
    assert ("a model ran on" in result.stdout) == has_gpu


def test_doctor_names_each_problem_with_its_remedy(tool, monkeypatch):
    monkeypatch.setenv("DNN_CUDA_CACHE", f"{__file__}/cache")
    monkeypatch.setenv("DNN_CUDA_TUNING", "fast")
    report = tool("doctor").stdout
    assert re.search(r"problem +cache .*can't be written.*\n +-> set DNN_CUDA_CACHE", report)
    assert re.search(r"problem +variables +DNN_CUDA_TUNING is 'fast'.*\n +-> correct", report)


def test_check_passes_a_model_that_agrees(tool, negation, anywhere):
    result = tool("check", negation, "--shape", "4x3")
    assert (result.returncode, result.stderr) == (0, "")
    assert "0.0e+00  y" in result.stdout


def test_check_names_the_first_node_that_departs(tool, save, anywhere):
    result = tool("check", save(CANCELLING), "--target", "fp16")
    assert result.returncode == 1
    assert "Conv 'dropped' is the first to depart" in result.stderr
    assert tool("check", save(CANCELLING), "--target", "fp16", "--tolerance", "2").returncode == 0


def edges_of(picture):
    text = picture.read_text()
    labels = dict(re.findall(r'^  (\w+) \[.*label="([^"\\]*)', text, re.MULTILINE))
    return {(labels[tail], labels[head]) for tail, head in re.findall(r"(\w+) -> (\w+)", text)}


def test_the_picture_has_the_fused_steps_and_their_flow(tool, save, tmp_path):
    model = save("""g (float[1, 1, 4, 4] x) => (float[1, 1, 4, 4] y)
        <float[1, 1, 1, 1] w = {2}, float[1, 2, 1, 1] v = {1, 3}> {
        first = Conv(x, w) left = Relu(first) right = MaxPool<kernel_shape = [3, 3], pads = [1, 1, 1, 1]>(left)
        both = Concat<axis = 1>(left, right) y = Conv(both, v) }""")
    result = tool("inspect", model, "--picture", tmp_path / "plan.DOT")
    assert "5 nodes run as 3 steps" in result.stdout
    assert "convolution + maximum" in (tmp_path / "plan.DOT").read_text()
    flow = {("input 0", "first"), ("first", "right"), ("first", "y"), ("right", "y"), ("y", "output 0")}
    assert edges_of(tmp_path / "plan.DOT") == flow


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
def test_names_stay_text_in_the_picture(tool, save, tmp_path):
    name = 'é" image="x\\ &lt; <b>'
    model = onnx.load(file := save("g (float[4] x) => (int64[1, N] z) { y = Sin(x) z = NonZero(y) }"))
    model.graph.node[0].name = name
    onnx.save(model, file)
    assert tool("inspect", file, "--picture", tmp_path / "plan.svg").stderr == ""
    assert {name, "segment 1"} <= {element.text for element in ElementTree.parse(tmp_path / "plan.svg").iter()}
    assert ".svg" in tool("inspect", file, "--picture", file).stderr


@pytest.fixture
def gpu(has_gpu):
    if not has_gpu:
        pytest.skip("needs a GPU")


@pytest.mark.skipif(not shutil.which("ncu"), reason="needs Nsight Compute")
def test_a_profiler_sees_the_names_of_the_layers(build, save, gpu):
    profiler = ["ncu", "--nvtx", "--nvtx-include", "dnn_cuda@dropped/", "--metrics", "launch__grid_size", "-c", "1"]
    command = [*profiler, build / "bin/dnn-cuda", "check", save(CANCELLING), "--tolerance", "1"]
    environment = os.environ | {"DNN_CUDA_DISABLE": "graphs", "DNN_CUDA_TUNING": "off"}
    assert (
        "launch__grid_size"
        in subprocess.run(command, env=environment, capture_output=True, text=True, check=False).stdout
    )


def test_long_tuning_shows_progress_on_a_terminal(build, shared_models, tmp_path, gpu):
    ours, theirs = pty.openpty()
    command = [build / "bin/dnn-cuda", "build", shared_models / "yunet_n_640_640.onnx", "--output", tmp_path / "engine"]
    environment = os.environ | {"DNN_CUDA_CACHE": str(tmp_path), "TERM": "xterm"}
    with subprocess.Popen(command, env=environment, stderr=theirs, stdout=theirs):
        shown = b""
        while b"kernels for" not in shown:
            shown += os.read(ours, 4096)
    assert re.search(rb"dnn_cuda: compiling kernels \d+/\d+", shown)
