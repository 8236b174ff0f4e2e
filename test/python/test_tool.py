import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

VALUES = np.arange(6).reshape(2, 3)


@pytest.mark.parametrize(
    "saved", [VALUES.astype(kind) for kind in ("<f4", ">f4", "f8", "f2", "u1", "i8")] + [np.asfortranarray(VALUES)]
)
def test_run_reads_arrays_as_numpy_saves_them(run_model, negation, saved):
    y, shape = run_model(negation, {"x": saved})
    np.testing.assert_array_equal(y, -VALUES.astype("f4"), strict=True)
    np.testing.assert_array_equal(shape, np.array([2, 3]), strict=True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "the input 'x' has not been set"),
        (["--input", "z=x.npy"], "no input 'z'"),
        (["--input", "x=missing.npy"], "missing.npy"),
        (["--input", f"x={__file__}"], "no .npy file"),
    ],
)
def test_run_refuses_bad_input(tool, negation, tmp_path, arguments, cause):
    result = tool("run", negation, "--target", "Reference", "--output", tmp_path, *arguments)
    assert result.returncode == 1
    assert cause in result.stderr


def test_inspect_lists_the_interface(tool, negation):
    result = tool("inspect", negation)
    assert result.returncode == 0
    for line in ("x: float32 [?, 3]", "s: int64 [2]", "1 Neg", "All operators are supported"):
        assert line in result.stdout


def test_inspect_lists_every_unsupported_node(tool, save):
    result = tool("inspect", save("g (float x) => (float z) { y = Bernoulli(x) z = acme.Twiddle(y) }"))
    assert result.returncode == 1
    assert "Bernoulli 'y'" in result.stdout
    assert "acme.Twiddle 'z'" in result.stdout


@pytest.mark.parametrize(
    "shape",
    [
        "x=5x3",
        "x:5X3",
        "x = (5, 3,)",
        "5, 3",
        "[5 3]",
        "[5,3]",
        "x=5\N{MULTIPLICATION SIGN}3",
        "torch.Size([5, 3])",
        "'5*3' ",
    ],
)
def test_shapes_are_read_as_people_type_them(tool, negation, tmp_path, shape):
    assert tool("inspect", negation, "--shape", shape, "--picture", tmp_path / "plan.dot").stderr == ""
    assert "float32 5x3" in (tmp_path / "plan.dot").read_text()


@pytest.mark.parametrize("form", ["~/{}", ' "{folder}/{}"', "'~/{}'\n", "{folder}//{} "])
def test_paths_are_read_as_people_paste_them(tool, negation, tmp_path, monkeypatch, form):
    monkeypatch.setenv("HOME", str(tmp_path))
    np.save(tmp_path / "x=é.npy", VALUES)
    model, values, results = (form.format(name, folder=tmp_path) for name in (negation.name, "x=é.npy", "out"))
    assert tool("run", model, "--input", f"x={values}", f"--output={results}", "--target", "reference").stderr == ""
    np.testing.assert_array_equal(np.load(tmp_path / "out/0.npy"), -VALUES)


def test_bench_reports_or_says_that_there_is_no_gpu(tool, negation, has_gpu):
    result = tool("bench", negation, "--shape", "5x3", "--json", "--profile")
    if not has_gpu:
        assert result.returncode == 1
        assert "no usable GPU" in result.stderr
        return
    report = json.loads(result.stdout)
    assert 0 < report["device_ms"] < report["first_forward_ms"]
    assert report["kernels"][0]["bytes"] == 2 * 15 * 4


def test_an_unchanged_program_is_reached_by_preloading(build, negation):
    def time_net(**environment):
        command = [build / "bin/time_net", negation, "fp32", "2", "3"]
        return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, check=False)

    library = str(build / "lib/libopencv_dnn_cuda.so")
    assert "host_ms" in time_net(LD_PRELOAD=library, DNN_CUDA_FORCE="reference", DNN_CUDA_STRICT="1").stdout
    assert "DNN_CUDA_FORCE" in time_net(LD_PRELOAD=library, DNN_CUDA_FORCE="wrong").stderr
    assert "loaded after OpenCV" in time_net(LD_PRELOAD=f"libopencv_dnn.so.406:{library}").stderr


def test_the_manual_lists_the_operators_of_the_table(tool):
    assert (Path(__file__).parents[2] / "docs/operators.md").read_text() == tool("operators").stdout


def test_build_saves_an_engine_that_the_other_commands_take(tool, run_model, negation, tmp_path, target, monkeypatch):
    monkeypatch.setenv("DNN_CUDA_FORCE", "reference" if target == "reference" else "")
    engine = tmp_path / "modèle.engine"
    built = tool("build", negation, "--output", engine, "--shape", "x=1x3:2x3:5x3:1x1", "--target", target)
    assert (built.returncode, built.stderr) == (0, "")
    assert "output y: float32 [1, 3] to [5, 3]" in built.stdout
    negation.unlink()
    assert "x: [1, 3] to [5, 3]" in tool("inspect", engine).stdout
    np.testing.assert_array_equal(run_model(engine, {"x": VALUES}, target)[0], -VALUES)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--shape", "1x3:2x3"], "MIN:OPT:MAX"),
        (["--shape", "3x3:2x3:5x3"], "not within"),
        (["--shape", "1", "3"], "given twice"),
        (["--tuning", "x"], "thorough"),
    ],
)
def test_build_refuses_bad_options(tool, negation, tmp_path, arguments, cause):
    result = tool("build", negation, "--output", tmp_path / "engine", *arguments)
    assert result.returncode == 1
    assert cause in result.stderr
    assert not (tmp_path / "engine").exists()


def test_build_keeps_the_model(tool, negation):
    before = negation.read_bytes()
    assert "the model itself" in tool("build", negation, "--output", negation).stderr
    assert negation.read_bytes() == before
