#!/usr/bin/env bash
# Is bundle/run.
#   run test [GTEST_FLAGS]    all C++ tests, on all cores; a missing GPU is a failure
#   run COMMAND...            any command, with the bundle's programs and libraries at hand
set -euo pipefail
bundle=$(cd "$(dirname "$0")" && pwd)
export PATH=$bundle/bin:$PATH DNN_CUDA_BUILD=$bundle DNN_CUDA_TEST_PICTURE=$bundle/astronaut.npy
export DNN_CUDA_STORED_FILES=$bundle/stored
export LD_LIBRARY_PATH=$bundle/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}:${CUDA_HOME:-/usr/local/cuda}/lib64
[[ ${1:?usage: run test | run COMMAND...} == test ]] || exec "$@"

export DNN_CUDA_REQUIRE_GPU=1 GTEST_BRIEF=1 GTEST_TOTAL_SHARDS=${GTEST_TOTAL_SHARDS:-$(nproc)}
status=0
for program in "$bundle"/bin/*_test; do
    seq 0 $((GTEST_TOTAL_SHARDS - 1)) | xargs -P 0 -I {} env GTEST_SHARD_INDEX={} "$program" "${@:2}" || status=1
done
exit $status
