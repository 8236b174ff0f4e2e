#include <algorithm>
#include <bit>
#include <ranges>
#include <unordered_map>

#include "passes/passes.hpp"
#include "support/arithmetic.hpp"

// Ops are visited from last to first. One joins a group if that group holds all of its readers, so a group has a
// single output, runs where its last op ran, and can be in no cycle.
namespace cv::dnn_cuda {
namespace {

/// Beyond this a kernel runs short of registers.
constexpr std::size_t kMostMembers = 96;

struct Group {
    std::vector<int> members;  ///< last first
    Shape shape;
    Axes reducedAxes;
    const Op* anchor = nullptr;  ///< the member whose primitive is not Map
};

bool takesEpilogue(const Op& op) {
    return op.isProduct() || op.is<Attention>() || op.is<Pool>() || op.is<ReadFrames>();
}

bool onlyLoads(const Op& reader, ValueId value) {
    return reader.is<Map>() && std::ranges::none_of(reader.expression.code, [&](const Instruction& instruction) {
               return instruction.opcode == Opcode::Fetch && reader.operands[instruction.operand] == value;
           });
}

/// For each value, the reduction whose rows it has one element for, if it derives from one.
std::vector<const Expression*> findRowValues(const Program& program) {
    std::vector<const Expression*> rows(program.values.size());
    for (const Op& op : program.ops) {
        if (op.reduces()) rows[op.output] = &op.expression;
        for (const ValueId operand : op.operands) {
            const bool sameShape = program.values[operand].shape == program.values[op.output].shape;
            if (rows[op.output] == nullptr && sameShape) rows[op.output] = rows[operand];
        }
    }
    return rows;
}

/// The values between a product's integer sums and the narrower type that they are brought to. Fused into another
/// product's epilogue, they would leave those sums to travel through memory in 32 bits.
std::vector<bool> findScaledSums(const Program& program, const std::vector<std::vector<int>>& readers) {
    std::vector<bool> scaled(program.values.size());
    for (const Op& op : program.ops) {
        const Value& result = program.values[op.output];
        const auto isVariable = [&](ValueId operand) { return !program.values[operand].constant; };
        if (!op.is<Map>() || std::ranges::count_if(op.operands, isVariable) != 1) {
            scaled[op.output] = op.isProduct() && result.type == DataType::Int32;
            continue;
        }
        const ValueId source = *std::ranges::find_if(op.operands, isVariable);
        scaled[op.output] =
            scaled[source] && readers[source].size() == 1 && sizeOf(result.type) <= sizeOf(program.values[source].type);
    }
    return scaled;
}

/// Whether `op` can be computed inside the group, which is widened to take it.
bool admit(Group& group, const Op& op, const Shape& shape, const Expression* row) {
    if (group.members.size() >= kMostMembers) return false;
    if (takesEpilogue(op)) {
        if (group.anchor != nullptr || !group.reducedAxes.empty() || shape != group.shape) return false;
        group.anchor = &op;
        return true;
    }
    if (!op.is<Map>()) return false;
    if (!op.reduces() && shape == group.shape) return true;
    // Anything else that is broadcast would be computed again and again.
    if (row == nullptr || group.anchor != nullptr) return false;
    const bool fits = group.reducedAxes.empty() ? group.shape == row->shape || group.shape == shape
                                                : group.shape == row->shape && group.reducedAxes == row->reducedAxes;
    if (!fits) return false;
    group.shape = row->shape;
    group.reducedAxes = row->reducedAxes;
    return true;
}

/// Writes the members of a group as one operation.
class Merger {
public:
    Merger(const Program& program, const Group& group) : program_(program) {
        const Op& last = program.ops[group.members.front()];
        const Op& head = group.anchor != nullptr ? *group.anchor : last;
        merged_ = {head.primitive, head.inputs, {.shape = group.shape}, {}, last.output, head.origin};
        for (const int member : std::views::reverse(group.members)) append(program.ops[member]);
        if (merged_.expression.has(Opcode::Reduce)) {
            merged_.expression.reducedAxes = group.reducedAxes;
        }
    }

    Op take() && { return std::move(merged_); }

private:
    void append(const Op& op) {
        std::vector<int> renumbered;
        for (Instruction instruction : op.expression.code) {
            for (int& argument : instruction.arguments) argument = renumbered[argument];
            if (instruction.opcode == Opcode::Load) {
                renumbered.push_back(load(op.operands[instruction.operand], instruction));
                continue;
            }
            if (instruction.opcode == Opcode::Fetch) instruction.operand = addOperand(op.operands[instruction.operand]);
            renumbered.push_back(emit(std::move(instruction)));
        }
        computed_[op.output] = renumbered.back();
    }

    int load(ValueId value, Instruction instruction) {
        if (const auto found = computed_.find(value); found != computed_.end()) return found->second;
        const std::optional<Constant>& constant = program_.values[value].constant;
        if (constant && elementCount(constant->shape()) == 1) {
            const Word bits = visitWidest(
                instruction.type, [&]<class T>(T) { return std::bit_cast<Word>(constant->tensor().values<T>()[0]); });
            // Not shared: whether two literals are equal may depend on the input's size, and the source must not.
            return emit({.opcode = Opcode::Literal, .type = instruction.type, .literal = bits});
        }
        instruction.operand = addOperand(value);
        return computed_[value] = emit(std::move(instruction));
    }

    int addOperand(ValueId value) {
        std::vector<ValueId>& operands = merged_.operands;
        if (!std::ranges::contains(operands, value)) operands.push_back(value);
        return narrow<int>(std::ranges::find(operands, value) - operands.begin());
    }

    int emit(Instruction instruction) {
        merged_.expression.code.push_back(std::move(instruction));
        return narrow<int>(merged_.expression.code.size()) - 1;
    }

    const Program& program_;
    Op merged_;
    std::unordered_map<ValueId, int> computed_;
};

}  // namespace

void fuseMaps(Program& program) {
    const auto readers = readersOf(program);
    const auto rows = findRowValues(program);
    const auto scaledSums = findScaledSums(program, readers);
    std::vector<Group> groups;
    std::vector<std::size_t> groupOf(program.ops.size());
    for (int index = narrow<int>(program.ops.size()) - 1; index >= 0; --index) {
        const Op& op = program.ops[index];
        const std::vector<int>& users = readers[op.output];
        const bool oneGroupReads = std::ranges::all_of(users, [&](int user) {
            return user != kCaller && onlyLoads(program.ops[user], op.output) && groupOf[user] == groupOf[users[0]] &&
                   !(scaledSums[op.output] && groups[groupOf[user]].anchor != nullptr);
        });
        if (oneGroupReads && admit(groups[groupOf[users[0]]], op, program.values[op.output].shape, rows[op.output])) {
            groupOf[index] = groupOf[users[0]];
        } else {
            groupOf[index] = groups.size();
            groups.push_back({{}, op.expression.shape, op.expression.reducedAxes, op.is<Map>() ? nullptr : &op});
        }
        groups[groupOf[index]].members.push_back(index);
    }
    std::vector<Op> fused;
    for (const Group& group : std::views::reverse(groups)) fused.push_back(Merger(program, group).take());
    program.ops = std::move(fused);
    removeDeadOps(program);
}

}  // namespace cv::dnn_cuda
