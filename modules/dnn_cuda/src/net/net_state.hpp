#pragma once

#include <exception>
#include <map>
#include <optional>
#include <set>

#include <opencv2/dnn.hpp>

#include "net/mat_bridge.hpp"
#include "runtime/session.hpp"

namespace cv::dnn_cuda {

/// What the entry points know of a Net. Its copies share it, and it goes with the last of them.
class NetState {
public:
    /// Null if nothing was attached to the Net yet.
    [[nodiscard]] static NetState* find(const dnn::Net& net);
    [[nodiscard]] static NetState& of(const dnn::Net& net);

    /// The Net was read from this model. `cpuError` is set if OpenCV's own importer rejected it.
    void setModel(const dnn::Net& net, Model model, std::exception_ptr cpuError);
    /// The Net was read from a file that only OpenCV's importer takes.
    void setImportError(std::string message) { importError_ = std::move(message); }
    void noteEdit() { edited_ = true; }

    void setBackend(int backend) { backend_ = backend; }
    void setTarget(int target) { target_ = target; }

    void setInput(dnn::Net& net, const Blob& blob, const std::string& name);

    /// Decides where a forward runs, and brings the inputs there. False means that OpenCV runs it.
    [[nodiscard]] bool prepareForward(dnn::Net& net);

    enum class Ports : std::uint8_t { First, All };
    /// The results of the named layers, after prepareForward.
    std::vector<std::vector<Mat>> forward(const dnn::Net& net, const std::vector<std::string>& names, Ports ports);

    /// The ticks of the last forward, if it was ours.
    [[nodiscard]] std::optional<std::int64_t> lastTicks() const { return lastTicks_; }

private:
    [[nodiscard]] bool wantsCuda() const;
    [[nodiscard]] std::optional<std::string> obstacle();
    void passInputsToOpenCv(dnn::Net& net);
    const std::vector<TensorId>& resolve(const dnn::Net& net, const std::string& name);

    Options options_ = Options::fromEnvironment();
    int backend_ = dnn::DNN_BACKEND_DEFAULT;
    int target_ = dnn::DNN_TARGET_CPU;

    std::optional<Session> session_;
    std::exception_ptr cpuError_;
    std::optional<std::string> importError_;
    std::optional<Digest> weightsAsRead_;  ///< until the first forward
    bool edited_ = false;
    bool deviceChecked_ = false;
    std::optional<std::string> noDevice_;
    bool warned_ = false;

    // An input goes to the side that is chosen when it is set. The other gets it only if a forward runs there.
    std::map<TensorId, Blob> onlyInOpenCv_;
    std::set<TensorId> onlyInSession_;

    std::map<std::string, std::vector<TensorId>> resolved_;
    std::vector<std::vector<Mat>> lastResults_;  ///< programs keep pointers into Mats that they have dropped
    std::optional<std::int64_t> lastTicks_;
};

[[nodiscard]] constexpr bool isCudaTarget(int target) {
    return target == dnn::DNN_TARGET_CUDA || target == dnn::DNN_TARGET_CUDA_FP16;
}

}  // namespace cv::dnn_cuda
