#include "runtime/staged_input.hpp"

#include <algorithm>

#include "runtime/copy_workers.hpp"
#include "support/arithmetic.hpp"

namespace cv::dnn_cuda {

bool StagedInput::Room::refit(DataType type, const Shape& shape) {
    if (tensor.storage && tensor.type == type && tensor.shape() == shape) return true;
    tensor.type = type;
    tensor.layout = Layout::contiguous(shape);
    if (tensor.storage && tensor.bytes().size() <= capacity) return true;
    tensor.storage.reset();
    capacity = roundUp(tensor.bytes().size(), kBufferAlignment);
    return false;
}

void StagedInput::reserve(std::size_t bytes) {
    for (Form* form : {&whole_, &narrowed_}) {
        const Shape shape{narrow<std::int64_t>(form == &whole_ ? bytes : bytes / 2)};
        fitHost(*form, DataType::UInt8, shape);
        fitResident(*form, DataType::UInt8, shape);
    }
}

bool StagedInput::holds(const Tensor& tensor) const {
    return tensor.storage == host().storage && tensor.type == host().type && tensor.shape() == host().shape();
}

Tensor StagedInput::claim(const Tensor& like) {
    whole_.isSent = false;
    fitResident(whole_, like.type, like.shape());
    return whole_.resident.tensor;
}

void StagedInput::set(const Tensor& source, int threads) {
    if (epoch_ == memory_.epoch()) memory_.synchronize();  // the last upload may still be reading
    threads_ = threads;
    fitHost(whole_, source.type, source.shape());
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
    Form& form = type == host().type ? whole_ : narrowed_;
    form.wasRead = true;
    if (!form.isSent) send(host(), {&form});
    return form.resident.tensor;
}

void StagedInput::fitHost(Form& form, DataType type, const Shape& shape) {
    if (form.host.refit(type, shape)) return;
    const Shape bytes{narrow<std::int64_t>(form.host.capacity)};
    const std::optional<Tensor> pinned = memory_.allocatePinned(DataType::UInt8, bytes);
    form.host.tensor.storage = pinned ? pinned->storage : Tensor::zeros(DataType::UInt8, bytes).storage;
    form.isPinned = pinned.has_value();
}

void StagedInput::fitResident(Form& form, DataType type, const Shape& shape) {
    if (form.resident.refit(type, shape)) return;
    const auto memory = std::make_shared<csl::ManagedPtr<std::byte>>(form.resident.capacity);
    form.resident.tensor.storage = {memory, memory->get().get()};
    form.resident.tensor.residence = Residence::Device;
}

void StagedInput::send(const Tensor& source, const std::vector<Form*>& forms) {
    for (Form* form : forms) {
        const DataType type = form == &narrowed_ ? DataType::Half : source.type;
        fitHost(*form, type, source.shape());
        fitResident(*form, type, source.shape());
    }
    epoch_ = memory_.epoch();

    // In pieces, so that each travels while the next is copied.
    constexpr std::size_t kPiece = std::size_t{1} << 20;
    constexpr std::size_t kLarge = std::size_t{8} << 20;
    const std::span<std::byte> from = source.bytes();
    const std::size_t piece = roundUp(std::max(kPiece, from.size() / 12), kBufferAlignment);
    std::function<void()> uploadLast;
    for (std::size_t first = 0; first < from.size(); first += piece) {
        const std::size_t size = std::min(piece, from.size() - first);
        CopyTargets to{.isLarge = from.size() >= kLarge};
        if (source.storage != host().storage) to.whole = &host().bytes()[first];
        if (std::ranges::contains(forms, &narrowed_)) to.narrowed = &narrowed_.host.tensor.bytes()[first / 2];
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
    const std::span<std::byte> staged = form.host.tensor.bytes().subspan(first / shrink, size / shrink);
    const std::span<std::byte> resident = form.resident.tensor.bytes().subspan(first / shrink, size / shrink);
    form.isPinned ? memory_.pull(resident.data(), staged) : memory_.transfer(resident, staged);
}

}  // namespace cv::dnn_cuda
