#pragma once

#include "product_geometry.cuh"
#include "tensor_copy.cuh"

// Three ways for the copy engine to bring the rows of warpgroup_product.cuh. Each is a Seat, and Config::Rows is one.
// A load fills a stage with 128 bytes of channels, and serves kTaps taps, whose rows start `rowOfTap` rows in.
namespace cv::dnn_cuda::kernels {

template <class Config>
struct RowSourceArguments {
    Space<3> starts;  ///< (image, y, x) of the windows, or of the tiles of them
    SlidingAxis axes[Config::Filter::kSlots];
    Int64 tileHeight, tileWidth;
    Divisor patchWidth;
};

/// The rows of a matrix.
template <class Config>
struct MatrixRows : Seat<Config> {
    static constexpr int kTaps = 1;

    __device__ MatrixRows(const ProductArguments<Config>& product, const RowSourceArguments<Config>&,
                          const Space<Config::kRank>& space, Index block)
        : Seat<Config>(product, space, block) {}

    __device__ static int rowOfTap(int) { return 0; }

    __device__ void request(const TensorMap& map, void* to, ArrivalCounter counter, int, int channel) const {
        map.copyBox(to, counter, channel, static_cast<int>(this->firstRow));
    }
};

/// One tap of successive windows.
template <class Config>
class WindowRows : public Seat<Config> {
public:
    static constexpr int kTaps = 1;

    __device__ WindowRows(const ProductArguments<Config>& product, const RowSourceArguments<Config>& source,
                          const Space<Config::kRank>& space, Index block)
        : Seat<Config>(product, space, block), source_(source) {
        Coord<3> window;
        source.starts.template locate<0, 3>(this->firstRow, window);
        origin_ = {static_cast<int>(window[0]), static_cast<int>(source.axes[0].origin(window[1])),
                   static_cast<int>(source.axes[1].origin(window[2]))};
    }

    __device__ static int rowOfTap(int) { return 0; }

    __device__ void request(const TensorMap& map, void* to, ArrivalCounter counter, int tap, int channel) const {
        const auto within = Config::Filter::locate(tap);
        map.copyTaps(to, counter, channel, origin_,
                     {static_cast<unsigned short>(source_.axes[0].reach(within[0])),
                      static_cast<unsigned short>(source_.axes[1].reach(within[1]))});
    }

private:
    const RowSourceArguments<Config>& source_;
    Vec<int, 3> origin_;
};

/// All that the windows of a tile cover, at a stride of 1, so that each pixel travels once and not once a tap.
/// The block has a row for each pixel of the patch. Those of its right margin start no window, and are dropped.
template <class Config>
class PatchRows : public Seat<Config> {
public:
    static constexpr int kTaps = Config::Filter::kCount;

    /// To the Seat, a whole tile is one row.
    __device__ PatchRows(const ProductArguments<Config>& product, const RowSourceArguments<Config>& source,
                         const Space<4>& space, Index block)
        : Seat<Config>(product, space, block), source_(source) {
        source.starts.template locate<0, 3>(this->firstRow, corner_);
        corner_[1] *= static_cast<Index>(source.tileHeight);
        corner_[2] *= static_cast<Index>(source.tileWidth);
        const Index height = min(static_cast<Index>(source.tileHeight), space.extents[1].value() - corner_[1]);
        width_ = min(static_cast<Index>(source.tileWidth), space.extents[2].value() - corner_[2]);
        this->rowCount *= static_cast<int>((height - 1) * source.patchWidth.value() + width_);
    }

    __device__ Coord<4> locateRow(Index row, const Space<4>&) const {
        row = max(min(row, Index{this->rowCount - 1}), Index{0});
        const Index x = min(source_.patchWidth.divide(row), width_ - 1);
        return {corner_[0], corner_[1] + row, corner_[2] + x, 0};
    }

    __device__ bool hasRow(Index row) const { return row < this->rowCount && source_.patchWidth.divide(row) < width_; }

    __device__ int rowOfTap(int tap) const {
        const auto within = Config::Filter::locate(tap);
        return static_cast<int>(source_.axes[0].reach(within[0]) * source_.patchWidth.value() +
                                source_.axes[1].reach(within[1]));
    }

    __device__ void request(const TensorMap& map, void* to, ArrivalCounter counter, int, int channel) const {
        map.copyPatch(to, counter, channel,
                      {static_cast<int>(corner_[0]), static_cast<int>(source_.axes[0].origin(corner_[1])),
                       static_cast<int>(source_.axes[1].origin(corner_[2]))});
    }

private:
    const RowSourceArguments<Config>& source_;
    Coord<3> corner_;
    Index width_;
};

}  // namespace cv::dnn_cuda::kernels
