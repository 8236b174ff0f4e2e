# We define cv::cuda::setDevice and getDevice too. Among shared libraries ours come first; in archives these must yield.
if(HAVE_opencv_dnn_cuda AND NOT BUILD_SHARED_LIBS)
  add_custom_command(TARGET opencv_core POST_BUILD VERBATIM
    COMMAND "${CMAKE_OBJCOPY}" -W _ZN2cv4cuda9setDeviceEi -W _ZN2cv4cuda9getDeviceEv "$<TARGET_FILE:opencv_core>")
endif()
