# This is installed beside the manual, where it builds the examples against the installed Tandem:
#   cmake -S /usr/share/doc/tandem -B examples && cmake --build examples --target example-lobby && examples/example-lobby
cmake_minimum_required(VERSION 3.21)
project(TandemExamples LANGUAGES CXX)

find_package(Tandem REQUIRED COMPONENTS dedicated HINTS ${PROJECT_SOURCE_DIR}/../../..)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# In Tandem's own build this turns the warnings on. A game needs no such call.
function(tandem_configure)
endfunction()

file(GLOB lists sdk/examples/CMakeLists.txt server/examples/*/CMakeLists.txt)
foreach(list ${lists})
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
