#include "support/kernel_sources.hpp"

#include <numeric>

#include <gtest/gtest.h>

#include "plan/kernel_headers.hpp"
#include "plan/launcher.hpp"

namespace cv::dnn_cuda::test {

Machine machineOf(int architecture) {
    return {{"", architecture, 132, std::size_t{architecture < 80 ? 64U : architecture == 90 ? 227U : 99U} << 10}};
}

std::set<std::string> sourcesOf(const Schedule& schedule, const Machine& machine, std::size_t choices) {
    std::set<std::string> sources;
    for (const Step& step : schedule.steps) {
        for (const Choice& choice : proposeChoices(step, machine, choices)) {
            const Recipe recipe = realizeChoice(step, choice, machine).value();
            for (const Launch& launch : recipe.launches) sources.insert(std::get<KernelLaunch>(launch).source.text);
        }
    }
    return sources;
}

void expectKernelsCompile(const std::vector<Schedule>& schedules, int architecture) {
    const csl::Compiler compiler(architecture, architecture, kernelHeaders(),
                                 cacheFor(Settings::fromEnvironment(), "kernels"));
    std::set<std::string> sources;
    for (const Schedule& schedule : schedules) sources.merge(sourcesOf(schedule, machineOf(architecture), 1));
    // Starting NVRTC takes longer than a small kernel.
    EXPECT_TRUE(
        compiler.compile(std::accumulate(sources.begin(), sources.end(), std::string())).starts_with("\177ELF"));
}

}  // namespace cv::dnn_cuda::test
