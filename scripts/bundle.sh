#!/usr/bin/env bash
# Packs a build into BUILD/bundle.tar.xz, with every library but those of glibc and of NVIDIA.
set -euo pipefail
build=$1
bundle=$build/bundle
rm -rf "$bundle"
mkdir -p "$bundle"/{bin,lib}
cp "$build"/bin/{dnn-cuda,time_detection,time_engine,time_net,run_net,*_test} "$bundle/bin"
ldd "$bundle/../bin"/{dnn-cuda,*_test} | awk '$2 == "=>" { print $3 }' | sort -u |
    grep -vE '/lib(c|m|dl|rt|pthread|cudart|nvrtc)\.so' | xargs cp -L -t "$bundle/lib"
cp "$build"/lib/libopencv_dnn_cuda.so "$bundle/lib"
strip "$bundle"/bin/* "$bundle"/lib/lib{opencv_dnn_cuda,unhidden_*}.so "$bundle"/lib/lib{gcc_s,stdc++}.so.*
cp "$(dirname "$0")/../build/astronaut.npy" "$bundle"
cp -r "$(dirname "$0")/../test/stored" "$bundle"
cp "$(dirname "$0")/in_bundle.sh" "$bundle/run"
tar -C "$build" -c bundle | xz -2 -T0 >"$bundle.tar.xz"
echo "Wrote $bundle.tar.xz. Unpack it where CUDA 13 is installed, and start with bundle/run."
