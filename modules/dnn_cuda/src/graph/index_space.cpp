#include "graph/index_space.hpp"

#include <algorithm>

namespace cv::dnn_cuda {

IndexSpace IndexSpace::select(const Axes& axes) const {
    IndexSpace result{pick(extents, axes), {}};
    for (const Ints& tensor : strides) result.strides.push_back(pick(tensor, axes));
    return result;
}

IndexSpace IndexSpace::collapsed() const {
    IndexSpace result{{}, std::vector<Ints>(strides.size())};
    for (int axis = 0; axis < rank(); ++axis) {
        const bool leads = axis == 0 && std::ranges::any_of(strides, [](const Ints& tensor) { return tensor[0] != 0; });
        if (extents[axis] == 1 && !leads) continue;
        bool continues = result.rank() > 0;
        for (std::size_t t = 0; t < strides.size(); ++t) {
            continues = continues && result.strides[t].back() == strides[t][axis] * extents[axis];
        }
        if (!continues) {
            result.extents.push_back(1);
            for (Ints& tensor : result.strides) tensor.push_back(0);
        }
        result.extents.back() *= extents[axis];
        for (std::size_t t = 0; t < strides.size(); ++t) result.strides[t].back() = strides[t][axis];
    }
    return result.rank() > 0 ? result : IndexSpace{{1}, std::vector<Ints>(strides.size(), Ints{0})};
}

IndexSpace IndexSpace::around(const IndexSpace& inner) const {
    IndexSpace result{joined(extents, inner.extents), {}};
    for (std::size_t t = 0; t < strides.size(); ++t) result.strides.push_back(joined(strides[t], inner.strides[t]));
    return result;
}

BlockWalker::BlockWalker(const IndexSpace& space)
    : space_(space.collapsed()),
      count_(space_.count()),
      offsets_(space.strides.size(), Ints(std::min<std::int64_t>(kBlock, count_))) {}

void BlockWalker::restart(const Ints& origins) {
    remaining_ = count_;
    position_.assign(space_.rank(), 0);
    current_ = origins;
}

std::size_t BlockWalker::next() {
    size_ = 0;
    while (size_ < kBlock && remaining_ > 0) {
        const auto run = std::min(static_cast<std::int64_t>(kBlock - size_), space_.extents.back() - position_.back());
        for (std::size_t t = 0; t < offsets_.size(); ++t) {
            const std::int64_t first = current_[t];
            const std::int64_t stride = space_.strides[t].back();
            std::int64_t* offsets = &offsets_[t][size_];
            for (std::int64_t i = 0; i < run; ++i) offsets[i] = first + i * stride;
            current_[t] += run * stride;
        }
        size_ += run;
        remaining_ -= run;
        position_.back() += run;
        carry();
    }
    return size_;
}

void BlockWalker::carry() {
    for (int axis = space_.rank() - 1; axis > 0 && position_[axis] == space_.extents[axis]; --axis) {
        position_[axis] = 0;
        ++position_[axis - 1];
        for (std::size_t t = 0; t < current_.size(); ++t) {
            current_[t] += space_.strides[t][axis - 1] - space_.strides[t][axis] * space_.extents[axis];
        }
    }
}

Ints offsetsOf(const Layout& layout) {
    BlockWalker walker({layout.shape, {layout.strides}});
    Ints offsets;
    offsets.reserve(elementCount(layout.shape));
    for (walker.restart({layout.offset}); walker.next() > 0;) {
        offsets.append_range(walker.offsets(0));
    }
    return offsets;
}

}  // namespace cv::dnn_cuda
