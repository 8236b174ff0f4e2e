// OpenCV's classes that hold a Net. Their results on the CPU are the reference.
#include <opencv2/objdetect.hpp>
#include <opencv2/video/tracking.hpp>

#include "net/net_fixture.hpp"

namespace cv::dnn_cuda::test {
namespace {

class ModelClasses : public CudaNets {
protected:
    /// `use` gives something that compares exactly.
    template <class Model, class Use>
    void expectLikeTheCpu(const TestModel& onnx, const Use& use) {
        const String path = folder.write("model.onnx", onnx.bytes());
        const auto run = [&](dnn::Backend backend) {
            Model model(path);
            model.setPreferableBackend(backend).setInputParams(1.0 / 255, {32, 32}, {120, 120, 120});
            auto first = use(model);
            EXPECT_TRUE(use(model) == first);
            EXPECT_EQ(ranOnCuda(model.getNetwork_()), backend == dnn::DNN_BACKEND_CUDA);
            return first;
        };
        const auto expected = run(dnn::DNN_BACKEND_OPENCV);
        const ScopedExecutor scope(GetParam());
        EXPECT_TRUE(run(dnn::DNN_BACKEND_CUDA) == expected);
    }

    TemporaryFolder folder;
};

/// Maps of (1, channels, 30, 30) for each count of channels.
TestModel mapsOf(const Ints& channels) {
    TestModel m(11);
    const Name x = m.input({1, 3, 32, 32});
    for (const std::int64_t count : channels) m.output(m.node("Sigmoid", {m.conv(x, {count, 3, 3, 3})}));
    return m;
}

TestModel vectorOf(const Shape& input, const Ints& shape) {
    TestModel m(11);
    const Name maps = m.conv(m.input(input), {elementCount(shape), 3, 3, 3});
    m.output(m.node("Reshape", {m.node("GlobalMaxPool", {maps}), m.ints(shape)}));
    return m;
}

TEST_P(ModelClasses, Predict) {
    expectLikeTheCpu<dnn::Model>(mapsOf({2, 3}), [](dnn::Model& model) {
        std::vector<Mat> maps;
        model.predict(astronaut(), maps);
        return std::vector{cvRound(10 * sum(maps.at(0))[0]), cvRound(10 * sum(maps.at(1))[0])};
    });
}

TEST_P(ModelClasses, Classify) {
    expectLikeTheCpu<dnn::ClassificationModel>(vectorOf({1, 3, 32, 32}, {1, 10}), [](dnn::ClassificationModel& model) {
        int label = -1;
        float score = 0;
        model.classify(astronaut(), label, score);
        return std::pair(label, model.classify(astronaut()).first);
    });
}

TEST_P(ModelClasses, EstimateKeypoints) {
    expectLikeTheCpu<dnn::KeypointsModel>(mapsOf({4}),
                                          [](dnn::KeypointsModel& model) { return model.estimate(astronaut(), 0); });
}

TEST_P(ModelClasses, Segment) {
    expectLikeTheCpu<dnn::SegmentationModel>(mapsOf({4}), [](dnn::SegmentationModel& model) {
        Mat mask;
        model.segment(astronaut(), mask);
        return std::vector(mask.begin<uchar>(), mask.end<uchar>());
    });
}

TEST_P(ModelClasses, RecognizeText) {
    expectLikeTheCpu<dnn::TextRecognitionModel>(
        vectorOf({1, 3, 32, 32}, {6, 1, 4}), [](dnn::TextRecognitionModel& model) {
            std::vector<std::string> words;
            model.setDecodeType("CTC-greedy").setVocabulary({"a", "b", "c"});
            model.recognize(astronaut(), std::vector{Rect(0, 0, 99, 99), Rect(200, 100, 50, 80)}, words);
            return joined(words, {model.recognize(astronaut())});
        });
}

TEST_P(ModelClasses, DetectText) {
    TestModel m(11);
    // OpenCV 4.6 fails on a region of one pixel.
    const Name map = m.node("MaxPool", {m.conv(m.input({1, 3, 32, 32}), {1, 3, 3, 3})},
                            {{"kernel_shape", Ints{3, 3}}, {"pads", Ints{1, 1, 1, 1}}});
    m.output(m.node("Reshape", {m.node("Sigmoid", {map}), m.ints({30, 30})}));
    expectLikeTheCpu<dnn::TextDetectionModel_DB>(m, [](dnn::TextDetectionModel_DB& model) {
        std::vector<std::vector<Point>> polygons;
        std::vector<RotatedRect> rectangles;
        model.setBinaryThreshold(0.5F).setPolygonThreshold(0.1F).setUnclipRatio(2);
        model.detect(astronaut(), polygons);
        model.detectTextRectangles(astronaut(), rectangles);
        return std::pair(polygons, rectangles.size());
    });
}

#if CV_VERSION_MAJOR > 4 || CV_VERSION_MINOR >= 10
TEST_P(ModelClasses, GiveTheOutputsThatAreChosen) {
    TestModel m(11);
    const Name inner = m.nameNext("inner").conv(m.input({1, 3, 32, 32}), {2, 3, 3, 3});
    m.output(m.node("Add", {m.node("Sigmoid", {inner}), inner}));
    const ScopedExecutor scope(GetParam());
    dnn::Model model(read(m));
    std::vector<Mat> maps;
    model.setPreferableBackend(dnn::DNN_BACKEND_CUDA).setOutputNames({inner}).predict(astronaut(), maps);
    EXPECT_TRUE(isClose(maps.at(0), model.getNetwork_().forward(inner), kExact));
}
#endif

TEST_P(ModelClasses, RecognizeFaces) {
    const String path = folder.write("face.onnx", vectorOf({1, 3, 112, 112}, {1, 16}).bytes());
    const auto describe = [&](dnn::Backend backend, dnn::Target target) {
        Mat feature;
        FaceRecognizerSF::create(path, "", backend, target)->feature(astronaut()(Rect(170, 60, 112, 112)), feature);
        return Mat(feature / 255);
    };
    const Mat expected = describe(dnn::DNN_BACKEND_OPENCV, dnn::DNN_TARGET_CPU);
    const ScopedExecutor scope(GetParam());
    const Mat feature = describe(dnn::DNN_BACKEND_CUDA, dnn::DNN_TARGET_CUDA_FP16);
    EXPECT_TRUE(isClose(feature, expected, kFp16));
    EXPECT_FALSE(isClose(feature, expected));
}

// It asks for an inner result, and makes from it the filters that it gives to setParam.
TEST_P(ModelClasses, TrackWithDaSiamRpn) {
    const auto kernelOf = [](std::int64_t filters) {
        TestModel m(11);
        const Name large = m.conv(m.input({1, 256, 4, 4}), {filters * 256, 1, 1, 1}, {{"group", 256}});
        return m.output(m.node("Mul", {large, m.scalar(0.01)})).bytes();
    };
    TestModel m(11);
    const Name coarse =
        m.node("AveragePool", {m.input({1, 3, 271, 271})}, {{"kernel_shape", Ints{96, 96}}, {"strides", Ints{8, 8}}});
    const Name maps = m.conv(m.node("Mul", {coarse, m.scalar(0.01)}), {256, 3, 1, 1});
    const Name features = m.nameNext("63").node("Sin", {maps});
    for (const auto& [name, filters] : {std::pair("65", 20), std::pair("68", 10)})
        m.output(m.nameNext(name).node("Conv", {features, m.weights({filters, 256, 4, 4}, 0.01)},
                                       {{"kernel_shape", Ints{4, 4}}}));
    TrackerDaSiamRPN::Params params;
    params.model = folder.write("model.onnx", m.bytes());
    params.kernel_r1 = folder.write("r1.onnx", kernelOf(20));
    params.kernel_cls1 = folder.write("cls1.onnx", kernelOf(10));
    const auto track = [&](dnn::Backend backend, dnn::Target target) {
        params.backend = backend;
        params.target = target;
        const auto tracker = TrackerDaSiamRPN::create(params);
        Rect box(170, 60, 100, 120);
        tracker->init(astronaut(), box);
        tracker->update(astronaut(), box);
        return tracker->getTrackingScore();
    };
    const float expected = track(dnn::DNN_BACKEND_OPENCV, dnn::DNN_TARGET_CPU);
    const ScopedExecutor scope(GetParam());
    const float score = track(dnn::DNN_BACKEND_CUDA, dnn::DNN_TARGET_CUDA_FP16);
    EXPECT_NEAR(score, expected, kFp16.mean);
    EXPECT_NE(score, expected);
}

INSTANTIATE_ON_EACH_EXECUTOR(ModelClasses);

}  // namespace
}  // namespace cv::dnn_cuda::test
