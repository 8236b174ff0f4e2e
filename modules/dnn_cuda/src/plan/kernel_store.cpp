#include "plan/kernel_store.hpp"

#include <algorithm>

#include "support/arithmetic.hpp"
#include "support/parallel.hpp"

namespace cv::dnn_cuda {
namespace {

using Sources = std::vector<const KernelSource*>;

/// By the text of each program, the kernels that are wanted of it.
using Programs = std::map<std::string, Sources>;

/// Deals the kernels out in turn, so that the slow ones of one layer go to different cores.
Programs combine(const Sources& sources) {
    constexpr std::size_t kMostTogether = 6;
    const std::size_t count = roundUp(ceilDiv(sources.size(), kMostTogether), availableCores());
    std::map<std::pair<std::string_view, std::size_t>, Sources> hands;
    for (std::size_t i = 0; i < sources.size(); ++i) hands[{sources[i]->settings, i % count}].push_back(sources[i]);
    Programs programs;
    for (auto& [key, hand] : hands) {
        std::string text(key.first);
        for (const KernelSource* source : hand) text += source->text;
        programs.emplace(std::move(text), std::move(hand));
    }
    return programs;
}

}  // namespace

void KernelStore::prepare(const std::vector<const Recipe*>& recipes) {
    Sources missing;
    for (const Recipe* recipe : recipes) {
        for (const Launch& launch : recipe->launches) {
            const auto* kernel = std::get_if<KernelLaunch>(&launch);
            if (kernel == nullptr || kernels_.contains(kernel->source.name)) continue;
            if (std::ranges::count(missing, kernel->source.name, &KernelSource::name) == 0)
                missing.push_back(&kernel->source);
        }
    }
    load(missing);
}

csl::KernelView KernelStore::get(const KernelSource& source) {
    if (!kernels_.contains(source.name)) load({&source});
    return kernels_.at(source.name);
}

void KernelStore::load(const Sources& sources) {
    const auto keyOf = [&](const KernelSource* source) { return fingerprint() + source->name; };
    Programs programs;
    Sources unknown;
    for (const KernelSource* source : sources) {
        const std::optional<std::string> program = programs_.load(keyOf(source));
        (program ? programs[*program] : unknown).push_back(source);
    }
    for (auto& [text, wanted] : combine(unknown)) {
        for (const KernelSource* source : wanted) programs_.store(keyOf(source), text);
        programs[text] = std::move(wanted);
    }

    std::vector<const std::string*> unloaded;
    for (const auto& [text, wanted] : programs) {
        if (!modules_.contains(digestOf(text))) unloaded.push_back(&text);
    }
    std::vector<std::string> images(unloaded.size());
    parallelFor(images.size(), [&](std::size_t i) { images[i] = compiler_.compile(*unloaded[i]); });
    for (std::size_t i = 0; i < images.size(); ++i) modules_.try_emplace(digestOf(*unloaded[i]), std::move(images[i]));
    for (const auto& [text, wanted] : programs) {
        const csl::Module& module = modules_.at(digestOf(text));
        for (const KernelSource* source : wanted) kernels_.emplace(source->name, module.kernel(source->name.c_str()));
    }
}

}  // namespace cv::dnn_cuda
