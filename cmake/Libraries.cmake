# libdnn_cuda_core, which knows no OpenCV, and libopencv_dnn_cuda, the adapter for one OpenCV version.
find_package(NvidiaLibraries REQUIRED)
find_package(OpenCV REQUIRED COMPONENTS core dnn)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

set(module "${PROJECT_SOURCE_DIR}/modules/dnn_cuda")
file(GLOB kernel_files CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/kernels/*h")
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS "${module}/src/*.cpp")
file(GLOB_RECURSE net_sources CONFIGURE_DEPENDS "${module}/src/net/*.cpp")
list(REMOVE_ITEM core_sources ${net_sources})

set(embedded "${PROJECT_BINARY_DIR}/generated/kernel_headers.cpp")
add_custom_command(OUTPUT "${embedded}"
  COMMAND "${CMAKE_COMMAND}" "-DOUTPUT=${embedded}" "-DFILES=${kernel_files}" -P "${CMAKE_CURRENT_LIST_DIR}/EmbedKernels.cmake"
  DEPENDS ${kernel_files} "${CMAKE_CURRENT_LIST_DIR}/EmbedKernels.cmake"
  VERBATIM)

add_library(dnn_cuda_core SHARED ${core_sources} "${embedded}")
add_library(OpenCVDnnCuda::core ALIAS dnn_cuda_core)
target_compile_features(dnn_cuda_core PUBLIC cxx_std_20)
target_include_directories(dnn_cuda_core PUBLIC "${module}/include")
target_include_directories(dnn_cuda_core SYSTEM PRIVATE "${PROTOZERO_INCLUDE_DIR}" "${XXHASH_INCLUDE_DIR}")
target_link_libraries(dnn_cuda_core
  PUBLIC NvidiaLibraries::cudart NvidiaLibraries::cudnn_headers
  PRIVATE dnn_cuda_internals NvidiaLibraries::nvrtc nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(dnn_cuda_core PROPERTIES BUILD_RPATH "${NvidiaLibraries_CUDNN_DIR}")
# Its copying threads never end, so its code must stay.
target_link_options(dnn_cuda_core PRIVATE LINKER:-z,nodelete)

# The headers behind the public ones, for the adapter, the tool and the tests.
add_library(dnn_cuda_internals INTERFACE)
target_include_directories(dnn_cuda_internals INTERFACE "${module}/src" "${PROJECT_SOURCE_DIR}/kernels")
target_link_libraries(dnn_cuda_internals INTERFACE fmt::fmt)

add_library(opencv_dnn_cuda SHARED ${net_sources})
target_link_libraries(opencv_dnn_cuda PRIVATE dnn_cuda_core dnn_cuda_internals opencv_core opencv_dnn ${CMAKE_DL_LIBS})

# What programs link. The adapter works by coming before OpenCV, and a program names none of its symbols, so it goes
# first on the command line and is kept from --as-needed.
add_library(dnn_cuda INTERFACE)
add_library(OpenCVDnnCuda::dnn_cuda ALIAS dnn_cuda)
target_link_libraries(dnn_cuda INTERFACE opencv_dnn_cuda opencv_core opencv_dnn)
target_link_options(dnn_cuda INTERFACE "LINKER:--push-state,--no-as-needed,$<TARGET_FILE:opencv_dnn_cuda>,--pop-state")
