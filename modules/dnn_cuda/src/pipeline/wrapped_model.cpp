#include "pipeline/wrapped_model.hpp"

#include <algorithm>

#include "graph/tensor_names.hpp"
#include "pipeline/box_decoding.hpp"
#include "pipeline/conversion.hpp"

namespace cv::dnn_cuda {
namespace {

class Wrapper {
public:
    Wrapper(const Model& model, const Profile& profile, const Interface& interface)
        : inner_(model), interface_(interface), model_(model), ranges_(profile.ranges()) {}

    WrappedModel run() && {
        if (!interface_.outputs.empty()) model_.graph.outputs = tensorsOf(interface_.outputs);
        if (interface_.frames) readFramesInto(inputIndex(interface_.frames->input), *interface_.frames);
        if (interface_.boxes) decode(*interface_.boxes);
        for (const auto& [name, format] : interface_.formats) convert(name, format);
        sortNodes(model_.graph);
        const auto model = std::make_shared<const Model>(std::move(model_));
        return {model, Profile(*model, std::move(ranges_)), frames_};
    }

private:
    TensorId add(TensorInfo info) {
        model_.tensors.push_back(std::move(info));
        return narrow<TensorId>(model_.tensors.size() - 1);
    }

    [[nodiscard]] std::size_t inputIndex(const std::string& name) const {
        return std::ranges::find(inner_.graph.inputs, inputNamed(inner_, name)) - inner_.graph.inputs.begin();
    }

    [[nodiscard]] std::vector<TensorId> tensorsOf(const std::vector<std::string>& names) const {
        std::vector<TensorId> tensors;
        tensors.reserve(names.size());
        for (const std::string& name : names) tensors.push_back(tensorsNamed(inner_, name).at(0));
        return tensors;
    }

    /// Gives the input's place to a new tensor, and returns both.
    std::pair<TensorId, TensorId> replaceInput(std::size_t index, DataType type) {
        const TensorId inner = inner_.graph.inputs[index];
        if (model_.graph.inputs[index] != inner)
            fail("the input '{}' is given two formats", inner_.tensors[inner].name);
        return {model_.graph.inputs[index] = add({inner_.tensors[inner].name, type}), inner};
    }

    [[nodiscard]] DataType typeOfInput(std::size_t index) const {
        return inner_.tensors[inner_.graph.inputs[index]].type.value_or(DataType::Float);
    }

    void readFramesInto(std::size_t index, const Preprocessing& preprocessing) {
        ShapeRange& range = ranges_[index];
        const Shape shape = Conversion{interface_.modelChannels, Channels::First}.reordered(range.opt);
        const auto [records, inner] = replaceInput(index, DataType::Int32);
        const std::string& name = inner_.tensors[inner].name;
        if (shape.size() != 4 || (shape[1] != 1 && shape[1] != 3))
            fail(
                "frames can't fill the input '{}' of {}: it needs four axes, and 1 or 3 channels where modelChannels "
                "says",
                name, toString(range.opt));
        if (!std::equal(range.min.begin() + 1, range.min.end(), range.max.begin() + 1))
            fail("the input '{}' takes frames, so only its batch size may vary", name);
        const Canvas canvas{shape[1], shape[2], shape[3]};
        const Conversion conversion{Channels::First, interface_.modelChannels, preprocessing.normalization,
                                    typeOfInput(index)};
        model_.graph.nodes.push_back(definedNode("the frames of", name, {records}, {inner}, [=](const NodeContext& c) {
            return Terms{conversion(readFrames(c.input(0), preprocessing, canvas))};
        }));
        range = {{range.min[0], kRecordWords},
                 {range.opt[0], kRecordWords},
                 {range.max[0], kRecordWords},
                 {range.step[0], 1}};
        frames_ = {index, preprocessing.fit, canvas};
    }

    void decode(const BoxDecoding& decoding) {
        std::vector<TensorId>& outputs = model_.graph.outputs;
        const std::vector<TensorId> lists = decoding.outputs.empty() ? outputs : tensorsOf(decoding.outputs);
        std::erase_if(outputs, [&](TensorId id) { return std::ranges::contains(lists, id); });
        const std::vector results{add({"boxes"}), add({"counts"})};
        outputs = joined(results, outputs);

        const std::size_t picture = frames_ ? frames_->index : 0;
        const std::vector sources{inner_.graph.inputs.at(picture), frames_ ? model_.graph.inputs[picture] : kAbsent};
        const auto lower = [decoding, channels = interface_.modelChannels](const NodeContext& c) {
            DetectorOutputs detector;
            for (std::size_t i = 2; c.hasInput(i); ++i) detector.lists.push_back(c.input(i));
            if (decoding.layout == BoxLayout::Darknet)
                detector.inputSize =
                    pick(Conversion{channels, Channels::First}.reordered(c.input(0, 4, 4).shape()), {3, 2});
            if (c.hasInput(1)) detector.records = c.input(1);
            return decodeBoxes(detector, decoding);
        };
        model_.graph.nodes.push_back(definedNode("the decoding of", "boxes", joined(sources, lists), results, lower));
    }

    void convert(const std::string& name, const Format& format) {
        const Channels inner = interface_.modelChannels;
        const Channels outer = format.channels.value_or(inner);
        std::vector<TensorId>& outputs = model_.graph.outputs;
        const auto output = std::ranges::find_if(outputs, [&](TensorId id) { return model_.tensors[id].name == name; });
        if (output != outputs.end() && !name.empty()) {
            const TensorId result = std::exchange(*output, add({name, format.type}));
            model_.graph.nodes.push_back(
                conversionNode({inner, outer, format.normalization, format.type}, name, result, *output));
            return;
        }
        const std::size_t index =
            withContext([&] { return fmt::format("there is a format for '{}', which is no output", name); },
                        [&] { return inputIndex(name); });
        const auto [binding, input] = replaceInput(index, format.type.value_or(typeOfInput(index)));
        model_.graph.nodes.push_back(conversionNode({outer, inner, format.normalization, typeOfInput(index)},
                                                    inner_.tensors[input].name, binding, input));
        ShapeRange& range = ranges_[index];
        for (Shape* shape : {&range.min, &range.opt, &range.max, &range.step})
            *shape = Conversion{inner, outer}.reordered(*shape);
    }

    const Model& inner_;
    const Interface& interface_;
    Model model_;
    std::vector<ShapeRange> ranges_;
    std::optional<WrappedModel::FrameInput> frames_;
};

}  // namespace

WrappedModel wrap(const Model& model, const Profile& profile, const Interface& interface) {
    return Wrapper(model, profile, interface).run();
}

}  // namespace cv::dnn_cuda
