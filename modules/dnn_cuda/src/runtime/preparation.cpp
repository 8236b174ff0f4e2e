#include "runtime/preparation.hpp"

#include <algorithm>
#include <set>

#include "support/arithmetic.hpp"
#include "support/bytes.hpp"

namespace cv::dnn_cuda {
namespace {

class Preparer {
public:
    Preparer(CompiledModel& model, Backend& backend, const Profile& profile, const Rehearsal& rehearsal)
        : model_(model), backend_(backend), profile_(profile), rehearsal_(rehearsal), queue_(backend.makeQueue()) {}

    Preparation run() && {
        for (const Tensor& value : rehearsal_.values) result_.inputBytes.push_back(value.bytes().size());
        const InputShapes opt = profile_.at(&ShapeRange::opt);
        require(opt, "opt");
        if (rehearsal_.alsoFromHostAtOpt && !result_.dependsOnData)
            rehearse(opt, std::vector(opt.size(), Residence::Host));
        require(profile_.at(&ShapeRange::max), "max");
        require(profile_.at(&ShapeRange::min), "min");
        if (const auto all = profile_.list()) {
            for (const InputShapes& shapes : *all) attempt(shapes);
        } else {
            sample();
        }
        return std::move(result_);
    }

private:
    void require(const InputShapes& shapes, std::string_view corner) {
        if (!tried_.insert(shapes).second) return;
        withContext([&] { return fmt::format("at the profile's {} shapes", corner); },
                    [&] { rehearse(shapes, rehearsal_.residences); });
    }

    /// Shapes that the model can't compute are simply not supported.
    bool attempt(const InputShapes& shapes) {
        if (!tried_.insert(shapes).second) return false;
        try {
            rehearse(shapes, rehearsal_.residences);
        } catch (const Error&) {
            return false;
        }
        return true;
    }

    void sample() {
        constexpr int kMostDraws = 1000;
        constexpr int kEnoughWithoutNews = 24;
        const std::size_t weightsBefore = backend_.report().weightBytes;
        std::minstd_rand random;
        std::size_t planned = 0;
        for (int draws = 0, quiet = 0;
             draws < kMostDraws && planned < Profile::kMostListed && quiet < kEnoughWithoutNews; ++draws) {
            const std::size_t kernels = backend_.kernelCount();
            if (!attempt(profile_.draw(random))) continue;
            ++planned;
            quiet = backend_.kernelCount() == kernels ? quiet + 1 : 0;
        }
        // Tensors pack differently at each size, so a smaller shape can need a little more than the largest.
        result_.footprint.arena += result_.footprint.arena / 4;
        result_.spareWeightBytes =
            (backend_.report().weightBytes - weightsBefore) / std::max<std::size_t>(planned, 1) * Profile::kMostListed;
    }

    void rehearse(const InputShapes& shapes, const std::vector<Residence>& residences) {
        if (isEndless_) return;
        const std::vector<TensorId>& ids = model_.model().graph.inputs;
        const auto given = [&](TensorId id) {
            const auto i = narrow<int>(std::ranges::find(ids, id) - ids.begin());
            const Tensor value = rehearsal_.values[i].withLayout(Layout::contiguous(shapes[i]));
            return residences[i] == Residence::Host ? queue_->stage(i, value, 0) : queue_->toDevice(i, value, 0);
        };
        Run run{*queue_, std::ranges::contains(residences, Residence::Host)};
        try {
            note(model_.run(rehearsal_.request, given, run, {Residence::Device}));
        } catch (const Error&) {
            isEndless_ = run.wasStopped;
            if (!run.hasReadBack) throw;
        }
        result_.dependsOnData = result_.dependsOnData || run.hasReadBack;
        const bool isFirst = result_.kernels.empty();
        for (const Job& job : run.jobs) {
            result_.footprint.cover(job.executable->footprint());
            if (isFirst) result_.kernels = joined(std::move(result_.kernels), job.executable->kernels());
        }
    }

    void note(const std::vector<Tensor>& outputs) {
        std::size_t bytes = 0;
        for (std::size_t i = 0; i < outputs.size(); ++i) {
            const Shape& shape = outputs[i].shape();
            if (result_.outputs.size() == i) result_.outputs.push_back({outputs[i].type, ShapeRange::only(shape)});
            ShapeRange& range = result_.outputs[i].range;
            for (std::size_t axis = 0; axis < std::min(shape.size(), range.opt.size()); ++axis) {
                range.min[axis] = std::min(range.min[axis], shape[axis]);
                range.max[axis] = std::max(range.max[axis], shape[axis]);
            }
            bytes += outputs[i].bytes().size();
        }
        result_.outputBytes = std::max(result_.outputBytes, bytes);
    }

    CompiledModel& model_;
    Backend& backend_;
    const Profile& profile_;
    const Rehearsal& rehearsal_;
    std::unique_ptr<Queue> queue_;
    std::set<InputShapes> tried_;
    Preparation result_;
    bool isEndless_ = false;  ///< on the made-up values, so each further shape would take as long
};

}  // namespace

Tensor inventTensor(DataType type, const Shape& shape) {
    constexpr std::int64_t kPeriod = 16381;  // a prime, so that no two rows are alike
    std::minstd_rand random;
    std::vector<float> values(kPeriod, 1);
    if (isFloat(type)) std::ranges::generate(values, [&] { return std::uniform_real_distribution<float>()(random); });
    const Tensor period = Tensor::of(type, {kPeriod}, values);
    Tensor tensor = Tensor::zeros(type, shape);
    const std::span<std::byte> bytes = tensor.bytes();
    for (std::size_t first = 0; first < bytes.size(); first += period.bytes().size())
        copyBytes(&bytes[first], period.bytes().first(std::min(period.bytes().size(), bytes.size() - first)));
    return tensor;
}

Preparation prepare(CompiledModel& model, Backend& backend, const Profile& profile, const Rehearsal& rehearsal) {
    return Preparer(model, backend, profile, rehearsal).run();
}

}  // namespace cv::dnn_cuda
