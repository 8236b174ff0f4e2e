#pragma once

#include "net/engines.hpp"
#include "net/gpu_mats.hpp"
#include "net/net_origin.hpp"

namespace cv::dnn_cuda {

/// The blob as OpenCV can take it.
[[nodiscard]] Blob plainBlob(const Blob& blob, const std::string& input, const NetOrigin& origin);

/// A Net's inputs. Each goes to the side that is chosen when it is set; the other gets it only if a forward runs there.
class NetInputs {
public:
    /// Keeps a copy. `inOpenCv` says whether OpenCV has it too.
    void keep(const InputName& input, const Blob& blob, bool inOpenCv);
    /// Hands it to the session, if that has had this input before.
    [[nodiscard]] bool tryToPass(const InputName& input, const Blob& blob, Session& session);
    [[nodiscard]] bool has(const InputName& input) const { return entries_.contains(input.number); }

    [[nodiscard]] GivenInputs given(const Session* session, const NetOrigin& origin) const;
    [[nodiscard]] std::map<std::string, Blob> plainBlobs(Session* session, const NetOrigin& origin) const;

    void passToSession(Session& session, const NetOrigin::Translation& translation);
    void passToOpenCv(dnn::Net& net, Session* session, const NetOrigin& origin);
    /// Before the session drops them.
    void takeBack(Session& session);

private:
    struct Entry {
        std::string name;
        std::optional<Blob> kept;  ///< unless the session has it
        TensorId inSession = kAbsent;
        bool inOpenCv = false;

        [[nodiscard]] Blob plain(Session* session, const NetOrigin& origin) const;
    };

    std::map<int, Entry> entries_;
};

}  // namespace cv::dnn_cuda
