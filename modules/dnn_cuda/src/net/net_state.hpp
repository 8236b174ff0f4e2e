#pragma once

#include <map>
#include <optional>
#include <set>

#include "net/net_inputs.hpp"

namespace cv::dnn_cuda {

class NetLayer;
class Relay;

/// What the entry points know of a Net. Its copies share it, and it goes with the last of them.
class NetState {
public:
    /// Null if nothing was attached to the Net yet.
    [[nodiscard]] static NetState* find(const dnn::Net& net);
    [[nodiscard]] static NetState& of(const dnn::Net& net);

    [[nodiscard]] const NetOrigin& origin() const { return origin_; }
    /// The next forward looks at the Net again.
    [[nodiscard]] NetOrigin& changeOrigin();

    void setBackend(int backend) { backend_ = backend; }
    void setTarget(int target) { target_ = target; }
    void setFusion(bool fuses) { fuses_ = fuses; }
    void setOptions(const Options& options);
    [[nodiscard]] bool wantsCuda() const;

    void setInput(dnn::Net& net, const Blob& blob, const std::string& name);

    /// As OpenCV can take them, by name.
    [[nodiscard]] std::map<std::string, Blob> inputs() { return inputs_.plainBlobs(session(), origin_); }

    /// Decides where a forward runs. False means that OpenCV runs it, and has the inputs.
    [[nodiscard]] bool prepareForward(dnn::Net& net);

    enum class Ports : std::uint8_t { First, All };
    /// The results of the named layers, after prepareForward. The empty name is the Net's default.
    std::vector<std::vector<Mat>> forward(const dnn::Net& net, const std::vector<std::string>& names, Ports ports);

    /// Likewise, with their true types and ranks.
    [[nodiscard]] std::vector<std::vector<Tensor>> forwardToTensors(const dnn::Net& net,
                                                                    const std::vector<std::string>& names, Ports ports);
    /// Likewise, with one GpuMat for each result.
    void forwardToGpuMats(const dnn::Net& net, const std::vector<std::string>& names, Ports ports,
                          OutputArrayOfArrays destination);
    /// Likewise, for the first result of one layer.
    [[nodiscard]] AsyncArray forwardAsync(const dnn::Net& net, const std::string& name);

    /// Each layer's ticks in the last forward, if that was ours.
    [[nodiscard]] std::optional<std::vector<double>> layerTicks(const dnn::Net& net);
    [[nodiscard]] Report report(const dnn::Net& net);

    /// The Net as it is now, with its inputs' shapes declared.
    [[nodiscard]] std::shared_ptr<const Model> modelForEngine(dnn::Net& net, const Options& options);

    /// For the Models that hold the Net: see interposed/relay.hpp.
    struct ModelUse {
        std::set<String> chosenOutputs;
        std::shared_ptr<Relay> relay;
    };
    [[nodiscard]] ModelUse& modelUse() { return modelUse_; }

private:
    [[nodiscard]] Session* session() { return session_ ? &*session_ : nullptr; }
    [[nodiscard]] std::optional<std::string> obstacle(dnn::Net& net);
    void adopt(dnn::Net& net, NetOrigin::Translation translation);
    void reportCpuUse(const std::string& cause, std::string_view consequence);
    /// Undoes what OpenCV has fused into its layers, and has it finalise them again before it runs them itself.
    void unfuseOpenCvsLayers(dnn::Net& net) const;
    /// Brings the session up to date, and gives the tensors of each name.
    std::vector<std::vector<TensorId>> startForward(const dnn::Net& net, const std::vector<std::string>& names,
                                                    Ports ports);
    void finishForward();
    const std::vector<TensorId>& resolve(const dnn::Net& net, const std::string& name);

    Settings settings_ = Settings::fromEnvironment();
    int backend_ = dnn::DNN_BACKEND_DEFAULT;
    int target_ = dnn::DNN_TARGET_CPU;
    bool fuses_ = true;

    NetOrigin origin_;
    NetOrigin::Translation translation_;
    bool isTranslated_ = false;  ///< as the Net is now
    std::optional<std::string> untranslatable_;
    std::optional<Session> session_;
    NetInputs inputs_;

    bool deviceChecked_ = false;
    std::optional<std::string> noDevice_;
    std::string lastWarning_;
    bool ranOnCpu_ = false;

    struct CpuLayer {
        const Node* node;
        const NetLayer* layer;
        std::int64_t ticks = 0;
    };
    std::vector<CpuLayer> cpuLayers_;
    std::map<std::string, std::vector<TensorId>> resolved_;
    /// Of the last forward, if that was ours. Programs keep pointers into Mats that they have dropped.
    std::optional<std::vector<std::vector<Mat>>> lastResults_;
    ModelUse modelUse_;
};

[[nodiscard]] constexpr bool isCudaTarget(int target) {
    return target == dnn::DNN_TARGET_CUDA || target == dnn::DNN_TARGET_CUDA_FP16;
}

/// Whether it is CUDA, or the default where OPENCV_DNN_BACKEND_DEFAULT makes that CUDA.
[[nodiscard]] bool isCudaBackend(int backend);

}  // namespace cv::dnn_cuda
