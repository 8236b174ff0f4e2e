#pragma once

#include "async_copy.cuh"
#include "tile_math.cuh"

// How the two factors of a product reach a block: see product.cuh.
namespace cv::dnn_cuda::kernels {

/// The space has Config::kGroupRank axes of independent products, then the axes of the rows, of which the last
/// are those of the window, and then the columns. The input does not move along the window's axes by itself.
template <class Config>
struct ProductArguments {
    Operand<typename Config::Input, Config::kRank> input;
    SlidingAxis axes[Config::Window::kSlots];
    Divisor channels;
    Int64 channelPitch;
    Operand<typename Config::Tile::Element, Config::kRank> weights;
    Int64 givenDepth;
    Int64 rows;
    Divisor columnBlocks;
    Divisor rowBlocks;

    // With constant weights these belong to the model, not to the input's size, so they are compiled in.
    __device__ Index depth() const {
        return Config::kConstantWeights ? Config::kDepth : static_cast<Index>(givenDepth);
    }

    /// Leaves the tap in `k`, and returns the channel.
    __device__ Index splitDepth(Index& k) const {
        if constexpr (!Config::kConstantWeights) return channels.divide(k);
        constexpr unsigned kChannels = Config::kConstantWeights ? Config::kDepth / Config::Window::kCount : 1;
        const auto whole = static_cast<unsigned>(k);
        k = static_cast<Index>(whole / kChannels);
        return static_cast<Index>(whole % kChannels);
    }
};

/// What follows from a Config.
template <class Config>
struct Tiling {
    using Element = Config::Tile::Element;
    static constexpr int kPieceDepth = sizeof(Piece) / sizeof(Element);
    static constexpr int kChunkDepth = kPiecesPerChunk * kPieceDepth;
    static constexpr int kRoundChunks = Config::kWarpsK * Config::kChunks;
    static constexpr int kRoundDepth = kRoundChunks * kChunkDepth;
    static constexpr int kRows = Config::kWarpsM * Config::kTilesM * kTileRows;
    static constexpr int kColumns = Config::kWarpsN * Config::kTilesN * kTileColumns;
    static constexpr bool kWholeRounds = Config::kConstantWeights && Config::kDepth % kRoundDepth == 0;
};

/// A thread's place in the whole product.
template <class Config>
struct Seat {
    int lane, warpM, warpN, warpK;
    Index firstRow, firstColumn;  ///< of the block
    Coord<Config::kRank> group;   ///< zero along the other axes

    __device__ Seat(const ProductArguments<Config>& arguments, const Space<Config::kRank>& space)
        : lane(static_cast<int>(threadIdx.x % kWarp)),
          warpM(static_cast<int>(threadIdx.x / (kWarp * Config::kWarpsK * Config::kWarpsN))),
          warpN(static_cast<int>(threadIdx.x / (kWarp * Config::kWarpsK) % Config::kWarpsN)),
          warpK(static_cast<int>(threadIdx.x / kWarp % Config::kWarpsK)),
          group{} {
        auto block = static_cast<Index>(blockIdx.x);
        firstColumn = arguments.columnBlocks.divide(block) * Tiling<Config>::kColumns;
        if constexpr (Config::kGroupRank > 0) {
            firstRow = arguments.rowBlocks.divide(block) * Tiling<Config>::kRows;
            space.template locate<0, Config::kGroupRank>(block, group);
        } else {
            firstRow = block * Tiling<Config>::kRows;
        }
    }

