#pragma once

#include <map>
#include <mutex>

#include "opencv2/dnn_cuda/csl/nvrtc.hpp"
#include "plan/recipe.hpp"
#include "plan/saved_tuning.hpp"

namespace cv::dnn_cuda {

/// The kernels that are loaded on one device. Threads may share it.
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

    [[nodiscard]] std::size_t count() const;

    /// All that it has, loaded or not.
    [[nodiscard]] std::vector<SavedTuning::Image> images() const;
    /// Before any is loaded. They are loaded when they are wanted.
    void restore(const std::vector<SavedTuning::Image>& images);

private:
    struct Program {
        SavedTuning::Image image;  ///< without its code once the module has that
        std::optional<csl::Module> module;
    };

    [[nodiscard]] std::optional<csl::KernelView> find(const std::string& name) const;
    void compile(const std::vector<const KernelSource*>& sources);
    void load(const std::vector<const KernelSource*>& sources);

    csl::Compiler compiler_;
    csl::DiskCache programs_;
    mutable std::mutex loading_;  ///< guards the next two, and is held for seconds
    std::map<Digest, Program> compiled_;
    std::map<std::string, Program*> programOf_;
    mutable std::mutex mutex_;
    std::map<std::string, csl::KernelView> kernels_;
};

}  // namespace cv::dnn_cuda
