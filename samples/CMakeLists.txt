find_package(OpenCV REQUIRED COMPONENTS core dnn dnn_superres imgcodecs imgproc videoio)

foreach(name classify engine_classify engine_detect engine_segment engine_streams)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE OpenCVDnnCuda::dnn_cuda opencv_imgcodecs opencv_imgproc)
endforeach()
target_link_libraries(engine_streams PRIVATE opencv_videoio)

add_executable(time_engine time_engine.cpp)
target_link_libraries(time_engine PRIVATE OpenCVDnnCuda::dnn_cuda)

# Linked to OpenCV alone, to be run with the library preloaded.
foreach(name time_detection time_net)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE opencv_core opencv_dnn)
endforeach()
target_link_libraries(time_net PRIVATE opencv_dnn_superres)
