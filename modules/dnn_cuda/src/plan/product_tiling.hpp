#pragma once

#include <array>
#include <optional>

#include "plan/patch_grid.hpp"
#include "plan/product_shape.hpp"
#include "plan/recipe.hpp"

namespace cv::dnn_cuda {

/// The classes of kernels/tile_math.cuh, and that of kernels/warpgroup_math.cuh, without patches and with.
enum class TileMath : std::uint8_t { Plain, Narrow, Split, Warpgroup, Patches };

/// Whether a block takes one tile, or stays for many: with its weights, as in kernels/resident_product.cuh, or with
/// both factors passing through, as in streaming_product.cuh.
enum class Tenure : std::uint8_t { OneTile = 1, Resident, Streaming };

/// How a kernel divides a product among blocks and warps.
struct ProductTiling {
    static constexpr int kTileRows = 16;
    static constexpr int kTileColumns = 8;
    static constexpr int kChunkBytes = 64;
    static constexpr int kRegisterFile = 65536;
    /// The widths, in tiles, for which there is a warpgroup instruction.
    static constexpr std::array kWarpgroupTiles{2, 3, 4, 6, 8, 9, 10, 12, 16};
    static constexpr std::array kStreamingTiles{4, 8, 12, 16, 24, 32};

    TileMath math = TileMath::Plain;
    int tilesM = 1, tilesN = 1;              ///< of a warp
    int warpsM = 1, warpsN = 1, warpsK = 1;  ///< of a block
    int chunks = 1;                          ///< of a warp in a round
    int stages = 1;                          ///< 1 if there is a single round
    int splits = 1;                          ///< blocks of a cluster that divide the depth
    int sharers = 1;                         ///< blocks of a cluster that read their weights together
    int teams = 1;                           ///< of a block that stays, each with tiles of its own
    Tenure tenure = Tenure::OneTile;         ///< the stages of a resident block are those of the rows

    [[nodiscard]] static std::optional<ProductTiling> from(const Ints& parameters);
    [[nodiscard]] Ints parameters() const;

    [[nodiscard]] bool usesWarpgroups() const { return math >= TileMath::Warpgroup; }
    [[nodiscard]] bool isResident() const { return tenure == Tenure::Resident; }
    [[nodiscard]] bool isStreaming() const { return tenure == Tenure::Streaming; }
    [[nodiscard]] int threads() const { return 32 * warpsM * warpsN * warpsK * teams + (isStreaming() ? 128 : 0); }
    [[nodiscard]] int rows() const { return warpsM * tilesM * kTileRows; }
    [[nodiscard]] int columns() const { return warpsN * tilesN * kTileColumns; }
    /// Of the partial sums in shared memory, padded against bank conflicts.
    [[nodiscard]] int partialPitch(const ProductShape& shape) const {
        return (columns() + (shape.takesMoments ? 8 : 0)) | 8;
    }

    [[nodiscard]] std::int64_t rounds(const ProductShape& shape) const;
    [[nodiscard]] std::int64_t blocks(const ProductShape& shape, const Machine& machine) const;
    [[nodiscard]] std::int64_t rowBlocks(const ProductShape& shape) const;
    [[nodiscard]] std::int64_t tiles(const ProductShape& shape) const;
    [[nodiscard]] std::int64_t rowsOfBlock(const ProductShape& shape) const;
    [[nodiscard]] std::int64_t weightStages(const ProductShape& shape) const;
    /// Of kernels/split_slabs.cuh; none unless warpgroups multiply FP32.
    [[nodiscard]] std::int64_t tailStages(const ProductShape& shape) const;

    /// Of warpgroups: the loads of rows over the whole depth, and those of one team; the stages that hold them, and the
    /// rows of a stage and of a load.
    [[nodiscard]] std::int64_t loads(const ProductShape& shape) const;
    [[nodiscard]] std::int64_t loadsOfTeam(const ProductShape& shape) const;
    [[nodiscard]] std::int64_t rowStages(const ProductShape& shape) const;
    [[nodiscard]] std::int64_t stageRows(const ProductShape& shape) const;
    [[nodiscard]] std::int64_t loadRows(const ProductShape& shape) const;
    [[nodiscard]] PatchGrid patchGrid(const ProductShape& shape) const { return {*shape.patchable(), rows()}; }

    /// Those that a block finishes.
    [[nodiscard]] int ownRows() const;
    /// The shared memory of the factors, which later holds the sums, and of the counters of their arrival.
    [[nodiscard]] std::size_t stagingBytes(const ProductShape& shape) const;
    [[nodiscard]] std::size_t sharedBytes(const ProductShape& shape) const;
    /// Whether there are more rounds than stages to hold them.
    [[nodiscard]] bool refills(const ProductShape& shape) const;
    /// An estimate, for each thread.
    [[nodiscard]] int registers(const ProductShape& shape) const;

    /// How a streaming block shares out its registers, for each thread.
    struct RegisterShares {
        int team, feeder;
    };
    [[nodiscard]] RegisterShares registerShares() const;

    [[nodiscard]] bool suits(const ProductShape& shape, const Machine& machine) const;
};

/// The chunks that the depth takes.
[[nodiscard]] std::int64_t chunksOf(const ProductShape& shape);

}  // namespace cv::dnn_cuda
