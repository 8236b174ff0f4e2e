// Does the same without OpenCV, and catches an error that the library throws.
#include <iostream>

#include <opencv2/dnn_cuda/context.hpp>

int main(int /*argc*/, char** argv) {
    cv::dnn_cuda::Context context(cv::dnn_cuda::Engine::fromFile(argv[1]));
    const std::array<float, 4> matrix{1, 2, 3, 4};
    float determinant = 0;
    context.run({{"x", matrix.data(), {2, 2}}, {"y", &determinant, {}}});
    try {
        context.run({});
    } catch (const cv::dnn_cuda::Error&) {
        std::cout << determinant << '\n';
    }
}
