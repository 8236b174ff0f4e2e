// Frames in and boxes out. OpenCV's blobFromImage and NMSBoxesBatched are the reference.
#include <opencv2/imgproc.hpp>

#include "net/net_fixture.hpp"
#include "opencv2/dnn_cuda.hpp"
#include "support/engines.hpp"

namespace cv::dnn_cuda::test {
namespace {

using Pipelines = EngineTest;

Mat noise(Size size, int type) {
    Mat image(size, type);
    randu(image, 0, 256);
    return image;
}

Mat letterboxed(const Mat& image, Size size, const Scalar& border) {
#if CV_VERSION_MAJOR > 4 || CV_VERSION_MINOR >= 9
    const Mat blob = dnn::blobFromImageWithParams(image, {Scalar::all(1),
                                                          size,
                                                          {},
                                                          false,
                                                          CV_8U,
                                                          static_cast<decltype(dnn::Image2BlobParams::datalayout)>(4),
                                                          dnn::DNN_PMODE_LETTERBOX,
                                                          border});
    return Mat(size, image.type(), blob.data).clone();
#else
    const float factor = std::min(static_cast<float>(size.width) / static_cast<float>(image.cols),
                                  static_cast<float>(size.height) / static_cast<float>(image.rows));
    const Size fitted(static_cast<int>(static_cast<float>(image.cols) * factor),
                      static_cast<int>(static_cast<float>(image.rows) * factor));
    Mat result(size, image.type(), border);
    resize(image, result(Rect(Point((size.width - fitted.width) / 2, (size.height - fitted.height) / 2), fitted)),
           fitted);
    return result;
#endif
}

/// It gives its input back as "y".
TestModel identity(const Shape& shape) {
    TestModel m;
    return m.output(m.nameNext("y").node("Identity", {m.input(shape)}));
}

/// The same picture in each format, with what OpenCV makes of it.
struct Picture {
    Mat pixels;
    PixelFormat format;

