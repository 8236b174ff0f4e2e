import shutil
import signal
import subprocess
import sys

import pytest


@pytest.fixture
def negation(save):
    """One that OpenCV reads without a complaint."""
    return save("g (float[2, 3] x) => (float[2, 3] y) { y = Neg(x) }")


def test_a_program_runs_on_this_backend(tool, build, negation, anywhere, monkeypatch):
    monkeypatch.setenv("DNN_CUDA_STRICT", "1")
    result = tool("exec", build / "bin/time_net", negation, "fp32", "2", "3")
    assert (result.returncode, result.stderr) == (0, "")
    assert "host_ms" in result.stdout


def test_it_works_through_a_script_and_from_a_folder_with_spaces(build, negation, anywhere, tmp_path):
    for file in ("bin/dnn-cuda", "lib/libopencv_dnn_cuda.so"):
        (tmp_path / "my tools" / file).parent.mkdir(parents=True)
        shutil.copy(build / file, tmp_path / "my tools" / file)
    command = [
        tmp_path / "my tools/bin/dnn-cuda",
        "exec",
        "sh",
        "-c",
        '"$0" "$1" fp32 2 3',
        build / "bin/time_net",
        negation,
    ]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize(
    ("options", "forced"), [([], ""), (["--"], ""), (["--force"], "fp32"), (["--force=FP16", "--"], "FP16")]
)
def test_options_end_at_the_program(tool, options, forced):
    script = 'echo "$DNN_CUDA_FORCE" "$@"; exit 9'
    result = tool("exec", *options, "sh", "-c", script, "sh", "--force", "--", "run", "-h", "", "[a,b]")
    assert (result.returncode, result.stdout) == (9, f"{forced} --force -- run -h  [a,b]\n")


def test_it_says_if_no_net_used_the_gpu(tool, build):
    assert "no Net of 'true' used the GPU: it links no shared OpenCV" in tool("exec", "true").stderr
    assert "try --force" in tool("exec", build / "bin/time_net").stderr
    assert "python -m dnn_cuda" in tool("exec", sys.executable, "-c", "pass").stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "needs a program"),
        (["no-such"], "no program 'no-such'"),
        (["./no-such"], "can't run"),
        (["--force=8", "true"], "fp16"),
    ],
)
def test_it_refuses_what_it_cannot_run(tool, arguments, cause):
    result = tool("exec", *arguments)
    assert result.returncode == 1
    assert cause in result.stderr


def test_a_program_for_another_opencv_is_not_started(tool, tmp_path):
    (tmp_path / "main.c").write_text("int main() { return 5; }")
    library = ["-shared", "-Wl,-soname,libopencv_core.so.411", "-o", "libopencv_core.so"]
    for flags in (library, ["-Wl,--no-as-needed", "libopencv_core.so", "-o", "program"]):
        subprocess.run(["cc", "main.c", *flags], cwd=tmp_path, check=True)
    result = tool("exec", tmp_path / "program")
    assert result.returncode == 1
    assert "uses OpenCV 4.11, but" in result.stderr


def test_signals_pass_both_ways(build):
    command = [build / "bin/dnn-cuda", "exec", "sh", "-c", "echo started; exec sleep 60"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        process.stdout.readline()
        process.terminate()
        assert process.wait(10) == -signal.SIGTERM
        assert process.stdout.read() == b""  # it would stay open while the child lived
