// Plans for a GPU that is not there.
#pragma once

#include <set>
#include <string>

#include "plan/families.hpp"

namespace cv::dnn_cuda::test {

Machine machineOf(int architecture);

/// Of each step's first choices.
std::set<std::string> sourcesOf(const Schedule& schedule, const Machine& machine, std::size_t choices);

void expectKernelsCompile(const std::vector<Schedule>& schedules, int architecture);

}  // namespace cv::dnn_cuda::test
