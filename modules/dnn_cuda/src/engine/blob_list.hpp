#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "graph/tensor.hpp"

namespace cv::dnn_cuda {

/// The large parts of an engine file, which its index refers to by number. Each is a contiguous tensor.
class BlobList {
public:
    std::size_t add(const Tensor& tensor) {
        blobs_.push_back(tensor.contiguous());
        return blobs_.size() - 1;
    }

    [[nodiscard]] std::size_t size() const { return blobs_.size(); }
    [[nodiscard]] const Tensor& at(std::size_t number) const { return blobs_.at(number); }
    [[nodiscard]] std::string_view bytes(std::size_t number) const {
        return {reinterpret_cast<const char*>(at(number).bytes().data()), at(number).bytes().size()};
    }

private:
    std::vector<Tensor> blobs_;
};

}  // namespace cv::dnn_cuda
