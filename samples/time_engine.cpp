// Times Engine and Context in FP16, and prints JSON. See benchmarks/engine.py.
//   time_engine detect YOLOV8.onnx   from 1080p frames to boxes, in batches of the model's size
//   time_engine tensors MODEL.onnx   one input and one output, in each kind of memory and through a Net
//   time_engine load FILE            from a saved engine to its first result
#include <deque>
#include <iostream>

#include <opencv2/dnn_cuda.hpp>

#include "timing.hpp"

namespace {

namespace dc = cv::dnn_cuda;
namespace csl = dc::csl;

using Figures = std::vector<std::pair<std::string, double>>;

constexpr int kMaxBoxes = kCandidates + 1;

dc::Engine detectorOf(const char* model, float scoreThreshold, float nmsThreshold) {
    return dc::Engine::fromFile(
        model, {.precision = dc::Precision::Fp16},
        {.frames = dc::Preprocessing{.swapRB = true, .normalization = {{1.0 / 255}}},
         .boxes =
             dc::BoxDecoding{.scoreThreshold = scoreThreshold, .nmsThreshold = nmsThreshold, .maxBoxes = kMaxBoxes}});
}

/// One thread feeds each context its own frames from device memory, as soon as its last boxes are on the host.
double framesPerSecond(const dc::Engine& engine, const cv::Mat& image, int contexts) {
    struct Lane {
        csl::ManagedPtr<uchar> pixels;
        csl::PinnedBuffer<dc::Box> boxes;
        csl::PinnedBuffer<std::int32_t> counts;
        csl::Stream stream;
        dc::Context context;
        std::vector<dc::Frame> frames;
    };
    const auto batch = static_cast<std::size_t>(engine.binding("").shape[0]);
    const std::span<const uchar> bytes(image.datastart, image.dataend);
    std::deque<Lane> lanes;
    while (std::ssize(lanes) < contexts) {
        Lane& lane = lanes.emplace_back(
            Lane{csl::ManagedPtr<uchar>(batch * bytes.size()), csl::PinnedBuffer<dc::Box>(batch * kMaxBoxes),
                 csl::PinnedBuffer<std::int32_t>(batch), csl::Stream(), dc::Context(engine)});
        for (std::size_t i = 0; i < batch; ++i) {
            const csl::Span<uchar> copy = lane.pixels.span().subspan(i * bytes.size(), bytes.size());
            csl::copy(copy, bytes, lane.stream);
            lane.frames.push_back({copy.data().get(), image.cols, image.rows});
        }
    }
    constexpr int kRounds = 50;
    const std::vector<double> times = timeBackToBack([&] {
        for (int round = 0; round < kRounds; ++round) {
            for (Lane& lane : lanes) {
                lane.stream.synchronize();
                lane.context.enqueue({{"", lane.frames}, {"boxes", lane.boxes.span()}, {"counts", lane.counts.span()}},
                                     lane.stream);
            }
        }
        for (const Lane& lane : lanes) lane.stream.synchronize();
    });
    return 1000.0 * kRounds * contexts * static_cast<double>(batch) / percentile(times, 50);
}

Figures timeDetection(const char* model) {
    constexpr int kStreams = 8;
    const dc::Engine ranking = detectorOf(model, 0, 1);
    const auto batch = static_cast<int>(ranking.binding("").shape[0]);
    const cv::Mat image = noisyFrame();
    const std::vector frames(batch, dc::frameOf(image));
    std::vector<dc::Box> boxes(frames.size() * kMaxBoxes);
    std::vector<std::int32_t> counts(batch);
    const std::vector<dc::Binding> bindings{{"", frames}, {"boxes", boxes}, {"counts", counts}};
    dc::Context(ranking).run(bindings);

    const dc::Engine engine = detectorOf(model, boxes[kCandidates].score, 0.45F);
    Figures figures{{"eight_streams_fps", framesPerSecond(engine, image, std::max(kStreams / batch, 1))}};
    if (batch > 1) return figures;
    dc::Context context(engine);
    const std::vector<double> times = timeBackToBack([&] { context.run(bindings); });
    figures.insert(figures.end(), {{"one_stream_fps", framesPerSecond(engine, image, 1)},
                                   {"frame_ms", percentile(times, 50)},
                                   {"frame_p99_ms", percentile(times, 99)},
                                   {"paced_ms", percentile(timePaced([&] { context.run(bindings); }), 50)},
                                   {"boxes", counts[0]}});
    return figures;
}

csl::BatchBuffer bufferFor(const dc::BindingInfo& binding, csl::Memory memory) {
    const dc::Shape& shape = binding.profile.opt;
    return csl::BatchBuffer({binding.name, binding.type, {shape.begin() + 1, shape.end()}, shape[0], memory});
}

cv::Mat randomBlobFor(const dc::BindingInfo& input) {
    cv::Mat blob(std::vector<int>(input.profile.opt.begin(), input.profile.opt.end()), CV_32F);
    cv::randu(blob, 0, 1);
    return blob;
}

/// The time of a frame while four are in flight.
double timeInFlight(cv::dnn::Net& net, const cv::Mat& blob) {
    constexpr int kFrames = 40;
    std::deque<cv::AsyncArray> requests;
    cv::Mat result;
    return percentile(timeBackToBack([&] {
                          for (int frame = 0; frame < kFrames; ++frame) {
                              net.setInput(blob);
                              requests.push_back(net.forwardAsync());
                              for (; requests.size() > (frame + 1 < kFrames ? 3 : 0); requests.pop_front())
                                  requests.front().get(result);
                          }
                      }),
                      50) /
           kFrames;
}

Figures timeTensors(const char* model) {
    const dc::Engine engine = dc::Engine::fromFile(model, {.precision = dc::Precision::Fp16});
    dc::Context context(engine);
    cv::dnn::Net net = cv::dnn::readNet(model);
    dc::setOptions(net, engine.options());
    const cv::Mat blob = randomBlobFor(engine.bindings().front());
    const auto median = [](const std::function<void()>& action) {
        action();
        return percentile(timeBackToBack(action), 50);
    };
    Figures figures{{"net_ms", median([&] {
                         net.setInput(blob);
                         net.forward();
                     })},
                    {"net_async_ms", timeInFlight(net, blob)}};
    for (const auto& [name, memory] : {std::pair{"pageable_ms", csl::Memory::Pageable},
                                       {"pinned_ms", csl::Memory::Pinned},
                                       {"device_ms", csl::Memory::Device}}) {
        csl::BatchBuffer input = bufferFor(engine.bindings().front(), memory);
        csl::BatchBuffer output = bufferFor(engine.bindings().back(), memory);
        csl::check(cudaMemcpy(input.data(), blob.data, blob.total() * sizeof(float), cudaMemcpyDefault));
        figures.emplace_back(name, median([&] { context.run({input, output}); }));
        if (memory != csl::Memory::Device) continue;
        const auto gpuMatOf = [](const csl::BatchBuffer& buffer) {
            return cv::cuda::GpuMat(static_cast<int>(buffer.batchSize()),
                                    static_cast<int>(buffer.sampleBytes() / sizeof(float)), CV_32F, buffer.data());
        };
        cv::cuda::GpuMat result = gpuMatOf(output);
        figures.emplace_back("net_gpumat_ms", median([&] {
                                 net.setInput(gpuMatOf(input));
                                 net.forward(result);
                             }));
    }
    return figures;
}

Figures timeLoading(const char* file) {
    csl::check(cudaSetDevice(0));
    const auto start = std::chrono::steady_clock::now();
    const dc::Engine engine = dc::Engine::load(file);
    csl::BatchBuffer output = bufferFor(engine.bindings().back(), csl::Memory::Pageable);
    dc::Context context(engine);
    context.run({dc::bindingOf("", randomBlobFor(engine.bindings().front())), output});
    return {{"first_result_ms", csl::Milliseconds(std::chrono::steady_clock::now() - start).count()}};
}

}  // namespace

int main(int argc, char** argv) try {
    const std::map<std::string, Figures (*)(const char*)> modes{
        {"detect", timeDetection}, {"tensors", timeTensors}, {"load", timeLoading}};
    if (argc != 3 || !modes.contains(argv[1])) throw std::runtime_error("usage: time_engine detect|tensors|load FILE");
    const char* separator = "{";
    for (const auto& [name, value] : modes.at(argv[1])(argv[2]))
        std::cout << std::exchange(separator, ", ") << '"' << name << "\": " << value;
    std::cout << "}\n";
    return 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
