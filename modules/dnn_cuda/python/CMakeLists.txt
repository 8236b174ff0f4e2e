# The package dnn_cuda. It is put together in the build's folder `python`, and installed only into a wheel.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)
include("${root}/cmake/PrivateOpenCV.cmake")

add_library(private_adapter OBJECT ${net_sources})
target_link_libraries(private_adapter PRIVATE dnn_cuda_internals private_opencv)
set_property(TARGET private_adapter PROPERTY EXPORT_COMPILE_COMMANDS OFF)
list(TRANSFORM dnn_cuda_stock_files REPLACE ".+" "${private_opencv_objects}/src/\\0.cpp.o" OUTPUT_VARIABLE stock_objects)
dnn_cuda_rename_stock(adapter ADAPTER private_adapter STOCK ${stock_objects} NAMES ${dnn_cuda_stock_files} DEPENDS private_opencv_build)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(_native NOMINSIZE NB_DOMAIN dnn_cuda NB_SUPPRESS_WARNINGS ${sources} ${adapter})
set_property(TARGET nanobind-static PROPERTY EXPORT_COMPILE_COMMANDS OFF)
target_link_libraries(_native PRIVATE dnn_cuda_objects dnn_cuda_internals private_opencv_bindings private_opencv)
target_link_options(_native PRIVATE LINKER:-z,nodelete "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")

set(package "${PROJECT_BINARY_DIR}/python/dnn_cuda")
set_property(TARGET _native PROPERTY LIBRARY_OUTPUT_DIRECTORY "${package}")
file(MAKE_DIRECTORY "${package}")
file(GLOB python_files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/dnn_cuda" dnn_cuda/*.py*)
foreach(name IN LISTS python_files)
  configure_file(dnn_cuda/${name} "${package}/${name}" COPYONLY)
endforeach()

if(SKBUILD)
  # NVIDIA's libraries are found through their own packages: see _libraries.py.
  set_property(TARGET _native dnn-cuda PROPERTY INSTALL_RPATH "$ORIGIN")
  # Python may have loaded an older C++ library than the compiler's, as conda's does.
  target_link_options(_native PRIVATE -static-libstdc++)
  target_link_options(dnn-cuda PRIVATE -static-libstdc++)
  install(TARGETS _native dnn-cuda DESTINATION dnn_cuda)
  get_target_property(fmt_type fmt::fmt TYPE)
  if(fmt_type STREQUAL SHARED_LIBRARY)
    install(IMPORTED_RUNTIME_ARTIFACTS fmt::fmt DESTINATION dnn_cuda)
  endif()
  install(FILES "${source}/LICENSE" DESTINATION dnn_cuda/licenses RENAME OpenCV)
  install(FILES "${source}/3rdparty/protobuf/LICENSE" DESTINATION dnn_cuda/licenses RENAME protobuf)
  install(FILES "${source}/3rdparty/zlib/LICENSE" DESTINATION dnn_cuda/licenses RENAME zlib)
  install(FILES "${source}/3rdparty/flatbuffers/LICENSE.txt" DESTINATION dnn_cuda/licenses RENAME flatbuffers)
endif()
