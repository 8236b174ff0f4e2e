// libFuzzer's entry points. DNN_CUDA_FUZZ names the target.
#include <algorithm>
#include <array>
#include <cstdlib>

#include "fuzz/mutators.hpp"
#include "fuzz/targets.hpp"
#include "support/fail.hpp"

namespace {

using namespace cv::dnn_cuda;

struct Target {
    std::string_view name;
    void (*feed)(std::string_view);
    std::string (*mutate)(std::string_view, std::minstd_rand&) = nullptr;
};

const Target& target() {
    static constexpr std::array kTargets{Target{"onnx", fuzz::feedOnnx, fuzz::mutateProtobuf},
                                         Target{"engine", fuzz::feedEngine, fuzz::mutateEngineFile},
                                         Target{"table", fuzz::feedTable}, Target{"npy", fuzz::feedNpy}};
    const char* name = std::getenv("DNN_CUDA_FUZZ");
    return kTargets.at(std::ranges::find(kTargets, name != nullptr ? name : "", &Target::name) - kTargets.begin());
}

}  // namespace

extern "C" std::size_t LLVMFuzzerMutate(char* data, std::size_t size, std::size_t most);

extern "C" std::size_t LLVMFuzzerCustomMutator(char* data, std::size_t size, std::size_t most, unsigned seed) try {
    std::minstd_rand random(seed);
    if (target().mutate == nullptr || random() % 8 == 0) return LLVMFuzzerMutate(data, size, most);
    std::string bytes(data, size);
    for (auto changes = 1 + random() % 3; changes > 0; --changes) bytes = target().mutate(bytes, random);
    return bytes.copy(data, most);
} catch (const Error&) {
    return LLVMFuzzerMutate(data, size, most);
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) try {
    target().feed({data, size});
    return 0;
} catch (const Error&) {
    return 0;
}
