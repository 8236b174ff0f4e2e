#include "graph/program.hpp"

#include <ranges>

namespace cv::dnn_cuda {

std::vector<std::vector<int>> readersOf(const Program& program) {
    std::vector<std::vector<int>> readers(program.values.size());
    const auto note = [&](ValueId value, int reader) {
        if (readers[value].empty() || readers[value].back() != reader) readers[value].push_back(reader);
    };
    for (int index = 0; index < std::ssize(program.ops); ++index) {
        for (const ValueId value : program.ops[index].reads()) note(value, index);
    }
    for (const ValueId output : program.outputs) note(output, kCaller);
    return readers;
}

void removeDeadOps(Program& program) {
    std::vector<bool> live(program.values.size());
    for (const ValueId output : program.outputs) live[output] = true;
    for (const Op& op : std::views::reverse(program.ops)) {
        if (!live[op.output]) continue;
        for (const ValueId value : op.reads()) live[value] = true;
    }
    std::erase_if(program.ops, [&](const Op& op) { return !live[op.output]; });
    for (std::size_t value = 0; value < live.size(); ++value) {
        program.values[value].producer = -1;
        if (!live[value]) program.values[value].constant.reset();
    }
    for (int index = 0; index < std::ssize(program.ops); ++index) {
        program.values[program.ops[index].output].producer = index;
    }
}

}  // namespace cv::dnn_cuda
