#include <fmt/core.h>

#include "model_inputs.hpp"
#include "npy.hpp"

namespace cv::dnn_cuda::tool {

void run(const Request& request) {
    Session session = openSession(request);
    const Model& model = session.model();
    for (const auto& [id, tensor] : readInputs(model, request)) session.setInput(id, tensor);
    const std::vector<Tensor> outputs = session.forward(model.graph.outputs);
    std::filesystem::create_directories(request.output);
    for (std::size_t i = 0; i < outputs.size(); ++i) {
        const std::filesystem::path path = std::filesystem::path(request.output) / fmt::format("{}.npy", i);
        writeNpy(path, outputs[i]);
        fmt::print("{}: {} {} {}\n", path.string(), model.tensors[model.graph.outputs[i]].name, nameOf(outputs[i].type),
                   toString(outputs[i].shape()));
    }
}

}  // namespace cv::dnn_cuda::tool
