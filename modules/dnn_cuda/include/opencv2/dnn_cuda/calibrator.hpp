#pragma once

#include "opencv2/dnn_cuda/context.hpp"

namespace cv::dnn_cuda {

enum class CalibrationMethod : std::uint8_t {
    Entropy,  ///< clips rare large values where that loses the least information
    MinMax,   ///< covers all that was seen
};

/// Watches an ONNX model run in FP32 on real inputs. Its memory does not grow with their number.
class Calibrator {
public:
    /// Of the options, the device and the `opt` shapes count.
    explicit Calibrator(const std::filesystem::path& model, const Options& options = {});
    Calibrator(Calibrator&&) noexcept;
    Calibrator& operator=(Calibrator&&) noexcept;
    ~Calibrator();

    /// The inputs of one run, as tensors on the host.
    void add(const std::vector<Binding>& inputs);

    /// The JPEG, PNG and BMP files in a folder and below it, for a model of one input. Gives their number.
    std::size_t addImages(const std::filesystem::path& folder, const Preprocessing& preprocessing,
                          Channels modelChannels = Channels::First);

    [[nodiscard]] Calibration finish(CalibrationMethod method = CalibrationMethod::Entropy) const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace cv::dnn_cuda
