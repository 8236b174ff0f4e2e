#include "fuzz/mutators.hpp"

#include <cstring>

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "engine/cbor.hpp"
#include "ops/operator_table.hpp"

namespace cv::dnn_cuda::fuzz {
namespace {

using Random = std::minstd_rand;

template <class List>
auto& anyOf(List& list, Random& random) {
    return list[random() % list.size()];
}

std::int64_t awkwardInteger(Random& random) {
    const auto small = static_cast<std::int64_t>(random() % 12) - 3;
    if (random() % 3 == 0) return small;
    if (random() % 2 == 0) return random() % 2 == 0 ? INT64_MAX : INT64_MIN;
    static constexpr std::array kBits{4, 8, 15, 16, 20, 30, 31, 32, 36, 39, 40, 53, 62, 63};
    const std::uint64_t large = (1ULL << anyOf(kBits, random)) - random() % 2;
    return static_cast<std::int64_t>(random() % 4 == 0 ? -large : large);
}

float awkwardFloat(Random& random) {
    static constexpr std::array<float, 9> kFloats{0, -1, 0.5, 1e-30F, 1e-44F, 1e9F, 3e38F, INFINITY, NAN};
    return anyOf(kFloats, random);
}

std::string anyOperator(Random& random) {
    const std::vector<OperatorFamily> families = operatorFamilies();
    return std::string(anyOf(anyOf(families, random).operators, random).name);
}

/// A field with no schema: a payload is taken for a message wherever it reads as one.
struct Field {
    protozero::pbf_tag_type number = 0;
    protozero::pbf_wire_type type{};
    std::uint64_t scalar = 0;
    std::string payload;
    std::vector<Field> children;
};

std::vector<Field> parse(const std::string& bytes, int depthLeft) try {
    std::vector<Field> fields;
    for (protozero::pbf_reader reader(bytes); depthLeft > 0 && reader.next();) {
        Field& field = fields.emplace_back(Field{reader.tag(), reader.wire_type()});
        switch (field.type) {
            case protozero::pbf_wire_type::varint: field.scalar = reader.get_uint64(); break;
            case protozero::pbf_wire_type::fixed32: field.scalar = reader.get_fixed32(); break;
            case protozero::pbf_wire_type::fixed64: return {};  // ONNX has none, so this is text
            default: field.payload = reader.get_string(); field.children = parse(field.payload, depthLeft - 1);
        }
    }
    return fields;
} catch (const protozero::exception&) {
    return {};
}

std::string serialize(const std::vector<Field>& fields) {
    std::string bytes;
    protozero::pbf_writer writer(bytes);
    for (const auto& [number, type, scalar, payload, children] : fields) {
        switch (type) {
            case protozero::pbf_wire_type::varint: writer.add_uint64(number, scalar); break;
            case protozero::pbf_wire_type::fixed32:
                writer.add_fixed32(number, static_cast<std::uint32_t>(scalar));
                break;
            default: writer.add_string(number, children.empty() ? payload : serialize(children));
        }
    }
    return bytes;
}

struct Placed {
    std::vector<Field>* siblings;
    Field* field;
};

void listFields(std::vector<Field>& fields, std::vector<Placed>& all) {
    for (Field& field : fields) {
        all.push_back({&fields, &field});
        listFields(field.children, all);
    }
}

/// A number, a tensor's elements or an operator. Another name would only make the model unreadable.
bool holdsValue(const Field& field) {
    constexpr int kRawData = 9;
    constexpr int kAttributeType = 20;
    if (field.type != protozero::pbf_wire_type::length_delimited) return field.number != kAttributeType;
    return field.number == kRawData || findOperator(field.payload) != nullptr;
}

/// In all declared shapes at once, so that they still suit each other.
void changeExtent(std::vector<Placed> all, Random& random) {
    std::erase_if(all, [](const Placed& one) {
        return one.siblings->size() != 1 || one.field->number != 1 ||
               one.field->type != protozero::pbf_wire_type::varint;
    });
    if (all.empty()) return;
    const std::uint64_t before = anyOf(all, random).field->scalar;
    const std::int64_t after = awkwardInteger(random);
    for (const Placed& one : all) {
        if (one.field->scalar == before) one.field->scalar = after;
    }
}

template <class T>
void overwriteElement(std::string& elements, T value, Random& random) {
    if (elements.size() >= sizeof value)
        std::memcpy(&elements[random() % (elements.size() / sizeof value) * sizeof value], &value, sizeof value);
}

void mutateValue(Field& field, Random& random) {
    const bool isFloat = field.type == protozero::pbf_wire_type::fixed32;
    field.scalar = isFloat ? std::bit_cast<std::uint32_t>(awkwardFloat(random)) : awkwardInteger(random);
    field.children.clear();
    if (findOperator(field.payload) != nullptr) {
        field.payload = anyOperator(random);
    } else if (random() % 3 == 0) {
        overwriteElement(field.payload, awkwardFloat(random), random);
    } else {
        overwriteElement(field.payload, awkwardInteger(random), random);
    }
}

void listValues(Json& value, std::vector<Json*>& all) {
    all.push_back(&value);
    if (!value.is_structured()) return;
    for (Json& child : value) listValues(child, all);
}

void mutateValue(Json& value, Json other, Random& random) {
    if (value.is_array() && !value.empty() && random() % 4 != 0) {
        const std::size_t index = random() % value.size();
        random() % 2 == 0 ? value.erase(index) : value.push_back(Json(value[index]));
    } else if (value.is_number_integer()) {
        value = awkwardInteger(random);
    } else if (value.is_number_float()) {
        value = random() % 2 == 0 ? awkwardFloat(random) : static_cast<double>(awkwardInteger(random));
    } else if (value.is_boolean()) {
        value = !value.get<bool>();
    } else if (value.is_string() && findOperator(value.get<std::string>()) != nullptr) {
        value = anyOperator(random);
    } else if (value.type() == other.type() || random() % 8 == 0) {
        value = std::move(other);
    }
}

}  // namespace

std::string mutateProtobuf(std::string_view bytes, Random& random) {
    std::vector<Field> fields = parse(std::string(bytes), 16);
    std::vector<Placed> all;
    listFields(fields, all);
    if (all.empty()) fail("it is no protobuf");
    const auto [siblings, field] = anyOf(all, random);
    switch (random() % 12) {
        case 0: siblings->erase(siblings->begin() + (field - siblings->data())); break;
        case 1: siblings->push_back(*field); break;
        case 2: {
            std::erase_if(all, [number = field->number](const Placed& other) { return other.field->number != number; });
            *field = Field(*anyOf(all, random).field);
            break;
        }
        case 3:
        case 4:
        case 5: changeExtent(std::move(all), random); break;
        default: {
            // Field 1 has extents and types, which mostly must agree with something else.
            const bool sparesThose = random() % 4 != 0;
            std::erase_if(all, [&](const Placed& one) {
                return !holdsValue(*one.field) || (sparesThose && one.field->number == 1);
            });
            if (!all.empty()) mutateValue(*anyOf(all, random).field, random);
        }
    }
    return serialize(fields);
}

std::string mutateEngineFile(std::string_view bytes, Random& random) try {
    // As docs/engine.md has it.
    struct {
        std::uint64_t magic, version, fileBytes, indexBytes;
        Digest indexDigest;
    } header;
    if (bytes.size() < sizeof header) fail("it has no header");
    std::memcpy(&header, bytes.data(), sizeof header);
    bytes.remove_prefix(sizeof header);
    Json index = parseCbor(bytes.substr(0, header.indexBytes));
    bytes.remove_prefix(std::min(header.indexBytes, bytes.size()));

    std::vector<Json*> all;
    listValues(index.at(random() % 16 == 0 ? "tuning" : "blueprint"), all);
    if (random() % 32 == 0) listValues(index.at("blobs"), all);
    if (random() % 2 == 0)
        std::erase_if(all, [root = all[0]](const Json* one) { return !one->is_number() && one != root; });
    mutateValue(*anyOf(all, random), *anyOf(all, random), random);

    std::string encoded;
    Json::to_cbor(index, encoded);
    header = {header.magic, header.version, sizeof header + encoded.size() + bytes.size(), encoded.size(),
              digestOf(encoded)};
    return std::string(reinterpret_cast<const char*>(&header), sizeof header) + encoded + std::string(bytes);
} catch (const Json::exception& error) {
    fail("{}", error.what());
}

}  // namespace cv::dnn_cuda::fuzz
