find_package(CLI11 REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(dnn-cuda ${sources})
target_link_libraries(dnn-cuda PRIVATE dnn_cuda_objects dnn_cuda_internals CLI11::CLI11 nlohmann_json::nlohmann_json)

file(RELATIVE_PATH libraries "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
set_property(SOURCE installation.cpp PROPERTY COMPILE_DEFINITIONS "INSTALLED_LIBRARIES=\"${libraries}\"")
set_property(SOURCE main.cpp PROPERTY COMPILE_DEFINITIONS "VERSION=\"${PROJECT_VERSION}\"")
