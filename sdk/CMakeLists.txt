file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
if(EMSCRIPTEN)
  list(FILTER sources EXCLUDE REGEX "/sdk/src/(transport/udp/|base/logger.cpp)")
  set(libraries tandem::sodium)
else()
  list(FILTER sources EXCLUDE REGEX "/sdk/src/web/")
  set(libraries spdlog::spdlog tandem::enet tandem::sodium Threads::Threads)
endif()
if(TANDEM_CLIENT_ONLY)  # A linker would drop these anyway, so this only saves compiling them.
  list(FILTER sources EXCLUDE REGEX "/sdk/src/(c|recording|endpoint/server|replication/server)/")
endif()
add_library(tandem ${sources})
add_library(tandem::tandem ALIAS tandem)
tandem_configure(tandem)
tandem_hide_internals(tandem ${CMAKE_CURRENT_SOURCE_DIR}/include)
target_include_directories(tandem PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> PRIVATE src)
if(WIN32)
  list(APPEND libraries ws2_32 winmm)
endif()
target_link_libraries(tandem PUBLIC cereal::cereal PRIVATE ${libraries})
# A fused multiply-add could round one value in two ways.
target_compile_options(tandem PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-ffp-contract=off>)

# Each folder compiles as one unit. That halves the build, and lets the compiler inline along a tick's path.
set_target_properties(tandem PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
foreach(source ${sources})
  get_filename_component(folder ${source} DIRECTORY)
  file(RELATIVE_PATH folder ${CMAKE_CURRENT_SOURCE_DIR}/src ${folder})
  string(MAKE_C_IDENTIFIER ${folder} folder)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
endforeach()

if(TANDEM_PROGRAMS)
  add_subdirectory(data)
endif()
if(EMSCRIPTEN)  # It has no shared libraries to speak of, and code that is fit for one is larger.
  set_target_properties(tandem PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  return()
endif()

# The same objects as one shared library that exports only the C API, for languages that load it by name.
add_library(tandem_c SHARED $<TARGET_OBJECTS:tandem>)
add_library(tandem::c ALIAS tandem_c)
set_target_properties(tandem_c PROPERTIES EXPORT_NAME c LINKER_LANGUAGE CXX)
target_include_directories(tandem_c INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(tandem_c PRIVATE ${libraries})
tandem_export_only(tandem_c ${CMAKE_CURRENT_SOURCE_DIR}/include/tandem/c)
if(MINGW)
  set_target_properties(tandem_c PROPERTIES PREFIX "")
endif()
if(NOT PROJECT_IS_TOP_LEVEL AND NOT TANDEM_INSTALL)
  set_target_properties(tandem_c PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

# Before 1.0, each minor version may break the ABI.
set_target_properties(tandem tandem_c PROPERTIES VERSION ${PROJECT_VERSION}
                                                 SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
