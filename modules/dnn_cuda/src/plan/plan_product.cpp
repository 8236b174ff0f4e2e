#include <algorithm>
#include <map>

#include "plan/families.hpp"
#include "plan/kernel_writer.hpp"
#include "plan/product_cost.hpp"
#include "plan/step_space.hpp"
#include "support/arithmetic.hpp"

namespace cv::dnn_cuda {
namespace {

/// Adds the ways to divide the depth, for a tiling whose rows and columns are settled.
void addDepthSplits(ProductTiling tiling, const ProductShape& shape, const Machine& machine,
                    std::vector<ProductTiling>& all) {
    const std::int64_t chunks = chunksOf(shape);
    const auto add = [&](int warpsK, std::int64_t ofWarp, int stages) {
        tiling.warpsK = warpsK;
        tiling.chunks = narrow<int>(ofWarp);
        tiling.stages = stages;
        if (tiling.suits(shape, machine)) all.push_back(tiling);
    };
    for (const int warpsK : {1, 2, 3, 4, 6, 8, 9, 12, 16}) {
        const std::int64_t share = ceilDiv(chunks, warpsK);
        if (share * (warpsK - 1) >= chunks) continue;  // a warp would have nothing to do
        if (share <= 12) add(warpsK, share, 1);
        for (const int ofWarp : {1, 2, 3, 4}) {
            if (share > ofWarp && (warpsK & (warpsK - 1)) == 0) add(warpsK, ofWarp, share > 2L * ofWarp ? 4 : 3);
        }
    }
}

/// Adds the rings for a warpgroup tiling: one that holds all rounds, and the longest that leave room for another block.
void addRings(ProductTiling tiling, const ProductShape& shape, const Machine& machine,
              std::vector<ProductTiling>& all) {
    const int longestRing = tiling.math == TileMath::Patches ? 18 : 12;
    const auto rounds = narrow<int>(std::min<std::int64_t>(tiling.rounds(shape), longestRing + 1));
    int last = 0;
    for (const std::size_t budget :
         {machine.sharedBytesPerBlock / 3, machine.sharedBytesPerBlock / 2, machine.sharedBytesPerBlock}) {
        tiling.stages = std::min(rounds, longestRing);
        while (tiling.stages > 1 && tiling.sharedBytes(shape) + 1024 > budget) --tiling.stages;
        if (tiling.stages < std::min(rounds, 3) || tiling.stages == last || !tiling.suits(shape, machine)) continue;
        all.push_back(tiling);
        last = tiling.stages;
    }
}

void addWarpgroupTilings(TileMath math, const ProductShape& shape, const Machine& machine,
                         std::vector<ProductTiling>& all) {
    for (const auto& [warpsM, warpsK] : {std::pair{4, 1}, {4, 2}, {8, 1}, {8, 2}, {12, 1}, {16, 1}}) {
        for (const int tilesN : ProductTiling::kWarpgroupTiles) {
            for (const auto& [splits, sharers] : {std::pair{1, 1},
                                                  {2, 1},
                                                  {3, 1},
                                                  {4, 1},
                                                  {6, 1},
                                                  {8, 1},
                                                  {1, 2},
                                                  {1, 4},
                                                  {2, 2},
                                                  {2, 4},
                                                  {3, 2},
                                                  {4, 2}}) {
                const ProductTiling tiling{math, 1, tilesN, warpsM, 1, warpsK, 2, 1, splits, sharers};
                const bool fills = shape.rows > tiling.rows() * sharers / 2 && tiling.columns() < 2 * shape.columns &&
                                   tiling.loads(shape) >= std::int64_t{splits} * warpsK;
                if (fills && (splits * sharers == 1 || tiling.blocks(shape, machine) <= 2L * machine.multiprocessors))
                    addRings(tiling, shape, machine, all);
            }
        }
    }
}

void addResidentTilings(TileMath math, const ProductShape& shape, const Machine& machine,
                        std::vector<ProductTiling>& all) {
    for (const auto& [warpsM, teams] : {std::pair{4, 3}, {4, 4}, {4, 6}, {8, 2}, {8, 3}}) {
        for (const int tilesN : ProductTiling::kWarpgroupTiles) {
            ProductTiling tiling{math, 1, tilesN, warpsM, 1, 1, 2, 1, 1, 1, teams, Tenure::Resident};
            if (!tiling.suits(shape, machine) || tiling.columns() >= 2 * shape.columns) continue;
            if (tiling.tiles(shape) < 2L * machine.multiprocessors) continue;
            tiling.stages = math == TileMath::Patches ? 2 : 4;
            while (!tiling.suits(shape, machine)) --tiling.stages;
            all.push_back(tiling);
        }
    }
}

void addStreamingTilings(TileMath math, const ProductShape& shape, const Machine& machine,
                         std::vector<ProductTiling>& all) {
    for (const auto& [warpsM, teams] : {std::pair{8, 2}, {4, 2}, {4, 3}, {8, 1}, {12, 1}, {16, 1}}) {
        for (const int tilesN : ProductTiling::kStreamingTiles) {
            ProductTiling tiling{math, 1, tilesN, warpsM, 1, 1, 2, 10, 1, 1, teams, Tenure::Streaming};
            while (tiling.stages > 3 && tiling.sharedBytes(shape) > machine.sharedBytesPerBlock) --tiling.stages;
            const bool fills = tiling.columns() < 2 * shape.columns && tiling.rows() < 2 * shape.rows &&
                               10 * tiling.tiles(shape) > 7L * teams * machine.multiprocessors;
            if (fills && tiling.suits(shape, machine)) all.push_back(tiling);
        }
    }
}

std::vector<ProductTiling> allTilings(const ProductShape& shape, const Machine& machine) {
    std::vector<ProductTiling> all;
    for (const TileMath math : {TileMath::Narrow, TileMath::Split, TileMath::Plain}) {
        if (!ProductTiling{.math = math, .stages = 2}.suits(shape, machine)) continue;
        for (const auto& [tilesM, warpsM] :
             {std::pair{1, 1}, {1, 2}, {1, 4}, {1, 8}, {2, 1}, {2, 2}, {2, 4}, {2, 8}, {4, 1}, {4, 2}, {4, 4}}) {
            for (const auto& [tilesN, warpsN] : {std::pair{1, 1},
                                                 {2, 1},
                                                 {3, 1},
                                                 {4, 1},
                                                 {5, 1},
                                                 {8, 1},
                                                 {1, 4},
                                                 {2, 2},
                                                 {2, 4},
                                                 {4, 2},
                                                 {4, 4},
                                                 {8, 2}}) {
                const ProductTiling tiling{math, tilesM, tilesN, warpsM, warpsN};
                const bool mostlyEmpty =
                    (tiling.rows() > ProductTiling::kTileRows && tiling.rows() >= 2 * shape.rows) ||
                    (tiling.columns() > ProductTiling::kTileColumns && tiling.columns() >= 2 * shape.columns);
                if (!mostlyEmpty) addDepthSplits(tiling, shape, machine, all);
            }
        }
    }
    for (const TileMath math : {TileMath::Warpgroup, TileMath::Patches}) {
        if (math == TileMath::Patches ? shape.patchable() == nullptr : !shape.tiledInput) continue;
        addWarpgroupTilings(math, shape, machine, all);
        addResidentTilings(math, shape, machine, all);
        addStreamingTilings(math, shape, machine, all);
    }
    return all;
}

/// The window that the copy engine slides. It has no axes if the engine reads a matrix.
Window filterOf(const Step& step, const ProductShape& shape) {
    const bool slides = shape.tiledInput && std::holds_alternative<csl::TiledImages>(*shape.tiledInput);
    return slides ? step.as<Convolution>()->window : Window{};
}

/// A ProductArguments.
Arguments commonArguments(const Step& step, const ProductShape& shape, const ProductTiling& tiling) {
    const Place& input = step.inputs[0];
    Arguments common;
    common.operand(input, shape.inputStrides()).window(shape.window, input.layout);
    common.divisor(shape.channels)
        .integer(shape.channelPitch)
        .operand(step.inputs[1], shape.weightStrides())
        .integer(shape.depth);
    if (tiling.math == TileMath::Patches) {
        common.integer(tiling.patchGrid(shape).tiles).integer(1);
    } else {
        common.integer(shape.rows).integer(tiling.rowsOfBlock(shape));
    }
    return common.divisor(ceilDiv(shape.columns, tiling.columns())).divisor(tiling.rowBlocks(shape));
}

/// The tensor map of the weights. Team::requestWeights says why those that stay are an image.
Arguments weightMap(const Step& step, const ProductShape& shape, const ProductTiling& tiling, int width) {
    const std::int64_t pitch = shape.weightStrides().back();
    const csl::TiledMatrix matrix{shape.columns, shape.depth, pitch};
    if (tiling.isStreaming())
        return Arguments().tensorMap(step.inputs[1], csl::DealtMatrix{matrix, width}, tiling.columns());
    if (!tiling.isResident()) return Arguments().tensorMap(step.inputs[1], matrix, tiling.columns());
    const csl::TiledImages columns{
        1, shape.columns * pitch, shape.depth, {shape.columns / width, width * pitch}, {width, pitch}};
    return Arguments().tensorMap(step.inputs[1], csl::TiledPatches{columns, 2}, ProductTiling::kTileColumns / 2);
}

/// A WarpgroupProductArguments.
Arguments warpgroupArguments(const Step& step, const ProductShape& shape, const ProductTiling& tiling, int width) {
    const Place& input = step.inputs[0];
    const Window filter = filterOf(step, shape);
    Arguments all = weightMap(step, shape, tiling, width);
    Shape starts = filter.rank() > 0 ? pick(step.expression.shape, {0, 2, 3}) : Shape(3, 1);
    Arguments tiles = Arguments().integer(1).integer(1).divisor(1);
    if (tiling.math == TileMath::Patches) {
        const PatchGrid grid = tiling.patchGrid(shape);
        all.tensorMap(input, csl::TiledPatches{*shape.patchable(), grid.patchWidth}, grid.patchHeight);
        starts = {starts[0], grid.down, grid.across};
        tiles = Arguments().integer(grid.tileHeight).integer(grid.tileWidth).divisor(grid.patchWidth);
    } else {
        all.tensorMap(input, shape.tiledInput.value(), tiling.rowsOfBlock(shape));
    }
    all.append(commonArguments(step, shape, tiling)).integer(tiling.loads(shape));
    all.integer(tiling.loadRows(shape) * 2 * ProductTiling::kChunkBytes).divisor(shape.slabsOfTap());
    for (const std::int64_t extent : starts) all.divisor(extent);
    return all.window(filter, input.layout).append(tiles);
}

/// The items of a row whose operands a RegisterEpilogue has room for while the product is computed.
std::int64_t earlyItems(const Step& step, const ProductShape& shape, const ProductTiling& tiling, int width) {
    const std::int64_t items = 2 * tiling.tilesN / width;
    std::int64_t registersOfItem = 0;
    for (std::size_t slot = 0; slot < step.operands.size(); ++slot) {
        if (!step.operands[slot].isConstant && shape.space.strides[slot].back() != 0)
            registersOfItem += ceilDiv(width * narrow<std::int64_t>(sizeOf(step.operands[slot].type)), 2);
    }
    if (tiling.isResident() || registersOfItem == 0) return items;
    return std::clamp<std::int64_t>((tiling.registerShares().team - tiling.registers(shape) + 8) / registersOfItem, 1,
                                    items);
}

KernelWriter writerFor(const Step& step, const ProductShape& shape, const ProductTiling& tiling, int width) {
    if (tiling.tenure == Tenure::OneTile) return {"warpgroup_product.cuh", "warpgroupProduct", tiling.threads()};
    KernelWriter writer = tiling.isResident()
                              ? KernelWriter("resident_product.cuh", "residentProduct", tiling.threads())
                              : KernelWriter("streaming_product.cuh", "streamingProduct", tiling.threads())
                                    .constant("kTeamRegisters", tiling.registerShares().team)
                                    .constant("kFeederRegisters", tiling.registerShares().feeder);
    return writer.constant("kTeams", tiling.teams)
        .constant("kEarlyItems", earlyItems(step, shape, tiling, width))
        .flag("kLoadsConstantsAhead",
              tiling.isStreaming() && tiling.registerShares().team >= tiling.registers(shape) + 16);
}

KernelWriter warpgroupWriter(const Step& step, const ProductShape& shape, const ProductTiling& tiling, int width) {
    const Window filter = filterOf(step, shape);
    const char* rows = tiling.math == TileMath::Patches ? "PatchRows" : filter.rank() > 0 ? "WindowRows" : "MatrixRows";
    // Channels that are computed, as those of attention are, belong to the input's size.
    const std::int64_t channels =
        step.inputs[1].isConstant ? std::min(shape.channels, shape.slabDepth()) : shape.slabDepth();
    return writerFor(step, shape, tiling, width)
        .clusterOf(tiling.splits * tiling.sharers)
        .alias("Rows", fmt::format("{}<Config>", rows))
        .taps("Filter", filter.extents)
        .constant("kLoads", shape.hasConstantWeights ? tiling.loads(shape) : 0)
        .constant("kWeightStages", tiling.weightStages(shape))
        .constant("kTailStages", tiling.tailStages(shape))
        .constant("kRowStages", tiling.rowStages(shape))
        .constant("kStageRows", tiling.stageRows(shape))
        .constant("kSlabSteps", shape.stepsFor(channels))
        .flag("kRefills", tiling.refills(shape));
}

int widestVector(const Step& step, const ProductShape& shape, const ProductTiling& tiling, int resultsOfThread) {
    // Narrower where that gives more threads a share of the epilogue.
    if (tiling.tenure == Tenure::OneTile) return resultsOfThread >= 8 ? 8 : resultsOfThread >= 4 ? 4 : 2;
    return powerOfTwoIn(2L * tiling.tilesN, sizeOf(step.output.type) == 1 && shape.columns % 64 == 0 ? 16 : 8);
}

std::string tileClass(TileMath math, const ProductShape& shape) {
    if (math == TileMath::Narrow)
        return shape.element == DataType::Half ? "HalfTile" : shape.isTf32 ? "Tf32Tile" : "ByteTile<Input>";
    if (math == TileMath::Split) return "SplitTile";
    return fmt::format("{}<{}, {}>", math == TileMath::Plain ? "PlainTile" : "WarpgroupTile", deviceType(shape.element),
                       deviceType(shape.sum));
}

}  // namespace

std::vector<Ints> proposeProducts(const Step& step, const Machine& machine, std::size_t limit) {
    const ProductShape shape(step);
    // The estimate is rough, so each further tiling of a block's shape, and of a kind of arithmetic, counts as dearer.
    std::vector<std::pair<double, ProductTiling>> ranked;
    for (const ProductTiling& tiling : allTilings(shape, machine))
        ranked.emplace_back(estimateNanoseconds(tiling, shape, machine), tiling);
    const auto sort = [&] { std::ranges::stable_sort(ranked, {}, [](const auto& entry) { return entry.first; }); };
    sort();
    std::map<std::tuple<TileMath, Tenure, int, int>, int> earlier;
    for (auto& [time, tiling] : ranked)
        time *= 1 + 0.06 * earlier[{tiling.math, tiling.tenure, tiling.rows(), tiling.columns()}]++;
    sort();

    std::vector<Ints> proposals;
    for (std::size_t i = 0; i < std::min(limit, ranked.size()); ++i) proposals.push_back(ranked[i].second.parameters());
    // On GeForce cards plain multiply-adds beat the split, so they get their turn wherever the estimate was not fitted.
    const auto plain = std::ranges::find(ranked, TileMath::Plain, [](const auto& entry) { return entry.second.math; });
    if (limit > 1 && machine.architecture != 90 && plain != ranked.end() &&
        std::cmp_greater_equal(plain - ranked.begin(), limit))
        proposals.back() = plain->second.parameters();
    return proposals;
}

std::optional<Recipe> planProduct(const Step& step, const Ints& parameters, const Machine& machine) {
    const ProductShape shape(step);
    const std::optional<ProductTiling> tiling = ProductTiling::from(parameters);
    if (!tiling || !tiling->suits(shape, machine)) return std::nullopt;

    const int last = shape.space.rank() - 1;
    const Ints& outputStrides = shape.space.strides[step.operands.size()];
    const bool rowsFastest = outputStrides[last] != 1 && outputStrides[last - 1] == 1;
    const bool stays = tiling->tenure != Tenure::OneTile;
    const int perThread = ceilDiv(tiling->ownRows() * tiling->columns(), tiling->threads());
    const int width = vectorWidth(step, shape.space, last, widestVector(step, shape, *tiling, perThread));
    const int items = ceilDiv(perThread, width);

    const bool warpgroups = tiling->usesWarpgroups();
    const int batch = warpgroups && tiling->threads() <= 256 ? 3 : 2;
    const bool loadsEarly = items <= (warpgroups || tiling->stages == 1 ? batch : 1);
    const int registers =
        tiling->registers(shape) + (loadsEarly ? items * width * narrow<int>(step.operands.size()) : 0);

    return (warpgroups ? warpgroupWriter(step, shape, *tiling, width)
                       : KernelWriter("product.cuh", "product", tiling->threads()))
        .residentBlocks(
            std::clamp(std::min(ProductTiling::kRegisterFile / std::max(roundUp(registers, 8), 64) / tiling->threads(),
                                1 + narrow<int>(machine.sharedBytesPerBlock / tiling->sharedBytes(shape))),
                       1, stays ? 1 : 16))
        .alias("Input", step.inputs[0].type)
        .alias("Tile", tileClass(tiling->math, shape))
        .taps("Window", shape.window.extents)
        .constant("kGroupRank", shape.groupRank)
        .constant("kTilesM", tiling->tilesM)
        .constant("kTilesN", tiling->tilesN)
        .constant("kWarpsM", tiling->warpsM)
        .constant("kWarpsN", tiling->warpsN)
        .constant("kWarpsK", tiling->warpsK)
        .constant("kChunks", tiling->chunks)
        .constant("kStages", tiling->stages)
        .constant("kLoadWidth", shape.loadWidth)
        .constant("kPartialPitch", tiling->partialPitch(shape))
        .constant("kEpilogueBatch", batch)
        .constant("kSplits", tiling->splits)
        .constant("kSharers", tiling->sharers)
        .constant("kInboxOffset", tiling->splits > 1 ? narrow<int>(tiling->stagingBytes(shape)) : 0)
        .flag("kLoadsEpilogueEarly", loadsEarly)
        .flag("kTakesMoments", shape.takesMoments)
        .flag("kRowsFastest", rowsFastest)
        .constant("kDepth", step.inputs[1].isConstant && !warpgroups ? narrow<int>(shape.depth) : 0)
        .flag("kConstantWeights", step.inputs[1].isConstant)
        .finish(step, {shape.space, last, width},
                warpgroups ? warpgroupArguments(step, shape, *tiling, width) : commonArguments(step, shape, *tiling),
                tiling->blocks(shape, machine), tiling->sharedBytes(shape));
}

}  // namespace cv::dnn_cuda
