#include "onnx/tensor_reader.hpp"

#include <algorithm>

#include "graph/model.hpp"
#include "onnx/schema.hpp"
#include "support/arithmetic.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"

namespace cv::dnn_cuda::onnx {
namespace {

std::size_t byteSize(DataType type, const Shape& shape) {
    return checkedProduct(elementCount(shape), narrow<std::int64_t>(sizeOf(type)));
}

Tensor fromRaw(const Snapshot& file, std::string_view raw, DataType type, const Shape& shape) {
    if (raw.size() != byteSize(type, shape)) {
        refuse("it has {} bytes, but {} {} takes {}", raw.size(), nameOf(type), toString(shape), byteSize(type, shape));
    }
    return {type, Layout::contiguous(shape), file.share(raw)};
}

Tensor fromTypedFields(const Message& proto, DataType type, const Shape& shape) {
    using namespace tensor_proto;
    switch (type) {
        case DataType::Float: return Tensor::of(type, shape, proto.floats<float>(kFloatData));
        case DataType::Double: return Tensor::of(type, shape, proto.floats<double>(kDoubleData));
        case DataType::Int64: return Tensor::of(type, shape, proto.integers(kInt64Data));
        case DataType::UInt32:
        case DataType::UInt64: return Tensor::of(type, shape, proto.integers(kUInt64Data));
        default: {
            // The 16-bit floats are stored as their bits.
            Tensor tensor = Tensor::of(isFloat(type) ? DataType::UInt16 : type, shape, proto.integers(kInt32Data));
            tensor.type = type;
            return tensor;
        }
    }
}

std::size_t parseSize(std::string_view text) {
    const auto size = parseCount(text);
    if (!size) fail("'{}' is no offset or length", text);
    return *size;
}

}  // namespace

Tensor TensorReader::read(const Message& proto) {
    using namespace tensor_proto;
    return withContext([&] { return fmt::format("tensor '{}'", proto.bytes(kName)); },
                       [&] {
                           const DataType type = dataTypeOfCode(proto.integer(kDataType));
                           const Shape shape = proto.integers(kDims);
                           requireWithinLimits(shape);
                           if (elementCount(shape) == 0) return Tensor::zeros(type, shape);
                           if (proto.integer(kDataLocation) != 0) return readExternal(proto, type, shape);
                           if (proto.has(kRawData)) return fromRaw(file_, proto.bytes(kRawData), type, shape);
                           return fromTypedFields(proto, type, shape);
                       });
}

Tensor TensorReader::readSparse(const Message& proto) {
    const Tensor values = read(proto.child(sparse_proto::kValues));
    const Tensor indices = read(proto.child(sparse_proto::kIndices));
    const Shape shape = proto.integers(sparse_proto::kDims);
    requireWithinLimits(shape);
    limits::kConstantElements.require(elementCount(shape));
    Tensor dense = Tensor::zeros(values.type, shape);
    // An index is either one flat position or a row of coordinates.
    const Ints strides = indices.layout.rank() == 1 ? Ints{1} : dense.layout.strides;
    const Ints coordinates = indices.values<std::int64_t>();
    Ints offsets(values.count());
    if (coordinates.size() != offsets.size() * strides.size()) fail("a sparse tensor's indices don't match its values");
    for (std::size_t i = 0; i < coordinates.size(); ++i) {
        std::int64_t& offset = offsets[i / strides.size()];
        offset = checkedSum(offset, checkedProduct(coordinates[i], strides[i % strides.size()]));
    }
    if (std::ranges::any_of(offsets, [count = dense.count()](std::int64_t at) { return at < 0 || at >= count; })) {
        fail("a sparse tensor has an index outside {}", toString(dense.shape()));
    }
    visitWidest(values.type, [&]<class T>(T) { dense.write(offsets, values.values<T>().data()); });
    return dense;
}

Tensor TensorReader::readExternal(const Message& proto, DataType type, const Shape& shape) {
    std::string location;
    std::size_t offset = 0;
    std::size_t length = byteSize(type, shape);
    for (const Message& entry : proto.children(tensor_proto::kExternalData)) {
        const std::string_view key = entry.bytes(entry_proto::kKey);
        const std::string_view value = entry.bytes(entry_proto::kValue);
        if (key == "location") location = value;
        if (key == "offset") offset = parseSize(value);
        if (key == "length") length = parseSize(value);
    }
    const Snapshot& file = externalFile(location);
    if (offset > file.bytes().size() || length > file.bytes().size() - offset) fail("'{}' is cut off", location);
    return fromRaw(file, file.bytes().substr(offset, length), type, shape);
}

const Snapshot& TensorReader::externalFile(const std::filesystem::path& location) {
    namespace fs = std::filesystem;
    if (const auto known = externalFiles_.find(location); known != externalFiles_.end()) return known->second;
    if (!folder_) fail("its data is in '{}', which a model read from memory can't reach", location.string());
    // Links are resolved first, or one could lead anywhere.
    std::error_code error;
    const fs::path folder = fs::weakly_canonical(*folder_, error);
    const fs::path path = error ? fs::path() : fs::weakly_canonical(folder / location, error);
    if (error || location.is_absolute() || std::ranges::mismatch(folder, path).in1 != folder.end()) {
        refuse("its data file '{}' is outside the model's folder", location.string());
    }
    return externalFiles_.emplace(location, Snapshot::ofFile(path)).first->second;
}

}  // namespace cv::dnn_cuda::onnx
