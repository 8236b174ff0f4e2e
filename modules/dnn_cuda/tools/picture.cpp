#include "picture.hpp"

#include <array>
#include <set>

#include <fmt/ranges.h>

#include "model_inputs.hpp"
#include "process.hpp"
#include "support/replace_file.hpp"
#include "support/text.hpp"

namespace cv::dnn_cuda::tool {
namespace {

/// The host evaluator, which keeps what it is given to run.
class RecordingBackend final : public Backend {
public:
    std::shared_ptr<Executable> load(Schedule schedule) override {
        return evaluator_->load(schedules.emplace_back(std::move(schedule)));
    }
    std::unique_ptr<Queue> makeQueue() override { return evaluator_->makeQueue(); }
    [[nodiscard]] Report report() const override { return evaluator_->report(); }

    std::vector<Schedule> schedules;

private:
    std::unique_ptr<Backend> evaluator_ = makeReferenceBackend();
};

/// One for each segment.
std::vector<Schedule> schedulesOf(const Blueprint& blueprint, const Inputs& inputs) {
    RecordingBackend backend;
    CompiledModel model(blueprint.model, backend, blueprint.options);
    const Settings settings = Settings::fromEnvironment(blueprint.options);
    const dnn_cuda::Request request{settings.precision, settings.optimizations, blueprint.model->graph.outputs};
    if (!model.resultsFor(request,
                          [&](TensorId id) { return TensorType{inputs.at(id).type, inputs.at(id).shape()}; })) {
        const std::unique_ptr<Queue> queue = backend.makeQueue();
        Run run{*queue};
        model.run(request, [&](TensorId id) { return inputs.at(id); }, run);
    }
    return std::move(backend.schedules);
}

/// Within Graphviz's quotes, it is plain text.
std::string escaped(std::string_view text) {
    std::string safe;
    for (const char letter : text) {
        if (letter == '"' || letter == '\\') safe += '\\';
        safe += letter == '&' ? "&amp;" : std::string(1, letter >= 0 && letter < ' ' ? ' ' : letter);
    }
    return safe;
}

/// The primitive, and what is fused into it.
std::string workOf(const Step& step) {
    std::vector<std::string_view> parts{step.name()};
    for (const Instruction& instruction : step.expression.code) {
        const std::string_view part = instruction.opcode >= Opcode::Add      ? scalarFunction(instruction.opcode).name
                                      : instruction.opcode == Opcode::Reduce ? "reduce"
                                      : instruction.opcode == Opcode::Fetch  ? "gather"
                                      : instruction.opcode == Opcode::Select ? "select"
                                                                             : parts[0];
        if (!std::ranges::contains(parts, part)) parts.push_back(part);
    }
    return fmt::format("{}", fmt::join(parts, " + "));
}

/// Whether two places of one buffer may have an element in common. Slices along an inner axis interleave.
bool mayOverlap(const Place& a, const Place& b) {
    const auto extentBelow = [](const Layout& layout, std::int64_t period) {
        std::int64_t extent = 1;
        for (std::size_t axis = 0; axis < layout.shape.size(); ++axis) {
            const std::int64_t stride = layout.strides[axis];
            if (stride < 0) return period + 1;
            extent += (layout.shape[axis] - 1) * (stride % period);
        }
        return extent;
    };
    const auto separates = [&](std::int64_t period) {
        if (period <= 1) return false;
        const std::int64_t startA = a.layout.offset % period;
        const std::int64_t startB = b.layout.offset % period;
        const std::int64_t endA = startA + extentBelow(a.layout, period);
        const std::int64_t endB = startB + extentBelow(b.layout, period);
        return std::max(endA, endB) <= period && (endA <= startB || endB <= startA);
    };
    return !separates(std::int64_t{1} << 60) && std::ranges::none_of(a.layout.strides, separates);
}

void describe(const Schedule& schedule, const std::string& segment, std::string& text) {
    const auto add = [&](const std::string& line) { text += "  " + line + '\n'; };
    const auto edgeLabel = [](DataType type, const Shape& shape) {
        return fmt::format("label=\" {} {}\"", nameOf(type), fmt::join(shape, "x"));
    };
    std::map<BufferId, std::vector<std::pair<std::string, Place>>> writers;
    const auto connect = [&](const std::string& reader, const std::vector<Place>& reads) {
        std::set<std::string> drawn;
        for (const Place& read : reads) {
            for (const auto& [writer, written] : writers[read.buffer]) {
                if (mayOverlap(read, written) && drawn.insert(writer).second)
                    add(fmt::format("{} -> {} [{}]", writer, reader, edgeLabel(written.type, written.shape())));
            }
        }
    };
    const auto whole = [&](BufferId id) { return Place{id, schedule.buffers[id].type, schedule.buffers[id].layout}; };

    for (std::size_t i = 0; i < schedule.inputs.size(); ++i) {
        add(fmt::format("{0}in{1} [shape=ellipse fillcolor=white label=\"input {1}\"]", segment, i));
        writers[schedule.inputs[i]].emplace_back(fmt::format("{}in{}", segment, i), whole(schedule.inputs[i]));
    }
    for (std::size_t i = 0; i < schedule.steps.size(); ++i) {
        const Step& step = schedule.steps[i];
        const std::string name = fmt::format("{}step{}", segment, i);
        add(fmt::format(R"({} [fillcolor={} label="{}\n{}"])", name,
                        step.isProduct() || step.is<Attention>() ? "lightblue" : "lightyellow", escaped(step.origin),
                        workOf(step)));
        connect(name, step.reads());
        writers[step.output.buffer].emplace_back(name, step.output);
    }
    for (std::size_t i = 0; i < schedule.outputs.size(); ++i) {
        add(fmt::format("{0}out{1} [shape=ellipse fillcolor=white label=\"output {1}\"]", segment, i));
        connect(fmt::format("{}out{}", segment, i), {whole(schedule.outputs[i])});
    }
}

}  // namespace

void drawPlan(const Request& request) {
    using namespace std::string_view_literals;
    constexpr std::array kEndings{".dot"sv, ".gv"sv, ".svg"sv, ".png"sv, ".pdf"sv};
    const std::size_t ending =
        parseChoice("the picture's ending", std::filesystem::path(request.output).extension().string(), kEndings);
    const Blueprint blueprint = openAtOptShapes(request);
    Inputs inputs = readInputs(*blueprint.model, request);
    inventInputs(*blueprint.model, request, inputs);
    const std::vector<Schedule> schedules = schedulesOf(blueprint, inputs);

    std::string text =
        "digraph plan {\n  node [shape=box style=filled fontname=sans fontsize=11]\n  edge [fontname=sans "
        "fontsize=9]\n";
    std::size_t steps = 0;
    for (std::size_t i = 0; i < schedules.size(); ++i) {
        if (schedules.size() > 1) text += fmt::format("  subgraph cluster{0} {{ label=\"segment {0}\"\n", i);
        describe(schedules[i], fmt::format("s{}", i), text);
        if (schedules.size() > 1) text += "  }\n";
        steps += schedules[i].steps.size();
    }
    text += "}\n";
    if (ending >= 2) {
        const auto drawn =
            withContext([] { return "without Graphviz, the picture can only be a .dot file"; },
                        [&] { return outputOf({"dot", fmt::format("-T{}", kEndings[ending].substr(1))}, text); });
        if (!drawn) fail("Graphviz can't draw this plan; ask for a .dot file");
        text = *drawn;
    }
    replaceFile(request.output, {text}, Keeping::Document);
    fmt::print("{}: {} nodes run as {} steps\n", request.output, blueprint.model->graph.nodes.size(), steps);
}

}  // namespace cv::dnn_cuda::tool
