#include "process.hpp"

#include <csignal>
#include <cstring>
#include <fstream>

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "opencv2/dnn_cuda/csl/handle.hpp"
#include "support/fail.hpp"

namespace cv::dnn_cuda::tool {
namespace {

pid_t start(Command command, const posix_spawn_file_actions_t* actions, const posix_spawnattr_t* attributes) {
    std::vector<char*> arguments;
    for (std::string& argument : command) arguments.push_back(argument.data());
    arguments.push_back(nullptr);
    static_cast<void>(std::signal(SIGCHLD, SIG_DFL));  // where it is ignored, a child leaves no status
    pid_t child = 0;
    if (const int error = posix_spawnp(&child, arguments[0], actions, attributes, arguments.data(), environ))
        fail("can't run '{}': {}", command[0], std::strerror(error));
    return child;
}

}  // namespace

int runInOurPlace(const Command& command) {
    sigset_t awaited;
    sigset_t before;
    sigemptyset(&awaited);
    for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2}) sigaddset(&awaited, signal);
    sigprocmask(SIG_BLOCK, &awaited, &before);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    const csl::Unique<posix_spawnattr_t*, posix_spawnattr_destroy> owner(&attributes);
    posix_spawnattr_setsigmask(&attributes, &before);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

    const pid_t child = start(command, nullptr, &attributes);
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        siginfo_t received{};
        // Those of the terminal come from the kernel, and have reached the child too.
        if (sigwaitinfo(&awaited, &received) > 0 && received.si_signo != SIGCHLD && received.si_code != SI_KERNEL)
            kill(child, received.si_signo);
    }
    return status;
}

std::optional<std::string> outputOf(const Command& command, std::string_view input) {
    const MemoryFile in;
    const MemoryFile out;
    std::ofstream(in.path(), std::ios::binary) << input;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    const csl::Unique<posix_spawn_file_actions_t*, posix_spawn_file_actions_destroy> owner(&actions);
    posix_spawn_file_actions_adddup2(&actions, in.descriptor(), STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, out.descriptor(), STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);

    int status = 0;
    if (waitpid(start(command, &actions, nullptr), &status, 0) < 0 || status != 0) return std::nullopt;
    std::ifstream printed(out.path(), std::ios::binary);
    return std::string(std::istreambuf_iterator<char>(printed), {});
}

MemoryFile::MemoryFile() : descriptor_(memfd_create("dnn-cuda", MFD_CLOEXEC | MFD_ALLOW_SEALING)) {
    if (descriptor_ < 0) fail("can't make a file in memory: {}", std::strerror(errno));
}

MemoryFile::~MemoryFile() { close(descriptor_); }

std::string MemoryFile::path() const { return fmt::format("/proc/{}/fd/{}", getpid(), descriptor_); }

}  // namespace cv::dnn_cuda::tool
