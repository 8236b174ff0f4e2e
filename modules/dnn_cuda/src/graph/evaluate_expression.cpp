#include "graph/evaluate_expression.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "graph/index_space.hpp"

namespace cv::dnn_cuda {
namespace {

using kernels::convert;
using Register = std::array<Word, BlockWalker::kBlock>;

template <class T>
Word toWord(T value) {
    if constexpr (std::is_integral_v<T>) {
        return static_cast<Word>(value);
    } else {
        return std::bit_cast<Word>(convert<double>(value));
    }
}

template <class T, Domain Types, int Arity, class Function>
void applyToLanes(const Function& function, const Register& a, const Register& b, std::span<Word> out) {
    if constexpr (Types == Domain::Any || (Types == Domain::Floats) == std::is_floating_point_v<T>) {
        for (std::size_t i = 0; i < out.size(); ++i) {
            if constexpr (Arity == 1) {
                out[i] = toWord(function(std::bit_cast<T>(a[i])));
            } else {
                out[i] = toWord(function(std::bit_cast<T>(a[i]), std::bit_cast<T>(b[i])));
            }
        }
    }
}

template <class T>
void applyFunction(Opcode opcode, const Register& a, const Register& b, std::span<Word> out) {
    switch (opcode) {
#define DNN_CUDA_CASE(opcode, function, arity, domain)                                                                 \
    case Opcode::opcode:                                                                                               \
        return applyToLanes<T, Domain::domain, arity>([](auto... x) { return kernels::scalar::function(x...); }, a, b, \
                                                      out);
        DNN_CUDA_SCALAR_FUNCTIONS(DNN_CUDA_CASE)
#undef DNN_CUDA_CASE
        default: return;
    }
}

/// Converts lanes that hold the widest form of `from` to values of `to`. With equal types it wraps and rounds.
void convertLanes(DataType from, DataType to, std::span<Word> lanes) {
    visitWidest(from, [&]<class From>(From) {
        visitType(to, [&]<class To>(To) {
            for (Word& lane : lanes) lane = toWord(convert<To>(std::bit_cast<From>(lane)));
        });
    });
}

void reinterpretLanes(DataType from, DataType to, std::span<Word> lanes) {
    for (Word& lane : lanes) {
        if (from == DataType::Float)
            lane = std::bit_cast<std::uint32_t>(static_cast<float>(std::bit_cast<double>(lane)));
        if (to == DataType::Float) lane = toWord(std::bit_cast<float>(static_cast<std::uint32_t>(lane)));
    }
    convertLanes(to, to, lanes);
}

/// Runs an expression on a block of positions at a time, with each instruction's values in a register.
class Interpreter {
public:
    /// `tensors` are the operands, the primitive's result and the output.
    Interpreter(const Expression& expression, std::vector<Tensor> tensors)
        : expression_(expression), code_(expression.code), tensors_(std::move(tensors)), registers_(code_.size()) {
        for (int i = 0; i < std::ssize(code_); ++i) {
            if (code_[i].opcode == Opcode::Literal) registers_[i].fill(code_[i].literal);
            if (code_[i].opcode == Opcode::Reduce)
                reductions_.emplace_back(i, expression.dependenciesOf(code_[i].arguments[0]));
        }
        stored_ = expression.dependenciesOf(static_cast<int>(code_.size()) - 1);
    }

    void run() {
        const int rank = rankOf(expression_.shape);
        IndexSpace space{expression_.shape, {}};
        Ints origins;
        for (const Tensor& tensor : tensors_) {
            space.strides.push_back(tensor.storage ? tensor.layout.broadcastStrides(rank) : Ints(rank));
            origins.push_back(tensor.layout.offset);
        }
        if (reductions_.empty()) {
            BlockWalker all(space);
            runRow(all, origins);
            return;
        }
        BlockWalker rows(space.select(otherAxes(expression_.reducedAxes, rank)));
        BlockWalker row(space.select(expression_.reducedAxes));
        rows.restart(origins);
        while (const std::size_t count = rows.next()) {
            for (std::size_t i = 0; i < count; ++i) {
                for (std::size_t t = 0; t < origins.size(); ++t) origins[t] = rows.offsets(t)[i];
                runRow(row, origins);
            }
        }
    }

private:
    void runRow(BlockWalker& row, const Ints& origins) {
        for (const auto& [index, dependencies] : reductions_) {
            row.restart(origins);
            reduce(index, dependencies, row);
        }
        row.restart(origins);
        while (const std::size_t count = row.next()) {
            for (const int index : stored_) execute(index, row, count);
            visitWidest(code_.back().type, [&]<class T>(T) {
                const auto values = std::bit_cast<std::array<T, BlockWalker::kBlock>>(registers_.back());
                tensors_.back().write(row.offsets(tensors_.size() - 1), values.data());
            });
        }
    }

