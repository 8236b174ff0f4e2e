// Trained models of each format, on a photograph. OpenCV's CPU backend is the reference.
#include <fstream>

#include <opencv2/dnn_superres.hpp>
#include <opencv2/imgproc.hpp>
#include <opencv2/objdetect.hpp>

#include "net/net_fixture.hpp"
#include "opencv2/dnn_cuda.hpp"

namespace cv::dnn_cuda::test {
namespace {

class PretrainedNets : public CudaNets {
protected:
    void SetUp() override {
        CudaNets::SetUp();
        if (!IsSkipped() && std::getenv("DNN_CUDA_TEST_DATA") == nullptr)
            GTEST_SKIP() << "DNN_CUDA_TEST_DATA is not set";
    }

    static String pathOf(const String& name) { return std::filesystem::path(std::getenv("DNN_CUDA_TEST_DATA")) / name; }

    static std::vector<uchar> bytesOf(const String& name) {
        std::ifstream file(pathOf(name), std::ios::binary);
        return {std::istreambuf_iterator<char>(file), {}};
    }

    static std::vector<Mat> resultsOf(dnn::Net net, const Mat& blob) {
        std::vector<Mat> results;
        net.setInput(blob);
        net.forward(results, net.getUnconnectedOutLayersNames());
        return results;
    }

