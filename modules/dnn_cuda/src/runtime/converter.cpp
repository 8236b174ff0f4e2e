#include "runtime/converter.hpp"

namespace cv::dnn_cuda {

Tensor Converter::convert(const Tensor& tensor, const Conversion& conversion, Queue& queue) {
    if (conversion.from == conversion.to && conversion.normalization == Normalization() &&
        conversion.type.value_or(tensor.type) == tensor.type)
        return tensor;
    auto* known = models_.find([&](const auto& entry) { return entry.first == conversion; });
    if (known == nullptr) {
        Model model{
            "a conversion", std::vector<TensorInfo>(2), {{0}, {1}, {}, {conversionNode(conversion, "GpuMat", 0, 1)}}};
        known = &models_.insert(
            {conversion, std::make_unique<CompiledModel>(std::make_shared<const Model>(std::move(model)), backend_)});
    }
    Run run{queue, false};
    Tensor result;
    const auto place = [&](std::size_t, const TensorType& type) { return result = queue.allocate(type); };
    known->second->run({.outputs = {1}}, [&](TensorId) { return tensor; }, run, {Residence::Device, place});
    return result;
}

}  // namespace cv::dnn_cuda
