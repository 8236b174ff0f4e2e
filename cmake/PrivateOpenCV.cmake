# The static OpenCV inside the Python package. pip's cv2 hides its symbols, so the package reads each model again with
# importers that it can reach.
#   private_opencv           its headers and libraries
#   private_opencv_bindings  its own Python bindings, as objects
#   private_opencv_objects   the folder of dnn's object files
include(ExternalProject)
include("${CMAKE_CURRENT_LIST_DIR}/Stock.cmake")

set(version 4.14.0.94)
set(archive_sha256 4afa2ea1214453648be88259f035712454faa9039b686de7753569ba8eec1577)
set(home "${PROJECT_BINARY_DIR}/private_opencv")
set(DNN_CUDA_OPENCV_ARCHIVE "${home}/opencv_python_headless-${version}.tar.gz"
  CACHE FILEPATH "The source package of opencv-python-headless ${version}; it is downloaded if it is missing")
set(source "${home}/opencv_python_headless-${version}/opencv")
set(binary "${home}/build")

if(NOT EXISTS "${home}/unpacked-${version}")
  if(NOT EXISTS "${DNN_CUDA_OPENCV_ARCHIVE}")
    message(STATUS "Downloading the sources of OpenCV")
    cmake_path(GET DNN_CUDA_OPENCV_ARCHIVE PARENT_PATH folder)
    execute_process(COMMAND "${Python_EXECUTABLE}" -m unearth --no-binary --download "${folder}" opencv-python-headless==${version}
      OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
  endif()
  file(SHA256 "${DNN_CUDA_OPENCV_ARCHIVE}" sha256)
  if(NOT sha256 STREQUAL archive_sha256)
    message(FATAL_ERROR "${DNN_CUDA_OPENCV_ARCHIVE} is damaged or of another version; delete it")
  endif()
  file(ARCHIVE_EXTRACT INPUT "${DNN_CUDA_OPENCV_ARCHIVE}" DESTINATION "${home}" PATTERNS "opencv_python_headless-${version}/opencv")
  file(TOUCH "${home}/unpacked-${version}")
endif()

set(modules objdetect dnn calib3d features2d flann imgproc core)  # each before those that it needs
list(TRANSFORM modules PREPEND opencv_ OUTPUT_VARIABLE targets)
list(TRANSFORM modules REPLACE ".+" "${binary}/lib/libopencv_\\0.a" OUTPUT_VARIABLE libraries)
list(TRANSFORM modules REPLACE ".+" "${source}/modules/\\0/include" OUTPUT_VARIABLE includes)
list(APPEND libraries "${binary}/3rdparty/lib/liblibprotobuf.a" "${binary}/3rdparty/lib/libzlib.a")
set(unused 1394 ADE AVIF EIGEN FFMPEG GSTREAMER GTK IPP ITT JASPER JPEG KLEIDICV LAPACK OBSENSOR OPENCL OPENEXR OPENJPEG PNG
  QUIRC TIFF V4L VA VA_INTEL WEBP)
list(TRANSFORM unused REPLACE ".+" "-DWITH_\\0=OFF")

ExternalProject_Add(private_opencv_build PREFIX "${home}" SOURCE_DIR "${source}" BINARY_DIR "${binary}"
  CMAKE_ARGS ${unused} -DBUILD_LIST=dnn,objdetect,python_bindings_generator -DBUILD_SHARED_LIBS=OFF -DBUILD_ZLIB=ON
    -DBUILD_JAVA=OFF -DBUILD_TESTS=OFF -DBUILD_PERF_TESTS=OFF -DBUILD_opencv_apps=OFF -DCV_TRACE=OFF -DCPU_DISPATCH=AVX2
    -DCMAKE_BUILD_TYPE=Release "-DCMAKE_CXX_FLAGS_RELEASE=-O2 -DNDEBUG" "-DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}"
    -DENABLE_CCACHE=OFF "-DCMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER}"
    "-DPYTHON3_EXECUTABLE=${Python_EXECUTABLE}" "-DPYTHON_DEFAULT_EXECUTABLE=${Python_EXECUTABLE}"
  BUILD_COMMAND "${CMAKE_COMMAND}" --build . --target ${targets} gen_opencv_python_source
  INSTALL_COMMAND ${dnn_cuda_weaken_core} lib/libopencv_core.a
  BUILD_BYPRODUCTS ${libraries}
  LOG_CONFIGURE ON LOG_BUILD ON LOG_OUTPUT_ON_FAILURE ON)
set(private_opencv_objects "${binary}/modules/dnn/CMakeFiles/opencv_dnn.dir")

add_library(private_opencv INTERFACE)
add_dependencies(private_opencv private_opencv_build)
target_include_directories(private_opencv SYSTEM INTERFACE ${includes} "${binary}")
target_link_libraries(private_opencv INTERFACE ${libraries} Threads::Threads ${CMAKE_DL_LIBS})

file(GLOB binding_sources "${source}/modules/python/src2/*.cpp")
add_library(private_opencv_bindings OBJECT ${binding_sources})
target_link_libraries(private_opencv_bindings PRIVATE private_opencv Python::Module Python::NumPy)
target_include_directories(private_opencv_bindings PRIVATE
  "${source}/modules/python/src2" "${binary}/modules/python_bindings_generator" "${source}/3rdparty/dlpack/include")
# Its submodules would otherwise be those of the user's cv2, which have the same names.
target_compile_definitions(private_opencv_bindings PRIVATE PyImport_AddModule=PyModule_New)
target_compile_options(private_opencv_bindings PRIVATE -w -O1)
set_target_properties(private_opencv_bindings PROPERTIES CXX_STANDARD 17 EXPORT_COMPILE_COMMANDS OFF)
