#include <csignal>

#include <sys/resource.h>
#include <sys/wait.h>

#include "commands.hpp"
#include "installation.hpp"
#include "process.hpp"
#include "support/fail.hpp"
#include "support/log.hpp"
#include "support/settings.hpp"
#include "support/text.hpp"
#include "support/use_signal.hpp"

namespace cv::dnn_cuda::tool {
namespace {

namespace fs = std::filesystem;

std::string variable(const char* name) {
    const char* value = std::getenv(name);
    return value == nullptr ? "" : value;
}

void putFirst(const char* list, const std::string& item) {
    const std::string rest = variable(list);
    setenv(list, (rest.empty() ? item : item + ':' + rest).c_str(), 1);
}

fs::path findProgram(const std::string& name) {
    if (name.contains('/')) return name;
    const std::string folders = variable("PATH");
    for (const fs::path folder : splitAt(folders, ":")) {
        if (access((folder / name).c_str(), X_OK) == 0 && !fs::is_directory(folder / name)) return folder / name;
    }
    fail("there is no program '{}' on the PATH{}", name, fs::exists(name) ? "; write ./" + name : "");
}

void preload(const fs::path& adapter) {
    if (adapter.string().find_first_of(":;") != std::string::npos)
        fail("the loader can't preload from a folder with ':' or ';' in its name, as in '{}'", adapter.string());
    if (!adapter.string().contains(' ')) return putFirst("LD_PRELOAD", adapter);
    // Spaces divide the one list, but not the other.
    putFirst("LD_LIBRARY_PATH", adapter.parent_path());
    putFirst("LD_PRELOAD", adapter.filename());
}

std::string_view adviceFor(const std::string& program, bool linksOpenCv) {
    if (fs::path(program).filename().string().starts_with("python") || program.ends_with(".py"))
        return "pip's cv2 can't be reached by preloading, so use 'python -m dnn_cuda'";
    if (!linksOpenCv) return "it links no shared OpenCV, and a static one must be built with this module";
    if (!variable("DNN_CUDA_FORCE").empty()) return "see 'dnn-cuda doctor'";
    return "if it never asks for DNN_BACKEND_CUDA, try --force, and else see 'dnn-cuda doctor'";
}

/// Ends as the program did.
[[noreturn]] void exitLike(int status) {
    if (WIFEXITED(status)) std::exit(WEXITSTATUS(status));
    const rlimit noCoreFile{};  // ours would replace the program's
    setrlimit(RLIMIT_CORE, &noCoreFile);
    sigset_t none;
    sigemptyset(&none);
    static_cast<void>(std::signal(WTERMSIG(status), SIG_DFL));
    sigprocmask(SIG_SETMASK, &none, nullptr);
    static_cast<void>(std::raise(WTERMSIG(status)));
    std::abort();
}

}  // namespace

void exec(const Request& request) {
    if (request.command.empty()) fail("exec needs a program, as in 'dnn-cuda exec ./program'");
    const std::string& program = request.command[0];
    if (!request.target.empty()) {
        Settings().select(request.target);
        setenv("DNN_CUDA_FORCE", request.target.c_str(), 1);
    }
    const std::optional<fs::path> adapter = findAdapter();
    if (!adapter) fail("exec needs the C++ library, which is not installed here; for Python, use 'python -m dnn_cuda'");
    const std::optional<std::string> its = openCvVersionOf(librariesOf(findProgram(program)));
    const std::optional<std::string> ours = openCvVersionOf(librariesOf(*adapter));
    if (its && ours && its != ours)
        fail("'{}' uses OpenCV {}, but {} was built for {}; build it with -DOpenCV_DIR set to the program's OpenCV",
             program, *its, adapter->string(), *ours);

    preload(*adapter);
    const MemoryFile useSignal;
    fcntl(useSignal.descriptor(), F_ADD_SEALS, F_SEAL_SHRINK);
    setenv(kUseSignalVariable, useSignal.path().c_str(), 1);
    const int status = runInOurPlace(request.command);
    if (fs::is_empty(useSignal.path()))
        warn(fmt::format("no Net of '{}' used the GPU: {}", program, adviceFor(program, its.has_value())));
    exitLike(status);
}

}  // namespace cv::dnn_cuda::tool
