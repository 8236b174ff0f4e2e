# Compiles the core and links nothing, so a cross compiler needs only the headers of this machine's libraries.
cmake_minimum_required(VERSION 4.4)
project(CoreOnly LANGUAGES CXX)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
file(GLOB fmt_DIR /usr/lib/*/cmake/fmt)
include(../../cmake/Sources.cmake)
