# What the stand-alone build and the contrib build share.
#   dnn_cuda_objects    all but the adapter; it knows no OpenCV
#   dnn_cuda_headers    the public headers
#   dnn_cuda_internals  the headers behind the public ones
#   net_sources         the adapter; interposed_sources are its part that only a library beside OpenCV needs
cmake_policy(VERSION 4.4)
list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}")
find_package(NvidiaLibraries REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)
find_path(STB_INCLUDE_DIR stb/stb_image.h REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH root)
set(module "${root}/modules/dnn_cuda")
file(GLOB kernel_files CONFIGURE_DEPENDS "${root}/kernels/*h")
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS "${module}/src/*.cpp")
file(GLOB net_sources CONFIGURE_DEPENDS "${module}/src/net/*.cpp")
file(GLOB interposed_sources CONFIGURE_DEPENDS "${module}/src/net/interposed/*.cpp")
list(REMOVE_ITEM core_sources ${net_sources} ${interposed_sources})

set(embedded "${CMAKE_CURRENT_BINARY_DIR}/generated/kernel_headers.cpp")
add_custom_command(OUTPUT "${embedded}"
  COMMAND "${CMAKE_COMMAND}" "-DOUTPUT=${embedded}" "-DFILES=${kernel_files}" -P "${CMAKE_CURRENT_LIST_DIR}/EmbedKernels.cmake"
  DEPENDS ${kernel_files} "${CMAKE_CURRENT_LIST_DIR}/EmbedKernels.cmake"
  VERBATIM)

add_library(dnn_cuda_headers INTERFACE)
target_compile_features(dnn_cuda_headers INTERFACE cxx_std_20)  # the newest that nvcc 13.0 takes, for users' kernels
target_include_directories(dnn_cuda_headers INTERFACE "$<BUILD_INTERFACE:${module}/include>")
target_link_libraries(dnn_cuda_headers INTERFACE NvidiaLibraries::cudart NvidiaLibraries::cudnn_headers)

add_library(dnn_cuda_internals INTERFACE)
target_compile_features(dnn_cuda_internals INTERFACE cxx_std_23)
target_include_directories(dnn_cuda_internals INTERFACE "${module}/src" "${root}/kernels")
target_link_libraries(dnn_cuda_internals INTERFACE dnn_cuda_headers fmt::fmt)

add_library(dnn_cuda_objects OBJECT ${core_sources} "${embedded}")
target_include_directories(dnn_cuda_objects SYSTEM PRIVATE "${PROTOZERO_INCLUDE_DIR}" "${STB_INCLUDE_DIR}" "${XXHASH_INCLUDE_DIR}")
target_link_libraries(dnn_cuda_objects
  PRIVATE dnn_cuda_internals NvidiaLibraries::nvrtc nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})
