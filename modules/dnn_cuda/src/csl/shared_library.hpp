#pragma once

#include <string>

namespace cv::dnn_cuda::csl {

/// A library that is loaded when first needed, and then stays.
class [[gnu::visibility("hidden")]] SharedLibrary {
public:
    explicit SharedLibrary(std::string file);

    template <class Function>
    [[nodiscard]] Function* find(const char* name) const {
        return reinterpret_cast<Function*>(findSymbol(name));
    }

private:
    [[nodiscard]] void* findSymbol(const char* name) const;

    std::string file_;
    void* handle_;
};

}  // namespace cv::dnn_cuda::csl

/// The function `name` of a SharedLibrary, with the type that its header declares.
#define DNN_CUDA_IMPORT(library, name) (library).find<decltype(name)>(#name)
