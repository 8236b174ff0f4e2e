#include <algorithm>
#include <cmath>

#include "plan/families.hpp"
#include "plan/kernel_writer.hpp"
#include "plan/step_space.hpp"
#include "support/arithmetic.hpp"

namespace cv::dnn_cuda {
namespace {

/// How kernels/attention.cuh or staged_attention.cuh divides the work.
struct AttentionTiling {
    std::int64_t tilesM, warpsM, warpsK, keyTiles;
    bool isStaged = false;

    [[nodiscard]] std::int64_t rows() const { return 16 * tilesM * warpsM; }
    [[nodiscard]] int threads() const { return narrow<int>(32 * warpsM * warpsK); }
};

struct AttentionShape {
    explicit AttentionShape(const Step& step)
        : queries(step.inputs[0].shape().end()[-2]),
          keys(step.inputs[1].shape().end()[-2]),
          keyDepth(step.inputs[1].shape().back()),
          valueDepth(step.inputs[2].shape().back()),
          heads(elementCount(step.expression.shape) / queries / valueDepth) {}

    /// Of the sums in shared memory, padded against bank conflicts.
    [[nodiscard]] std::int64_t pitch(const AttentionTiling& tiling) const {
        return tiling.isStaged ? valueDepth | 8 : valueDepth + 4;
    }
    [[nodiscard]] std::size_t sharedBytes(const AttentionTiling& tiling) const {
        const std::size_t sums = sizeof(float) * tiling.warpsK * tiling.rows() * (pitch(tiling) + 2);
        const std::size_t bytesOfKey = 64 * (ceilDiv(keyDepth, 32) | 1) + 2 * (valueDepth | 8);
        return tiling.isStaged ? std::max<std::size_t>(sums, bytesOfKey * 2 * 8 * tiling.keyTiles) : sums;
    }
    [[nodiscard]] std::int64_t blocks(const AttentionTiling& tiling) const {
        return heads * ceilDiv(queries, tiling.rows());
    }

    /// An estimate, for each thread, of those that hold data.
    [[nodiscard]] std::int64_t registers(const AttentionTiling& tiling) const {
        const std::int64_t ofKeyTile = tiling.isStaged ? 4 * tiling.tilesM : (keyDepth + valueDepth) / 8 + 4;
        return tiling.tilesM * (roundUp(keyDepth, 32) / 4 + valueDepth / 2) + tiling.keyTiles * ofKeyTile;
    }

    [[nodiscard]] std::int64_t residentBlocks(const AttentionTiling& tiling, const Machine& machine) const {
        if (!tiling.isStaged) return 1;
        return std::clamp<std::int64_t>(65536 / roundUp(registers(tiling) + 44, 8) / tiling.threads(), 1,
                                        narrow<std::int64_t>(machine.sharedBytesPerBlock / sharedBytes(tiling)));
    }

    [[nodiscard]] bool suits(const AttentionTiling& tiling, const Machine& machine) const {
        return tiling.keyTiles % 2 == 0 && tiling.threads() <= 256 && registers(tiling) <= 216 &&
               sharedBytes(tiling) <= machine.sharedBytesPerBlock && (!tiling.isStaged || tiling.warpsK == 1);
    }

    /// Roughly: what a multiprocessor must pass through its L1 cache and shared memory, and one warp's own latency.
    [[nodiscard]] double estimateCycles(const AttentionTiling& tiling, const Machine& machine) const {
        const std::int64_t steps = ceilDiv(keys, 8 * tiling.keyTiles * tiling.warpsK);
        const std::int64_t bytesOfKeys = 2 * keys * (keyDepth + valueDepth);
        const auto busy =
            static_cast<double>(bytesOfKeys * (2 + tiling.warpsM) + narrow<std::int64_t>(sharedBytes(tiling))) / 64;
        const auto latency = static_cast<double>(steps * (500 + 120 * tiling.tilesM * tiling.keyTiles));
        const auto inTurn = static_cast<double>(ceilDiv(blocks(tiling), machine.multiprocessors));
        if (!tiling.isStaged) return inTurn * busy + std::ceil(inTurn * tiling.threads() / 256) * latency;
        return inTurn * busy * 0.7 +
               std::ceil(inTurn / static_cast<double>(residentBlocks(tiling, machine))) * (1000 + 0.7 * latency);
    }

