#include <exception>
#include <iostream>

#include <CLI/CLI.hpp>

#include "commands.hpp"
#include "typed_text.hpp"

namespace {

namespace tool = cv::dnn_cuda::tool;

void addModelCommands(CLI::App& app, tool::Request& request) {
    const auto command = [&](const char* name, const char* description, void (*action)(const tool::Request&)) {
        CLI::App* added = app.add_subcommand(name, description)->callback([&request, action] { action(request); });
        added->add_option("model", request.model, "An ONNX file, or a saved engine")
            ->required()
            ->transform(tool::parsePath);
        added->add_option("--target", request.target,
                          "fp32 (the default), tf32, fp16, int8, or reference, which needs no GPU");
        added->add_option("--calibration", request.calibration, "The table from calibrate; it selects int8")
            ->transform(tool::parsePath)
            ->type_name("FILE");
        return added;
    };
    const auto addOutput = [&](CLI::App* to, const char* name, const char* type, const char* description) {
        return to->add_option(name, request.output, description)->transform(tool::parsePath)->type_name(type);
    };
    const auto addInputs = [&](CLI::App* to) {
        to->add_option("--input", request.inputs, "An input; NAME= may be left out for the first")
            ->type_name("NAME=FILE.npy");
    };
    const auto addShapes = [&](CLI::App* to, const char* type = "NAME=1x3x224x224") {
        to->add_option("--shape", request.shapes, "The shape of an input")->type_name(type);
    };

    CLI::App* run = command("run", "Run a model on .npy files", tool::run);
    addInputs(run);
    addOutput(run, "--output", "DIR", "Gets 0.npy, 1.npy, ... in the model's order")->required();

    CLI::App* bench = command("bench", "Time a model; inputs that are not given are random", tool::bench);
    addInputs(bench);
    addShapes(bench);
    bench->add_flag("--profile", request.profile, "Time each kernel too");
    bench->add_flag("--json", request.json, "Print JSON");

    CLI::App* build = command("build", "Plan a model for this GPU, and save it as an engine", tool::build);
    addOutput(build, "--output", "FILE", "The engine file")->required();
    addShapes(build, "NAME=SHAPE|NAME=MIN:OPT:MAX[:STEP]");
    build->add_option("--tuning", request.tuning, "off, normal (the default) or thorough");

    CLI::App* check =
        command("check", "Hold the GPU against the host evaluator, and name the first node that departs", tool::check);
    addInputs(check);
    addShapes(check);
    check
        ->add_option("--tolerance", request.tolerance,
                     "Of the relative error: by default 1e-4, 1e-2 in TF32 and FP16, 0.15 in INT8")
        ->check(CLI::NonNegativeNumber);

    CLI::App* inspect =
        command("inspect", "List inputs, outputs, operators and unsupported nodes; needs no GPU", tool::inspect);
    addOutput(inspect, "--picture", "FILE", "Draw the fused plan: .dot, or with Graphviz .svg, .png or .pdf");
    addInputs(inspect);
    addShapes(inspect);
}

/// Takes the program of exec, and all that follows, out of the parser's sight.
std::vector<std::string> takeCommand(std::vector<std::string>& arguments) {
    if (arguments.empty() || arguments[0] != "exec") return {};
    const auto end = std::find_if(arguments.begin() + 1, arguments.end(),
                                  [](const std::string& one) { return one == "--" || !one.starts_with('-'); });
    std::vector<std::string> command(end + (end != arguments.end() && *end == "--" ? 1 : 0), arguments.end());
    arguments.erase(end, arguments.end());
    return command;
}

void addCalibrate(CLI::App& app, tool::Request& request) {
    CLI::App* to = app.add_subcommand("calibrate", "Find a model's ranges for INT8, from a folder of images");
    to->callback([&request] { tool::calibrate(request); });
    to->add_option("model", request.model, "An ONNX file")->required()->transform(tool::parsePath);
    to->add_option("folder", request.images.folder, "JPEG, PNG and BMP files like those that it will see")
        ->required()
        ->transform(tool::parsePath);
    to->add_option("--output", request.output, "The table")->required()->transform(tool::parsePath)->type_name("FILE");
    to->add_option("--method", request.images.method, "entropy (the default) or min-max");
    to->add_option("--shape", request.shapes, "The shape of the input")->type_name("1x3x224x224");
    to->add_option("--fit", request.images.fit, "stretch (the default), crop or letterbox");
    to->add_option("--mean", request.images.mean,
                   "Is taken from pixels of 0 to 255: one number, or one for each channel");
    to->add_option("--scale", request.images.scale, "Then multiplies them; such as 1/255");
    to->add_flag("--swap-rb", request.images.swapRB, "The model takes RGB");
    to->add_flag("--channels-last", request.images.channelsLast, "The model takes (batch, height, width, channels)");
}

int parseAndRun(std::vector<std::string> arguments) {
    CLI::App app("Runs ONNX models and OpenCV's programs on an NVIDIA GPU.", "dnn-cuda");
    app.require_subcommand(1);
    app.set_version_flag("--version", VERSION);
    tool::Request request{.command = takeCommand(arguments)};
    addModelCommands(app, request);
    addCalibrate(app, request);

    CLI::App* exec = app.add_subcommand("exec", "Run a program with this backend: exec [OPTIONS] PROGRAM [ARGUMENTS]");
    exec->add_flag("--force{fp32}", request.target, "Every Net runs on CUDA; --force=fp16 for that target");
    exec->callback([&] { tool::exec(request); });
    app.add_subcommand("doctor", "Check the driver, GPU, libraries, OpenCV and cache")->callback(tool::doctor);
    app.add_subcommand("operators", "List the supported operators, in Markdown")->callback(tool::listOperators);
    for (std::string& argument : arguments) {
        // The parser would take "[1,3]" for two values.
        if (argument.starts_with("--shape=[")) argument.insert(argument.find('['), " ");
        if (argument.starts_with('[')) argument.insert(0, " ");
    }
    try {
        app.parse(std::vector<std::string>{arguments.rbegin(), arguments.rend()});
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? 0 : 1;
    }
    return 0;
}

}  // namespace

int main(int argc, char** argv) {
    try {
        return parseAndRun({argv + 1, argv + argc});
    } catch (const std::exception& error) {
        static_cast<void>(std::fflush(stdout));
        std::cerr << "dnn-cuda: " << error.what() << '\n';
        return 1;
    }
}
