#include "support/random_program.hpp"

#include <algorithm>

#include "passes/passes.hpp"
#include "runtime/backend.hpp"
#include "support/checks.hpp"

namespace cv::dnn_cuda::test {
namespace {

constexpr unsigned kSeeds = 600;

/// The steps in another order that their dependencies allow, with the latest ready step first.
Schedule reordered(Schedule schedule) {
    std::vector<Step> steps;
    std::vector<bool> done(schedule.steps.size());
    while (steps.size() < done.size()) {
        std::size_t next = done.size() - 1;
        while (done[next] ||
               !std::ranges::all_of(schedule.dependencies[next], [&](int earlier) { return done[earlier]; }))
            --next;
        done[next] = true;
        steps.push_back(schedule.steps[next]);
    }
    schedule.steps = std::move(steps);
    return schedule;
}

void expectSameResults(Precision precision, const std::function<Optimizations(unsigned seed)>& optimizations) {
    const auto backend = makeReferenceBackend();
    for (unsigned seed = 0; seed < kSeeds; ++seed) {
        const RandomProgram random(seed);
        WeightFacts facts;
        const Schedule schedule = optimize(random.program, precision, optimizations(seed), facts);
        const auto results = backend->makeQueue()->run({backend->load(reordered(schedule)), random.inputs}, {});
        ASSERT_TRUE(isClose(results, random.evaluatePlainly(), precision == Precision::Fp16 ? kFp16 : kFp32))
            << "seed " << seed;
    }
}

TEST(RandomPrograms, KeepTheirResultsWhenOptimised) {
    expectSameResults(Precision::Fp32, [](unsigned) { return Optimizations::all(); });
}

TEST(RandomPrograms, KeepTheirResultsInFp16) {
    expectSameResults(Precision::Fp16, [](unsigned) { return Optimizations::all(); });
}

TEST(RandomPrograms, KeepTheirResultsWithAnyOptimisationOff) {
    constexpr unsigned kPasses = static_cast<unsigned>(Optimization::Branches) + 1;
    expectSameResults(Precision::Fp32, [](unsigned seed) {
        return Optimizations::all().without(static_cast<Optimization>(seed % kPasses));
    });
}

}  // namespace
}  // namespace cv::dnn_cuda::test
