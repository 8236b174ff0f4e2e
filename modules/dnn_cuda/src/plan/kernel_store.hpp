#pragma once

#include <map>

#include "opencv2/dnn_cuda/csl/nvrtc.hpp"
#include "plan/recipe.hpp"
#include "support/digest.hpp"

namespace cv::dnn_cuda {

/// The kernels that are loaded on one device.
class KernelStore {
public:
    explicit KernelStore(csl::Compiler compiler) : compiler_(std::move(compiler)) {}

    /// Compiles those that are missing, on all cores.
    void prepare(const std::vector<const Recipe*>& recipes);

    [[nodiscard]] csl::KernelView get(const KernelSource& source);
    [[nodiscard]] const std::string& fingerprint() const { return compiler_.fingerprint(); }

private:
    const csl::Kernel& load(const KernelSource& source, std::string image);

    csl::Compiler compiler_;
    std::map<Digest, csl::Kernel> kernels_;
};

}  // namespace cv::dnn_cuda
