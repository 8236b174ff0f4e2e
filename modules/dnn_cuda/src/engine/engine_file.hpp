// The format is described in docs/engine.md. Every later release must open each version of it.
#pragma once

#include <filesystem>

#include "engine/blueprint.hpp"
#include "plan/saved_tuning.hpp"

namespace cv::dnn_cuda {

/// Whether it starts like one. False if it can't be read.
[[nodiscard]] bool isEngineFile(const std::filesystem::path& path);

void writeEngineFile(const std::filesystem::path& path, const Blueprint& blueprint, const SavedTuning& tuning);

class EngineFile {
public:
    /// Checks all of it.
    explicit EngineFile(const std::filesystem::path& path);

    /// Its options name no device.
    [[nodiscard]] Blueprint blueprint() const;
    [[nodiscard]] SavedTuning tuning() const;

    /// Whether it was built from this, on any device.
    [[nodiscard]] bool holds(const Blueprint& blueprint) const;

private:
    struct Content;
    std::shared_ptr<const Content> content_;
};

}  // namespace cv::dnn_cuda