    [[nodiscard]] Mat converted(int channels) const {
        constexpr int kSame = -1;
        constexpr std::array<int, 4> kToBgr{kSame, COLOR_RGB2BGR, COLOR_GRAY2BGR, COLOR_YUV2BGR_NV12};
        constexpr std::array<int, 4> kToGrey{COLOR_BGR2GRAY, COLOR_RGB2GRAY, kSame, COLOR_YUV2GRAY_NV12};
        const int code = (channels == 3 ? kToBgr : kToGrey).at(static_cast<std::size_t>(format));
        if (code == kSame) return pixels;
        Mat result;
        cvtColor(pixels, result, code);
        return result;
    }
};

/// With gaps between the rows.
std::vector<Picture> picturesOf(Size size) {
    const auto padded = [&](int rows, int type) {
        return noise({size.width + 6, rows}, type).colRange(2, 2 + size.width);
    };
    return {{padded(size.height, CV_8UC3), PixelFormat::Bgr},
            {noise(size, CV_8UC3), PixelFormat::Rgb},
            {padded(size.height, CV_8UC1), PixelFormat::Grey},
            {padded(size.height * 3 / 2, CV_8UC1), PixelFormat::Nv12}};
}

TEST_P(Pipelines, MatchBlobFromImageToOneGreyLevel) {
    const Size size(40, 32);
    for (const int channels : {3, 1}) {
        for (const Fit fit : {Fit::Stretch, Fit::Crop, Fit::Letterbox}) {
            const Scalar mean(104, 117, 123);
            const Preprocessing preprocessing{.fit = fit,
                                              .swapRB = channels == 3,
                                              .normalization = {{0.5}, {mean.val, mean.val + channels}},
                                              .border = {10, 20, 30}};
            const Shape shape{8, channels, size.height, size.width};
            Context context(engineOf(identity(shape), {}, {.frames = preprocessing}));
            for (const Size source :
                 {Size(40, 32), Size(80, 64), Size(1920, 1080), Size(18, 50), Size(134, 22), Size(42, 32)}) {
                const std::vector<Picture> pictures = picturesOf(source);
                const Rect crop(3, 5, source.width / 2, source.height - 6);
                std::vector<Frame> frames;
                std::vector<Mat> images;
                for (const Picture& picture : pictures) {
                    frames.insert(frames.end(), 2, frameOf(picture.pixels, picture.format));
                    frames.back().crop = {crop.x, crop.y, crop.width, crop.height};
                    images.push_back(picture.converted(channels).clone());
                    images.push_back(images.back()(crop).clone());
                }
                for (Mat& image : images)
                    image = fit == Fit::Letterbox ? letterboxed(image, size, {10, 20, 30}) : image;
                const Mat expected =
                    dnn::blobFromImages(images, 0.5, size, mean, preprocessing.swapRB, fit == Fit::Crop);
                const Mat blob(expected.dims, expected.size.p, CV_32F);
                context.run({{"", frames}, bindingOf("y", blob)});
                EXPECT_LE(norm(blob, expected, NORM_INF), 0.5)
                    << channels << ' ' << static_cast<int>(fit) << ' ' << source;
                EXPECT_LE(norm(blob, expected, NORM_L1), 0.1 * static_cast<double>(blob.total()));
            }
        }
    }
}

TEST_P(Pipelines, FeedAModelWithChannelsLast) {
    Context context(
        engineOf(identity({1, 6, 8, 3}), {},
                 {.modelChannels = Channels::Last, .formats = {{"y", {DataType::UInt8}}}, .frames = Preprocessing()}));
    const Mat image = noise({8, 6}, CV_8UC3);
    const Mat result(image.size(), CV_8UC3);
    context.run({{"", {frameOf(image)}}, bindingOf("y", result)});
    EXPECT_EQ(norm(result, image, NORM_INF), 0);
}

TEST_P(Pipelines, NameAFrameThatMakesNoSense) {
    Context context(engineOf(identity({1, 3, 4, 4}), {}, {.frames = Preprocessing()}));
    const Mat image = noise({4, 4}, CV_8UC3);
    const Mat blob = randomBlob({1, 3, 4, 4});
    const Frame good = frameOf(image);
    const std::pair<std::vector<Frame>, Names> cases[] = {
        {{}, {"'input0'", "one frame or more"}},
        {{good, good}, {"'input0'", "[2]", "[1]"}},
        {{{nullptr, 4, 4}}, {"'input0'", "frame 0", "no pixels"}},
        {{{image.data, 0, 4}}, {"0 x 4"}},
        {{{image.data, 4, 4, 11}}, {"pitch is 11"}},
        {{{image.data, 3, 2, 0, PixelFormat::Nv12}}, {"even"}},
        {{{.data = image.data, .width = 4, .height = 4, .crop = Region{2, 0, 3, 4}}}, {"crop", "not within 4 x 4"}},
    };
    for (const auto& one : cases)
        EXPECT_TRUE(failsWith([&] { context.run({{"", one.first}, bindingOf("y", blob)}); }, one.second));
    EXPECT_TRUE(failsWith([] { std::ignore = frameOf(Mat(4, 4, CV_32FC3)); }, {"CV_32FC3", "CV_8UC3"}));
    EXPECT_TRUE(failsWith([] { std::ignore = frameOf(Mat()); }, {"empty"}));
    context.run({{"", {good}}, bindingOf("y", blob)});
    EXPECT_TRUE(isClose(blob, dnn::blobFromImage(image), kExact));
}

/// Rows of a centre, a size, an objectness and the classes' scores. They crowd, and many scores are equal.
Mat randomDetections(int count, int classes) {
    Mat rows(count, 5 + classes, CV_32S);
    randu(rows.colRange(0, 2), 0, 300);
    randu(rows.colRange(2, 4), 20, 90);
    randu(rows.colRange(4, rows.cols), 0, 256);
    rows.convertTo(rows, CV_32F);
    rows.colRange(4, rows.cols) /= 256;
    return rows;
}

std::vector<int> batchedNms(const std::vector<Rect2d>& rects, const std::vector<float>& scores,
                            const std::vector<int>& labels, const BoxDecoding& decoding) {
    std::vector<int> kept;
#if CV_VERSION_MAJOR > 4 || CV_VERSION_MINOR >= 9
    dnn::NMSBoxesBatched(rects, scores, labels, decoding.scoreThreshold, decoding.nmsThreshold, kept, 1, decoding.topK);
#else
    std::vector<Rect2d> apart = rects;
    for (std::size_t i = 0; i < apart.size(); ++i) apart[i].x += 1000 * labels[i];
    dnn::NMSBoxes(apart, scores, decoding.scoreThreshold, decoding.nmsThreshold, kept, 1, decoding.topK);
#endif
    return kept;
}

/// As the output "boxes" of one picture, without its zeros.
Mat expectedBoxes(const Mat_<float>& rows, const BoxDecoding& decoding) {
    std::vector<Rect2d> rects;
    std::vector<float> scores;
    std::vector<int> labels;
    for (int i = 0; i < rows.rows; ++i) {
        const float* const best = std::max_element(rows[i] + 5, rows[i] + rows.cols);
        rects.emplace_back(rows(i, 0) - rows(i, 2) / 2, rows(i, 1) - rows(i, 3) / 2, rows(i, 2), rows(i, 3));
        scores.push_back(decoding.layout == BoxLayout::Yolov5 ? *best * rows(i, 4) : *best);
        labels.push_back(static_cast<int>(best - rows[i]) - 5);
    }
    Mat boxes(0, 6, CV_32F);
    for (const int i : batchedNms(rects, scores, labels, decoding)) {
        const Rect2f rect = rects[i];
        if (boxes.rows < decoding.maxBoxes)
            boxes.push_back(Mat(
                Matx<float, 1, 6>(rect.x, rect.y, rect.width, rect.height, scores[i], static_cast<float>(labels[i]))));
    }
    return boxes;
}

TEST_P(Pipelines, KeepTheBoxesOfNmsBoxesBatched) {
    struct Case {
        int count, classes;
        BoxDecoding decoding;
    };
    const Case cases[] = {{2500, 3, {BoxLayout::Yolov8, 0.2F, 0.4503F, 0, 2500}},
                          {2500, 1, {BoxLayout::Yolov5, 0.1F, 0.1003F, 0, 300}},
                          {700, 80, {BoxLayout::Yolov8, 0.25F, 0.5003F, 0, 270}},
                          {700, 2, {BoxLayout::Yolov5, 0.25F, 0.3003F, 257, 900}},
                          {33, 2, {BoxLayout::Yolov8, 1, 0.5F, 0, 4}},
                          {1, 1, {BoxLayout::Yolov8, 0, 0.5F, 0, 1}}};
    for (const auto& [count, classes, decoding] : cases) {
        const std::array pictures{randomDetections(count, classes), randomDetections(count, classes)};
        Mat input;
        for (const Mat& rows : pictures) {
            Mat plain;
            hconcat(rows.colRange(0, 4), rows.colRange(5, rows.cols), plain);
            input.push_back(decoding.layout == BoxLayout::Yolov8 ? Mat(plain.t()) : rows);
        }
        const Shape shape{2, input.rows / 2, input.cols};
        const Mat boxes(2 * decoding.maxBoxes, 6, CV_32F, Scalar(7));
        std::array<std::int32_t, 2> counts{};
        Context(engineOf(identity(shape), {}, {.boxes = decoding}))
            .run({{"", input.ptr<float>(), shape}, bindingOf("boxes", boxes), {"counts", counts}});
        for (int i = 0; i < 2; ++i) {
            Mat expected = expectedBoxes(pictures.at(i), decoding);
            EXPECT_EQ(counts.at(i), expected.rows) << count << ' ' << classes;
            expected.resize(decoding.maxBoxes, 0);
            EXPECT_TRUE(isClose(boxes.rowRange(i * decoding.maxBoxes, (i + 1) * decoding.maxBoxes), expected, kExact));
        }
    }
}

TEST_P(Pipelines, GiveBoxesInThePixelsOfEachFrame) {
    // Whatever the picture, it finds the middle of its input, 20 x 10 pixels of 40 x 40.
    TestModel m;
    const Name nothing =
        m.node("Mul", {m.node("ReduceMax", {m.input({1, 3, 40, 40})}, {{"axes", Ints{1, 2, 3}}}), m.scalar(0)});
    m.output(m.node(
        "Add", {m.node("Reshape", {nothing, m.ints({-1, 1, 1})}), m.constant(floats({1, 5, 1}, {20, 20, 20, 10, 1}))}));
    const Options options{.shapes = {{"", {{1, 3, 40, 40}, {1, 3, 40, 40}, {2, 3, 40, 40}}}}};
    const Mat image = noise({200, 100}, CV_8UC3);
    std::vector frames(2, frameOf(image));
    frames[1].crop = {50, 10, 40, 80};
    const std::pair<Fit, std::array<Rect2f, 2>> cases[] = {{Fit::Stretch, {{{50, 37.5, 100, 25}, {60, 40, 20, 20}}}},
                                                           {Fit::Letterbox, {{{50, 25, 100, 50}, {50, 40, 40, 20}}}},
                                                           {Fit::Crop, {{{75, 37.5, 50, 25}, {60, 45, 20, 10}}}}};
    for (const auto& [fit, expected] : cases) {
        std::array<Box, 2> boxes{};
        std::array<std::int32_t, 2> counts{};
        Context(engineOf(m, options, {.frames = Preprocessing{.fit = fit}, .boxes = BoxDecoding{.maxBoxes = 1}}))
            .run({{"", frames}, {"boxes", boxes}, {"counts", counts}});
        for (int i = 0; i < 2; ++i) {
            EXPECT_LT(norm(rectOf(boxes.at(i)).tl() - expected.at(i).tl()) +
                          norm(rectOf(boxes.at(i)).br() - expected.at(i).br()),
                      1e-3)
                << rectOf(boxes.at(i));
        }
    }
}

INSTANTIATE_ON_EACH_EXECUTOR(Pipelines);

using PipelinesOnAGpu = GpuTest;

TEST_F(PipelinesOnAGpu, ReadFramesFromAnyMemoryAlsoInTheCallersGraph) {
    const Mat image = noise({64, 48}, CV_8UC3);
    const csl::ManagedPtr<uchar> onDevice(image.total() * 3);
    const csl::PinnedBuffer<uchar> pinned(onDevice.size());
    std::copy_n(image.data, pinned.size(), pinned.data());
    const csl::Stream stream;
    csl::copy(onDevice.span(), pinned.span(), stream);
    const std::vector frames{frameOf(cuda::GpuMat(image.size(), CV_8UC3, onDevice.get().get())),
                             frameOf(Mat(image.size(), CV_8UC3, pinned.data()))};

    // More records than one launch stores.
    constexpr int kBatch = 40;
    std::vector<Frame> batch(kBatch);
    for (int i = 0; i < kBatch; ++i) batch[i] = frames[i % 2];
    Context context(engineOf(identity({kBatch, 3, 48, 64}), {}, {.frames = Preprocessing()}));
    const csl::PinnedBuffer<float> result(kBatch * pinned.size());
    const Mat blob({kBatch, 3, 48, 64}, CV_32F, result.data());
    const auto enqueue = [&](csl::StreamView on) { context.enqueue({{"", batch}, bindingOf("y", blob)}, on); };
    enqueue(stream);
    stream.synchronize();
    const Mat expected = dnn::blobFromImages(std::vector(kBatch, image));
    EXPECT_TRUE(isClose(blob, expected, kExact));

    csl::Graph graph;
    graph.addCaptured(enqueue);
    const Mat other = noise({9, 7}, CV_8UC3);
    context.run({{"", std::vector(kBatch, frameOf(other))}, bindingOf("y", blob)});
    csl::GraphExec(std::move(graph)).launch(stream);
    stream.synchronize();
    EXPECT_TRUE(isClose(blob, expected, kExact));
}

}  // namespace
}  // namespace cv::dnn_cuda::test
