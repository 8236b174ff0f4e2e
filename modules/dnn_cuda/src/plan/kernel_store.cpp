#include "plan/kernel_store.hpp"

#include <set>

#include "support/parallel.hpp"

namespace cv::dnn_cuda {

void KernelStore::prepare(const std::vector<const Recipe*>& recipes) {
    std::vector<const KernelSource*> missing;
    std::set<Digest> seen;
    for (const Recipe* recipe : recipes) {
        for (const Launch& launch : recipe->launches) {
            const auto* kernel = std::get_if<KernelLaunch>(&launch);
            if (kernel == nullptr) continue;
            const Digest key = digestOf(kernel->source.text);
            if (!kernels_.contains(key) && seen.insert(key).second) missing.push_back(&kernel->source);
        }
    }
    std::vector<std::string> images(missing.size());
    parallelFor(missing.size(), [&](std::size_t i) { images[i] = compiler_.compile(missing[i]->text); });
    for (std::size_t i = 0; i < missing.size(); ++i) load(*missing[i], std::move(images[i]));
}

csl::KernelView KernelStore::get(const KernelSource& source) {
    const auto found = kernels_.find(digestOf(source.text));
    return csl::KernelView(
        (found != kernels_.end() ? found->second : load(source, compiler_.compile(source.text))).get());
}

const csl::Kernel& KernelStore::load(const KernelSource& source, std::string image) {
    return kernels_.emplace(digestOf(source.text), csl::Kernel(std::move(image), source.name.c_str())).first->second;
}

}  // namespace cv::dnn_cuda
