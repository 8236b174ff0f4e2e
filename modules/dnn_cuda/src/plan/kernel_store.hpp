#pragma once

#include <map>

#include "opencv2/dnn_cuda/csl/nvrtc.hpp"
#include "plan/recipe.hpp"
#include "support/digest.hpp"

namespace cv::dnn_cuda {

/// The kernels that are loaded on one device.
///
/// NVRTC's threads take turns for much of the work that each program needs once, so several kernels are compiled as
/// one program. The cache then says for each of them which program that was.
class KernelStore {
public:
    KernelStore(csl::Compiler compiler, csl::DiskCache programs)
        : compiler_(std::move(compiler)), programs_(std::move(programs)) {}

    /// Compiles those that are missing, on all cores.
    void prepare(const std::vector<const Recipe*>& recipes);

    [[nodiscard]] csl::KernelView get(const KernelSource& source);

    [[nodiscard]] const std::string& fingerprint() const { return compiler_.fingerprint(); }

private:
    void load(const std::vector<const KernelSource*>& sources);

    csl::Compiler compiler_;
    csl::DiskCache programs_;
    std::map<Digest, csl::Module> modules_;
    std::map<std::string, csl::KernelView> kernels_;
};

}  // namespace cv::dnn_cuda
