// No package has a model of Torch 7, so this writes one.
#include "net/net_fixture.hpp"

#if CV_VERSION_MAJOR < 5

namespace cv::dnn_cuda::test {
namespace {

/// Each method gives one object in Torch's binary format.
class TorchWriter {
public:
    using Fields = std::vector<std::pair<std::string, std::string>>;

    static std::string number(double value) { return raw(1) + raw(value); }
    static std::string text(const std::string& value) { return raw(2) + counted(value); }

    std::string table(const Fields& fields) {
        std::string bytes = raw(3) + raw(++objects_) + raw(static_cast<int>(fields.size()));
        for (const auto& [key, value] : fields) bytes += key + value;
        return bytes;
    }

    std::string module(const std::string& name, const std::map<std::string, double>& numbers, Fields fields = {}) {
        for (const auto& [key, value] : numbers) fields.emplace_back(text(key), number(value));
        return instance("nn." + name) + table(fields);
    }

    std::string tensor(const Mat& mat) {
        std::string bytes = instance("torch.FloatTensor") + raw(mat.dims);
        for (int axis = 0; axis < mat.dims; ++axis) bytes += raw<std::int64_t>(mat.size[axis]);
        for (int axis = 0; axis < mat.dims; ++axis) bytes += raw(mat.step1(axis));
        return bytes + raw<std::int64_t>(1) + instance("torch.FloatStorage") + raw(mat.total()) +
               std::string(mat.datastart, mat.dataend);
    }

private:
    template <class T>
    static std::string raw(T value) {
        return {reinterpret_cast<const char*>(&value), sizeof value};
    }
    static std::string counted(const std::string& value) { return raw(static_cast<int>(value.size())) + value; }
    std::string instance(const std::string& name) { return raw(4) + raw(++objects_) + counted("V 1") + counted(name); }

    int objects_ = 0;
};

using TorchNets = CudaNets;

TEST_P(TorchNets, AgreeWithTheCpu) {
    TorchWriter w;
    const std::map<std::string, double> window{{"kW", 3},   {"kH", 3},   {"dW", 2},           {"dH", 1},
                                               {"padW", 1}, {"padH", 1}, {"nOutputPlane", 5}, {"ceil_mode", 0}};
    const std::string layers = w.table({
        {TorchWriter::number(1), w.module("SpatialConvolution", window,
                                          {{TorchWriter::text("weight"), w.tensor(randomBlob({5, 3, 3, 3}) - 0.5)}})},
        {TorchWriter::number(2), w.module("ReLU", {})},
        {TorchWriter::number(3), w.module("SpatialMaxPooling", window)},
        {TorchWriter::number(4), w.module("SoftMax", {})},
    });
    const TemporaryFolder folder;
    const String path = folder.write("model.t7", w.module("Sequential", {}, {{TorchWriter::text("modules"), layers}}));
    const Mat blob = randomBlob();
    dnn::Net cpu = dnn::readNet(path);
    dnn::Net net = openForCuda([&] { return dnn::readNet(path); });
    EXPECT_EQ(net.getLayerNames().size(), 4);
    EXPECT_TRUE(isClose(forward(net, blob), forward(cpu, blob)));
}

INSTANTIATE_ON_EACH_EXECUTOR(TorchNets);

}  // namespace
}  // namespace cv::dnn_cuda::test

#endif