    /// The coordinates of one of the block's rows. Those past the end repeat the last.
    __device__ Coord<Config::kRank> locateRow(int row, const ProductArguments<Config>& arguments,
                                              const Space<Config::kRank>& space) const {
        Coord<Config::kRank> at = group;
        space.template locate<Config::kGroupRank, Config::kRank - 1>(
            min(firstRow + row, static_cast<Index>(arguments.rows) - 1), at);
        return at;
    }
};

/// Brings the block's weights into a ring of stages in shared memory, a round at a time. A stage holds one column
/// after the other, an odd number of chunks apart, which spreads a tile's pieces over all banks.
template <class Config>
class WeightRing {
    using Sizes = Tiling<Config>;
    static constexpr int kRoundPieces = Sizes::kRoundChunks * kPiecesPerChunk;
    /// Threads that share a column. It divides both numbers, so that a thread's addresses differ by constants.
    static constexpr int kTeam = (kRoundPieces | Config::kThreads) & -(kRoundPieces | Config::kThreads);

public:
    static constexpr int kPitch = (Sizes::kRoundChunks | 1) * kPiecesPerChunk;

    __device__ WeightRing(const ProductArguments<Config>& arguments, const Seat<Config>& seat, Index columns)
        : arguments_(arguments), seat_(seat), columns_(columns) {}

    __device__ void request(int round) const {
        const auto member = static_cast<int>(threadIdx.x % kTeam);
        const Index first = static_cast<Index>(round) * Sizes::kRoundDepth + member * Sizes::kPieceDepth;
#pragma unroll
        for (int pass = 0; pass < Sizes::kColumns; pass += Config::kThreads / kTeam) {
            const int column = pass + static_cast<int>(threadIdx.x / kTeam);
            if (column >= Sizes::kColumns || round * Sizes::kRoundDepth >= arguments_.depth()) break;
            Coord<Config::kRank> at = seat_.group;
            at[Config::kRank - 1] = min(seat_.firstColumn + column, columns_ - 1);
            const auto* const weights = arguments_.weights.data + arguments_.weights.offset(at);
#pragma unroll
            for (int piece = 0; piece < kRoundPieces; piece += kTeam) {
                const Index left =
                    Sizes::kWholeRounds ? Sizes::kPieceDepth : arguments_.depth() - first - piece * Sizes::kPieceDepth;
                const auto elements = static_cast<int>(max(min(left, Index{Sizes::kPieceDepth}), Index{0}));
                copyAsync(stage(round) + column * kPitch + member + piece,
                          elements > 0 ? weights + first + piece * Sizes::kPieceDepth : weights,
                          elements * static_cast<int>(sizeof(typename Sizes::Element)));
            }
        }
        commitCopies();
    }

    /// One of this warp's tiles, at one of its chunks.
    __device__ Columns<kPitch> columns(int round, int tile, int chunk) const {
        return {stage(round) + (seat_.warpN * Config::kTilesN + tile) * kTileColumns * kPitch +
                (seat_.warpK * Config::kChunks + chunk) * kPiecesPerChunk};
    }

private:
    __device__ static Piece* stage(int round) {
        return sharedMemory<Piece>() + static_cast<unsigned>(round) % Config::kStages * (Sizes::kColumns * kPitch);
    }

    const ProductArguments<Config>& arguments_;
    const Seat<Config>& seat_;
    Index columns_;
};

/// Gathers a warp's rows of the input straight into registers. For a convolution, a row is a pixel's window.
template <class Config>
class RowGatherer {
    using Sizes = Tiling<Config>;
    using Window = Config::Window;
    static constexpr int kOwnRows = 2 * Config::kTilesM;
    static constexpr int kLoadsPerPiece = Sizes::kPieceDepth / Config::kLoadWidth;
    static constexpr Index kPadding = Index{1} << (8 * sizeof(Index) - 1);

public:
    struct Offsets {
        Index of[Config::kChunks][kLoadsPerPiece][kOwnRows];
    };
    struct Pieces {
        Piece of[Config::kChunks][kOwnRows];
    };

    /// Whether a round's offsets are few enough to wait in registers.
    static constexpr bool kLocatesEarly = kLoadsPerPiece == 1;

