#include "plan/body_writer.hpp"

#include <algorithm>
#include <array>
#include <iterator>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "plan/step_space.hpp"

namespace cv::dnn_cuda {
namespace {

template <class... Values>
void emit(std::string& text, fmt::format_string<Values...> line, Values&&... values) {
    fmt::format_to(std::back_inserter(text), line, std::forward<Values>(values)...);
    text += '\n';
}

class BodyWriter {
public:
    BodyWriter(const Step& step, const Walk& walk)
        : step_(step),
          code_(step.expression.code),
          walk_(walk),
          rank_(walk.space.rank()),
          outputSlot_(step.operands.size()) {}

    Body write() && {
        emit(members_, "Space<{}> space;", rank_);
        for (const std::int64_t extent : walk_.space.extents) arguments_.divisor(extent);
        declareOperand("output", outputSlot_);
        for (std::size_t slot = 0; slot < outputSlot_; ++slot) declareOperand(fmt::format("operand{}", slot), slot);
        emit(members_, "OverflowFlag overflow;");
        arguments_.pointer(kOverflowFlag);
        for (std::size_t index = 0; index < code_.size(); ++index) translate(index);

        std::string text;
        emit(text, "struct Body {{\nstatic constexpr int kRank = {}, kWidth = {};\nusing At = const Coord<kRank>&;",
             rank_, walk_.width);
        emit(text, "{}struct Loaded {{\n{}}};", members_, loadedMembers_);
        emit(text, "__device__ void loadConstants(At at, Loaded& loaded) const {{\n{}}}", constantLoads_);
        emit(text, "__device__ void loadVariables(At at, Loaded& loaded) const {{\n{}}}", variableLoads_);
        text += step_.reduces() ? rowFunction() : pointFunction();
        emit(text, "template <class Values> __device__ void store(At at, const Values& values) const {{");
        if (step_.output.narrowed) emit(text, "overflow.raiseUnlessWithin(Half::kLargest, values);");
        emit(text, "output.store<{}>(at, values);\n}}\n}};", access(outputSlot_));
        return {std::move(text), std::move(arguments_)};
    }

private:
    [[nodiscard]] const Place& placeOf(std::size_t slot) const {
        return slot == outputSlot_ ? step_.output : step_.operands[slot];
    }
    [[nodiscard]] int widthOf(std::size_t slot) const {
        return walk_.space.strides[slot][walk_.vectorAxis] == 0 ? 1 : walk_.width;
    }

    /// The template arguments of Operand::load and store.
    [[nodiscard]] std::string access(std::size_t slot) const {
        const Place& place = placeOf(slot);
        const Ints indexed = pick(place.layout.strides, axisRange(rankOf(step_.expression.shape), place.layout.rank()));
        const int width = widthOf(slot);
        const bool dense =
            denseWidth(place, joined(walk_.space.strides[slot], indexed), walk_.vectorAxis, width) == width;
        return fmt::format("{}, Lanes::{}, {}", width, dense ? "Dense" : "Strided", walk_.vectorAxis);
    }

    void declareOperand(std::string_view name, std::size_t slot) {
        // Along a unit axis, only a constant counts as still, so that another batch size needs no other source.
        std::uint64_t still = 0;
        for (int axis = 0; axis < rank_; ++axis) {
            const bool known = placeOf(slot).isConstant || walk_.space.extents[axis] > 1;
            if (known && walk_.space.strides[slot][axis] == 0) still |= 1ULL << axis;
        }
        emit(members_, "Operand<{}, kRank, {}ULL> {};", deviceType(placeOf(slot).type), still, name);
        arguments_.operand(placeOf(slot), walk_.space.strides[slot]);
        const Layout& layout = placeOf(slot).layout;
        for (int axis = rankOf(step_.expression.shape); axis < layout.rank(); ++axis) {
            emit(members_, "IndexedAxis {}axis{};", name, axis - rankOf(step_.expression.shape));
            arguments_.integer(layout.strides[axis]).integer(layout.shape[axis] - 1);
        }
    }

    /// Gives instruction `index` its statement, which defines the Vec r<index>.
    void translate(std::size_t index) {
        const Instruction& instruction = code_[index];
        const std::string_view type = deviceType(instruction.type);
        int width = 1;
        std::vector<std::string> lanes;
        for (const int argument : instruction.arguments) {
            width = std::max(width, widths_[argument]);
            lanes.push_back(fmt::format("r{}[i]", argument));
        }
        if (instruction.readsOperand()) width = std::max(width, widthOf(instruction.operand));
        std::string statement;
        std::string lane;
        switch (instruction.opcode) {
            case Opcode::Result:
                width = walk_.width;
                lane = "result[i]";
                break;
            case Opcode::RowSum: lane = "result.moments[0]"; break;
            case Opcode::RowSquares: lane = "result.moments[1]"; break;
            case Opcode::Load: lane = translateLoad(index); break;
            case Opcode::Fetch: lane = translateFetch(index, statement); break;
            case Opcode::Literal:
            case Opcode::Reduce:
                emit(members_, "Literal<{}> literal{};", type, index);
                arguments_.literal(instruction.type, instruction.opcode == Opcode::Literal
                                                         ? instruction.literal
                                                         : identityOf(instruction.combiner, instruction.type));
                lane = fmt::format("literal{}.value", index);
                if (instruction.opcode == Opcode::Reduce) width = walk_.vectorAxis == rank_ - 1 ? 1 : walk_.width;
                break;
            case Opcode::Convert: lane = lanes[0]; break;
            case Opcode::BitCast: lane = fmt::format("bitCast<{}>({})", type, lanes[0]); break;
            case Opcode::Select: lane = fmt::format("{} ? {} : {}", lanes[0], lanes[1], lanes[2]); break;
            default: lane = fmt::format("scalar::{}({})", functionFor(instruction), fmt::join(lanes, ", "));
        }
        emit(statement,
             "Vec<{0}, {1}> r{2};\n#pragma unroll\nfor (int i = 0; i < {1}; ++i) r{2}[i] = convert<{0}>({3});", type,
             width, index, lane);
        if (mayHaveOverflowed(instruction)) emit(statement, "overflow.raiseUnlessWithin(3e38F, r{});", index);
        statements_.push_back(std::move(statement));
        widths_.push_back(width);
    }

