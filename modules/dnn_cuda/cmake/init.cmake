# OpenCV includes this before it makes any module's library.
ocv_cmake_hook_append(POST_CREATE_MODULE_LIBRARY_opencv_core "${CMAKE_CURRENT_LIST_DIR}/HookCore.cmake")
ocv_cmake_hook_append(POST_CREATE_MODULE_LIBRARY_opencv_dnn "${CMAKE_CURRENT_LIST_DIR}/HookDnn.cmake")
ocv_cmake_hook_append(POST_CREATE_MODULE_LIBRARY_opencv_world "${CMAKE_CURRENT_LIST_DIR}/HookDnn.cmake")
