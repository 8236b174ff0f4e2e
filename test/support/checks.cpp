#include "support/checks.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>

namespace cv::dnn_cuda::test {

Tensor randomTensor(std::mt19937& random, DataType type, const Shape& shape, double deviation) {
    std::vector<double> values(elementCount(shape));
    std::normal_distribution<double> normal(0, deviation);
    std::uniform_int_distribution<int> integer(isSignedInteger(type) ? -9 : 0, type == DataType::Bool ? 1 : 9);
    std::ranges::generate(values, [&] { return isFloat(type) ? normal(random) : integer(random); });
    return Tensor::of(type, shape, values);
}

testing::AssertionResult isClose(const Tensor& actual, const Tensor& expected, Tolerance tolerance) {
    if (actual.type != expected.type || actual.shape() != expected.shape()) {
        return testing::AssertionFailure() << "got " << nameOf(actual.type) << toString(actual.shape()) << ", expected "
                                           << nameOf(expected.type) << toString(expected.shape());
    }
    if (!isFloat(expected.type)) tolerance = kExact;
    const std::vector<double> got = actual.values<double>();
    const std::vector<double> wanted = expected.values<double>();
    double total = 0;
    for (std::size_t i = 0; i < got.size(); ++i) {
        if (got[i] == wanted[i] || (std::isnan(got[i]) && std::isnan(wanted[i]))) continue;
        const double error = std::abs(got[i] - wanted[i]) / std::max(std::abs(wanted[i]), 1.0);
        if (!(error <= tolerance.largest)) {
            return testing::AssertionFailure() << "element " << i << " of " << toString(actual.shape()) << " is "
                                               << got[i] << ", expected " << wanted[i];
        }
        total += error;
    }
    if (total <= tolerance.mean * static_cast<double>(got.size())) return testing::AssertionSuccess();
    return testing::AssertionFailure() << "the mean error is " << total / static_cast<double>(got.size());
}

testing::AssertionResult isClose(const std::vector<Tensor>& actual, const std::vector<Tensor>& expected,
                                 Tolerance tolerance) {
    if (actual.size() != expected.size())
        return testing::AssertionFailure() << actual.size() << " tensors, expected " << expected.size();
    for (std::size_t i = 0; i < actual.size(); ++i) {
        if (auto result = isClose(actual[i], expected[i], tolerance); !result) return result << " (output " << i << ")";
    }
    return testing::AssertionSuccess();
}

testing::AssertionResult failsWith(const std::function<void()>& action, const std::vector<std::string>& parts) {
    try {
        action();
    } catch (const std::exception& error) {
        const std::string message = error.what();
        for (const std::string& part : parts) {
            if (!message.contains(part)) return testing::AssertionFailure() << "no '" << part << "' in: " << message;
        }
        return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "nothing was thrown";
}

TemporaryFolder::TemporaryFolder() {
    std::string pattern = (std::filesystem::temp_directory_path() / "dnn_cuda é XXXXXX").string();
    if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("can't make " + pattern);
    path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

std::string TemporaryFolder::write(const std::string& name, std::string_view bytes) const {
    std::filesystem::create_directories((path_ / name).parent_path());
    std::ofstream(path_ / name, std::ios::binary) << bytes;
    return path_ / name;
}

ScopedVariable::ScopedVariable(const char* name, const char* value) : name_(name) {
    if (const char* previous = std::getenv(name)) previous_ = previous;
    setenv(name, value, 1);
}

ScopedVariable::~ScopedVariable() {
    if (previous_) {
        setenv(name_, previous_->c_str(), 1);
    } else {
        unsetenv(name_);
    }
}

}  // namespace cv::dnn_cuda::test
