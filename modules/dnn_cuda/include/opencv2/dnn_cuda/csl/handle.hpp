#pragma once

#include <memory>
#include <type_traits>

namespace cv::dnn_cuda::csl {

/// Ignores the status: releasing fails routinely at exit and in a forked child, where nothing can be done about it.
template <auto Destroy>
struct Release {
    template <class Handle>
    void operator()(Handle handle) const noexcept {
        static_cast<void>(Destroy(handle));
    }
};

template <class Handle, auto Destroy>
using Unique = std::unique_ptr<std::remove_pointer_t<Handle>, Release<Destroy>>;

}  // namespace cv::dnn_cuda::csl
