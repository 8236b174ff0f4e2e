#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <random>
#include <string>

#include <gtest/gtest.h>

#include "graph/tensor.hpp"

namespace cv::dnn_cuda::test {

/// Floats are normal with the given deviation; integers are small, and bools even.
Tensor randomTensor(std::mt19937& random, DataType type, const Shape& shape, double deviation = 1);

inline Tensor floats(Shape shape, const std::vector<double>& values) {
    return Tensor::of(DataType::Float, std::move(shape), values);
}

/// Limits on the absolute error, for values near 1. They grow with the values beyond that.
struct Tolerance {
    double mean;
    double largest;
};
inline constexpr Tolerance kExact{0, 0};
inline constexpr Tolerance kFp32{1e-5, 1e-4};
inline constexpr Tolerance kFp16{4e-3, 2e-2};

/// Types and shapes must be equal, and so must integers, infinities and NaN.
testing::AssertionResult isClose(const Tensor& actual, const Tensor& expected, Tolerance tolerance);
testing::AssertionResult isClose(const std::vector<Tensor>& actual, const std::vector<Tensor>& expected,
                                 Tolerance tolerance);

/// Whether `action` throws an exception whose message has all of the parts.
testing::AssertionResult failsWith(const std::function<void()>& action, const std::vector<std::string>& parts);

class TemporaryFolder {
public:
    TemporaryFolder();
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;
    ~TemporaryFolder();

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }
    /// Returns the file's path.
    [[nodiscard]] std::string write(const std::string& name, std::string_view bytes) const;

private:
    std::filesystem::path path_;
};

/// Sets an environment variable for a scope.
class ScopedVariable {
public:
    ScopedVariable(const char* name, const char* value);
    ScopedVariable(const ScopedVariable&) = delete;
    ScopedVariable& operator=(const ScopedVariable&) = delete;
    ~ScopedVariable();

private:
    const char* name_;
    std::optional<std::string> previous_;
};

}  // namespace cv::dnn_cuda::test
