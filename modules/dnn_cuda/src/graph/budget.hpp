#pragma once

#include "graph/program.hpp"

namespace cv::dnn_cuda {

/// What building one program has cost. A small file can ask for any amount, so each cost is entered before it is met,
/// and fails past its limit.
class Budget {
public:
    /// For a node that is lowered, or a value that is added.
    void spendOnOperation();

    /// For a constant that the host computes, in so many steps for each element.
    void spendOnConstant(const Shape& shape, std::int64_t stepsEach = 1);
    void spendOnFolding(const Op& op, const std::vector<Constant>& sources, const Shape& shape);

    /// While it lives, all that is built is built `steps` times.
    class Unrolling {
    public:
        Unrolling(Budget& budget, std::int64_t steps);
        Unrolling(const Unrolling&) = delete;
        Unrolling& operator=(const Unrolling&) = delete;
        ~Unrolling() { budget_.repeats_ = outer_; }

    private:
        Budget& budget_;
        std::int64_t outer_;
    };

private:
    std::int64_t operations_ = 0;
    std::int64_t folding_ = 0;
    std::int64_t repeats_ = 1;
};

}  // namespace cv::dnn_cuda
