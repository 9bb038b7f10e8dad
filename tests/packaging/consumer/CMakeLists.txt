# A game that takes Tandem from TANDEM_URL, or else from where it is installed.
cmake_minimum_required(VERSION 3.21)
project(Consumer LANGUAGES CXX)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

if(TANDEM_URL)
  include(FetchContent)
  FetchContent_Declare(tandem GIT_REPOSITORY ${TANDEM_URL} GIT_TAG main)
  FetchContent_MakeAvailable(tandem)
else()
  find_package(Tandem 0.2 REQUIRED)
endif()

set(CMAKE_CXX_VISIBILITY_PRESET hidden)
add_library(rules SHARED rules.cpp)
target_link_libraries(rules PUBLIC tandem::tandem)
add_executable(game game.cpp)
target_link_libraries(game PRIVATE rules)