    __device__ RowGatherer(const ProductArguments<Config>& arguments, const Seat<Config>& seat,
                           const Space<Config::kRank>& space)
        : arguments_(arguments),
          firstDepth_(seat.warpK * Config::kChunks * Sizes::kChunkDepth +
                      seat.lane % kPiecesPerChunk * Sizes::kPieceDepth) {
#pragma unroll
        for (int row = 0; row < kOwnRows; ++row) {
            const auto at = seat.locateRow(
                (seat.warpM * kOwnRows + row) * (kTileRows / 2) + seat.lane / kPiecesPerChunk, arguments, space);
            bases_[row] = arguments.input.offset(at);
#pragma unroll
            for (int axis = 0; axis < Window::kRank; ++axis) {
                origins_[row][axis] = arguments.axes[axis].origin(at[Config::kRank - 1 - Window::kRank + axis]);
                bases_[row] += arguments.axes[axis].offset(origins_[row][axis]);
            }
        }
    }

    __device__ Offsets locate(int round) const {
        Offsets offsets;
#pragma unroll
        for (int chunk = 0; chunk < Config::kChunks; ++chunk) {
#pragma unroll
            for (int load = 0; load < kLoadsPerPiece; ++load) {
                const Index k = static_cast<Index>(round) * Sizes::kRoundDepth + firstDepth_ +
                                chunk * Sizes::kChunkDepth + load * Config::kLoadWidth;
                locateDepth(k, offsets.of[chunk][load]);
            }
        }
        return offsets;
    }

    /// Keeps the compiler from putting off the offsets' arithmetic until they are used.
    __device__ static void settle(Offsets& offsets) {
        if constexpr (sizeof(Index) == sizeof(int)) {
#pragma unroll
            for (int i = 0; i < Config::kChunks * kOwnRows; ++i)
                asm volatile("" : "+r"(reinterpret_cast<int&>(offsets.of[i / kOwnRows][0][i % kOwnRows])));
        }
    }

    __device__ Pieces gather(const Offsets& offsets) const {
        Pieces pieces;
#pragma unroll
        for (int i = 0; i < Config::kChunks * kOwnRows; ++i) {
            Vec<Words<typename Config::Input, Config::kLoadWidth>, kLoadsPerPiece> loads;
#pragma unroll
            for (int load = 0; load < kLoadsPerPiece; ++load) {
                const Index offset = offsets.of[i / kOwnRows][load][i % kOwnRows];
                loads[load] = loadWordsIf<Config::kLoadWidth>(offset != kPadding, arguments_.input.data + offset);
            }
            const auto values = bitCast<Vec<typename Config::Input, Sizes::kPieceDepth>>(loads);
            pieces.of[i / kOwnRows][i % kOwnRows] =
                bitCast<Piece>(convertLanes<typename Sizes::Element, Sizes::kPieceDepth>(values));
        }
        return pieces;
    }

private:
    __device__ void locateDepth(Index k, Index (&offsets)[kOwnRows]) const {
        Index tap = Window::kCount > 1 ? k : 0;
        const Index channel = Window::kCount > 1 ? arguments_.splitDepth(tap) : k;
        const auto within = Window::locate(static_cast<unsigned>(tap));
        Index shift = Config::kLoadWidth > 1 ? channel : channel * static_cast<Index>(arguments_.channelPitch);
#pragma unroll
        for (int axis = 0; axis < Window::kRank; ++axis)
            shift += arguments_.axes[axis].offset(arguments_.axes[axis].reach(within[axis]));
#pragma unroll
        for (int row = 0; row < kOwnRows; ++row) {
            bool inside = (Sizes::kWholeRounds && Config::kStages == 1) || k < arguments_.depth();
#pragma unroll
            for (int axis = 0; axis < Window::kRank; ++axis) {
                inside = inside & arguments_.axes[axis].contains(origins_[row][axis] +
                                                                 arguments_.axes[axis].reach(within[axis]));
            }
            offsets[row] = inside ? bases_[row] + shift : kPadding;
        }
    }

    const ProductArguments<Config>& arguments_;
    Index firstDepth_;
    Index bases_[kOwnRows];
    Index origins_[kOwnRows][Window::kSlots];
};

}  // namespace cv::dnn_cuda::kernels
