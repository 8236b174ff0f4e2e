#include <array>

#include "model_inputs.hpp"
#include "opencv2/dnn_cuda/calibrator.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"
#include "typed_text.hpp"

namespace cv::dnn_cuda::tool {

void calibrate(const Request& request) {
    using namespace std::string_view_literals;
    const Request::Images& images = request.images;
    std::error_code ignored;
    if (std::filesystem::equivalent(request.model, request.output, ignored))
        fail("the output '{}' is the model itself", request.output);
    const auto method =
        static_cast<CalibrationMethod>(parseChoice("the method", images.method, std::array{"entropy"sv, "min-max"sv}));
    const Preprocessing preprocessing{
        .fit = static_cast<Fit>(parseChoice("the fit", images.fit, std::array{"stretch"sv, "crop"sv, "letterbox"sv})),
        .swapRB = images.swapRB,
        .normalization = {parseNumbers(images.scale), parseNumbers(images.mean)}};
    Options options;
    const Blueprint blueprint = openBlueprint(request);
    for (const auto& [id, range] : readShapes(*blueprint.model, request))
        options.shapes[blueprint.model->tensors[id].name] = range;

    Calibrator calibrator(request.model, options);
    const std::size_t count =
        calibrator.addImages(images.folder, preprocessing, images.channelsLast ? Channels::Last : Channels::First);
    const Calibration calibration = calibrator.finish(method);
    calibration.save(request.output);
    fmt::print("{}: the ranges of {} tensors, from {} images\n", request.output, calibration.ranges.size(), count);
}

}  // namespace cv::dnn_cuda::tool
