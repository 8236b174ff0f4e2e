#include "plan/tuner.hpp"

#include <algorithm>
#include <chrono>
#include <list>

#include "opencv2/dnn_cuda/csl/device.hpp"
#include "plan/families.hpp"
#include "plan/output_probe.hpp"
#include "plan/product_shape.hpp"
#include "support/arithmetic.hpp"
#include "support/log.hpp"
#include "support/parallel.hpp"
#include "support/progress.hpp"

// Candidates are first timed alone, on the data that their step really gets. Where latency rules, a kernel's speed
// also depends on how it overlaps with its neighbours, so the best few are then tried within the whole graph.
namespace cv::dnn_cuda {
namespace {

struct Candidate : Recipes::Entry {
    double microseconds = 0;
};

/// The steps that share a TuningKey, and so a choice.
struct Contest {
    std::vector<std::size_t> steps;
    std::vector<Candidate> candidates;  ///< for the first of the steps; the best first, once timed
};

class Tuner {
public:
    Tuner(Launcher& launcher, ChoiceStore& store, const Settings& settings, const Schedule& schedule,
          const Bindings& bindings)
        : launcher_(launcher),
          store_(store),
          settings_(settings),
          schedule_(schedule),
          bindings_(bindings),
          recipes_{std::vector<Recipes::Entry>(schedule.steps.size())} {}

    Recipes run() && {
        for (std::size_t index = 0; index < entries_.size(); ++index) recallOrEnter(index);
        propose();
        report("compiling", [&] { compile(); });
        if (!contests_.empty()) report("timing alone", [&] { timeAlone(); });
        chooseStyle();
        if (!contests_.empty()) report("timing in place", [&] { timeInPlace(); });
        for (const auto& [key, contest] : contests_) store_.remember(key, entries_[contest.steps[0]].choice);
        return std::move(recipes_);
    }

private:
    [[nodiscard]] bool thorough() const { return settings_.tuning == Tuning::Thorough; }

    void report(std::string_view phase, const std::function<void()>& run) const {
        const auto start = std::chrono::steady_clock::now();
        run();
        const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
        if (settings_.verbose && !contests_.empty()) logLine(fmt::format("{} took {:.0f} ms", phase, time.count()));
    }

    bool adopt(std::size_t index, const Choice& choice) {
        std::optional<Recipe> recipe = toolchain_.realize(schedule_.steps[index], choice);
        if (!recipe) return false;
        entries_[index] = {choice, *std::move(recipe)};
        return true;
    }

    void adoptFirstProposal(std::size_t index) {
        adopt(index, proposeChoices(schedule_.steps[index], toolchain_.machine(), 1).at(0));
    }

    void recallOrEnter(std::size_t index) {
        const Step& step = schedule_.steps[index];
        if (settings_.tuning == Tuning::Off || !isTunable(step)) return adoptFirstProposal(index);
        const TuningKey key = TuningKey::of(step);
        const std::optional<Choice> known = store_.recall(key);
        if (!known && !store_.isClosed()) {
            contests_[key].steps.push_back(index);
        } else if (!known || !adopt(index, *known)) {
            adoptFirstProposal(index);
        }
    }

    /// Compiling is what takes the time, so the lists are as long as the cores allow.
    void propose() {
        const auto slow = std::ranges::count_if(
            contests_, [&](const auto& one) { return !schedule_.steps[one.second.steps[0]].reduces(); });
        const std::size_t affordable = (40 + 4 * availableCores()) / std::max<std::ptrdiff_t>(slow, 1);
        const std::size_t limit = thorough() ? 40 : std::clamp<std::size_t>(affordable, 2, 12);
        for (auto& [key, contest] : contests_) {
            const Step& step = schedule_.steps[contest.steps[0]];
            for (const Choice& choice : proposeChoices(step, toolchain_.machine(), limit)) enter(contest, choice);
            for (const std::size_t index : contest.steps) {
                if (!adopt(index, contest.candidates.at(0).choice)) adoptFirstProposal(index);
            }
        }
    }

    bool enter(Contest& contest, const Choice& choice) {
        std::optional<Recipe> recipe = toolchain_.realize(schedule_.steps[contest.steps[0]], choice);
        if (!recipe) return false;
        contest.candidates.push_back({{choice, *std::move(recipe)}});
        return true;
    }

