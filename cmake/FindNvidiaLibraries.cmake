# The CUDA runtime, NVRTC, and the headers of cuBLASLt and cuDNN, which are loaded at run time.
# Kernels are compiled by NVRTC, so nvcc is not needed, and NVIDIA's PyPI packages serve as well as a toolkit.
#
# Hints: CUDAToolkit_ROOT, CUDNN_ROOT, and the variables CUDA_HOME and CUDA_PATH.
# Targets: NvidiaLibraries::cudart, NvidiaLibraries::nvrtc, NvidiaLibraries::cudnn_headers.
# NvidiaLibraries_LIBRARY_DIRS has the folders of the libraries.
include(FindPackageHandleStandardArgs)

set(_roots ${CUDAToolkit_ROOT} ${CUDNN_ROOT} ENV CUDA_HOME ENV CUDA_PATH ${NvidiaLibraries_HINTS} /usr/local/cuda)
find_path(NvidiaLibraries_INCLUDE_DIR cuda_runtime_api.h HINTS ${_roots} PATH_SUFFIXES include)
find_path(NvidiaLibraries_CUDNN_INCLUDE_DIR cudnn_graph.h HINTS ${_roots} PATH_SUFFIXES include)
# The PyPI packages have no unversioned links.
find_library(NvidiaLibraries_CUDART NAMES libcudart.so.13 HINTS ${_roots} PATH_SUFFIXES lib64 lib)
find_library(NvidiaLibraries_NVRTC NAMES libnvrtc.so.13 HINTS ${_roots} PATH_SUFFIXES lib64 lib)
find_library(NvidiaLibraries_CUDNN NAMES libcudnn.so.9 HINTS ${_roots} PATH_SUFFIXES lib64 lib)
find_package_handle_standard_args(NvidiaLibraries
  REQUIRED_VARS NvidiaLibraries_CUDART NvidiaLibraries_NVRTC NvidiaLibraries_INCLUDE_DIR
                NvidiaLibraries_CUDNN NvidiaLibraries_CUDNN_INCLUDE_DIR
  REASON_FAILURE_MESSAGE "CUDA 13 and cuDNN 9 are needed. './run build' installs them.")

if(NvidiaLibraries_FOUND AND NOT TARGET NvidiaLibraries::cudart)
  foreach(_name cudart nvrtc)
    string(TOUPPER ${_name} _upper)
    add_library(NvidiaLibraries::${_name} SHARED IMPORTED)
    set_target_properties(NvidiaLibraries::${_name} PROPERTIES
      IMPORTED_LOCATION "${NvidiaLibraries_${_upper}}"
      INTERFACE_INCLUDE_DIRECTORIES "${NvidiaLibraries_INCLUDE_DIR}")
  endforeach()
  add_library(NvidiaLibraries::cudnn_headers INTERFACE IMPORTED)
  target_include_directories(NvidiaLibraries::cudnn_headers INTERFACE "${NvidiaLibraries_CUDNN_INCLUDE_DIR}")
endif()
set(NvidiaLibraries_LIBRARY_DIRS "${NvidiaLibraries_CUDART}" "${NvidiaLibraries_NVRTC}" "${NvidiaLibraries_CUDNN}")
list(TRANSFORM NvidiaLibraries_LIBRARY_DIRS REPLACE "/[^/]*$" "")
list(REMOVE_DUPLICATES NvidiaLibraries_LIBRARY_DIRS)
