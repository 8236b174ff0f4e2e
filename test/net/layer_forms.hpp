#pragma once

#include <map>

#include <opencv2/dnn.hpp>

namespace cv::dnn_cuda::test {

/// Converts from what is short to write.
struct Parameter : dnn::DictValue {
    Parameter(int value) : DictValue(value) {}
    Parameter(double value) : DictValue(value) {}
    Parameter(const char* value) : DictValue(value) {}
    Parameter(std::initializer_list<double> values)
        : DictValue(arrayReal(values.begin(), static_cast<int>(values.size()))) {}
    Parameter(const DictValue& value) : DictValue(value) {}
};
using Parameters = std::vector<std::pair<const char*, Parameter>>;

dnn::LayerParams layerParams(const Parameters& parameters, const std::vector<Mat>& blobs = {});

/// One layer, and what it is given.
struct LayerForm {
    String type;
    Parameters parameters;
    std::vector<Mat> inputs;
    std::vector<Mat> blobs;
    int readOutputs = 0;  ///< by later layers
};

inline void PrintTo(const LayerForm& form, std::ostream* out) { *out << form.type; }

/// Of the types that this OpenCV has.
std::vector<LayerForm> layerForms();

/// The layer is named "layer", and the inputs are set.
dnn::Net netOf(const LayerForm& form);

}  // namespace cv::dnn_cuda::test
