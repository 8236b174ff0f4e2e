# With any compiler these are compiled and linted. The preset `fuzz` links them with libFuzzer.
add_library(fuzz_objects OBJECT main.cpp mutators.cpp targets.cpp)
target_include_directories(fuzz_objects PRIVATE .. "${module}/tools")
target_include_directories(fuzz_objects SYSTEM PRIVATE "${PROTOZERO_INCLUDE_DIR}")
target_link_libraries(fuzz_objects PUBLIC dnn_cuda_internals nlohmann_json::nlohmann_json)

if(CMAKE_CXX_FLAGS_RELEASE MATCHES fuzzer-no-link)
  add_executable(fuzzer "${module}/tools/npy.cpp")
  target_link_libraries(fuzzer PRIVATE fuzz_objects dnn_cuda_objects)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
else()
  target_compile_options(fuzz_objects PRIVATE -O0)
endif()

add_executable(write_seeds write_seeds.cpp)
target_link_libraries(write_seeds PRIVATE net_support)
