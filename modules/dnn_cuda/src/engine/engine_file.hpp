// The format is described in docs/engine.md. Every later release must open each version of it.
#pragma once

#include <filesystem>
#include <functional>

#include "engine/blueprint.hpp"
#include "plan/saved_tuning.hpp"
#include "support/snapshot.hpp"

namespace cv::dnn_cuda {

/// Whether it starts like one. False if it can't be read.
[[nodiscard]] bool isEngineFile(const std::filesystem::path& path);

/// Hands the content of a file to `write`, in parts that hold for that call.
void encodeEngineFile(const Blueprint& blueprint, const SavedTuning& tuning,
                      const std::function<void(const std::vector<std::string_view>&)>& write);

class EngineFile {
public:
    /// Checks all of it.
    explicit EngineFile(const std::filesystem::path& path);
    /// `name` is for messages.
    EngineFile(const Snapshot& file, std::string name);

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
