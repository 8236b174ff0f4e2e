# Writes a source file that holds the given headers as strings: cmake -DOUTPUT=... -DFILES=... -P EmbedKernels.cmake
set(rows "")
foreach(path IN LISTS FILES)
  cmake_path(GET path FILENAME name)
  file(READ "${path}" text)
  string(APPEND rows "{\"${name}\", R\"embedded(${text})embedded\"},\n")
endforeach()
file(WRITE "${OUTPUT}" "#include \"plan/kernel_headers.hpp\"

std::span<const cv::dnn_cuda::csl::Header> cv::dnn_cuda::kernelHeaders() {
static constexpr csl::Header kHeaders[] = {
${rows}};
return kHeaders;
}
")
