find_package(GTest REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
include(GoogleTest)

set(kernel_cache "${PROJECT_SOURCE_DIR}/build/cache")  # shared by the builds for all versions of OpenCV

# The libraries' code with nothing hidden, since tests reach inside.
add_library(unhidden_core SHARED)
target_link_libraries(unhidden_core PRIVATE dnn_cuda_objects PUBLIC dnn_cuda_internals)
target_link_options(unhidden_core PRIVATE LINKER:-z,nodelete)
add_library(unhidden_adapter SHARED)
target_link_libraries(unhidden_adapter PRIVATE dnn_cuda_adapter PUBLIC unhidden_core opencv_core opencv_dnn)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_include_directories(test_support SYSTEM PRIVATE "${PROTOZERO_INCLUDE_DIR}")
target_link_libraries(test_support PUBLIC unhidden_core GTest::gtest_main)
# Tests spend their time in the library, so optimising them would only slow the build.
target_compile_options(test_support PUBLIC -O0)

function(add_test_program name label)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE test_support)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
    PROPERTIES ENVIRONMENT "DNN_CUDA_CACHE=${kernel_cache}" LABELS ${label})
endfunction()

add_test_program(core_test core csl/*.cpp compiler/*.cpp engine/*.cpp gpu/*.cpp)
target_link_libraries(core_test PRIVATE ${CMAKE_DL_LIBS})
set_source_files_properties(engine/engine_file_test.cpp PROPERTIES COMPILE_DEFINITIONS "STORED_FILES=\"${CMAKE_CURRENT_SOURCE_DIR}/stored\"")
add_test_program(conformance_test core conformance/*.cpp)
target_compile_definitions(conformance_test PRIVATE "ONNX_DATA=\"${Python3_SITELIB}/onnx/backend/test/data\"")

find_package(OpenCV REQUIRED COMPONENTS dnn_superres imgproc objdetect video)
add_library(npy OBJECT "${module}/tools/npy.cpp")
target_include_directories(npy PUBLIC "${module}/tools")
target_link_libraries(npy PUBLIC unhidden_core)
add_library(net_support STATIC net/layer_forms.cpp net/net_fixture.cpp)
target_link_libraries(net_support PUBLIC test_support unhidden_adapter opencv_imgproc PRIVATE npy)
target_compile_definitions(net_support PRIVATE "TEST_PICTURE=\"${PROJECT_SOURCE_DIR}/build/astronaut.npy\"")
add_test_program(net_test net net/*_test.cpp)
target_link_libraries(net_test PRIVATE net_support opencv_dnn_superres opencv_objdetect opencv_video)
if(OpenCV_VERSION_MAJOR GREATER_EQUAL 5)
  # OpenCV's FaceDetectorYN fails on its classic engine, on the CPU too.
  gtest_discover_tests(net_test DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES TEST_PREFIX classic.
    TEST_FILTER "-All/LayerForms.*:*FaceDetectorYn*"
    PROPERTIES ENVIRONMENT OPENCV_FORCE_DNN_ENGINE=1 LABELS net)
endif()

# The same tests on the GPU, and on a stand-in for one.
add_library(simulator MODULE simulator/devices.cpp simulator/kernels.cpp simulator/memory.cpp)
target_link_libraries(simulator PRIVATE NvidiaLibraries::cudart)
target_compile_definitions(simulator PRIVATE "SIMULATED_CACHE=\"${kernel_cache}/simulated\"")
add_test_program(reliability_test core reliability/*.cpp)
target_link_libraries(reliability_test PRIVATE net_support ${CMAKE_DL_LIBS})
add_dependencies(reliability_test simulator)
gtest_discover_tests(reliability_test DISCOVERY_MODE PRE_TEST TEST_PREFIX simulated.
  PROPERTIES ENVIRONMENT "LD_PRELOAD=${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libsimulator.so" LABELS core)

add_subdirectory(fuzz)

# The manual's examples must compile.
add_library(examples SHARED)
foreach(page engine int8)
  add_custom_command(OUTPUT ${page}_examples.cpp
    COMMAND "${CMAKE_COMMAND}" "-DPAGE=${PROJECT_SOURCE_DIR}/docs/${page}.md" -DOUTPUT=${page}_examples.cpp
            -P "${PROJECT_SOURCE_DIR}/cmake/ExtractExamples.cmake"
    DEPENDS "${PROJECT_SOURCE_DIR}/docs/${page}.md"
    VERBATIM)
  target_sources(examples PRIVATE ${page}_examples.cpp)
endforeach()
target_link_libraries(examples PRIVATE OpenCVDnnCuda::dnn_cuda)
target_link_options(examples PRIVATE LINKER:--no-undefined)

function(add_python_tests name label)
  add_test(NAME ${name} COMMAND Python3::Interpreter -m pytest -q -rs -p no:cacheprovider ${ARGN}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties(${name} PROPERTIES LABELS ${label}
    ENVIRONMENT "DNN_CUDA_BUILD=${PROJECT_BINARY_DIR};DNN_CUDA_CACHE=${kernel_cache};PYTHONPATH=${PROJECT_BINARY_DIR}/python")
endfunction()

add_python_tests(python core python --ignore python/test_opencv_builds.py)
add_python_tests(installation core installation)
if(TARGET _native)
  add_python_tests(package core package)
endif()
add_python_tests(opencv_builds net python/test_opencv_builds.py)

# For test/exports, which './run exports' runs.
add_executable(run_net exports/run_net.cpp)
target_link_libraries(run_net PRIVATE OpenCVDnnCuda::dnn_cuda npy)
