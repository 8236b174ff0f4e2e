// write_seeds FOLDER: adds the tests' models to FOLDER/onnx, and saves all of those and each of OpenCV's layers as an
// engine in FOLDER/engine.
#include <fstream>
#include <iostream>

#include <opencv2/dnn_cuda.hpp>

#include "net/layer_forms.hpp"
#include "support/checks.hpp"
#include "support/quantized_cases.hpp"

namespace {

using namespace cv::dnn_cuda;
namespace fs = std::filesystem;

constexpr std::size_t kLargestSeed = 16 << 10;

void writeSeeds(const fs::path& folder) {
    const test::ScopedVariable force("DNN_CUDA_FORCE", "reference");
    for (const test::LayerCase& one : joined(test::layerCases(), test::quantizedCases())) {
        if (const std::string bytes = one.model().bytes(); bytes.size() <= kLargestSeed)
            std::ofstream(folder / "onnx" / one.name, std::ios::binary) << bytes;
    }
    int count = 0;
    const auto save = [&](const std::function<Engine()>& build) {
        try {
            build().save(folder / "engine" / std::to_string(count++));
        } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): not every test's model makes an engine
        }
    };
    for (const fs::path& model : fs::directory_iterator(folder / "onnx")) save([&] { return Engine::fromFile(model); });
    for (const test::LayerForm& form : test::layerForms()) {
        cv::dnn::Net net = test::netOf(form);
        save([&] { return makeEngine(net); });
    }
}

}  // namespace

int main(int /*argc*/, char** argv) try { writeSeeds(argv[1]); } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
