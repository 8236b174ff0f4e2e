#pragma once

#include <exception>

#include <opencv2/core.hpp>

#include "support/fail.hpp"

namespace cv::dnn_cuda {

/// Runs `action`, and turns whatever it throws into the exception that OpenCV's users catch.
template <class Action>
decltype(auto) withOpenCvErrors(const Action& action) {
    try {
        return action();
    } catch (const Exception&) {
        throw;
    } catch (const std::exception& error) {
        cv::error(cv::Error::StsError, error.what(), "", "dnn_cuda", 0);
    }
}

}  // namespace cv::dnn_cuda
