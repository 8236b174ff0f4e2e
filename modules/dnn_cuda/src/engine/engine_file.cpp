#include "engine/engine_file.hpp"

#include <bit>
#include <fstream>

#include "engine/cbor.hpp"
#include "engine/codec.hpp"
#include "support/arithmetic.hpp"
#include "support/parallel.hpp"

namespace cv::dnn_cuda {
namespace {

constexpr std::array kMagic{'D', 'N', 'N', 'C', 'U', 'D', 'A', '\n'};
constexpr std::uint64_t kVersion = 1;

struct Header {
    std::array<char, 8> magic = kMagic;
    std::uint64_t version = kVersion;
    std::uint64_t fileBytes = 0;
    std::uint64_t indexBytes = 0;
    Digest indexDigest;
};
static_assert(std::endian::native == std::endian::little && std::has_unique_object_representations_v<Header>);

Json encodeDigest(const Digest& digest) { return Json::array({digest.low, digest.high}); }

Digest decodeDigest(const Json& json) { return {json.at(0), json.at(1)}; }

/// The size and digest of each blob.
Json listBlobs(const BlobList& blobs) {
    std::vector<Json> entries(blobs.size());
    parallelFor(entries.size(), [&](std::size_t i) {
        entries[i] = {{"bytes", blobs.bytes(i).size()}, {"digest", encodeDigest(digestOf(blobs.bytes(i)))}};
    });
    return entries;
}

Json encodeBlueprint(const Blueprint& blueprint, BlobList& blobs) {
    return {{"model", encodeModel(*blueprint.model, blobs)},
            {"options", encodeOptions(blueprint.options)},
            {"interface", encodeInterface(blueprint.interface)}};
}

Json encodeTuning(const SavedTuning& tuning, BlobList& blobs) {
    Json json{{"machine", tuning.machine}, {"choices", Json::array()}, {"images", Json::array()}};
    for (const auto& [kind, size, family, parameters] : tuning.choices)
        json["choices"].push_back(
            {{"kind", encodeDigest(kind)}, {"size", size}, {"family", family}, {"parameters", parameters}});
    for (const auto& [code, kernels] : tuning.images)
        json["images"].push_back({{"blob", blobs.add(Tensor::borrow(DataType::UInt8, {std::ssize(code)}, code.data()))},
                                  {"kernels", kernels}});
    return json;
}

Header checkedHeader(std::string_view bytes) {
    if (!std::string_view(kMagic.data(), kMagic.size()).starts_with(bytes.substr(0, kMagic.size())))
        fail("it is no engine file");
    if (bytes.size() < sizeof(Header)) fail("it is cut off after {} bytes", bytes.size());
    Header header;
    std::memcpy(&header, bytes.data(), sizeof header);
    if (header.version != kVersion)
        fail("its format has version {}, but this release reads only up to {}", header.version, kVersion);
    if (bytes.size() < header.fileBytes) fail("it is cut off after {} of {} bytes", bytes.size(), header.fileBytes);
    if (bytes.size() > header.fileBytes ||
        digestOf(bytes.substr(sizeof header, header.indexBytes)) != header.indexDigest ||
        header.indexBytes > bytes.size() - sizeof header)
        fail("it is corrupt: its index does not match its checksum");
    return header;
}

}  // namespace

bool isEngineFile(const std::filesystem::path& path) {
    std::error_code ignored;
    std::array<char, kMagic.size()> start{};
    return std::filesystem::is_regular_file(path, ignored) &&
           std::ifstream(path, std::ios::binary).read(start.data(), start.size()) && start == kMagic;
}

void encodeEngineFile(const Blueprint& blueprint, const SavedTuning& tuning,
                      const std::function<void(const std::vector<std::string_view>&)>& write) {
    BlobList blobs;
    Json json;
    json["blueprint"] =
        withContext([] { return "can't save the engine"; }, [&] { return encodeBlueprint(blueprint, blobs); });
    json["tuning"] = encodeTuning(tuning, blobs);
    json["blobs"] = listBlobs(blobs);
    std::string index;
    Json::to_cbor(json, index);

    Header header{.indexBytes = index.size(), .indexDigest = digestOf(index)};
    std::vector<std::string_view> parts{{reinterpret_cast<const char*>(&header), sizeof header}, index};
    for (std::size_t i = 0; i < blobs.size(); ++i) parts.push_back(blobs.bytes(i));
    for (const std::string_view part : parts) header.fileBytes += part.size();
    write(parts);
}

struct EngineFile::Content {
    std::string name;
    Json index;
    BlobList blobs;

    /// The checksums hold by then, so a fault here means that something else wrote the file.
    template <class Read>
    [[nodiscard]] auto reading(const Read& read) const {
        try {
            return read();
        } catch (const std::bad_alloc&) {
            throw;
        } catch (const std::exception& error) {
            fail("can't load {}: {}", name, error.what());
        }
    }
};

EngineFile::EngineFile(const std::filesystem::path& path)
    : EngineFile(Snapshot::ofFile(path), fmt::format("'{}'", path.string())) {}

EngineFile::EngineFile(const Snapshot& file, std::string name) {
    const auto content = std::make_shared<Content>(Content{std::move(name)});
    content->reading([&] {
        const Header header = checkedHeader(file.bytes());
        content->index = parseCbor(file.bytes().substr(sizeof header, header.indexBytes));
        std::string_view rest = file.bytes().substr(sizeof header + header.indexBytes);
        for (const Json& entry : content->index.at("blobs")) {
            const std::string_view bytes = rest.substr(0, entry.at("bytes"));
            content->blobs.add({DataType::UInt8, Layout::contiguous({std::ssize(bytes)}), file.share(bytes)});
            rest.remove_prefix(bytes.size());
        }
        if (listBlobs(content->blobs) != content->index["blobs"])
            fail("it is corrupt: its weights or kernels do not match their checksums");
    });
    content_ = content;
}

Blueprint EngineFile::blueprint() const {
    return content_->reading([&] {
        const Json& json = content_->index.at("blueprint");
        Model model = decodeModel(json.at("model"), content_->blobs);
        model.source = content_->name;
        return Blueprint{std::make_shared<const Model>(std::move(model)), decodeOptions(json.at("options")),
                         decodeInterface(json.at("interface"))};
    });
}

SavedTuning EngineFile::tuning() const {
    return content_->reading([&] {
        const Json& json = content_->index.at("tuning");
        SavedTuning tuning{json.at("machine")};
        for (const Json& choice : json.at("choices"))
            tuning.choices.push_back(
                {decodeDigest(choice.at("kind")), choice.at("size"), choice.at("family"), choice.at("parameters")});
        for (const Json& image : json.at("images"))
            tuning.images.push_back({std::string(content_->blobs.bytes(image.at("blob"))), image.at("kernels")});
        return tuning;
    });
}

bool EngineFile::holds(const Blueprint& blueprint) const {
    BlobList blobs;
    // As bytes, since NaN equals nothing.
    if (Json::to_cbor(encodeBlueprint(blueprint, blobs)) != Json::to_cbor(content_->index.value("blueprint", Json())))
        return false;
    const Json ours = listBlobs(blobs);
    const Json& its = content_->index.at("blobs");
    return ours.size() <= its.size() && std::equal(ours.begin(), ours.end(), its.begin());
}

}  // namespace cv::dnn_cuda
