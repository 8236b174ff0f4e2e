# What `cmake --install` and CPack make: the libraries, headers and tool, a CMake package and a pkg-config file.
include(CMakePackageConfigHelpers)

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/OpenCVDnnCuda")
install(TARGETS dnn_cuda opencv_dnn_cuda dnn_cuda_core dnn_cuda_headers EXPORT OpenCVDnnCuda
  INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(TARGETS dnn-cuda)
install(DIRECTORY "${module}/include/" TYPE INCLUDE)
install(FILES LICENSE README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

install(EXPORT OpenCVDnnCuda NAMESPACE OpenCVDnnCuda:: DESTINATION "${package_folder}" FILE OpenCVDnnCudaTargets.cmake)
configure_file(cmake/OpenCVDnnCudaConfig.cmake.in package/OpenCVDnnCudaConfig.cmake @ONLY)
write_basic_package_version_file(package/OpenCVDnnCudaConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/FindNvidiaLibraries.cmake "${PROJECT_BINARY_DIR}/package/OpenCVDnnCudaConfig.cmake"
  "${PROJECT_BINARY_DIR}/package/OpenCVDnnCudaConfigVersion.cmake" DESTINATION "${package_folder}")

file(RELATIVE_PATH includes_from_libraries "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(cmake/opencv_dnn_cuda.pc.in package/opencv_dnn_cuda.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/package/opencv_dnn_cuda.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME opencv-dnn-cuda)
set(CPACK_PACKAGE_CONTACT "The opencv_dnn_cuda project")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${NvidiaLibraries_LIBRARY_DIRS})
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libopencv-dev)
include(CPack)