    void reduce(int index, const std::vector<int>& dependencies, BlockWalker& row) {
        const Instruction& instruction = code_[index];
        Word total = identityOf(instruction.combiner, instruction.type);
        while (const std::size_t count = row.next()) {
            for (const int dependency : dependencies) execute(dependency, row, count);
            visitWidest(instruction.type, [&]<class T>(T) {
                for (const Word lane : std::span(registers_[instruction.arguments[0]]).first(count)) {
                    total = toWord(combine(instruction.combiner, std::bit_cast<T>(total), std::bit_cast<T>(lane)));
                }
            });
        }
        convertLanes(instruction.type, instruction.type, {&total, 1});
        registers_[index].fill(total);
    }

    void execute(int index, const BlockWalker& walker, std::size_t count) {
        const Instruction& instruction = code_[index];
        const std::vector<int>& arguments = instruction.arguments;
        const std::span<Word> out(registers_[index].data(), count);
        switch (instruction.opcode) {
            case Opcode::Literal: return;
            case Opcode::Result: load(tensors_.size() - 2, instruction, walker, out); break;
            case Opcode::Load:
            case Opcode::Fetch: return load(instruction.operand, instruction, walker, out);
            case Opcode::Convert:
            case Opcode::BitCast:
                std::copy_n(registers_[arguments[0]].begin(), count, out.begin());
                return (instruction.opcode == Opcode::Convert ? convertLanes : reinterpretLanes)(
                    code_[arguments[0]].type, instruction.type, out);
            case Opcode::Select:
                for (std::size_t i = 0; i < count; ++i) {
                    out[i] = registers_[arguments[registers_[arguments[0]][i] != 0 ? 1 : 2]][i];
                }
                return;
            default:
                visitWidest(code_[arguments[0]].type, [&]<class T>(T) {
                    applyFunction<T>(instruction.opcode, registers_[arguments[0]], registers_[arguments.back()], out);
                });
        }
        convertLanes(instruction.type, instruction.type, out);
    }

    void load(std::size_t slot, const Instruction& instruction, const BlockWalker& walker, std::span<Word> out) {
        const Tensor& tensor = tensors_[slot];
        std::array<std::int64_t, BlockWalker::kBlock> offsets;
        std::ranges::copy(walker.offsets(slot), offsets.begin());
        std::size_t axis = expression_.shape.size();
        for (const int argument : instruction.arguments) {
            for (std::size_t i = 0; i < out.size(); ++i) {
                const auto index = static_cast<std::int64_t>(registers_[argument][i]);
                offsets[i] +=
                    std::clamp<std::int64_t>(index, 0, tensor.shape()[axis] - 1) * tensor.layout.strides[axis];
            }
            ++axis;
        }
        visitWidest(instruction.type, [&]<class T>(T) {
            std::array<T, BlockWalker::kBlock> values;
            tensor.read(std::span(offsets).first(out.size()), values.data());
            std::transform(values.begin(), values.begin() + out.size(), out.begin(), toWord<T>);
        });
    }

    const Expression& expression_;
    const std::vector<Instruction>& code_;
    std::vector<Tensor> tensors_;
    std::vector<Register> registers_;
    std::vector<std::pair<int, std::vector<int>>> reductions_;
    std::vector<int> stored_;
};

}  // namespace

void evaluateExpression(const Expression& expression, const Tensor& result, const std::vector<Tensor>& operands,
                        const Tensor& output) {
    Interpreter(expression, joined(operands, {result, output})).run();
}

}  // namespace cv::dnn_cuda
