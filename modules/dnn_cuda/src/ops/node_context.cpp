#include "ops/node_context.hpp"

#include <algorithm>

#include "support/limits.hpp"
#include "support/text.hpp"

namespace cv::dnn_cuda {

Term NodeContext::input(std::size_t index) const {
    const std::optional<Term> term = index < inputs_.size() ? inputs_[index] : std::nullopt;
    if (!term) fail("input {} is missing", index);
    return *term;
}

Term NodeContext::input(std::size_t index, int lowestRank, int highestRank) const {
    const Term term = input(index);
    if (term.rank() < lowestRank || term.rank() > highestRank) {
        const bool tooFew = term.rank() < lowestRank;
        fail("input {} has the shape {}, but needs at {} {} axes", index, toString(term.shape()),
             tooFew ? "least" : "most", tooFew ? lowestRank : highestRank);
    }
    return term;
}

Term NodeContext::inputOr(std::size_t index, const Argument& fallback, const Term& like) const {
    return hasInput(index) ? input(index) : fallback.like(like);
}

Terms NodeContext::inputs() const {
    Terms terms{input(0)};
    while (terms.size() < inputs_.size()) terms.push_back(input(terms.size()));
    return terms;
}

DataType NodeContext::dataType(std::string_view name, DataType fallback) const {
    const std::int64_t code = integer(name, 0);
    return code == 0 ? fallback : dataTypeOfCode(code);
}

std::string_view NodeContext::choice(std::string_view name, std::initializer_list<std::string_view> choices) const {
    const std::string given = optional(name, std::string());
    return choices.begin()[given.empty() ? 0 : parseChoice(name, given, choices)];
}

Axes normalizeAxes(const Ints& axes, int rank) {
    limits::kRank.require(rank);
    Axes result;
    for (const std::int64_t axis : axes) {
        result.push_back(normalizeAxis(axis, rank));
        if (std::ranges::count(result, result.back()) > 1) fail("the axes {} name one twice", toString(axes));
    }
    return result;
}

}  // namespace cv::dnn_cuda
