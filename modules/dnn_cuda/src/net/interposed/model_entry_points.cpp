// The methods of dnn::Model and its kin that read, configure or run a Net: see relay.hpp.
#include "net/errors.hpp"
#include "net/interposed/relay.hpp"
#include "net/net_state.hpp"
#include "net/stock.hpp"

using cv::dnn_cuda::overload;

namespace cv::dnn {
namespace {

template <auto Method, class Self, class... Arguments>
decltype(auto) relay(Self& model, Arguments&&... arguments) {
    return dnn_cuda::withOpenCvErrors([&] {
        const dnn_cuda::RelayScope scope(model);
        return dnn_cuda::callStock<Method>(model, std::forward<Arguments>(arguments)...);
    });
}

using Scores = std::vector<float>;
using Polygons = std::vector<std::vector<Point>>;
using Rectangles = std::vector<RotatedRect>;

}  // namespace

CV__DNN_INLINE_NS_BEGIN

Model::Model(const String& model, const String& config) : Model(readNet(model, config)) {}
ClassificationModel::ClassificationModel(const String& model, const String& config)
    : ClassificationModel(readNet(model, config)) {}
KeypointsModel::KeypointsModel(const String& model, const String& config) : KeypointsModel(readNet(model, config)) {}
SegmentationModel::SegmentationModel(const String& model, const String& config)
    : SegmentationModel(readNet(model, config)) {}
DetectionModel::DetectionModel(const String& model, const String& config) : DetectionModel(readNet(model, config)) {}

Model& Model::setPreferableBackend(Backend backendId) {
    getNetwork_().setPreferableBackend(backendId);
    return *this;
}

Model& Model::setPreferableTarget(Target targetId) {
    getNetwork_().setPreferableTarget(targetId);
    return *this;
}

#if CV_VERSION_MAJOR >= 5 || CV_VERSION_MINOR >= 10
Model& Model::setOutputNames(const std::vector<String>& outNames) {
    dnn_cuda::withOpenCvErrors([&] {
        auto& [chosenOutputs, relay] = dnn_cuda::NetState::of(getNetwork_()).modelUse();
        chosenOutputs.insert(outNames.begin(), outNames.end());
        relay.reset();
    });
    return dnn_cuda::callStock<&Model::setOutputNames>(*this, outNames);
}
#endif

void Model::predict(InputArray frame, OutputArrayOfArrays outs) const { relay<&Model::predict>(*this, frame, outs); }

std::pair<int, float> ClassificationModel::classify(InputArray frame) {
    return relay<overload<std::pair<int, float>(InputArray)>(&ClassificationModel::classify)>(*this, frame);
}

void ClassificationModel::classify(InputArray frame, int& classId, float& conf) {
    std::tie(classId, conf) = classify(frame);
}

std::vector<Point2f> KeypointsModel::estimate(InputArray frame, float thresh) {
    return relay<&KeypointsModel::estimate>(*this, frame, thresh);
}

void SegmentationModel::segment(InputArray frame, OutputArray mask) {
    relay<&SegmentationModel::segment>(*this, frame, mask);
}

void DetectionModel::detect(InputArray frame, std::vector<int>& classIds, Scores& confidences, std::vector<Rect>& boxes,
                            float confThreshold, float nmsThreshold) {
    relay<&DetectionModel::detect>(*this, frame, classIds, confidences, boxes, confThreshold, nmsThreshold);
}

std::string TextRecognitionModel::recognize(InputArray frame) const {
    return relay<overload<std::string(InputArray) const>(&TextRecognitionModel::recognize)>(*this, frame);
}

void TextRecognitionModel::recognize(InputArray frame, InputArrayOfArrays roiRects,
                                     std::vector<std::string>& results) const {
    using Signature = void(InputArray, InputArrayOfArrays, std::vector<std::string>&) const;
    relay<overload<Signature>(&TextRecognitionModel::recognize)>(*this, frame, roiRects, results);
}

void TextDetectionModel::detect(InputArray frame, Polygons& detections, Scores& confidences) const {
    relay<overload<void(InputArray, Polygons&, Scores&) const>(&TextDetectionModel::detect)>(*this, frame, detections,
                                                                                             confidences);
}

void TextDetectionModel::detect(InputArray frame, Polygons& detections) const {
    Scores confidences;
    detect(frame, detections, confidences);
}

void TextDetectionModel::detectTextRectangles(InputArray frame, Rectangles& detections, Scores& confidences) const {
    using Signature = void(InputArray, Rectangles&, Scores&) const;
    relay<overload<Signature>(&TextDetectionModel::detectTextRectangles)>(*this, frame, detections, confidences);
}

void TextDetectionModel::detectTextRectangles(InputArray frame, Rectangles& detections) const {
    Scores confidences;
    detectTextRectangles(frame, detections, confidences);
}

CV__DNN_INLINE_NS_END
}  // namespace cv::dnn
