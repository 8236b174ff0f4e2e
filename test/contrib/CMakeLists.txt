# A project that knows only OpenCV, for scripts/check_contrib.sh.
cmake_minimum_required(VERSION 4.4)
project(UsesOpenCv LANGUAGES CXX)
find_package(OpenCV REQUIRED COMPONENTS dnn)
add_executable(uses_opencv uses_opencv.cpp)
target_compile_features(uses_opencv PRIVATE cxx_std_17)
target_link_libraries(uses_opencv PRIVATE opencv_dnn)
# A static OpenCV 5.0 has an unused function that calls one which it lacks.
target_link_options(uses_opencv PRIVATE LINKER:--gc-sections)
