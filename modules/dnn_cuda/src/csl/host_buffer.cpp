#include "opencv2/dnn_cuda/csl/host_buffer.hpp"

#include <sys/mman.h>

#include "opencv2/dnn_cuda/csl/check.hpp"
#include "opencv2/dnn_cuda/csl/handle.hpp"
#include "support/fail.hpp"

namespace cv::dnn_cuda::csl::detail {

void ReleaseHost::operator()(void* address) const noexcept {
    if (kind == HostMemory::Pinned) Release<cudaHostUnregister>()(address);
    munmap(address, bytes);
}

// Our own pages, then registered: those of cudaHostAlloc belong to the driver, and go when its context does.
HostAllocation allocateHost(std::size_t bytes, HostMemory kind) {
    void* address = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (address == MAP_FAILED) fail("can't allocate {} bytes of host memory", bytes);
    HostAllocation memory(address, {HostMemory::Pageable, bytes});
    if (kind == HostMemory::Pinned) {
        check(cudaHostRegister(address, bytes, cudaHostRegisterPortable | cudaHostRegisterMapped));
        memory.get_deleter().kind = kind;
    }
    return memory;
}

void* deviceAddressOf(void* pinned) {
    void* address = nullptr;
    if (pinned != nullptr) check(cudaHostGetDevicePointer(&address, pinned, 0));
    return address;
}

}  // namespace cv::dnn_cuda::csl::detail
