if(HAVE_opencv_dnn_cuda AND NOT BUILD_SHARED_LIBS)
  include("${CMAKE_CURRENT_LIST_DIR}/../../../cmake/Stock.cmake")
  add_custom_command(TARGET opencv_core POST_BUILD COMMAND ${dnn_cuda_weaken_core} "$<TARGET_FILE:opencv_core>" VERBATIM)
endif()
