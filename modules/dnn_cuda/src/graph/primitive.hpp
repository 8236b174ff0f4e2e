#pragma once

#include <array>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "graph/expression.hpp"
#include "graph/strided_view.hpp"

namespace cv::dnn_cuda {

/// How a window slides over the axes that follow batch and channels. The output's shape says how far.
struct Window {
    Shape extents;
    Ints strides;
    Ints dilations;
    Ints pads;  ///< before the first element

    [[nodiscard]] auto fields() const { return std::tie(extents, strides, dilations, pads); }
    [[nodiscard]] int rank() const { return rankOf(extents); }
};

/// No work of its own: the operation is its expression.
struct Map {
    static constexpr std::string_view kName = "map";
    [[nodiscard]] static auto fields() { return std::tuple(); }
};

struct Reshape {
    static constexpr std::string_view kName = "reshape";
    [[nodiscard]] static auto fields() { return std::tuple(); }
};

struct Restride {
    static constexpr std::string_view kName = "view";
    StridedView view;
    [[nodiscard]] auto fields() const { return std::tie(view); }
};

struct Concat {
    static constexpr std::string_view kName = "concat";
    int axis = 0;
    [[nodiscard]] auto fields() const { return std::tie(axis); }
};

// Both products take factors of one type, or else bytes of either kind with int8, which give int32.

/// Of (batch, channels, spatial...) with (outputs, channels / groups, window...), padded with zeros.
struct Convolution {
    static constexpr std::string_view kName = "convolution";
    Window window;
    std::int64_t groups = 1;
    [[nodiscard]] auto fields() const { return std::tie(window, groups); }
};

/// (batch..., m, k) with (batch..., n, k) gives (batch..., m, n). Batch axes broadcast.
struct MatMul {
    static constexpr std::string_view kName = "matmul";
    [[nodiscard]] static auto fields() { return std::tuple(); }
};

/// softmax(scale * queries keys' + bias) values, along the keys. Inputs: queries (batch..., m, d), keys (batch..., n,
/// d), values (batch..., n, e), and perhaps a bias (batch..., m, n). All broadcast. Only FP16 plans have it.
struct Attention {
    static constexpr std::string_view kName = "attention";
    /// Both depths are multiples of 8 up to this.
    static constexpr std::int64_t kDeepest = 128;
    float scale = 1;
    bool maskedRowsAreZero = false;  ///< not NaN, where all of a row's scores are minus infinity
    [[nodiscard]] auto fields() const { return std::tie(scale, maskedRowsAreZero); }
};

/// Over each window of (batch, channels, spatial...), leaving out the padding.
struct Pool {
    static constexpr std::string_view kName = "pool";
    /// ArgMax gives the row-major position of the first maximum within the spatial axes.
    enum class Kind : std::uint8_t { Sum, Max, ArgMax };
    Window window;
    Kind kind = Kind::Max;
    [[nodiscard]] auto fields() const { return std::tie(window, kind); }
};

/// The int64 indices that sort the last axis. Equal elements keep their order.
struct Sort {
    static constexpr std::string_view kName = "sort";
    enum class Direction : std::uint8_t { Ascending, Descending };
    Direction direction = Direction::Ascending;
    [[nodiscard]] auto fields() const { return std::tie(direction); }
};

/// The running sum or product along the last axis, each element included.
struct Scan {
    static constexpr std::string_view kName = "scan";
    Opcode combiner = Opcode::Add;
    [[nodiscard]] auto fields() const { return std::tie(combiner); }
};

/// Inputs: data (rows, width); targets (n), ascending int64 rows; updates (n, width). Each row of the data is
/// combined with its updates in order; with Opcode::Select, the last one replaces it.
struct Scatter {
    static constexpr std::string_view kName = "scatter";
    Opcode combiner = Opcode::Select;
    [[nodiscard]] auto fields() const { return std::tie(combiner); }
};

/// Greedy non-maximum suppression. Inputs: float boxes (rows, n, 4), best first, as `scalar::overlap` takes them;
/// the group of each (rows, n), as bool or int32. Boxes hide only those of their group, and group 0 takes no part.
struct Suppress {
    static constexpr std::string_view kName = "suppress";
    /// Whether each box is kept; or the int32 positions of the kept ones, (rows, limit), and then -1.
    enum class Result : std::uint8_t { Flags, List };
    float threshold = 0;
    std::int64_t limit = 0;  ///< of boxes kept in a row
    float pixel = 0;         ///< is added to each side: 1 where both corners name pixels of the box
    Result result = Result::Flags;
    [[nodiscard]] auto fields() const { return std::tie(threshold, limit, pixel, result); }
};

/// Resamples the frames of a table of kernels::FrameRecords, to (frames, 1 or 3, height, width). The table holds
/// addresses, so no operator of a model may lead here.
struct ReadFrames {
    static constexpr std::string_view kName = "frames";
    bool rgb = false;
    std::array<float, 3> border{};  ///< BGR
    [[nodiscard]] auto fields() const { return std::tie(rgb, border); }
};

using Primitive = std::variant<Map, Reshape, Restride, Concat, Convolution, MatMul, Attention, Pool, Sort, Scan,
                               Scatter, Suppress, ReadFrames>;

/// A primitive on `inputs`, followed by an expression on its result and `operands`.
/// `Ref` is a value in a Program, a place in a Schedule, or a Tensor for the evaluator.
template <class Ref>
struct Operation {
    Primitive primitive;
    std::vector<Ref> inputs;
    Expression expression;
    std::vector<Ref> operands;
    Ref output{};
    std::string origin;  ///< the model's node, for people

    template <class P>
    [[nodiscard]] bool is() const {
        return std::holds_alternative<P>(primitive);
    }
    template <class P>
    [[nodiscard]] const P* as() const {
        return std::get_if<P>(&primitive);
    }

    [[nodiscard]] std::string_view name() const {
        return std::visit([](const auto& alternative) { return alternative.kName; }, primitive);
    }
    [[nodiscard]] bool onlyMovesData() const { return is<Reshape>() || is<Restride>() || is<Concat>(); }
    [[nodiscard]] bool isProduct() const { return is<Convolution>() || is<MatMul>(); }
    [[nodiscard]] bool reduces() const { return !expression.reducedAxes.empty(); }
    [[nodiscard]] bool isPointwise() const { return is<Map>() && !reduces() && !expression.has(Opcode::Fetch); }
    [[nodiscard]] std::vector<Ref> reads() const { return joined(inputs, operands); }

    /// The same operation on other references.
    template <class Other, class Translate>
    [[nodiscard]] Operation<Other> rebound(const Translate& translate, Other result) const {
        Operation<Other> other{primitive, {}, expression, {}, std::move(result), origin};
        for (const Ref& input : inputs) other.inputs.push_back(translate(input));
        for (const Ref& operand : operands) other.operands.push_back(translate(operand));
        return other;
    }
};

/// Whether each output channel of a convolution reads its own input channel alone.
[[nodiscard]] inline bool isDepthwise(const Convolution& convolution, const Shape& filter) {
    return convolution.groups > 1 && filter[0] == convolution.groups && filter[1] == 1;
}

}  // namespace cv::dnn_cuda
