add_executable(dnn-cuda main.cpp bench.cpp build.cpp inspect.cpp model_inputs.cpp npy.cpp operators.cpp run.cpp)
find_package(CLI11 REQUIRED)
target_link_libraries(dnn-cuda PRIVATE dnn_cuda_core dnn_cuda_internals CLI11::CLI11 nlohmann_json::nlohmann_json)
