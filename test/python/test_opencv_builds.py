"""The adapter beside an OpenCV that was linked otherwise, or that it was not built for."""

import os
import re
import struct
import subprocess
from pathlib import Path

import pytest

PT_DYNAMIC, DT_NULL, DT_SYMBOLIC = 2, 0, 16


def library_of(program, name):
    return Path(re.search(rf"{name}\.so\S* => (\S+)", subprocess.check_output(["ldd", program], text=True))[1])


def bound_to_itself(library):
    """As -Bsymbolic would have linked it. The tag goes into the spare room at the end of its dynamic section."""
    image = bytearray(library.read_bytes())
    (table,), (size, count) = struct.unpack_from("<Q", image, 32), struct.unpack_from("<HH", image, 54)
    headers = [struct.unpack_from("<IIQQQQ", image, table + index * size) for index in range(count)]
    start, length = next((header[2], header[5]) for header in headers if header[0] == PT_DYNAMIC)
    spare = [at for at in range(start, start + length, 16) if struct.unpack_from("<q", image, at)[0] == DT_NULL]
    assert len(spare) > 1
    struct.pack_into("<qQ", image, spare[0], DT_SYMBOLIC, 0)
    return image


def test_nets_and_models_reach_us_though_opencv_binds_its_own_calls(build, tmp_path):
    program = build / "bin/net_test"
    library = library_of(program, "libopencv_dnn")
    (tmp_path / library.name).write_bytes(bound_to_itself(library))
    path = os.pathsep.join([str(tmp_path), os.environ.get("LD_LIBRARY_PATH", str(library.parent)), str(library.parent)])
    command = [program, "--gtest_brief=1", "--gtest_filter=*ModelClasses*:*PretrainedNets*:*BuiltNets*:TheDefault*"]
    environment = os.environ | {"LD_LIBRARY_PATH": path}
    assert str(tmp_path) in subprocess.check_output(["ldd", program], env=environment, text=True)
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout


def test_a_library_for_another_opencv_says_so(build):
    if not build.name.startswith("opencv-"):
        pytest.skip("'./run versions' builds for other versions")
    environment = os.environ | {"LD_PRELOAD": str(build.parent / "lib/libopencv_dnn_cuda.so")}
    result = subprocess.run([build / "bin/time_net"], env=environment, capture_output=True, text=True, check=False)
    assert result.returncode == 1
    assert re.fullmatch(r"dnn_cuda: this library was built for OpenCV \S+, but the program uses .*\n", result.stderr)
