find_package(OpenCV REQUIRED COMPONENTS core dnn dnn_superres imgcodecs imgproc)

add_executable(classify classify.cpp)
target_link_libraries(classify PRIVATE OpenCVDnnCuda::dnn_cuda opencv_imgcodecs opencv_imgproc)

# Linked to OpenCV alone, to be run with the library preloaded.
add_executable(time_net time_net.cpp)
target_link_libraries(time_net PRIVATE opencv_core opencv_dnn opencv_dnn_superres)
