#pragma once

#include <map>
#include <tuple>

#include "onnx/message.hpp"

namespace cv::dnn_cuda::onnx {

/// The local functions of a model.
class Functions {
public:
    /// Fails if the model would be past a limit once they are inlined. Calls multiply, so a file of a few hundred
    /// bytes can be.
    explicit Functions(const Message& model);

    /// Null if the node calls none.
    [[nodiscard]] const Message* calledBy(const Message& node) const;

private:
    using Name = std::tuple<std::string_view, std::string_view, std::string_view>;

    std::map<Name, Message> byName_;
};

}  // namespace cv::dnn_cuda::onnx
