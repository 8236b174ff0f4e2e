#pragma once

#include <functional>
#include <random>

#include "graph/model.hpp"
#include "opencv2/dnn_cuda/options.hpp"

namespace cv::dnn_cuda {

/// A shape for each of a model's inputs.
using InputShapes = std::vector<Shape>;

/// The declared shape, with a free batch size as 1. Nothing if more than that is free.
[[nodiscard]] std::optional<Shape> declaredShape(const TensorInfo& input);

/// As in "[1, 3] to [8, 3]".
[[nodiscard]] std::string toString(const ShapeRange& range);

/// Fails unless the input may have this shape. The range has its steps.
void requireWithin(const ShapeRange& range, const Shape& shape, std::string_view input);

/// The shapes that the inputs of a model may have.
class Profile {
public:
    /// A profile with no more shapes than this is prepared whole.
    static constexpr std::size_t kMostListed = 256;

    /// One range for each input. Fails on one that makes no sense.
    Profile(const Model& model, std::vector<ShapeRange> ranges);

    /// The ranges of the options. An input that has none has the one shape that `fallback` gives.
    [[nodiscard]] static Profile of(const Model& model, const Options& options,
                                    const std::function<Shape(TensorId)>& fallback);
    /// With the declared shapes as that.
    [[nodiscard]] static Profile of(const Model& model, const Options& options);

    /// Their steps are filled in.
    [[nodiscard]] const std::vector<ShapeRange>& ranges() const { return ranges_; }
    [[nodiscard]] InputShapes at(Shape ShapeRange::* corner) const;

    /// Nothing if there are more than kMostListed.
    [[nodiscard]] std::optional<std::vector<InputShapes>> list() const;
    /// One of the shapes, often with round extents. Axes of several inputs that have one range get one extent.
    [[nodiscard]] InputShapes draw(std::minstd_rand& random) const;

private:
    std::vector<ShapeRange> ranges_;
};

}  // namespace cv::dnn_cuda
