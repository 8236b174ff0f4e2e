#include <exception>
#include <iostream>

#include <CLI/CLI.hpp>

#include "commands.hpp"

namespace {

namespace tool = cv::dnn_cuda::tool;

int parseAndRun(int argc, char** argv) {
    CLI::App app("Runs ONNX models on an NVIDIA GPU.", "dnn-cuda");
    app.require_subcommand(1);
    tool::Request request;
    const auto command = [&](const char* name, const char* description, void (*action)(const tool::Request&)) {
        CLI::App* added = app.add_subcommand(name, description)->callback([&request, action] { action(request); });
        added->add_option("model", request.model, "An ONNX file, or a saved engine")->required();
        return added;
    };
    const auto addInputs = [&](CLI::App* to) {
        to->add_option("--input", request.inputs, "An input; NAME= may be left out for the first")
            ->type_name("NAME=FILE.npy");
    };

    CLI::App* run = command("run", "Run a model on .npy files", tool::run);
    addInputs(run);
    run->add_option("--output", request.output, "Gets 0.npy, 1.npy, ... in the model's order")
        ->required()
        ->type_name("DIR");
    run->add_option("--target", request.target, "fp32 (the default), fp16, or reference, which needs no GPU");

    CLI::App* bench = command("bench", "Time a model; inputs that are not given are random", tool::bench);
    addInputs(bench);
    bench->add_option("--shape", request.shapes, "The shape of an input")->type_name("NAME=1x3x224x224");
    bench->add_option("--target", request.target, "fp32 (the default) or fp16");
    bench->add_flag("--profile", request.profile, "Time each kernel too");
    bench->add_flag("--json", request.json, "Print JSON");

    CLI::App* build = command("build", "Plan a model for this GPU, and save it as an engine", tool::build);
    build->add_option("--output", request.output, "The engine file")->required()->type_name("FILE");
    build->add_option("--shape", request.shapes, "The shape of an input, or its range")
        ->type_name("NAME=SHAPE|NAME=MIN:OPT:MAX[:STEP]");
    build->add_option("--target", request.target, "fp32 (the default) or fp16");
    build->add_option("--tuning", request.tuning, "off, normal (the default) or thorough");

    command("inspect", "List inputs, outputs, operators and unsupported nodes; needs no GPU", tool::inspect);
    app.add_subcommand("operators", "List the supported operators, in Markdown")->callback(tool::listOperators);
    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? 0 : 1;
    }
    return 0;
}

}  // namespace

int main(int argc, char** argv) {
    try {
        return parseAndRun(argc, argv);
    } catch (const std::exception& error) {
        std::cerr << "dnn-cuda: " << error.what() << '\n';
        return 1;
    }
}
