#include "plan/choice_store.hpp"

#include <algorithm>
#include <bit>

#include <nlohmann/json.hpp>

namespace cv::dnn_cuda {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Choice, family, parameters)

namespace {

// Past this ratio a layer tends to want another tiling; twice the batch is still within it.
constexpr double kFarthest = 2.1;

using Answer = std::pair<const TuningKey, Choice>;

/// Whether the sizes between two answers get the same one.
bool agree(const Answer& lower, const Answer& upper) {
    return lower.first.kind == upper.first.kind && lower.second == upper.second &&
           static_cast<double>(upper.first.size) <= kFarthest * static_cast<double>(lower.first.size);
}

}  // namespace

TuningKey TuningKey::of(const Step& step) {
    Digester kind;
    kind.add(step.primitive.index(), step.output.type);
    if (const auto* convolution = step.as<Convolution>())
        kind.add(convolution->groups, convolution->window.strides, convolution->window.dilations);
    if (const auto* pool = step.as<Pool>())
        kind.add(pool->kind, pool->window.extents, pool->window.strides, step.output.shape()[1]);
    if (step.reduces()) {
        // The channels tell one layer from another. They are innermost in memory.
        const Layout& data = std::ranges::max_element(step.operands, {}, [](const Place& place) {
                                 return elementCount(place.shape());
                             })->layout;
        const Axes order = data.axisOrder();
        const auto channels =
            std::ranges::find_if(order.rbegin(), order.rend(), [&](int axis) { return data.shape[axis] > 1; });
        kind.add(step.expression.reducedAxes, channels != order.rend() ? data.shape[*channels] : 1);
    }
    for (const Place& place : step.reads()) kind.add(place.type, place.isTf32);
    for (const Instruction& instruction : step.expression.code) kind.add(instruction.opcode);
    if (step.isProduct() || step.is<Attention>()) {
        // Weights that are computed grow with the input, so only their magnitude counts.
        const Place& weights = step.inputs[1];
        for (const std::int64_t extent : weights.shape()) {
            kind.add(weights.isConstant
                         ? extent
                         : static_cast<std::int64_t>(std::bit_width(static_cast<std::uint64_t>(extent))));
        }
    }
    return {kind.finish(), elementCount(step.expression.shape)};
}

ChoiceStore::BySize ChoiceStore::read(const Digest& kind) const {
    const std::optional<std::string> text = cache_.load(context_ + kind.hex());
    return text ? nlohmann::json::parse(*text).get<BySize>() : BySize();
}

std::optional<Choice> ChoiceStore::recall(const TuningKey& key) {
    const auto above = answered_.lower_bound(key);
    if (above != answered_.end() &&
        (above->first == key || (above != answered_.begin() && agree(*std::prev(above), *above))))
        return above->second;
    const auto [entry, isNew] = tuned_.try_emplace(key.kind);
    if (isNew) entry->second = read(key.kind);
    const auto distance = [&](const auto& tuned) {
        return static_cast<double>(std::max(tuned.first, key.size)) /
               static_cast<double>(std::min(tuned.first, key.size));
    };
    const auto nearest = std::ranges::min_element(entry->second, {}, distance);
    if (nearest == entry->second.end() || (distance(*nearest) > kFarthest && !isClosed_)) return std::nullopt;

    // The ends of a run of equal answers stand for all of it, so ever new sizes take no more memory.
    auto first = answered_.emplace_hint(above, key, nearest->second);
    for (int back = 0; back < 2 && first != answered_.begin(); ++back) --first;
    while (first != answered_.end() && first->first <= key) {
        const auto middle = std::next(first);
        const bool isImplied = middle != answered_.end() && std::next(middle) != answered_.end() &&
                               middle->second == first->second && agree(*first, *std::next(middle));
        if (isImplied) {
            answered_.erase(middle);
        } else {
            ++first;
        }
    }
    return nearest->second;
}

std::vector<SavedTuning::Choice> ChoiceStore::answers() const {
    std::vector<SavedTuning::Choice> answers;
    answers.reserve(answered_.size());
    for (const auto& [key, choice] : answered_)
        answers.push_back({key.kind, key.size, choice.family, choice.parameters});
    return answers;
}

void ChoiceStore::restore(const std::vector<SavedTuning::Choice>& answers) {
    for (const auto& [kind, size, family, parameters] : answers)
        answered_[{kind, size}] = tuned_[kind][size] = {family, parameters};
}

void ChoiceStore::remember(const TuningKey& key, const Choice& choice) {
    BySize& all = tuned_[key.kind];
    all.merge(read(key.kind));  // another process may have added some
    answered_[key] = all[key.size] = choice;
    cache_.store(context_ + key.kind.hex(), nlohmann::json(all).dump());
}

}  // namespace cv::dnn_cuda
