#pragma once

#include "plan/choice_store.hpp"
#include "plan/plan.hpp"

namespace cv::dnn_cuda {

/// Chooses a recipe for each step: the stored one, or else the fastest of a short list. Tuning runs the schedule
/// on the bindings, so its inputs must be in place.
[[nodiscard]] Recipes tunePlan(Launcher& launcher, ChoiceStore& store, const Settings& settings,
                               const Schedule& schedule, const Bindings& bindings);

}  // namespace cv::dnn_cuda
