#include "plan/product_tiling.hpp"

#include <algorithm>

#include "support/arithmetic.hpp"

namespace cv::dnn_cuda {

std::int64_t chunksOf(const ProductShape& shape) { return ceilDiv(shape.depth, std::int64_t{4} * shape.pieceDepth); }

std::optional<ProductTiling> ProductTiling::from(const Ints& parameters) {
    const auto sane = [](std::int64_t value) { return value >= 1 && value <= 16; };
    if (parameters.size() != 8 || parameters[0] < 0 || parameters[0] > 2 ||
        !std::all_of(parameters.begin() + 1, parameters.end(), sane)) {
        return std::nullopt;
    }
    const auto at = [&](std::size_t index) { return static_cast<int>(parameters[index]); };
    return ProductTiling{static_cast<TileMath>(at(0)), at(1), at(2), at(3), at(4), at(5), at(6), at(7)};
}

Ints ProductTiling::parameters() const {
    return {static_cast<int>(math), tilesM, tilesN, warpsM, warpsN, warpsK, chunks, stages};
}

std::int64_t ProductTiling::rounds(const ProductShape& shape) const {
    return ceilDiv(chunksOf(shape), std::int64_t{warpsK} * chunks);
}

std::int64_t ProductTiling::blocks(const ProductShape& shape) const {
    return shape.groups * ceilDiv(shape.rows, rows()) * ceilDiv(shape.columns, columns());
}

std::size_t ProductTiling::sharedBytes(const ProductShape& shape) const {
    const std::size_t weights = std::size_t{kChunkBytes} * stages * columns() * (warpsK * chunks | 1);
    const std::size_t partials = sizeOf(widened(shape.element)) * warpsK * rows() * partialPitch();
    return std::max(weights, partials);
}

int ProductTiling::registers(const ProductShape& shape) const {
    const int wordsOfSum = sizeOf(shape.element) == 8 ? 2 : 1;
    const int ofTile = math == TileMath::Half ? 4 : math == TileMath::Split ? 8 : 16 * wordsOfSum;
    // The input on its way, which is wider if it is loaded in parts; and, with more rounds, that of the current one.
    const int ofInput = 8 * tilesM * chunks * ((shape.loadWidth == shape.pieceDepth ? 1 : 2) + (stages > 1 ? 1 : 0));
    const int ofRows = 2 * tilesM * (stages > 1 ? 1 + shape.window.rank() : 0);
    const int ofSplitting = math == TileMath::Split ? 8 * tilesM + 8 : 0;
    return tilesM * tilesN * ofTile + ofInput + ofRows + ofSplitting + 32;
}

bool ProductTiling::suits(const ProductShape& shape, const Machine& machine) const {
    constexpr int kRegisterFile = 65536;
    const bool mathFits = math == TileMath::Half    ? shape.element == DataType::Half
                          : math == TileMath::Split ? shape.element == DataType::Float && machine.architecture >= 80
                                                    : shape.element != DataType::Half;
    return mathFits && threads() <= 512 && (stages > 1 || rounds(shape) == 1) &&
           sharedBytes(shape) <= machine.sharedBytesPerBlock &&
           registers(shape) <= std::min(kRegisterFile / roundUp(threads(), 128), 255);
}

}  // namespace cv::dnn_cuda
