#!/usr/bin/env bash
# Builds the wheel and the .deb of the last commit, and runs a model after each way to install, outside the checkout.
# Without a GPU it runs on the host evaluator. It installs the .deb and removes it again.
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
user=$root/test/installation/user
packages=$root/build/packages
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
"${1:?usage: check_packages.sh PYTHON_WITH_ONNX}" "$user/write_model.py" model.onnx
[[ -e /dev/nvidiactl ]] || export DNN_CUDA_FORCE=reference
export DNN_CUDA_STRICT=1 CMAKE_CXX_COMPILER_LAUNCHER=ccache CMAKE_GENERATOR=Ninja
as_root=()
((EUID == 0)) || as_root=(sudo)

expect_determinant() {
    [[ $("$@" model.onnx) == -2 ]] || { echo "Wrong: $*" >&2 && exit 1; }
    echo "Works: $*"
}

rm -rf "$packages"
cpack --config "$root/build/CPackConfig.cmake" -B "$packages"
"${as_root[@]}" apt-get install -qq "$packages"/*.deb
cmake -S "$user" -B installed && cmake --build installed
expect_determinant installed/with_net
expect_determinant dnn-cuda exec installed/with_engine
"${as_root[@]}" apt-get remove -qq opencv-dnn-cuda

mapfile -t nvidia < <(sed -n 's/^NvidiaLibraries_.*PATH=/-D&/p' "$root/build/CMakeCache.txt")
cmake -S "$user" -B fetched "-DSOURCES=file://$root" "${nvidia[@]}" && cmake --build fetched --target with_net
expect_determinant fetched/with_net

# pip builds the wheel as it installs from the URL, and leaves it in its cache.
python3 -m venv from_git
from_git/bin/pip install --quiet --cache-dir cache "git+file://$root@$(git -C "$root" rev-parse HEAD)" opencv-python-headless
expect_determinant from_git/bin/python -m dnn_cuda "$user/with_cv2.py"
find cache -name 'dnn_cuda-*.whl' -exec cp {} "$packages" \;

python3 -m venv from_wheel
from_wheel/bin/pip install --quiet --cache-dir cache "$packages"/*.whl 'opencv-python-headless<5'
expect_determinant from_wheel/bin/python -m dnn_cuda "$user/with_cv2.py"
from_wheel/bin/dnn-cuda check model.onnx
echo "All work. The packages are in $packages."
