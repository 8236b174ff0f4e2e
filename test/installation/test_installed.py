"""What `cmake --install` gives, moved to another folder."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

BUILD = Path(os.environ.get("DNN_CUDA_BUILD", Path(__file__).parents[2] / "build"))
USER = Path(__file__).with_name("user")


def output_of(*command, **environment):
    return subprocess.check_output(command, env=os.environ | environment, text=True)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    output_of("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture
def determinant_by(tmp_path):
    output_of(sys.executable, USER / "write_model.py", tmp_path / "model.onnx")
    return lambda *program, **more: output_of(*program, tmp_path / "model.onnx", DNN_CUDA_FORCE="reference", **more)


def test_a_cmake_project_finds_it(prefix, tmp_path, determinant_by):
    output_of("cmake", "-S", USER, "-B", tmp_path, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    output_of("cmake", "--build", tmp_path)
    assert determinant_by(tmp_path / "with_net") == determinant_by(tmp_path / "with_engine") == "-2\n"
    assert "opencv" not in output_of("ldd", tmp_path / "with_engine").replace(str(prefix), "")


def test_pkg_config_and_the_tool_find_it(prefix, tmp_path, determinant_by):
    libraries = next(prefix.glob("lib*/**/pkgconfig")).parent

    def build(package):
        folder = str(libraries / "pkgconfig")
        flags = output_of("pkg-config", "--cflags", "--libs", package, PKG_CONFIG_PATH=folder).split()
        output_of("c++", USER / "with_net.cpp", "-Wl,--as-needed", *flags, "-o", tmp_path / package)
        return tmp_path / package

    assert determinant_by(build("opencv_dnn_cuda"), LD_LIBRARY_PATH=str(libraries)) == "-2\n"
    assert determinant_by(prefix / "bin/dnn-cuda", "exec", build("opencv4")) == "-2\n"


@pytest.mark.parametrize("library", ["libopencv_dnn_cuda.so", "libdnn_cuda_core.so"])
def test_a_library_exports_its_api_and_the_entry_points_alone(prefix, library):
    public = set(re.findall(r"\w+", "".join(header.read_text() for header in prefix.glob("include/**/*.hpp"))))
    symbols = [
        line.split(maxsplit=2)[1:]
        for line in output_of("nm", "-DC", "--defined-only", next(prefix.rglob(library))).splitlines()
    ]
    assert len(symbols) > 100
    for kind, symbol in symbols:
        name = re.sub(r"\[abi:\w+\]", "", symbol.partition("(")[0])
        is_entry_point = name.startswith(("cv::dnn::", "cv::cuda::")) and "opencv" in library
        is_ours = name.startswith("cv::dnn_cuda::") and set(re.findall(r"\w+", name)) <= public
        assert kind == "T" and (is_entry_point or is_ours), symbol
