#pragma once

#include "async_copy.cuh"
#include "product_geometry.cuh"

// How the two factors reach a block of product.cuh.
namespace cv::dnn_cuda::kernels {

/// How much of a piece lies within the depth, given how many elements are left from its start.
template <class Element>
__device__ int bytesOfPiece(Index left) {
    constexpr Index kDepth = sizeof(Piece) / sizeof(Element);
    return static_cast<int>(max(min(left, kDepth), Index{0}) * sizeof(Element));
}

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
                const Index k = first + piece * Sizes::kPieceDepth;
                const int bytes = Sizes::kWholeRounds ? static_cast<int>(sizeof(Piece))
                                                      : bytesOfPiece<typename Sizes::Element>(arguments_.depth() - k);
                copyAsync(stage(round) + column * kPitch + member + piece,
                          bytes > 0 ? weights + first + piece * Sizes::kPieceDepth : weights, bytes);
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

/// Finds the elements of a thread's rows in the input. For a convolution, a row is a pixel's window.
template <class Config, int Rows>
class RowLocator {
    using Window = Config::Window;

public:
    static constexpr Index kPadding = Index{1} << (8 * sizeof(Index) - 1);

    __device__ RowLocator(const ProductArguments<Config>& arguments, const Seat<Config>& seat,
                          const Space<Config::kRank>& space, int first, int step)
        : arguments_(arguments) {
#pragma unroll
        for (int row = 0; row < Rows; ++row) {
            const auto at = seat.locateRow(first + row * step, space);
            bases_[row] = arguments.input.offset(at);
#pragma unroll
            for (int axis = 0; axis < Window::kRank; ++axis) {
                origins_[row][axis] = arguments.axes[axis].origin(at[Config::kRank - 1 - Window::kRank + axis]);
                bases_[row] += arguments.axes[axis].offset(origins_[row][axis]);
            }
        }
    }

    /// Each row's element at depth `k`, or kPadding.
    template <bool WithinDepth>
    __device__ void locate(Index k, Index (&offsets)[Rows]) const {
        Index tap = Window::kCount > 1 ? k : 0;
        const Index channel = Window::kCount > 1 ? arguments_.splitDepth(tap) : k;
        const auto within = Window::locate(static_cast<unsigned>(tap));
        Index shift = Config::kLoadWidth > 1 ? channel : channel * static_cast<Index>(arguments_.channelPitch);
#pragma unroll
        for (int axis = 0; axis < Window::kRank; ++axis)
            shift += arguments_.axes[axis].offset(arguments_.axes[axis].reach(within[axis]));
#pragma unroll
        for (int row = 0; row < Rows; ++row) {
            bool inside = WithinDepth || k < arguments_.depth();
#pragma unroll
            for (int axis = 0; axis < Window::kRank; ++axis) {
                inside = inside & arguments_.axes[axis].contains(origins_[row][axis] +
                                                                 arguments_.axes[axis].reach(within[axis]));
            }
            offsets[row] = inside ? bases_[row] + shift : kPadding;
        }
    }

private:
    const ProductArguments<Config>& arguments_;
    Index bases_[Rows];
    Index origins_[Rows][Window::kSlots];
};

/// Gathers a warp's rows of the input straight into registers.
template <class Config>
class RowGatherer {
    using Sizes = Tiling<Config>;
    static constexpr int kOwnRows = 2 * Config::kTilesM;
    static constexpr int kLoadsPerPiece = Sizes::kPieceDepth / Config::kLoadWidth;
    using Locator = RowLocator<Config, kOwnRows>;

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
                      seat.lane % kPiecesPerChunk * Sizes::kPieceDepth),
          locator_(arguments, seat, space, seat.warpM * Config::kTilesM * kTileRows + seat.lane / kPiecesPerChunk,
                   kTileRows / 2) {}

    __device__ Offsets locate(int round) const {
        Offsets offsets;
#pragma unroll
        for (int chunk = 0; chunk < Config::kChunks; ++chunk) {
#pragma unroll
            for (int load = 0; load < kLoadsPerPiece; ++load) {
                const Index k = static_cast<Index>(round) * Sizes::kRoundDepth + firstDepth_ +
                                chunk * Sizes::kChunkDepth + load * Config::kLoadWidth;
                locator_.template locate<Sizes::kWholeRounds && Config::kStages == 1>(k, offsets.of[chunk][load]);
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
                loads[load] =
                    loadWordsIf<Config::kLoadWidth>(offset != Locator::kPadding, arguments_.input.data + offset);
            }
            const auto values = bitCast<Vec<typename Config::Input, Sizes::kPieceDepth>>(loads);
            pieces.of[i / kOwnRows][i % kOwnRows] =
                bitCast<Piece>(convertLanes<typename Sizes::Element, Sizes::kPieceDepth>(values));
        }
        return pieces;
    }

private:
    const ProductArguments<Config>& arguments_;
    Index firstDepth_;
    Locator locator_;
};

}  // namespace cv::dnn_cuda::kernels
