#include "plan/product_tiling.hpp"

#include <algorithm>

#include "support/arithmetic.hpp"

namespace cv::dnn_cuda {

std::int64_t chunksOf(const ProductShape& shape) { return ceilDiv(shape.depth, std::int64_t{4} * shape.pieceDepth); }

std::optional<ProductTiling> ProductTiling::from(const Ints& parameters) {
    const auto sane = [](std::int64_t value) { return value >= 1 && value <= 32; };
    if (parameters.size() != 12 || parameters[0] < 0 || parameters[0] > 4 || parameters[11] > 3 ||
        !std::all_of(parameters.begin() + 1, parameters.end(), sane)) {
        return std::nullopt;
    }
    const auto at = [&](std::size_t index) { return static_cast<int>(parameters[index]); };
    return ProductTiling{
        static_cast<TileMath>(at(0)), at(1), at(2), at(3), at(4), at(5), at(6), at(7), at(8), at(9), at(10),
        static_cast<Tenure>(at(11))};
}

Ints ProductTiling::parameters() const {
    return {static_cast<int>(math),  tilesM, tilesN, warpsM, warpsN, warpsK, chunks, stages, splits, sharers, teams,
            static_cast<int>(tenure)};
}

std::int64_t ProductTiling::rounds(const ProductShape& shape) const {
    if (usesWarpgroups()) return loadsOfTeam(shape) * (math == TileMath::Patches ? shape.taps() : 1);
    return ceilDiv(chunksOf(shape), std::int64_t{warpsK} * chunks);
}

std::int64_t ProductTiling::rowBlocks(const ProductShape& shape) const {
    return roundUp(math == TileMath::Patches ? patchGrid(shape).tiles : ceilDiv(shape.rows, rows()), sharers);
}

std::int64_t ProductTiling::tiles(const ProductShape& shape) const {
    return shape.groups * rowBlocks(shape) * ceilDiv(shape.columns, columns());
}

// Warpgroups load only the rows that they have, so it pays to deal them out evenly.
std::int64_t ProductTiling::rowsOfBlock(const ProductShape& shape) const {
    return math == TileMath::Warpgroup ? ceilDiv(shape.rows, rowBlocks(shape)) : rows();
}

std::int64_t ProductTiling::blocks(const ProductShape& shape, const Machine& machine) const {
    const std::int64_t across = ceilDiv(shape.columns, columns());
    if (isResident()) return std::min(rowBlocks(shape), machine.multiprocessors / across) * across;
    return isStreaming() ? std::min<std::int64_t>(tiles(shape), machine.multiprocessors) : splits * tiles(shape);
}

std::int64_t ProductTiling::weightStages(const ProductShape& shape) const {
    return sharers > 1 || isResident() ? rounds(shape) : stages;
}

std::int64_t ProductTiling::tailStages(const ProductShape& shape) const {
    if (!usesWarpgroups() || shape.isNarrow()) return 0;
    return std::min<std::int64_t>(rounds(shape), 3);
}

std::int64_t ProductTiling::loads(const ProductShape& shape) const {
    return shape.slabsOfTap() * (math == TileMath::Patches ? 1 : shape.taps());
}

std::int64_t ProductTiling::loadsOfTeam(const ProductShape& shape) const {
    return ceilDiv(loads(shape), std::int64_t{splits} * warpsK);
}

// A patch lasts for all taps, so one more is enough to be on its way.
std::int64_t ProductTiling::rowStages(const ProductShape& shape) const {
    if (math != TileMath::Patches || isResident()) return stages;
    return isStreaming() ? ceilDiv<std::int64_t>(stages - 1, shape.taps()) + 1
                         : std::min<std::int64_t>(loadsOfTeam(shape), 2);
}

std::int64_t ProductTiling::stageRows(const ProductShape& shape) const {
    return math == TileMath::Patches ? PatchGrid::stageRows(*shape.patchable(), rows()) : rows();
}

std::int64_t ProductTiling::loadRows(const ProductShape& shape) const {
    if (math != TileMath::Patches) return rowsOfBlock(shape);
    const PatchGrid grid = patchGrid(shape);
    return grid.patchHeight * grid.patchWidth;
}

bool ProductTiling::refills(const ProductShape& shape) const {
    return rounds(shape) > weightStages(shape) || (usesWarpgroups() && loadsOfTeam(shape) > rowStages(shape));
}

int ProductTiling::ownRows() const { return ceilDiv(rows() / 8, splits) * 8; }

std::size_t ProductTiling::stagingBytes(const ProductShape& shape) const {
    const std::size_t sums = sizeOf(shape.sum) * warpsK * rows() * partialPitch(shape);
    if (!usesWarpgroups()) return std::max(sums, std::size_t{kChunkBytes} * stages * columns() * (warpsK * chunks | 1));
    const std::size_t slabs = std::size_t{kChunkBytes} * chunks * warpsK *
                              ((weightStages(shape) + tailStages(shape)) * columns() +
                               (isResident() ? teams : 1) * rowStages(shape) * stageRows(shape));
    if (isStreaming()) return slabs + sizeof(std::uint64_t) * 2 * stages;
    if (isResident()) return slabs + sizeof(std::uint64_t) * (1 + teams * stages);
    return std::max(sums, slabs) +
           roundUp(sizeof(std::uint64_t) * (warpsK * (weightStages(shape) + rowStages(shape)) + 1), 32);
}

std::size_t ProductTiling::sharedBytes(const ProductShape& shape) const {
    const std::size_t inbox = sizeOf(shape.sum) * splits * warpsK * ownRows() * partialPitch(shape);
    return stagingBytes(shape) + (splits > 1 ? inbox : 0);
}

int ProductTiling::registers(const ProductShape& shape) const {
    const int ofMoments = shape.takesMoments ? 4 * tilesM + 12 : 0;
    if (usesWarpgroups()) return shape.isNarrow() ? 4 * tilesN + ofMoments + 40 : 8 * tilesN + 96;
    const int wordsOfSum = sizeOf(shape.element) == 8 ? 2 : 1;
    const int ofTile = math == TileMath::Narrow ? 4 : math == TileMath::Split ? 8 : 16 * wordsOfSum;
    // The input on its way, which is wider if it is loaded in parts; and, with more rounds, that of the current one.
    const int ofInput = 8 * tilesM * chunks * ((shape.loadWidth == shape.pieceDepth ? 1 : 2) + (stages > 1 ? 1 : 0));
    const int ofRows = 2 * tilesM * (stages > 1 ? 1 + shape.window.rank() : 0);
    const int ofSplitting = math == TileMath::Split ? 8 * tilesM + 8 : 0;
    return tilesM * tilesN * ofTile + ofInput + ofRows + ofSplitting + ofMoments + 32;
}

ProductTiling::RegisterShares ProductTiling::registerShares() const {
    const int warpgroups = threads() / 128;
    const int all = kRegisterFile / threads() / 8 * 8 * warpgroups;
    const int team = (all - 32) / (warpgroups - 1) / 8 * 8;
    return {team, all - team * (warpgroups - 1)};
}

namespace {

/// The copy engine deals out the columns 32 at a time, and the sums must fit the registers that a thread starts with.
bool canStream(const ProductTiling& tiling, const ProductShape& shape, const Machine& machine) {
    const int threads = tiling.threads();
    return tiling.usesWarpgroups() && shape.isNarrow() && tiling.warpsK * tiling.splits * tiling.sharers == 1 &&
           tiling.stages > 1 && tiling.rows() <= 256 && threads >= 384 && threads <= 640 &&
           4 * tiling.tilesN + 32 <= ProductTiling::kRegisterFile / threads &&
           std::ranges::contains(ProductTiling::kStreamingTiles, tiling.tilesN) && shape.columns % 32 == 0 &&
           tiling.sharedBytes(shape) <= machine.sharedBytesPerBlock &&
           tiling.registers(shape) - 8 <= tiling.registerShares().team;
}

bool warpgroupsCanRun(const ProductTiling& tiling, const ProductShape& shape) {
    // Splitting looks a round ahead, and there is no instruction for 72 columns of bytes.
    if (!shape.isNarrow() && (tiling.isResident() || (tiling.refills(shape) && tiling.stages < 3))) return false;
    if (shape.element == DataType::Int8 && tiling.columns() == 72) return false;
    return tiling.weightStages(shape) <= 16L * tiling.warpsM && (!tiling.isResident() || tiling.tilesN % 2 == 0) &&
           tiling.splits * tiling.sharers <= 8 && shape.rows >= tiling.sharers &&
           tiling.loads(shape) >= std::int64_t{tiling.splits} * tiling.warpsK &&
           std::ranges::contains(ProductTiling::kWarpgroupTiles, tiling.tilesN);
}

}  // namespace

bool ProductTiling::suits(const ProductShape& shape, const Machine& machine) const {
    if (math == TileMath::Patches && shape.patchable() == nullptr) return false;
    if (usesWarpgroups() && (machine.architecture != 90 || !shape.tiledInput || tilesM != 1 || warpsM % 4 != 0 ||
                             warpsN != 1 || chunks != 2))
        return false;
    if (isStreaming()) return canStream(*this, shape, machine);
    if (isResident() != (teams > 1)) return false;
    if (isResident() && (!usesWarpgroups() || warpsK * splits * sharers > 1 || !shape.hasConstantWeights ||
                         shape.columns % 2 != 0 || blocks(shape, machine) == 0))
        return false;
    if (threads() > (isResident() ? 768 : 512) || (stages == 1 && !isResident() && refills(shape)) ||
        sharedBytes(shape) > machine.sharedBytesPerBlock ||
        registers(shape) > std::min(kRegisterFile / roundUp(threads(), 128), 255)) {
        return false;
    }
    if (usesWarpgroups()) return warpgroupsCanRun(*this, shape);
    if (splits * sharers > 1) return false;
    if (shape.element != DataType::Float) return math == (shape.isNarrow() ? TileMath::Narrow : TileMath::Plain);
    return math == TileMath::Plain || (machine.architecture >= 80 && (math == TileMath::Narrow) == shape.isTf32);
}

}  // namespace cv::dnn_cuda
