#include "plan/profiler_range.hpp"

#include <nvtx3/nvToolsExt.h>

namespace cv::dnn_cuda {
namespace {

nvtxDomainHandle_t domain() {
    static auto* const kDomain = nvtxDomainCreateA("dnn_cuda");
    return kDomain;
}

}  // namespace

ProfilerRange::ProfilerRange(const char* name) {
    const nvtxEventAttributes_t attributes{.version = NVTX_VERSION,
                                           .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                           .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                           .message = {.ascii = name}};
    nvtxDomainRangePushEx(domain(), &attributes);
}

ProfilerRange::~ProfilerRange() { nvtxDomainRangePop(domain()); }

}  // namespace cv::dnn_cuda
