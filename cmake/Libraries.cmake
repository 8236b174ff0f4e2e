# libdnn_cuda_core, which knows no OpenCV, and libopencv_dnn_cuda, the adapter for one OpenCV version.
include("${CMAKE_CURRENT_LIST_DIR}/Sources.cmake")
find_package(OpenCV REQUIRED COMPONENTS core dnn)

add_library(dnn_cuda_core SHARED)
add_library(OpenCVDnnCuda::core ALIAS dnn_cuda_core)
target_link_libraries(dnn_cuda_core PUBLIC dnn_cuda_objects)
set_target_properties(dnn_cuda_core PROPERTIES BUILD_RPATH "${NvidiaLibraries_CUDNN_DIR}")
# Its copying threads never end, so its code must stay.
target_link_options(dnn_cuda_core PRIVATE LINKER:-z,nodelete)

add_library(opencv_dnn_cuda SHARED ${net_sources} ${interposed_sources})
target_link_libraries(opencv_dnn_cuda PRIVATE dnn_cuda_core dnn_cuda_internals opencv_core opencv_dnn ${CMAKE_DL_LIBS})
target_link_options(opencv_dnn_cuda PRIVATE LINKER:-z,initfirst)  # see checkInstallation

# What programs link. The adapter works by coming before OpenCV, and a program names none of its symbols, so it goes
# first on the command line and is kept from --as-needed.
add_library(dnn_cuda INTERFACE)
add_library(OpenCVDnnCuda::dnn_cuda ALIAS dnn_cuda)
target_link_libraries(dnn_cuda INTERFACE opencv_dnn_cuda dnn_cuda_core opencv_core opencv_dnn)
target_link_options(dnn_cuda INTERFACE "LINKER:--push-state,--no-as-needed,$<TARGET_FILE:opencv_dnn_cuda>,--pop-state")
