#include <algorithm>
#include <array>
#include <limits>
#include <map>

#include "passes/passes.hpp"
#include "support/arithmetic.hpp"

// Steps are dealt to a few lanes. A vector clock then says, in a few numbers, everything that is known to have
// finished before a step, which is what decides whether it may take over another tensor's memory.
namespace cv::dnn_cuda {
namespace {

/// For each lane, one more than the index of its last step that has finished.
struct Clock {
    std::array<int, kMostLanes> finished{};

    void join(const Clock& other) {
        std::ranges::transform(finished, other.finished, finished.begin(), std::ranges::max);
    }
    void meet(const Clock& other) {
        std::ranges::transform(finished, other.finished, finished.begin(), std::ranges::min);
    }
    [[nodiscard]] bool covers(const Clock& other) const {
        return std::ranges::equal(finished, other.finished, std::greater_equal{});
    }
};

/// `heads` has the last step of each lane; `known` is what the new step must wait for anyway.
int chooseLane(const Clock& heads, const Clock& known, int laneCount) {
    // Best is a lane that makes it wait for nothing more, the most recently used first. Next, the one idle longest.
    return std::ranges::max(axisRange(0, laneCount), {}, [&](int lane) {
        const bool free = heads.finished[lane] <= known.finished[lane];
        return std::pair(free, free ? heads.finished[lane] : -heads.finished[lane]);
    });
}

struct Timeline {
    std::vector<Clock> before;  ///< by step
    std::vector<Clock> after;
};

Timeline orderSteps(Schedule& schedule, int laneCount) {
    schedule.dependencies.clear();
    schedule.lanes.clear();
    Timeline timeline;
    std::vector<Clock> written(schedule.buffers.size());
    Clock heads;
    for (const Step& step : schedule.steps) {
        Clock known;
        for (const Place& read : step.reads()) known.join(written[read.buffer]);
        const int lane = chooseLane(heads, known, laneCount);
        if (heads.finished[lane] > 0) known.join(timeline.after[heads.finished[lane] - 1]);

        std::vector<int>& dependencies = schedule.dependencies.emplace_back();
        for (int other = 0; other < laneCount; ++other) {
            const int last = known.finished[other];
            const auto implies = [&](int finished) {
                return finished > 0 && timeline.before[finished - 1].finished[other] >= last;
            };
            if (last > 0 && std::ranges::none_of(known.finished, implies)) dependencies.push_back(last - 1);
        }
        schedule.lanes.push_back(lane);
        timeline.before.push_back(known);
        heads.finished[lane] = known.finished[lane] = narrow<int>(timeline.before.size());
        timeline.after.push_back(known);
        written[step.output.buffer].join(known);
    }
    return timeline;
}

/// First-fit allocation, from the blocks whose earlier users have all finished.
class Arena {
public:
    [[nodiscard]] std::size_t size() const { return size_; }

    std::size_t allocate(std::size_t bytes, const Clock& known) {
        std::size_t start = size_;
        std::size_t end = size_;
        for (const auto& [offset, block] : free_) {
            if (!known.covers(block.released)) continue;
            if (offset != end) start = offset;
            end = offset + block.bytes;
            if (end - start >= bytes) break;
        }
        if (end - start < bytes && end != size_) start = size_;  // only a run at the very end can be extended
        take(start, start + bytes);
        return start;
    }

    void release(std::size_t offset, std::size_t bytes, const Clock& released) { free_[offset] = {bytes, released}; }

private:
    struct Block {
        std::size_t bytes = 0;
        Clock released;
    };

    void take(std::size_t start, std::size_t end) {
        for (auto block = free_.lower_bound(start); block != free_.end() && block->first < end;) {
            const std::size_t blockEnd = block->first + block->second.bytes;
            if (blockEnd > end) release(end, blockEnd - end, block->second.released);
            block = free_.erase(block);
        }
        size_ = std::max(size_, end);
    }

    std::map<std::size_t, Block> free_;
    std::size_t size_ = 0;
};

struct Lifetime {
    int first = -1;
    int last = -1;
    Clock beforeAnyWrite;
    Clock afterAllUses;
};

std::vector<Lifetime> lifetimesOf(const Schedule& schedule, const Timeline& timeline) {
    std::vector<Lifetime> lifetimes(schedule.buffers.size());
    for (int index = 0; index < std::ssize(schedule.steps); ++index) {
        const Step& step = schedule.steps[index];
        Lifetime& written = lifetimes[step.output.buffer];
        if (written.first < 0) written = {index, index, timeline.before[index], {}};
        written.beforeAnyWrite.meet(timeline.before[index]);
        for (const Place& place : joined(step.reads(), {step.output})) {
            lifetimes[place.buffer].last = index;
            lifetimes[place.buffer].afterAllUses.join(timeline.after[index]);
        }
    }
    return lifetimes;
}

}  // namespace

void planMemory(Schedule& schedule, Optimizations optimizations) {
    const Timeline timeline = orderSteps(schedule, optimizations.has(Optimization::Branches) ? kMostLanes : 1);
    std::vector<Lifetime> lifetimes = lifetimesOf(schedule, timeline);
    Arena arena;
    for (int index = 0; index < std::ssize(schedule.steps); ++index) {
        const Step& step = schedule.steps[index];
        Buffer& output = schedule.buffers[step.output.buffer];
        if (const Lifetime& lifetime = lifetimes[step.output.buffer]; lifetime.first == index) {
            output.arenaOffset = arena.allocate(output.bytes(), lifetime.beforeAnyWrite);
        }
        for (const Place& read : step.reads()) {
            const Buffer& buffer = schedule.buffers[read.buffer];
            Lifetime& lifetime = lifetimes[read.buffer];
            if (buffer.role != BufferRole::Temporary || lifetime.last != index ||
                !optimizations.has(Optimization::MemoryReuse))
                continue;
            arena.release(buffer.arenaOffset, buffer.bytes(), lifetime.afterAllUses);
            lifetime.last = -1;
        }
    }
    schedule.arenaBytes = arena.size();
}

}  // namespace cv::dnn_cuda
