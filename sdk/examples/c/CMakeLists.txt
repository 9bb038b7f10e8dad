cmake_minimum_required(VERSION 3.21)
project(TandemFromC LANGUAGES C)

find_package(Tandem REQUIRED COMPONENTS c)

foreach(name mirror chest runner)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE tandem::c)
endforeach()