    void compile() {
        std::vector<const Recipe*> recipes;
        recipes.reserve(entries_.size());
        for (const Recipes::Entry& entry : entries_) recipes.push_back(&entry.recipe);
        for (const auto& [key, contest] : contests_) {
            for (const Candidate& candidate : contest.candidates) recipes.push_back(&candidate.recipe);
        }
        // While much is compiled anyway, so that a nearby size finds all of its kernels.
        std::list<Recipe> spares;
        for (const Step& step : schedule_.steps) {
            if (!contests_.empty() && step.is<Map>() && !step.reduces())
                recipes.push_back(&spares.emplace_back(planMap(step, toolchain_.machine(), Vectors::None)));
        }
        toolchain_.kernels().prepare(recipes);
    }

    void timeAlone() {
        std::vector<Contest*> openedBy(entries_.size());
        for (auto& [key, contest] : contests_) openedBy[contest.steps[0]] = &contest;
        Progress progress("tuning layers", entries_.size());
        for (std::size_t index = 0; index < entries_.size(); ++index) {
            progress.advance();
            if (openedBy[index] != nullptr) decide(*openedBy[index]);
            const Recipe& recipe = entries_[index].recipe;
            launcher_.enqueue(recipe, bindings_.addresses(launcher_.reserveScratch(recipe.scratchBytes)));
        }
    }

    void decide(Contest& contest) {
        // A library takes tenths of a second to load in every process, so it must have something to gain, and win
        // clearly.
        constexpr double kWorthALibrary = 25;
        constexpr double kLibraryHandicap = 1.05;
        constexpr double kHopeless = 1.5;
        const Step& step = schedule_.steps[contest.steps[0]];
        std::vector<Candidate>& candidates = contest.candidates;
        const auto time = [&](Candidate& candidate) {
            candidate.microseconds = launcher_.timeAlone(step, candidate.recipe, bindings_.addresses());
            if (settings_.verbose)
                logLine(fmt::format("{}: {} takes {:.2f} us", describe(step), candidate.choice.describe(),
                                    candidate.microseconds));
        };
        std::ranges::for_each(candidates, time);
        const std::vector<double> expected = probeOutput(launcher_, step, candidates[0].recipe, bindings_);
        if (std::ranges::min_element(candidates, {}, &Candidate::microseconds)->microseconds > kWorthALibrary) {
            for (const Choice& choice : Libraries::propose(step)) {
                if (!enter(contest, choice)) break;
                if (candidates.back().recipe.scratchBytes > launcher_.scratchBytes() + csl::freeMemory() / 2) {
                    candidates.pop_back();
                    continue;
                }
                time(candidates.back());
                candidates.back().microseconds *= kLibraryHandicap;
            }
        }

        std::vector<Candidate> finalists;
        const Choice standard = candidates[0].choice;
        std::ranges::stable_sort(candidates, {}, &Candidate::microseconds);
        for (Candidate& candidate : candidates) {
            if (!finalists.empty() && candidate.microseconds > kHopeless * finalists[0].microseconds) break;
            if (finalists.size() == (thorough() ? 16U : 6U)) break;
            if (candidate.choice == standard ||
                probesAgree(step, expected, probeOutput(launcher_, step, candidate.recipe, bindings_))) {
                finalists.push_back(std::move(candidate));
            } else if (settings_.verbose) {
                logLine(fmt::format("{}: {} gives another result", describe(step), candidate.choice.describe()));
            }
        }
        candidates = std::move(finalists);
        for (const std::size_t index : contest.steps) adopt(index, candidates[0].choice);
    }

    static std::string describe(const Step& step) {
        if (!step.isProduct()) return fmt::format("'{}'", step.origin);
        const ProductShape shape(step);
        return fmt::format("'{}' ({} x {} x {} x {}, {} taps)", step.origin, shape.groups, shape.rows, shape.columns,
                           shape.depth, shape.taps());
    }

    double timeWhole(int launches) {
        Plan plan(launcher_, schedule_, recipes_);
        return timeGraph(plan.graph(bindings_), launcher_.stream(), launches);
    }