    /// Gives the results. In FP16 a score may cross a threshold or an edge move, so only the mean error counts there.
    static std::vector<Mat> expectLikeTheCpu(const std::function<dnn::Net()>& open, const Mat& blob) {
        const std::vector<Mat> expected = resultsOf(open(), blob);
        dnn::Net net = openForCuda(open);
        std::vector<Mat> results = resultsOf(net, blob);
        EXPECT_TRUE(isClose(results, expected));
        net.setPreferableTarget(dnn::DNN_TARGET_CUDA_FP16);
        EXPECT_TRUE(isClose(resultsOf(net, blob), expected, {kFp16.mean, 1}));
        return results;
    }
};

#if CV_VERSION_MAJOR < 5

TEST_P(PretrainedNets, AnEngineFindsWhatDetectionModelDoes) {
    dnn::Net net = dnn::readNet(pathOf("yolo-fastest-1.1.weights"), pathOf("yolo-fastest-1.1.cfg"));
    std::vector<int> classes;
    std::vector<float> scores;
    std::vector<Rect> rects;
    dnn::DetectionModel model(pathOf("yolo-fastest-1.1.weights"), pathOf("yolo-fastest-1.1.cfg"));
    model.setInputParams(1.0 / 255, {320, 320}, {}, true);
    model.detect(astronaut(), classes, scores, rects, 0.5F, 0.45F);

    const ScopedExecutor scope(GetParam());
    const Engine engine =
        makeEngine(net, {.precision = Precision::Fp16, .shapes = {{"", ShapeRange::only({1, 3, 320, 320})}}},
                   {.frames = Preprocessing{.swapRB = true, .normalization = {{1.0 / 255}}},
                    .boxes = BoxDecoding{BoxLayout::Darknet, 0.5F}});
    std::vector<Box> boxes(300);
    std::array<std::int32_t, 1> count{};
    Context(engine).run({{"", {frameOf(astronaut())}}, {"boxes", boxes}, {"counts", count}});
    ASSERT_EQ(count[0], 1);
    ASSERT_EQ(classes.size(), 1);
    EXPECT_EQ(boxes[0].classId, classes[0]);
    EXPECT_NEAR(boxes[0].score, scores[0], 0.02);
    const Rect2f visible = rectOf(boxes[0]) & Rect2f({}, astronaut().size());
    EXPECT_LT(jaccardDistance(visible, Rect2f(rects[0])), 0.05);
}

TEST_P(PretrainedNets, DarknetFindsThePerson) {
    const auto open = [] {
        return dnn::readNet("darknet", bytesOf("yolo-fastest-1.1.weights"), bytesOf("yolo-fastest-1.1.cfg"));
    };
    expectLikeTheCpu(open, dnn::blobFromImage(astronaut(), 1.0 / 255, {320, 320}, {}, true));

    const ScopedExecutor scope(GetParam());
    dnn::DetectionModel model(pathOf("yolo-fastest-1.1.weights"), pathOf("yolo-fastest-1.1.cfg"));
    model.setPreferableBackend(dnn::DNN_BACKEND_CUDA).setInputParams(1.0 / 255, {320, 320}, {}, true);
    std::vector<int> classes;
    std::vector<float> scores;
    std::vector<Rect> boxes;
    model.detect(astronaut(), classes, scores, boxes, 0.5F, 0.4F);
    EXPECT_EQ(classes, std::vector{0});
    EXPECT_TRUE(ranOnCuda(model.getNetwork_()));
}

TEST_P(PretrainedNets, CaffeFindsTheQrCode) {
    Mat code;
    QRCodeEncoder::create()->encode("opencv_dnn_cuda", code);
    Mat grey;
    cvtColor(astronaut(), grey, COLOR_BGR2GRAY);
    const Rect place(300, 280, 175, 175);
    resize(code, grey(place), place.size(), 0, 0, INTER_NEAREST);
    const auto open = [] {
        return dnn::readNet(pathOf("wechat_qr_detect.prototxt"), pathOf("wechat_qr_detect.caffemodel"));
    };
    const Mat rows = expectLikeTheCpu(open, dnn::blobFromImage(grey, 1.0 / 255, {384, 384})).at(0);
    const auto* best = rows.ptr<float>();
    EXPECT_GT(best[2], 0.5);
    EXPECT_TRUE(place.contains(Point2f(best[3] + best[5], best[4] + best[6]) * (grey.cols / 2)));
}

#endif

TEST_P(PretrainedNets, TensorFlowEnlargesThroughSuperres) {
    const auto enlarge = [](dnn::Backend backend) {
        dnn_superres::DnnSuperResImpl model("espcn", 2);
        model.readModel(pathOf("ESPCN_x2.pb"));
        model.setPreferableBackend(backend);
        Mat larger;
        model.upsample(astronaut()(Rect(170, 60, 100, 70)), larger);
        return larger;
    };
    const Mat expected = enlarge(dnn::DNN_BACKEND_OPENCV);
    expectLikeTheCpu([] { return dnn::readNetFromTensorflow(bytesOf("ESPCN_x2.pb")); }, randomBlob({1, 1, 20, 30}));
    const ScopedExecutor scope(GetParam());
    EXPECT_LE(norm(enlarge(dnn::DNN_BACKEND_CUDA), expected, NORM_INF), 1);
}

#if CV_VERSION_MAJOR > 4 || CV_VERSION_MINOR >= 13

TEST_P(PretrainedNets, TfLiteMasksThePerson) {
    const Mat blob = dnn::blobFromImage(astronaut(), 1.0 / 255, {256, 256}, {}, true);
    const Mat mask = expectLikeTheCpu([] { return dnn::readNet(pathOf("selfie_segmentation.tflite")); }, blob)
                         .at(0)
                         .reshape(1, {256, 256});
    EXPECT_GT(mask.at<float>(60, 112), 0.9);
    EXPECT_LT(mask.at<float>(20, 240), 0.1);
}

TEST_P(PretrainedNets, FaceDetectorYnFindsTheFace) {
    const auto detect = [](const String& model, dnn::Backend backend) {
        Mat large;
        resize(astronaut(), large, {640, 640});
        Mat faces;
        FaceDetectorYN::create(pathOf(model), "", large.size(), 0.8F, 0.3F, 5000, backend)->detect(large, faces);
        return faces;
    };
    const Mat expected = detect("yunet_n_640_640.onnx", dnn::DNN_BACKEND_OPENCV);
    ASSERT_EQ(expected.rows, 1);
    const ScopedExecutor scope(GetParam());
    // The second has the same weights. OpenCV 4 can't read it.
    for (const char* model : {"yunet_n_640_640.onnx", "yunet_n_dynamic.onnx"}) {
        const Mat faces = detect(model, dnn::DNN_BACKEND_CUDA);
        EXPECT_TRUE(isClose(faces, expected)) << model;
        EXPECT_FALSE(isClose(faces, expected, kExact)) << model;
    }
}

#endif

INSTANTIATE_ON_EACH_EXECUTOR(PretrainedNets);

}  // namespace
}  // namespace cv::dnn_cuda::test
