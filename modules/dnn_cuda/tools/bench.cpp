#include <algorithm>
#include <chrono>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "model_inputs.hpp"
#include "opencv2/dnn_cuda/csl/check.hpp"
#include "opencv2/dnn_cuda/csl/device.hpp"
#include "opencv2/dnn_cuda/csl/event.hpp"
#include "support/fail.hpp"

namespace cv::dnn_cuda::tool {
namespace {

using Json = nlohmann::ordered_json;

double millisecondsOf(const std::function<void()>& action) {
    const auto start = std::chrono::steady_clock::now();
    action();
    return csl::Milliseconds(std::chrono::steady_clock::now() - start).count();
}

/// Sorted, from about half a second of calls.
std::vector<double> sample(const std::function<double()>& measure) {
    constexpr std::size_t kFewest = 5;
    constexpr std::size_t kMost = 2000;
    constexpr double kBudget = 500;
    std::vector<double> times;
    double spent = 0;
    while (times.size() < kFewest || (times.size() < kMost && spent < kBudget)) spent += times.emplace_back(measure());
    std::ranges::sort(times);
    return times;
}

double percentile(const std::vector<double>& sorted, std::size_t percent) {
    return sorted[sorted.size() * percent / 100];
}

Json profileOf(Session& session) {
    Json steps = Json::array();
    for (const Job& job : session.jobs()) {
        for (const StepProfile& step : session.queue().profile(job)) {
            steps.push_back({{"node", step.origin},
                             {"kernel", step.kernel},
                             {"shape", step.shape},
                             {"us", step.microseconds},
                             {"bytes", step.bytes},
                             {"flops", step.flops}});
        }
    }
    return steps;
}

void printProfile(const Json& steps) {
    fmt::print("\n{:>9} {:>9} {:>7} {:>9} {:>8}  {:<32} {:<22} {}\n", "us", "MB", "GB/s", "MFLOP", "TFLOP/s", "kernel",
               "shape", "node");
    for (const Json& step : steps) {
        const double time = step["us"];
        const double bytes = step["bytes"];
        const double flops = step["flops"];
        fmt::print("{:9.2f} {:9.3f} {:7.0f} {:9.1f} {:8.1f}  {:<32} {:<22} {}\n", time, bytes / 1e6, bytes / time / 1e3,
                   flops / 1e6, flops / time / 1e6, step["kernel"].get<std::string>(),
                   toString(step["shape"].get<Shape>()), step["node"].get<std::string>());
    }
}

void print(const Json& report) {
    const auto number = [&](const char* key) { return report[key].get<double>(); };
    fmt::print("{} in {} on {}\n", report["model"].get<std::string>(), report["target"].get<std::string>(),
               report["device"].get<std::string>());
    fmt::print("  host           {:9.3f} ms  (input in, outputs out; median, and {:.3f} at the 99th percentile)\n",
               number("host_ms"), number("host_p99_ms"));
    fmt::print("  device         {:9.3f} ms\n", number("device_ms"));
    fmt::print("  first forward  {:9.0f} ms  (after {:.0f} for CUDA's context)\n", number("first_forward_ms"),
               number("context_ms"));
    fmt::print("  GPU memory     {:9.1f} MB  (and {:.1f} less are free than with CUDA's context alone)\n",
               number("gpu_bytes") / 1e6, number("gpu_taken_bytes") / 1e6);
    if (report.contains("kernels")) printProfile(report["kernels"]);
}

}  // namespace

void bench(const Request& request) {
    Session session = openSession(request);
    const Model& model = session.model();
    Inputs inputs = readInputs(model, request);
    inventInputs(model, request, inputs);
    if (const auto reason = csl::whyNoDevice()) fail("there is no usable GPU: {}", *reason);
    const auto timeForward = [&] {
        return millisecondsOf([&] {
            for (const auto& [id, tensor] : inputs) session.setInput(id, tensor);
            session.forward(model.graph.outputs);
        });
    };
    const double context = millisecondsOf([] { csl::check(cudaSetDevice(csl::currentDevice())); });
    const std::size_t freeBefore = csl::freeMemory();
    const double first = timeForward();
    const std::vector<double> host = sample(timeForward);
    double device = 0;
    for (const Job& job : session.jobs())
        device += percentile(sample([&] { return session.queue().deviceMicroseconds(job) / 1000; }), 50);

    const Report plan = session.report();
    Json report{{"model", request.model},
                {"target", nameOf(plan.precision)},
                {"device", plan.deviceName},
                {"host_ms", percentile(host, 50)},
                {"host_p99_ms", percentile(host, 99)},
                {"device_ms", device},
                {"first_forward_ms", first},
                {"context_ms", context},
                {"gpu_bytes", plan.weightBytes + plan.activationBytes},
                {"gpu_taken_bytes", freeBefore - std::min(freeBefore, csl::freeMemory())}};
    if (request.profile) report["kernels"] = profileOf(session);
    if (request.json) {
        fmt::print("{}\n", report.dump(-1, ' ', false, Json::error_handler_t::replace));
    } else {
        print(report);
    }
}

}  // namespace cv::dnn_cuda::tool
