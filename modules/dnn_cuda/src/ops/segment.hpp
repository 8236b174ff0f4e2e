#pragma once

#include <functional>
#include <map>
#include <memory>
#include <unordered_map>
#include <variant>

#include "graph/model.hpp"
#include "graph/program.hpp"
#include "opencv2/dnn_cuda/calibration.hpp"

// A graph is lowered as far as its shapes are known. Most are lowered whole; where a shape or a branch depends on
// computed data, the segment ends, and the next one starts from its results.
namespace cv::dnn_cuda {

/// Names a value between segments: a tensor of the model, or the n-th value that an unfinished node kept.
struct ValueKey {
    int owner = 0;     ///< a TensorId, or the index of a node
    int ordinal = -1;  ///< negative for a tensor of the model

    auto operator<=>(const ValueKey&) const = default;
    [[nodiscard]] auto fields() const { return std::tie(owner, ordinal); }
};

/// The work that some outputs need. All segments share it, so that none need look at the whole graph.
struct Agenda {
    std::vector<int> nodes;
    std::unordered_map<TensorId, std::size_t> lastReaders;  ///< places in `nodes`; past the end for an output
    std::unordered_map<TensorId, Constant> initializers;
};

/// What is known before a segment is lowered.
struct Frontier {
    std::shared_ptr<const Agenda> agenda;
    std::size_t reached = 0;        ///< so many of its nodes were tried
    std::vector<int> pendingNodes;  ///< those of them that had to wait
    std::map<ValueKey, Constant> constants;
    std::vector<ValueKey> slots;  ///< the tensors that arrive at run time, in order

    /// Before the first segment. `given` tensors arrive at run time; those that `outputs` don't need are left out.
    [[nodiscard]] static Frontier start(const Graph& graph, const std::vector<TensorId>& given,
                                        const std::vector<TensorId>& outputs);

    [[nodiscard]] Digest digest() const;
};

/// A segment holds only while a slot has this value.
struct Guard {
    std::size_t slot = 0;
    Tensor value;
};

/// A Loop, or host code, that must run before the next segment. Its outputs become that segment's last slots.
struct HostCall {
    const Node* node = nullptr;
    /// What it reads: constants, and slots of the next segment.
    std::map<TensorId, std::variant<Constant, std::size_t>> arguments;

    [[nodiscard]] Tensor argument(TensorId id, const std::vector<Tensor>& slots) const;
};

struct Segment {
    Program program;  ///< its inputs are the slots; in the last segment, its outputs are the graph's
    std::vector<Guard> guards;

    std::optional<Frontier> next;  ///< nothing after the last segment
    /// The source of each of the next segment's slots: an index into these slots followed by the program's outputs.
    std::vector<std::size_t> carried;
    std::vector<HostCall> calls;
};

using TensorRanges = std::map<TensorId, Calibration::Range>;

struct SegmentRequest {
    const Model& model;
    const Graph& graph;
    const std::vector<TensorId>& outputs;
    const Frontier& frontier;
    std::vector<TensorType> slots;
    std::function<Tensor(std::size_t slot)> readSlot;  ///< brings its elements to the host
    const TensorRanges* quantized = nullptr;           ///< nodes read these tensors rounded to 8 bits
};

[[nodiscard]] Segment lowerSegment(const SegmentRequest& request);

}  // namespace cv::dnn_cuda
