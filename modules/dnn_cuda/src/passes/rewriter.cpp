#include "passes/rewriter.hpp"

#include "graph/movement.hpp"

namespace cv::dnn_cuda {

Rewriter::Rewriter(const Program& program)
    : program_(program), readers_(readersOf(program)), terms_(program.values.size()) {
    for (const ValueId input : program.inputs) {
        terms_[input] = builder_.input(program.values[input].type, program.values[input].shape);
    }
}

Program Rewriter::run(const std::function<Term(const Op&)>& rebuild) {
    for (const Op& op : program_.ops) {
        builder_.setOrigin(op.origin);
        terms_[op.output] = rebuild(op);
    }
    return builder_.finish(termsOf(program_.outputs));
}

Term Rewriter::operator[](ValueId value) {
    const std::optional<Constant>& constant = program_.values[value].constant;
    return constant ? builder_.constant(*constant) : terms_[value];
}

Terms Rewriter::termsOf(const std::vector<ValueId>& values) {
    Terms terms;
    for (const ValueId value : values) terms.push_back((*this)[value]);
    return terms;
}

Term Rewriter::copy(const Op& op) {
    const Value& output = program_.values[op.output];
    if (op.is<Reshape>()) return reshape((*this)[op.inputs[0]], output.shape);
    if (const auto* moved = op.as<Restride>()) return restride((*this)[op.inputs[0]], moved->view);
    return builder_.add(op.rebound([&](ValueId value) { return (*this)[value].id(); }, ValueId{}), output.type,
                        output.shape);
}

}  // namespace cv::dnn_cuda
