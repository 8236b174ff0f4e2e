// Where OpenCV was linked with -Bsymbolic-functions, as on Ubuntu, dnn::Model calls its Net without reaching us. For
// the length of such a call it is given another Net, whose layers run the real one through our entry points.
#pragma once

#include <opencv2/dnn/dnn.hpp>

namespace cv::dnn_cuda {

class Relay;

/// Does nothing if the Model's calls reach us, or its Net does not ask for CUDA.
class RelayScope {
public:
    explicit RelayScope(const dnn::Model& model);
    RelayScope(const RelayScope&) = delete;
    RelayScope& operator=(const RelayScope&) = delete;
    ~RelayScope() { held_ = real_; }

private:
    dnn::Net& held_;
    dnn::Net real_;
    std::shared_ptr<Relay> relay_;
};

}  // namespace cv::dnn_cuda
