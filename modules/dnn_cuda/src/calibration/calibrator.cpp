#include "opencv2/dnn_cuda/calibrator.hpp"

#include "calibration/histogram.hpp"
#include "calibration/image_folder.hpp"
#include "calibration/selection.hpp"
#include "engine/engine_state.hpp"
#include "graph/tensor_names.hpp"
#include "onnx/import.hpp"
#include "runtime/session.hpp"
#include "support/fail.hpp"
#include "support/parallel.hpp"

namespace cv::dnn_cuda {
namespace {

/// It gives the blob that the model would get for a frame.
Engine blobMaker(const TensorInfo& input, const Options& options, const Interface& interface) {
    const Model identity{
        "the model", {input, {input.name + " as a blob"}}, {{0}, {1}, {}, {{"Identity", 13, "", {0}, {1}}}}};
    return Engine(
        std::make_shared<EngineState>(Blueprint{std::make_shared<const Model>(identity), options, interface}));
}

}  // namespace

struct Calibrator::State {
    Options options;
    Session session;
    std::vector<TensorId> tensors;
    std::vector<Histogram> histograms;
    std::size_t runs = 0;
};

Calibrator::Calibrator(const std::filesystem::path& model, const Options& options) {
    const auto imported = std::make_shared<const Model>(onnx::importFile(model));
    Settings settings = Settings::fromEnvironment({.device = options.device, .tuning = Tuning::Off});
    settings.precision = Precision::Fp32;
    state_ = std::make_unique<State>(State{options, {imported, settings}, tensorsToQuantize(imported->graph)});
    if (state_->tensors.empty())
        fail("{} has no product of floats that is wide enough to gain from INT8", imported->source);
    state_->histograms.resize(state_->tensors.size());
}

Calibrator::Calibrator(Calibrator&&) noexcept = default;
Calibrator& Calibrator::operator=(Calibrator&&) noexcept = default;
Calibrator::~Calibrator() = default;

void Calibrator::add(const std::vector<Binding>& inputs) {
    const Model& model = state_->session.model();
    for (const Binding& input : inputs) {
        if (input.data == nullptr) fail("the binding '{}' is no tensor", input.name);
        state_->session.setInput(inputNamed(model, input.name), Tensor::borrow(input.type, input.shape, input.data));
    }
    const std::vector<Tensor> values = state_->session.forward(state_->tensors);
    std::vector<Histogram> histograms = state_->histograms;  // a run that fails leaves no trace
    parallelFor(values.size(), [&](std::size_t i) {
        withContext([&] { return fmt::format("can't calibrate '{}'", model.tensors[state_->tensors[i]].name); },
                    [&] { histograms[i].add(values[i].values<float>()); });
    });
    state_->histograms = std::move(histograms);
    ++state_->runs;
}

std::size_t Calibrator::addImages(const std::filesystem::path& folder, const Preprocessing& preprocessing,
                                  Channels modelChannels) {
    const Model& model = state_->session.model();
    if (model.graph.inputs.size() != 1)
        fail("{} has {} inputs, but images can feed only one", model.source, model.graph.inputs.size());
    const Shape shape = Profile::of(model, state_->options).ranges()[0].opt;
    const Engine engine = blobMaker(model.tensors[model.graph.inputs[0]],
                                    {.device = state_->options.device, .shapes = {{"", ShapeRange::only(shape)}}},
                                    {.modelChannels = modelChannels, .frames = preprocessing});
    Context context(engine);
    const BindingInfo& output = engine.bindings().back();
    const Tensor blob = Tensor::zeros(output.type, shape);
    return forEachImage(folder, [&](const Frame& frame) {
        // A model may have its batch size built in.
        context.run({{"", std::vector(shape[0], frame)}, {output.name, blob.storage.get(), blob.type, shape}});
        add({{"", blob.storage.get(), blob.type, shape}});
    });
}

Calibration Calibrator::finish(CalibrationMethod method) const {
    if (state_->runs == 0) fail("the calibrator has seen no input");
    std::vector<Calibration::Range> ranges(state_->tensors.size());
    parallelFor(ranges.size(), [&](std::size_t i) {
        ranges[i] = method == CalibrationMethod::MinMax ? state_->histograms[i].whole()
                                                        : state_->histograms[i].leastDivergent();
    });
    Calibration calibration;
    for (std::size_t i = 0; i < ranges.size(); ++i) {
        // Of one that was always zero, nothing is known.
        if (ranges[i] != Calibration::Range())
            calibration.ranges[state_->session.model().tensors[state_->tensors[i]].name] = ranges[i];
    }
    return calibration;
}

}  // namespace cv::dnn_cuda