    std::int64_t queries, keys, keyDepth, valueDepth, heads;
};

}  // namespace

std::vector<Ints> proposeAttentions(const Step& step, const Machine& machine) {
    const AttentionShape shape(step);
    std::vector<AttentionTiling> tilings;
    for (const auto& [tilesM, keyTiles] : {std::pair{1, 4}, {1, 8}, {2, 4}}) {
        for (const auto& [warpsM, warpsK] :
             {std::pair{1, 1}, {1, 2}, {1, 4}, {1, 8}, {2, 1}, {2, 2}, {2, 4}, {4, 1}, {4, 2}, {8, 1}}) {
            const AttentionTiling tiling{tilesM, warpsM, warpsK, keyTiles};
            if (shape.suits(tiling, machine) && 8L * keyTiles * (warpsK / 2) < shape.keys) tilings.push_back(tiling);
        }
    }
    for (const auto& [tilesM, keyTiles] : {std::pair{1, 8}, {2, 4}, {2, 8}}) {
        for (const int warpsM : {3, 4, 5, 6, 7, 8}) {
            const AttentionTiling tiling{tilesM, warpsM, 1, keyTiles, true};
            if (shape.suits(tiling, machine) && tiling.rows() < 2 * shape.queries) tilings.push_back(tiling);
        }
    }
    std::ranges::stable_sort(tilings, {},
                             [&](const AttentionTiling& tiling) { return shape.estimateCycles(tiling, machine); });
    std::vector<Ints> proposals(tilings.size());
    std::ranges::transform(tilings, proposals.begin(), [](const auto& one) {
        return Ints{one.tilesM, one.warpsM, one.warpsK, one.keyTiles, one.isStaged ? 2 : 1};
    });
    return proposals;
}

std::optional<Recipe> planAttention(const Step& step, const Ints& parameters, const Machine& machine) {
    if (parameters.size() != 5 || std::ranges::min(parameters) < 1 || std::ranges::max(parameters) > 8)
        return std::nullopt;
    const AttentionShape shape(step);
    const AttentionTiling tiling{parameters[0], parameters[1], parameters[2], parameters[3], parameters[4] > 1};
    if (!shape.suits(tiling, machine)) return std::nullopt;

    // Without a bias, the values stand in for it.
    const std::vector<Place> inputs{step.inputs[0], step.inputs[1], step.inputs[2], step.inputs.back()};
    const int rank = rankOf(step.expression.shape);
    std::vector<Ints> strides(inputs.size());
    std::ranges::transform(inputs, strides.begin(),
                           [&](const Place& place) { return place.layout.broadcastStrides(rank); });
    const IndexSpace whole = spaceOf(step, strides);
    const IndexSpace space =
        whole.select(axisRange(0, rank - 2)).collapsed().around(whole.select({rank - 2, rank - 1}));
    const int last = space.rank() - 1;

    const Attention& attention = *step.as<Attention>();
    Arguments arguments;
    for (std::size_t i = 0; i < inputs.size(); ++i)
        arguments.operand(inputs[i], space.strides[step.operands.size() + 1 + i]);
    arguments.integer(shape.keys).divisor(ceilDiv(shape.queries, tiling.rows())).literal(attention.scale);
    return (tiling.isStaged ? KernelWriter("staged_attention.cuh", "stagedAttention", tiling.threads())
                            : KernelWriter("attention.cuh", "attention", tiling.threads()))
        .residentBlocks(narrow<int>(shape.residentBlocks(tiling, machine)))
        .alias("Bias", inputs.back().type)
        .flag("kHasBias", step.inputs.size() > 3)
        .flag("kMaskedRowsAreZero", attention.maskedRowsAreZero)
        .constant("kKeyDepth", shape.keyDepth)
        .constant("kValueDepth", shape.valueDepth)
        .constant("kPitch", shape.pitch(tiling))
        .constant("kTilesM", tiling.tilesM)
        .constant("kWarpsM", tiling.warpsM)
        .constant("kWarpsK", tiling.warpsK)
        .constant("kKeyTiles", tiling.keyTiles)
        .finish(step, {space, last, vectorWidth(step, space, last)}, std::move(arguments), shape.blocks(tiling),
                shape.sharedBytes(tiling));
}

}  // namespace cv::dnn_cuda
