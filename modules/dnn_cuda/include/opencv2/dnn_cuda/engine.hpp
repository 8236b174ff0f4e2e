#pragma once

#include <filesystem>
#include <memory>
#include <span>

#include "opencv2/dnn_cuda/error.hpp"
#include "opencv2/dnn_cuda/interface.hpp"
#include "opencv2/dnn_cuda/report.hpp"

namespace cv::dnn_cuda {

enum class Direction : std::uint8_t { Input, Output };

struct BindingInfo {
    std::string name;
    int index = 0;
    Direction direction = Direction::Input;
    DataType type = DataType::Float;
    Shape shape;  ///< with kFreeExtent where it varies
    /// An output's is what the inputs' lead to. Where its shape depends on data, that is for made-up inputs.
    ShapeRange profile;
    bool takesFrames = false;  ///< its shape is then the batch size alone
};

/// By the bindings' names, or "" for the first input.
using Shapes = std::map<std::string, Shape>;

struct EngineState;

/// A model that is planned for one GPU and a profile of shapes. It never changes, and copies and threads share it.
/// A Context runs it. Every failure is an Error.
class Engine {
public:
    /// From ONNX. For a cv::dnn::Net, see <opencv2/dnn_cuda.hpp>.
    [[nodiscard]] static Engine fromFile(const std::filesystem::path& model, const Options& options = {},
                                         const Interface& interface = {});
    [[nodiscard]] static Engine fromBytes(std::span<const std::byte> model, const Options& options = {},
                                          const Interface& interface = {});

    /// The file holds the model too: on another GPU or with another release, it is planned again.
    [[nodiscard]] static Engine load(const std::filesystem::path& file, int device = -1);
    /// Loads `file` if it was built from this model in this way. If not, builds the engine and saves it there.
    [[nodiscard]] static Engine loadOrBuild(const std::filesystem::path& file, const std::filesystem::path& model,
                                            const Options& options = {}, const Interface& interface = {});
    /// Replaces the file in one step, or leaves it as it was.
    void save(const std::filesystem::path& file) const;

    /// The content of such a file.
    [[nodiscard]] std::vector<std::byte> serialize() const;
    [[nodiscard]] static Engine deserialize(std::span<const std::byte> content, int device = -1);

    /// The inputs, and then the outputs.
    [[nodiscard]] const std::vector<BindingInfo>& bindings() const;
    [[nodiscard]] const BindingInfo& binding(std::string_view name) const;

    /// Whether these input shapes are within the profile, and the model can compute them. Inputs that are left out
    /// have their `opt` shape.
    [[nodiscard]] bool supports(const Shapes& inputs) const;
    /// Fails if they are not supported, or if only a run can tell.
    [[nodiscard]] Shapes outputShapes(const Shapes& inputs) const;

    [[nodiscard]] const Options& options() const;
    /// The kernels are those of the `opt` shapes.
    [[nodiscard]] Report report() const;

    explicit Engine(std::shared_ptr<EngineState> state) : state_(std::move(state)) {}

private:
    friend class Context;
    std::shared_ptr<EngineState> state_;
};

}  // namespace cv::dnn_cuda
