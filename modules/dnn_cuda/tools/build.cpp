#include <fmt/core.h>

#include "engine/engine_state.hpp"
#include "model_inputs.hpp"
#include "support/fail.hpp"

namespace cv::dnn_cuda::tool {

void build(const Request& request) {
    std::error_code ignored;
    if (std::filesystem::equivalent(request.model, request.output, ignored))
        fail("the output '{}' is the model itself", request.output);
    Blueprint blueprint = openBlueprint(request);
    for (const auto& [id, range] : readShapes(*blueprint.model, request)) {
        if (id == blueprint.model->graph.inputs[0]) blueprint.options.shapes.erase("");
        blueprint.options.shapes[blueprint.model->tensors[id].name] = range;
    }
    const Engine engine(std::make_shared<EngineState>(std::move(blueprint)));
    engine.save(request.output);

    const Report report = engine.report();
    fmt::print("{}: {} kernels for {}, with {:.1f} MB of weights and {:.1f} MB for each context\n", request.output,
               report.kernels.size(), report.deviceName, static_cast<double>(report.weightBytes) / 1e6,
               static_cast<double>(report.activationBytes) / 1e6);
    for (const BindingInfo& binding : engine.bindings()) {
        fmt::print("  {} {}: {} {}\n", binding.direction == Direction::Input ? "input" : "output", binding.name,
                   nameOf(binding.type), toString(binding.profile));
    }
}

}  // namespace cv::dnn_cuda::tool
