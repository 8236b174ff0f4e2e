#include <algorithm>
#include <numeric>

#include "net/errors.hpp"
#include "net/net_state.hpp"
#include "net/stock.hpp"

using cv::dnn_cuda::callStock;
using cv::dnn_cuda::overload;

namespace cv::dnn {
namespace {

/// Nothing if the last forward was OpenCV's.
std::optional<std::vector<double>> layerTicksOf(const Net& net) {
    return dnn_cuda::withOpenCvErrors([&] {
        auto* state = dnn_cuda::NetState::find(net);
        return state != nullptr ? state->layerTicks(net) : std::nullopt;
    });
}

}  // namespace

CV__DNN_INLINE_NS_BEGIN

int64 Net::getPerfProfile(std::vector<double>& timings) {
    auto ticks = layerTicksOf(*this);
    if (!ticks) return callStock<overload<int64(std::vector<double>&)>(&Net::getPerfProfile)>(*this, timings);
    timings = *std::move(ticks);
    return static_cast<int64>(std::reduce(timings.begin(), timings.end()));
}

#if CV_VERSION_MAJOR >= 5
void Net::getPerfProfile(std::vector<std::string>& names, std::vector<std::string>& timems,
                         std::vector<std::string>& counts) const {
    using Column = std::vector<std::string>;
    const auto ticks = getProfilingMode() == DNN_PROFILE_NONE ? std::nullopt : layerTicksOf(*this);
    if (!ticks)
        return callStock<overload<void(Column&, Column&, Column&) const>(&Net::getPerfProfile)>(*this, names, timems,
                                                                                                counts);

    using Total = std::pair<double, int>;
    std::map<std::string, Total> totals;
    const std::vector<dnn_cuda::TypedLayer> layers = dnn_cuda::layersOf(*this);
    for (std::size_t i = 0; i < layers.size(); ++i) {
        if ((*ticks)[i] == 0) continue;
        const auto& [type, instance] = layers[i];
        auto& [milliseconds, count] =
            totals[getProfilingMode() == DNN_PROFILE_SUMMARY ? type : instance->name + " (" + type + ")"];
        milliseconds += 1000 * (*ticks)[i] / getTickFrequency();
        ++count;
    }
    std::vector<std::pair<std::string, Total>> rows(totals.begin(), totals.end());
    std::ranges::sort(rows, std::greater(), [](const auto& row) { return row.second; });
    names = timems = counts = Column();
    for (const auto& [name, total] : rows) {
        names.push_back(name);
        timems.push_back(format("%.3f", total.first));
        counts.push_back(std::to_string(total.second));
    }
}
#endif

CV__DNN_INLINE_NS_END
}  // namespace cv::dnn
