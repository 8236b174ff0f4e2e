#pragma once

#include <opencv2/dnn_cuda.hpp>

#include "net/net_fixture.hpp"
#include "support/engines.hpp"

namespace cv::dnn_cuda::test {

inline dnn::Net onCuda(const TestModel& model, int target = dnn::DNN_TARGET_CUDA_FP16) {
    dnn::Net net = read(model);
    setOptions(net, {.strict = true});
    net.setPreferableBackend(dnn::DNN_BACKEND_CUDA);
    net.setPreferableTarget(target);
    return net;
}

/// It has segments, a Loop and a sort, and so allocates in each forward.
struct Eventful : TestModel {
    Eventful() {
        const Name x = conv(input({1, 3, 16, 16}), {8, 3, 3, 3});
        TestModel body(17, "body_");
        body.input(Shape{}, DataType::Int64);
        const Name goesOn = body.input(Shape{}, DataType::Bool);
        body.output(body.node("Identity", {goesOn}), DataType::Bool).output(body.node("Tanh", {body.input({1})}));
        const Name looped = node("Loop", {scalar(3, DataType::Int64), "", x}, {{"body", body.graph()}});
        output(nodes("TopK", {node("Flatten", {looped}), ints({5})}, {}, 2)[0]);
    }
};

}  // namespace cv::dnn_cuda::test
