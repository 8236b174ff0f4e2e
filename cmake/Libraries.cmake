# libdnn_cuda_core, which knows no OpenCV, and libopencv_dnn_cuda, which adds the adapter for one OpenCV version. Each
# holds all of its code, so that neither need export more than its API.
find_package(OpenCV REQUIRED COMPONENTS core dnn)

function(add_shared_library name)
  add_library(${name} SHARED)
  target_link_libraries(${name} PRIVATE dnn_cuda_objects ${ARGN})
  # Its copying threads never end, so its code must stay.
  target_link_options(${name} PRIVATE LINKER:-z,nodelete "LINKER:--version-script=${root}/cmake/exports.map")
  set_property(TARGET ${name} PROPERTY LINK_DEPENDS "${root}/cmake/exports.map")
endfunction()

add_shared_library(dnn_cuda_core)
add_library(OpenCVDnnCuda::core ALIAS dnn_cuda_core)
set_property(TARGET dnn_cuda_core PROPERTY EXPORT_NAME core)
target_link_libraries(dnn_cuda_core PUBLIC dnn_cuda_headers)

add_library(dnn_cuda_adapter OBJECT ${net_sources} ${interposed_sources})
target_link_libraries(dnn_cuda_adapter PRIVATE dnn_cuda_internals opencv_core opencv_dnn)
add_shared_library(opencv_dnn_cuda dnn_cuda_adapter)
add_library(OpenCVDnnCuda::opencv_dnn_cuda ALIAS opencv_dnn_cuda)
target_link_options(opencv_dnn_cuda PRIVATE LINKER:-z,initfirst)  # see checkInstallation

# What programs link. The adapter works by coming before OpenCV, and a program names none of its symbols, so it goes
# first on the command line and is kept from --as-needed.
add_library(dnn_cuda INTERFACE)
add_library(OpenCVDnnCuda::dnn_cuda ALIAS dnn_cuda)
target_link_libraries(dnn_cuda INTERFACE opencv_dnn_cuda dnn_cuda_headers opencv_core opencv_dnn)
target_link_options(dnn_cuda INTERFACE "LINKER:--push-state,--no-as-needed,$<TARGET_FILE:OpenCVDnnCuda::opencv_dnn_cuda>,--pop-state")
