# Puts our code into the library that holds dnn. OpenCV's own definitions of our entry points stay in it under other
# names, in copies of their object files, so its sources are not touched.
cmake_policy(VERSION 4.4)

function(dnn_cuda_add_to library here)
  if(ENABLE_LTO OR ENABLE_THIN_LTO)
    message(FATAL_ERROR "dnn_cuda renames symbols in object files, which it can't do with link-time optimisation")
  endif()
  include("${here}/../../../cmake/RequireCompiler.cmake")
  include("${here}/../../../cmake/Sources.cmake")
  include("${root}/cmake/Stock.cmake")

  get_target_property(sources ${library} SOURCES)
  set(stock_sources ${sources})
  list(JOIN dnn_cuda_stock_files "|" names)
  list(FILTER stock_sources INCLUDE REGEX "/(dnn/src/(${names})|core/src/cuda_info)\\.cpp$")
  list(REMOVE_ITEM sources ${stock_sources})
  set_property(TARGET ${library} PROPERTY SOURCES ${sources})
  add_library(dnn_cuda_stock OBJECT ${stock_sources})
  foreach(property COMPILE_DEFINITIONS COMPILE_OPTIONS INCLUDE_DIRECTORIES)
    set_property(TARGET dnn_cuda_stock PROPERTY ${property} "$<TARGET_PROPERTY:${library},${property}>")
  endforeach()
  target_compile_options(dnn_cuda_stock PRIVATE -w)  # it has lost which headers are the system's
  if(BUILD_SHARED_LIBS)
    target_compile_definitions(dnn_cuda_stock PRIVATE CVAPI_EXPORTS)
  endif()

  add_library(dnn_cuda_adapter OBJECT ${net_sources})
  target_link_libraries(dnn_cuda_adapter PRIVATE dnn_cuda_internals)
  target_include_directories(dnn_cuda_adapter PRIVATE "$<TARGET_PROPERTY:${library},INCLUDE_DIRECTORIES>")
  foreach(target dnn_cuda_objects dnn_cuda_adapter)
    # OpenCV's flags are meant for its own code.
    target_compile_options(${target} PRIVATE -w -fvisibility=default -fno-fast-math -fno-semantic-interposition)
    set_target_properties(${target} PROPERTIES CXX_SCAN_FOR_MODULES OFF)
  endforeach()

  dnn_cuda_rename_stock(adapter ADAPTER dnn_cuda_adapter STOCK "$<TARGET_OBJECTS:dnn_cuda_stock>" NAMES ${stock_sources}
    DEPENDS dnn_cuda_stock "$<TARGET_OBJECTS:dnn_cuda_stock>")
  target_sources(${library} PRIVATE ${adapter} $<TARGET_OBJECTS:dnn_cuda_objects>)

  # By path, since a project that links a static OpenCV has none of our imported targets.
  get_target_property(fmt_library fmt::fmt LOCATION)
  target_link_libraries(${library} PRIVATE "${NvidiaLibraries_CUDART}" "${NvidiaLibraries_NVRTC}" "${fmt_library}" pthread ${CMAKE_DL_LIBS})
  target_link_options(${library} PRIVATE LINKER:-z,nodelete)
  set_property(TARGET ${library} APPEND PROPERTY BUILD_RPATH ${NvidiaLibraries_LIBRARY_DIRS})
  set_property(TARGET ${library} APPEND PROPERTY INSTALL_RPATH ${NvidiaLibraries_LIBRARY_DIRS})
endfunction()

if(HAVE_opencv_dnn_cuda AND (the_module STREQUAL "opencv_dnn" OR OPENCV_MODULE_opencv_dnn_IS_PART_OF_WORLD))
  dnn_cuda_add_to(${the_module} "${CMAKE_CURRENT_LIST_DIR}")
endif()
