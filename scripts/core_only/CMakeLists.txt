# Compiles the core and links nothing, so a cross compiler needs only the headers of this machine's libraries.
cmake_minimum_required(VERSION 3.22)
project(CoreOnly LANGUAGES CXX)
file(GLOB fmt_DIR /usr/lib/*/cmake/fmt)
include(../../cmake/Sources.cmake)