    [[nodiscard]] std::string_view functionFor(const Instruction& instruction) const {
        const bool coarse =
            instruction.opcode == Opcode::Erf && instruction.type == DataType::Float && step_.output.narrowed;
        return coarse ? "coarseErf" : scalarFunction(instruction.opcode).name;
    }

    /// Whether it reads something that was narrowed with no check: by a library, or on the way into a product.
    [[nodiscard]] bool mayHaveOverflowed(const Instruction& instruction) const {
        if (instruction.opcode == Opcode::Result && step_.is<Attention>())
            return std::ranges::any_of(step_.inputs,
                                       [](const Place& input) { return input.isConstant && input.narrowed; });
        if (instruction.opcode == Opcode::Result)
            return step_.isProduct() && step_.inputs[1].narrowed && !step_.inputs[0].narrowed;
        return instruction.opcode == Opcode::Load && placeOf(instruction.operand).buffer == kScratch &&
               placeOf(instruction.operand).narrowed;
    }

    std::string translateLoad(std::size_t index) {
        const std::size_t slot = code_[index].operand;
        emit(loadedMembers_, "Packed<{}, {}> operand{};", deviceType(placeOf(slot).type), widthOf(slot), index);
        emit(placeOf(slot).isConstant ? constantLoads_ : variableLoads_,
             "loaded.operand{} = pack(operand{}.load<{}>(at));", index, slot, access(slot));
        return fmt::format("loaded.operand{}[i]", index);
    }

    std::string translateFetch(std::size_t index, std::string& statement) {
        const Instruction& fetch = code_[index];
        const bool perLane = std::ranges::any_of(fetch.arguments, [&](int argument) { return widths_[argument] > 1; });
        std::vector<std::string> offsets;
        offsets.reserve(fetch.arguments.size());
        for (const int argument : fetch.arguments) {
            offsets.push_back(fmt::format("operand{}axis{}.offset(r{}[{}])", fetch.operand, offsets.size(), argument,
                                          perLane ? "i" : "0"));
        }
        if (perLane) {
            return fmt::format("operand{0}.data[operand{0}.offset(at) + i * operand{0}.stride({1}) + {2}]",
                               fetch.operand, walk_.vectorAxis, fmt::join(offsets, " + "));
        }
        emit(statement, "const auto fetched{} = operand{}.load<{}>(at, {});", index, fetch.operand,
             access(fetch.operand), fmt::join(offsets, " + "));
        return fmt::format("fetched{}[i]", index);
    }

    [[nodiscard]] std::string computing(int target) const {
        std::string text;
        for (const int index : step_.expression.dependenciesOf(target)) text += statements_[index];
        return text + fmt::format("return r{};\n", target);
    }

    [[nodiscard]] int last() const { return static_cast<int>(code_.size()) - 1; }

    [[nodiscard]] std::string pointFunction() const {
        return fmt::format(
            "template <class Result> __device__ auto evaluate(At at, const Loaded& loaded, const Result& result) const "
            "{{\n{}}}\n",
            computing(last()));
    }

    [[nodiscard]] std::string rowFunction() const {
        const auto term = [&](int target) {
            return fmt::format("[&](At at, const Loaded& loaded) {{\n{}}}", computing(target));
        };
        std::string text = "template <class Row> __device__ void run(Row& row) const {\n";
        for (std::size_t index = 0; index < code_.size(); ++index) {
            if (code_[index].opcode != Opcode::Reduce) continue;
            emit(text, "const auto r{0} = row.template reduce<{1}>(literal{0}.value, {2});", index,
                 deviceCombiner(code_[index].combiner), term(code_[index].arguments[0]));
        }
        emit(text, "row.store({});\n}}", term(last()));
        return text;
    }

    const Step& step_;
    const std::vector<Instruction>& code_;
    const Walk& walk_;
    int rank_;
    std::size_t outputSlot_;

    std::string members_, loadedMembers_, constantLoads_, variableLoads_;
    std::vector<std::string> statements_;
    std::vector<int> widths_;
    Arguments arguments_;
};

}  // namespace

Body writeBody(const Step& step, const Walk& walk) { return BodyWriter(step, walk).write(); }

std::string_view deviceType(DataType type) {
    static constexpr std::array<std::string_view, 13> kNames{
        "bool",     "signed char", "short", "int",      "Int64", "unsigned char", "unsigned short",
        "unsigned", "UInt64",      "Half",  "BFloat16", "float", "double"};
    return kNames.at(static_cast<std::size_t>(type));
}

std::string_view deviceCombiner(Opcode combiner) {
    switch (combiner) {
        case Opcode::Add: return "Add";
        case Opcode::Multiply: return "Multiply";
        case Opcode::Minimum: return "Minimum";
        case Opcode::Maximum: return "Maximum";
        default: return "Replace";
    }
}

}  // namespace cv::dnn_cuda
