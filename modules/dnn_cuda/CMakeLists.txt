# The module of a contrib build. It has no library of its own: opencv_dnn can't depend on a module that depends on it,
# so the hooks of cmake/init.cmake put our code inside that one.
set(the_description "A CUDA backend for dnn")
set(OPENCV_MODULE_IS_PART_OF_WORLD OFF)
ocv_add_module(dnn_cuda BINDINGS opencv_dnn)

install(DIRECTORY include/opencv2 DESTINATION "${OPENCV_INCLUDE_INSTALL_PATH}" COMPONENT dev)
if(TARGET opencv_test_dnn)
  target_compile_definitions(opencv_test_dnn PRIVATE HAVE_CUDA)  # or it would not list the CUDA targets
endif()