    void chooseStyle() {
        constexpr std::size_t kFewestSteps = 8;  // for a style to matter
        if (entries_.size() < kFewestSteps || settings_.tuning == Tuning::Off) return;
        Digester kinds;
        std::int64_t size = 0;
        for (const Step& step : schedule_.steps) {
            const TuningKey key = TuningKey::of(step);
            kinds.add(key.kind);
            size += key.size;
        }
        const TuningKey key{kinds.finish(), size};
        if (const std::optional<Choice> known = store_.recall(key); known && known->parameters.size() == 3) {
            const Ints& stored = known->parameters;
            style_ = {stored[0] != 0, narrow<int>(std::clamp<std::int64_t>(stored[1], 0, 100)), stored[2] != 0};
            return;
        }
        if (store_.isClosed()) return;
        double best = timeWhole(2);
        const auto consider = [&](PlanStyle style) {
            const PlanStyle before = std::exchange(style_, style);
            const double time = timeWhole(2);
            if (settings_.verbose)
                logLine(fmt::format("branches {}, {}% shared, prefetching {}: {:.1f} us against {:.1f}", style.branches,
                                    style.sharedPercent, style.prefetches, time, best));
            if (time >= best) style_ = before;
            best = std::min(best, time);
        };
        if (toolchain_.machine().architecture >= 90) consider({.prefetches = true});
        for (const int percent : {43, 100}) consider({false, percent, style_.prefetches});
        if (std::ranges::max(schedule_.lanes) > 0) consider({true, style_.sharedPercent, style_.prefetches});
        store_.remember(key, {"plan", {style_.branches ? 1 : 0, style_.sharedPercent, style_.prefetches ? 1 : 0}});
    }

    void timeInPlace() {
        using namespace std::chrono_literals;
        constexpr double kMicrosecondsPerStep = 20;  // above this, neighbours hardly overlap
        constexpr double kNoise = 0.0005;
        constexpr int kLaunches = 4;
        const auto deadline = std::chrono::steady_clock::now() + (thorough() ? 15s : 1s);
        double best = timeWhole(kLaunches);
        if (best > kMicrosecondsPerStep * static_cast<double>(entries_.size())) return;
        const double alone = best;
        std::size_t ranks = 1;
        for (const auto& [key, contest] : contests_) ranks = std::max(ranks, contest.candidates.size());
        Progress progress("tuning the whole plan", (ranks - 1) * contests_.size());
        for (std::size_t rank = 1; rank < ranks; ++rank) {
            for (const auto& [key, contest] : contests_) {
                progress.advance();
                if (rank >= contest.candidates.size() || std::chrono::steady_clock::now() > deadline) continue;
                std::vector<Recipes::Entry> before;
                for (const std::size_t index : contest.steps) {
                    before.push_back(entries_[index]);
                    adopt(index, contest.candidates[rank].choice);
                }
                if (const double time = timeWhole(kLaunches); time < best * (1 - kNoise)) {
                    best = time;
                    continue;
                }
                for (std::size_t i = 0; i < before.size(); ++i) entries_[contest.steps[i]] = std::move(before[i]);
            }
        }
        if (settings_.verbose) logLine(fmt::format("tuned alone {:.1f} us, in place {:.1f} us", alone, best));
    }

    Launcher& launcher_;
    Toolchain& toolchain_ = launcher_.toolchain();
    ChoiceStore& store_;
    const Settings& settings_;
    const Schedule& schedule_;
    const Bindings& bindings_;
    Recipes recipes_;
    std::vector<Recipes::Entry>& entries_ = recipes_.entries;
    PlanStyle& style_ = recipes_.style;
    std::map<TuningKey, Contest> contests_;
};

}  // namespace

Recipes tunePlan(Launcher& launcher, ChoiceStore& store, const Settings& settings, const Schedule& schedule,
                 const Bindings& bindings) {
    const std::size_t scratchBefore = launcher.scratchBytes();
    Recipes recipes = Tuner(launcher, store, settings, schedule, bindings).run();
    launcher.shrinkScratch(
        std::max(scratchBefore, recipes.scratchOffsets(schedule).back()));  // losers may have needed more
    return recipes;
}

}  // namespace cv::dnn_cuda
