// Knows only OpenCV. It prints the determinant of a matrix, by a model that OpenCV itself rejects.
#include <iostream>

#include <opencv2/dnn.hpp>

int main(int /*argc*/, char** argv) {
    cv::dnn::Net net = cv::dnn::readNet(argv[1]);
    net.setPreferableBackend(cv::dnn::DNN_BACKEND_CUDA);
    net.setInput(cv::Matx22f(1, 2, 3, 4));
    std::cout << net.forward().at<float>(0) << '\n';
}
