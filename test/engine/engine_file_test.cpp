#include "engine/engine_file.hpp"

#include <fstream>

#include "layers/fixed_layer.hpp"
#include "support/digest.hpp"
#include "support/engines.hpp"
#include "support/replace_file.hpp"

namespace cv::dnn_cuda::test {
namespace {

namespace fs = std::filesystem;

std::string contentOf(const fs::path& path) {
    std::ifstream file(path, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
}

TestModel scaling(double factor) {
    TestModel m;
    return m.output(m.node("Mul", {m.input({2}), m.scalar(factor)}));
}

/// Releases wrote these. They must open for ever, so never write them again.
fs::path storedFile(const char* name) {
    const char* bundled = std::getenv("DNN_CUDA_STORED_FILES");
    return fs::path(bundled != nullptr ? bundled : STORED_FILES) / name;
}

class EngineFiles : public EngineTest {
protected:
    TemporaryFolder folder_;
    fs::path file_ = folder_.path() / "a model.engine";
};

TEST_P(EngineFiles, GiveTheSameBitsWithNoCache) {
    Options options = batchesUpTo(3, Precision::Fp16);
    options.tuning = Tuning::Normal;
    const Engine built = engineOf(TwoHeads(), options, {.formats = {{"means", {DataType::Half}}}});
    built.save(file_);
    EXPECT_EQ(std::distance(fs::directory_iterator(folder_.path()), {}), 1);

    const TemporaryFolder cache;
    const ScopedVariable emptyCache("DNN_CUDA_CACHE", cache.path().c_str());
    const std::vector<std::byte> content = built.serialize();
    EXPECT_EQ(std::string(reinterpret_cast<const char*>(content.data()), content.size()), contentOf(file_));
    EXPECT_EQ(Engine::deserialize(content).options(), options);
    const Engine loaded = Engine::load(file_);
    fs::resize_file(file_, 0);
    EXPECT_EQ(loaded.options(), options);
    for (const std::int64_t batch : {1, 2, 3}) {
        const Tensor input = randomFloats({batch, 3, 16, 16});
        EXPECT_TRUE(isClose(runOn(loaded, input), runOn(built, input), kExact));
    }
    EXPECT_TRUE(fs::is_empty(cache.path())) << "something was compiled or tuned";
}

TEST_P(EngineFiles, ArePlannedAgainForAnotherMachine) {
    const TwoHeads m;
    engineOf(m, batchesUpTo(2)).save(file_);
    const EngineFile saved(file_);
    SavedTuning foreign = saved.tuning();
    foreign.machine = "another";
    for (SavedTuning::Image& image : foreign.images) image.code = "no code for this GPU";
    encodeEngineFile(saved.blueprint(), foreign, [&](const auto& parts) { replaceFile(file_, parts, Keeping::Cache); });
    const Tensor input = randomFloats({2, 3, 16, 16});
    EXPECT_TRUE(isClose(runOn(Engine::load(file_), input), m.expected(input), kFp32));

    std::ignore = Engine::loadOrBuild(file_, folder_.write("model.onnx", m.bytes()), batchesUpTo(2));
    EXPECT_EQ(EngineFile(file_).tuning().machine, saved.tuning().machine);
}

TEST_P(EngineFiles, AreBuiltAgainOnlyWhenModelOrOptionsChange) {
    const auto open = [&](double factor, const Options& options) {
        const Engine engine = Engine::loadOrBuild(file_, folder_.write("model.onnx", scaling(factor).bytes()), options);
        EXPECT_TRUE(isClose(runOn(engine, floats({2}, {1, 2}))[0], floats({2}, {factor, 2 * factor}), kExact));
        const bool wasWritten = fs::last_write_time(file_) != fs::file_time_type();
        fs::last_write_time(file_, {});
        return wasWritten;
    };
    EXPECT_TRUE(open(2, {}));
    EXPECT_FALSE(open(2, {}));
    EXPECT_TRUE(open(3, {}));
    EXPECT_TRUE(open(3, {.precision = Precision::Fp16}));
    EXPECT_FALSE(open(3, {.device = 0, .precision = Precision::Fp16}));

    fs::resize_file(file_, 100);
    testing::internal::CaptureStderr();
    EXPECT_TRUE(open(3, {}));
    EXPECT_TRUE(testing::internal::GetCapturedStderr().contains("cut off"));
}

TEST_P(EngineFiles, NeverReplaceAnotherKindOfFileUnasked) {
    const std::string model = folder_.write("model.onnx", scaling(2).bytes());
    EXPECT_TRUE(failsWith([&] { std::ignore = Engine::loadOrBuild(model, model); }, {"model.onnx", "no engine file"}));
    EXPECT_EQ(contentOf(model), scaling(2).bytes());
    EXPECT_TRUE(failsWith([&] { std::ignore = Engine::load(model); }, {"model.onnx", "no engine file"}));
    EXPECT_TRUE(
        failsWith([&] { engineOf(scaling(2)).save(folder_.path() / "missing" / "x"); }, {"missing", "No such file"}));
}

TEST_P(EngineFiles, AreRefusedByNameWhenCutOffOrCorrupt) {
    engineOf(scaling(2)).save(file_);
    const std::string whole = contentOf(file_);
    for (std::size_t at = 0; at < whole.size(); at += 1 + at / 16) {
        const auto load = [&](const std::string& bytes) {
            return [path = folder_.write("damaged", bytes)] { std::ignore = Engine::load(path); };
        };
        EXPECT_TRUE(failsWith(load(whole.substr(0, at)), {"damaged", "cut off"})) << at;
        for (const std::size_t flipped : {at, whole.size() - 1 - at}) {
            std::string bytes = whole;
            bytes[flipped] ^= 4;
            EXPECT_TRUE(failsWith(load(bytes), {"can't load", "damaged"})) << flipped;
        }
    }
}

TEST_P(EngineFiles, AreRefusedByNameWhenSomethingElseWroteThem) {
    const auto loadWithIndex = [](const std::string& index) {
        const Digest digest = digestOf(index);
        const std::array<std::uint64_t, 5> header{1, 48 + index.size(), index.size(), digest.low, digest.high};
        const std::string file =
            "DNNCUDA\n" + std::string(reinterpret_cast<const char*>(header.data()), sizeof header) + index;
        return [file] { std::ignore = Engine::deserialize(std::as_bytes(std::span(file))); };
    };
    // In CBOR these open an array of one item, and a string of indefinite length.
    EXPECT_TRUE(failsWith(loadWithIndex(std::string(1000000, '\x81')), {"can't load", "nested"}));
    EXPECT_TRUE(failsWith(loadWithIndex(std::string(1000000, '\x7f')), {"can't load", "malformed"}));
    // {"blobs": [{"bytes": 1e30}]}
    EXPECT_TRUE(failsWith(loadWithIndex("\xa1\x65"
                                        "blobs\x81\xa1\x65"
                                        "bytes\xfa\x71\x49\xf2\xca"),
                          {"can't load", "number"}));
}

TEST_P(EngineFiles, NameALayerThatOpenCvWouldNotHaveMade) {
    const TensorType picture{DataType::Float, {1, 1, 4, 4}};
    const auto load = [&](const std::string& type, const char* parameter, double value) {
        Model model{"a model", {{"x", picture.type, picture.shape}, {"y"}}, {{0}, {1}}};
        const LayerDescription layer{type, {{parameter, std::vector{value}}}};
        model.graph.nodes.push_back({.op = type,
                                     .name = "layer",
                                     .inputs = {0, 0},
                                     .outputs = {1},
                                     .definition = std::make_shared<FixedLayer>(
                                         layer, std::vector<FixedLayer::Signature>{{{picture, picture}, {picture}}})});
        encodeEngineFile({std::make_shared<Model>(model)}, {},
                         [&](const auto& parts) { replaceFile(file_, parts, Keeping::Cache); });
        return [&] { std::ignore = Engine::load(file_); };
    };
    EXPECT_TRUE(failsWith(load("Correlation", "stride_2", 0), {"Correlation 'layer'", "'stride_2' is 0"}));
    EXPECT_TRUE(failsWith(load("LRN", "local_size", -1e19), {"LRN 'layer'", "'local_size'"}));
    EXPECT_TRUE(failsWith(load("Convolution", "stride", 0), {"Convolution 'layer'", "strides"}));
}

TEST_P(EngineFiles, KeepTheirLimitOfIterations) {
    engineOf(scaling(2), {.loopLimit = 7}).save(file_);
    EXPECT_EQ(Engine::load(file_).options().loopLimit, 7);
}

TEST_P(EngineFiles, OfVersion1OpenWithEachKindOfAttribute) {
    Engine::load(storedFile("version1-onnx.engine")).save(file_);
    Context context(Engine::load(file_));
    const Tensor y = Tensor::zeros(DataType::Float, Shape{2});
    // An If. Where the sum is positive, it gives the first element times 3 twice; and else a LeakyRelu.
    context.run({bindTensor("x", floats({2}, {1, 2})), bindTensor("y", y)});
    EXPECT_TRUE(isClose(y, floats({2}, {3, 3}), kExact));
    context.run({bindTensor("x", floats({2}, {1, -4})), bindTensor("y", y)});
    EXPECT_TRUE(isClose(y, floats({2}, {1, -2}), kExact));
}

TEST_P(EngineFiles, OfVersion1OpenWithLayersAndAnInterface) {
    const Engine engine = Engine::load(storedFile("version1-layers.engine"));
    EXPECT_EQ(engine.options().precision, Precision::Fp16);
    EXPECT_EQ(engine.binding("data").profile.max, Shape{2});

    // Darknet's Region layer on a convolution, which finds a box of class 1 in each cell that is red.
    std::vector<unsigned char> pixels(std::size_t{8} * 4 * 3);
    for (const int pixel : {6, 7, 14, 15}) pixels[3 * pixel + 2] = 255;
    std::vector<Box> boxes(5);
    const Tensor count = Tensor::zeros(DataType::Int64, Shape{1});
    Context(engine).run({{"data", {Frame{pixels.data(), 8, 4}}}, {"boxes", boxes}, bindTensor("counts", count)});
    EXPECT_EQ(count.values<std::int64_t>(), Ints{1});
    EXPECT_TRUE(isClose(Tensor::borrow(DataType::Float, {6}, boxes.data()), floats({6}, {6, 0, 2, 2, 1, 1}), kFp16));
}

INSTANTIATE_ON_EACH_EXECUTOR(EngineFiles);

}  // namespace
}  // namespace cv::dnn_cuda::test
