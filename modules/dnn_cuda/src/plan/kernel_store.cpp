#include "plan/kernel_store.hpp"

#include <algorithm>

#include "support/arithmetic.hpp"
#include "support/parallel.hpp"
#include "support/progress.hpp"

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
            if (kernel == nullptr || find(kernel->source.name)) continue;
            if (!std::ranges::contains(missing, kernel->source.name, &KernelSource::name))
                missing.push_back(&kernel->source);
        }
    }
    load(missing);
}

std::optional<csl::KernelView> KernelStore::find(const std::string& name) const {
    const std::scoped_lock lock(mutex_);
    const auto found = kernels_.find(name);
    return found == kernels_.end() ? std::nullopt : std::optional(found->second);
}

csl::KernelView KernelStore::get(const KernelSource& source) {
    if (const auto known = find(source.name)) return *known;
    load({&source});
    return find(source.name).value();
}

std::size_t KernelStore::count() const {
    const std::scoped_lock lock(mutex_);
    return kernels_.size();
}

std::vector<SavedTuning::Image> KernelStore::images() const {
    const std::scoped_lock lock(loading_);
    std::vector<SavedTuning::Image> images;
    images.reserve(compiled_.size());
    for (const auto& [digest, program] : compiled_)
        images.push_back({program.module ? program.module->image() : program.image.code, program.image.kernels});
    return images;
}

void KernelStore::restore(const std::vector<SavedTuning::Image>& images) {
    for (const SavedTuning::Image& image : images) {
        Program& program = compiled_[digestOf(image.code)] = {image};
        for (const std::string& name : image.kernels) programOf_[name] = &program;
    }
}

void KernelStore::load(const Sources& sources) {
    const std::scoped_lock loading(loading_);
    Sources unknown = sources;
    std::erase_if(unknown, [&](const KernelSource* source) { return programOf_.contains(source->name); });
    compile(unknown);
    for (const KernelSource* source : sources) {
        Program& program = *programOf_.at(source->name);
        if (!program.module) program.module.emplace(program.image.code);
        program.image.code = {};
        const csl::KernelView kernel = program.module->kernel(source->name.c_str());
        const std::scoped_lock lock(mutex_);
        kernels_.emplace(source->name, kernel);
    }
}

void KernelStore::compile(const Sources& sources) {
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

    std::vector<const std::string*> fresh;
    for (const auto& [text, wanted] : programs) {
        if (!compiled_.contains(digestOf(text))) fresh.push_back(&text);
    }
    std::vector<std::string> images(fresh.size());
    Progress progress("compiling kernels", images.size());
    parallelFor(images.size(), [&](std::size_t i) {
        images[i] = compiler_.compile(*fresh[i]);
        progress.advance();
    });
    for (std::size_t i = 0; i < images.size(); ++i) compiled_[digestOf(*fresh[i])].image.code = std::move(images[i]);
    for (const auto& [text, wanted] : programs) {
        Program& program = compiled_.at(digestOf(text));
        for (const KernelSource* source : wanted)
            programOf_[program.image.kernels.emplace_back(source->name)] = &program;
    }
}

}  // namespace cv::dnn_cuda
