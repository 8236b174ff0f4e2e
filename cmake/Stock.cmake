# Where OpenCV is linked into the same file as the adapter, its own definitions of our entry points get other names.

# The files of dnn that define them.
set(dnn_cuda_stock_files net registry dnn_read layer_factory onnx/onnx_importer tensorflow/tf_importer tflite/tflite_importer)

# We define cv::cuda::setDevice and getDevice too. Among shared libraries ours come first; in the archive of core, which
# is the last argument of this command, they must yield.
set(dnn_cuda_weaken_core "${CMAKE_OBJCOPY}" -W _ZN2cv4cuda9setDeviceEi -W _ZN2cv4cuda9getDeviceEv)

# Sets RESULT to the renamed copies of the object files STOCK, and a source file that leads to them from the object
# library ADAPTER. NAMES are the sources of those files, and DEPENDS what makes them.
function(dnn_cuda_rename_stock result)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" ADAPTER "STOCK;NAMES;DEPENDS")
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/stock")
  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/RenameStock.cmake")
  set(outputs "${folder}/stock_table.cpp")
  foreach(source IN LISTS arg_NAMES)
    cmake_path(GET source STEM name)
    list(APPEND outputs "${folder}/${name}.cpp.o")
  endforeach()
  add_custom_command(OUTPUT ${outputs}
    COMMAND "${CMAKE_COMMAND}" "-DFOLDER=${folder}" "-DNM=${CMAKE_NM}" "-DOBJCOPY=${CMAKE_OBJCOPY}"
            "-DOURS=$<TARGET_OBJECTS:${arg_ADAPTER}>" "-DSTOCK=${arg_STOCK}" -P "${script}"
    DEPENDS ${arg_ADAPTER} "$<TARGET_OBJECTS:${arg_ADAPTER}>" ${arg_DEPENDS} "${script}"
            "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/stock_table.cpp.in"
    VERBATIM)
  set(${result} ${outputs} "$<TARGET_OBJECTS:${arg_ADAPTER}>" PARENT_SCOPE)
endfunction()
