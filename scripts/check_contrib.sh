#!/usr/bin/env bash
# Builds a small OpenCV with this module, installs it, and checks it from C++ and Python. Without a GPU the Nets run on
# the host evaluator. With one, OpenCV's own tests of its CUDA targets run too.
set -euo pipefail
usage="usage: check_contrib.sh OPENCV_SOURCE shared|static [CMAKE_FLAGS]"
source=$(realpath "${1:?$usage}")
case ${2:?$usage} in
shared) shared=ON ;;
static) shared=OFF ;;
*) echo "$usage" >&2 && exit 1 ;;
esac
root=$(realpath "$(dirname "$0")/..")
build=$root/build/contrib/$2-$(cksum <<<"$source" | cut -d ' ' -f 1)
python=${PYTHON:-$(command -v python3)}
setting() { "$python" -c "from sysconfig import *; print($1)"; }

flags=(-G Ninja -DCMAKE_BUILD_TYPE=Release "-DCMAKE_INSTALL_PREFIX=$build/installed" "-DBUILD_SHARED_LIBS=$shared"
    "-DOPENCV_EXTRA_MODULES_PATH=$root/modules" "-DBUILD_LIST=dnn_cuda,python3,ts" -DCPU_DISPATCH=
    -DBUILD_PERF_TESTS=OFF -DBUILD_opencv_apps=OFF -DBUILD_JAVA=OFF "-DPYTHON3_EXECUTABLE=$python"
    "-DPYTHON3_INCLUDE_DIR=$(setting 'get_path("include")')" "-DPYTHON3_PACKAGES_PATH=$build/installed/python"
    "-DPYTHON3_LIBRARY=$(setting 'get_config_var("LIBDIR") + "/" + get_config_var("LDLIBRARY")')")
# Some of these would be downloaded, and none has a part in the check.
for part in 1394 ADE AVIF EIGEN FFMPEG GSTREAMER GTK IPP ITT JASPER JPEG LAPACK OBSENSOR OPENCL OPENEXR OPENJPEG PNG TIFF \
    UNIFONT V4L VA VA_INTEL WEBP; do
    flags+=("-DWITH_$part=OFF")
done
cmake -S "$source" -B "$build" "${flags[@]}" -DCMAKE_SKIP_INSTALL_ALL_DEPENDENCY=ON "${@:3}"
cmake --build "$build" --parallel "$(nproc)" --target opencv_modules opencv_python3 opencv_test_dnn
cmake --install "$build" >/dev/null
cmake -S "$root/test/contrib" -B "$build/user" -G Ninja "-DCMAKE_PREFIX_PATH=$build/installed"
cmake --build "$build/user"

if [[ -e /dev/nvidiactl ]]; then
    "$python" "$root/scripts/upstream_tests.py" "$build/bin/opencv_test_dnn"
else
    export DNN_CUDA_FORCE=reference
fi
DNN_CUDA_STRICT=1 "$build/user/uses_opencv"
PYTHONPATH=$build/installed/python "$python" -m pytest -q -p no:cacheprovider "$root/test/contrib"
echo "The $2 contrib build in $build works."
