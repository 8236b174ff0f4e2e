#include "plan/product_tiling.hpp"

#include <algorithm>

#include "support/arithmetic.hpp"

namespace cv::dnn_cuda {

std::int64_t chunksOf(const ProductShape& shape) { return ceilDiv(shape.depth, std::int64_t{4} * shape.pieceDepth); }

std::optional<ProductTiling> ProductTiling::from(const Ints& parameters) {
    const auto sane = [](std::int64_t value) { return value >= 1 && value <= 16; };
    if (parameters.size() != 10 || parameters[0] < 0 || parameters[0] > 3 ||
        !std::all_of(parameters.begin() + 1, parameters.end(), sane)) {
        return std::nullopt;
    }
    const auto at = [&](std::size_t index) { return static_cast<int>(parameters[index]); };
    return ProductTiling{static_cast<TileMath>(at(0)), at(1), at(2), at(3), at(4), at(5), at(6), at(7), at(8), at(9)};
}

Ints ProductTiling::parameters() const {
    return {static_cast<int>(math), tilesM, tilesN, warpsM, warpsN, warpsK, chunks, stages, splits, sharers};
}

std::int64_t ProductTiling::rounds(const ProductShape& shape) const {
    if (math == TileMath::Warpgroup) return ceilDiv(shape.slabs(), std::int64_t{splits} * warpsK);
    return ceilDiv(chunksOf(shape), std::int64_t{warpsK} * chunks);
}

std::int64_t ProductTiling::rowBlocks(const ProductShape& shape) const {
    return roundUp(ceilDiv(shape.rows, rows()), sharers);
}

// Warpgroups load only the rows that they have, so it pays to deal them out evenly.
std::int64_t ProductTiling::rowsOfBlock(const ProductShape& shape) const {
    return math == TileMath::Warpgroup ? ceilDiv(shape.rows, rowBlocks(shape)) : rows();
}

std::int64_t ProductTiling::blocks(const ProductShape& shape) const {
    return splits * shape.groups * rowBlocks(shape) * ceilDiv(shape.columns, columns());
}

std::int64_t ProductTiling::weightStages(const ProductShape& shape) const {
    return sharers > 1 ? rounds(shape) : stages;
}

int ProductTiling::ownRows() const { return ceilDiv(rows() / 8, splits) * 8; }

std::size_t ProductTiling::stagingBytes(const ProductShape& shape) const {
    const std::size_t sums = sizeOf(widened(shape.element)) * warpsK * rows() * partialPitch();
    if (math != TileMath::Warpgroup)
        return std::max(sums, std::size_t{kChunkBytes} * stages * columns() * (warpsK * chunks | 1));
    const std::size_t slabs =
        std::size_t{kChunkBytes} * chunks * warpsK * (weightStages(shape) * columns() + std::int64_t{stages} * rows());
    return std::max(sums, slabs) + roundUp(sizeof(std::uint64_t) * (warpsK * (weightStages(shape) + stages) + 1), 32);
}

std::size_t ProductTiling::sharedBytes(const ProductShape& shape) const {
    const std::size_t inbox = sizeOf(widened(shape.element)) * splits * warpsK * ownRows() * partialPitch();
    return stagingBytes(shape) + (splits > 1 ? inbox : 0);
}

int ProductTiling::registers(const ProductShape& shape) const {
    if (math == TileMath::Warpgroup) return 4 * tilesN + 40;
    const int wordsOfSum = sizeOf(shape.element) == 8 ? 2 : 1;
    const int ofTile = math == TileMath::Half ? 4 : math == TileMath::Split ? 8 : 16 * wordsOfSum;
    // The input on its way, which is wider if it is loaded in parts; and, with more rounds, that of the current one.
    const int ofInput = 8 * tilesM * chunks * ((shape.loadWidth == shape.pieceDepth ? 1 : 2) + (stages > 1 ? 1 : 0));
    const int ofRows = 2 * tilesM * (stages > 1 ? 1 + shape.window.rank() : 0);
    const int ofSplitting = math == TileMath::Split ? 8 * tilesM + 8 : 0;
    return tilesM * tilesN * ofTile + ofInput + ofRows + ofSplitting + 32;
}

bool ProductTiling::suits(const ProductShape& shape, const Machine& machine) const {
    if (threads() > 512 || (stages == 1 && refills(shape)) || sharedBytes(shape) > machine.sharedBytesPerBlock ||
        registers(shape) > std::min(kRegisterFile / roundUp(threads(), 128), 255)) {
        return false;
    }
    if (math == TileMath::Warpgroup) {
        return machine.architecture == 90 && shape.tiledInput && tilesM == 1 && warpsM % 4 == 0 && warpsN == 1 &&
               chunks == 2 && weightStages(shape) <= 32L * warpsM && splits * sharers <= 8 &&
               (rowBlocks(shape) - 1) * rowsOfBlock(shape) < shape.rows &&
               std::ranges::count(kWarpgroupTiles, tilesN) > 0;
    }
    if (math == TileMath::Split)
        return splits * sharers == 1 && shape.element == DataType::Float && machine.architecture >= 80;
    return splits * sharers == 1 && (math == TileMath::Half) == (shape.element == DataType::Half);
}

}  // namespace cv::dnn_cuda
