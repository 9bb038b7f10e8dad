cmake_minimum_required(VERSION 3.21)
project(Tandem VERSION 0.1.0 DESCRIPTION "Keeps a game's entities identical on a server and its clients" LANGUAGES CXX)

option(TANDEM_PROGRAMS "Build tandem::data, the dedicated server and the demo client" ${PROJECT_IS_TOP_LEVEL})
option(TANDEM_TESTS "Build the tests, the examples and the benchmark" ${PROJECT_IS_TOP_LEVEL})

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(TandemTargets)

add_subdirectory(sdk)
if(TANDEM_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(sdk/examples)
endif()
