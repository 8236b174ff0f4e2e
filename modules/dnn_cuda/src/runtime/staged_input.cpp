#include "runtime/staged_input.hpp"

#include <algorithm>

#include "runtime/copy_workers.hpp"
#include "support/arithmetic.hpp"

namespace cv::dnn_cuda {

void StagedInput::set(const Tensor& source, int threads) {
    if (epoch_ == memory_.epoch()) memory_.synchronize();  // the last upload may still be reading
    threads_ = threads;
    allocateHost(whole_, source.type, source.shape());
    const bool wasRead = whole_.wasRead || narrowed_.wasRead;
    for (Form* form : {&whole_, &narrowed_}) {
        if (wasRead) form->isExpected = std::exchange(form->wasRead, false);
        form->isSent = false;
    }
    std::vector<Form*> expected;
    if (whole_.isExpected) expected.push_back(&whole_);
    if (narrowed_.isExpected && source.type == DataType::Float) expected.push_back(&narrowed_);
    send(source, expected);
}

const Tensor& StagedInput::resident(DataType type) {
    Form& form = type == whole_.host.type ? whole_ : narrowed_;
    form.wasRead = true;
    if (!form.isSent) send(whole_.host, {&form});
    return form.resident;
}

void StagedInput::allocateHost(Form& form, DataType type, const Shape& shape) {
    if (form.host.storage && form.host.type == type && form.host.shape() == shape) return;
    const std::optional<Tensor> pinned = memory_.allocatePinned(type, shape);
    form.host = pinned ? *pinned : Tensor::zeros(type, shape);
    form.isPinned = pinned.has_value();
    form.resident = {};
}

void StagedInput::send(const Tensor& source, const std::vector<Form*>& forms) {
    for (Form* form : forms) {
        allocateHost(*form, form == &narrowed_ ? DataType::Half : source.type, source.shape());
        if (!form->resident.storage)
            form->resident = memory_.allocate(form->host.type, source.shape(), Residence::Device);
    }
    epoch_ = memory_.epoch();

    // In pieces, so that each travels while the next is copied.
    constexpr std::size_t kPiece = std::size_t{1} << 20;
    const std::span<std::byte> from = source.bytes();
    const std::size_t piece = roundUp(std::max(kPiece, from.size() / 16), kBufferAlignment);
    std::function<void()> uploadLast;
    for (std::size_t first = 0; first < from.size(); first += piece) {
        const std::size_t size = std::min(piece, from.size() - first);
        CopyTargets to;
        if (source.storage != whole_.host.storage) to.whole = &whole_.host.bytes()[first];
        if (std::ranges::count(forms, &narrowed_) > 0) to.narrowed = &narrowed_.host.bytes()[first / 2];
        copyInParallel(to, from.subspan(first, size), threads_, uploadLast);
        uploadLast = [&, first, size] {
            for (const Form* form : forms) upload(*form, first, size);
        };
    }
    if (uploadLast) uploadLast();
    for (Form* form : forms) form->isSent = true;
}

void StagedInput::upload(const Form& form, std::size_t first, std::size_t size) {
    const std::size_t shrink = &form == &narrowed_ ? 2 : 1;
    const std::span<std::byte> staged = form.host.bytes().subspan(first / shrink, size / shrink);
    const std::span<std::byte> resident = form.resident.bytes().subspan(first / shrink, size / shrink);
    form.isPinned ? memory_.pull(resident.data(), staged) : memory_.transfer(resident, staged);
}

}  // namespace cv::dnn_cuda
