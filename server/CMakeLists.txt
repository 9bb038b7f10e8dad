add_subdirectory(src/store)

# The inspector's files become string literals, so that the program needs nothing beside it.
file(GLOB pages CONFIGURE_DEPENDS inspector/*.html inspector/*.css inspector/*.js inspector/*.svg)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages})
set(literals "")
foreach(page ${pages})
  cmake_path(GET page FILENAME name)
  file(READ ${page} text)
  string(APPEND literals "{\"/${name}\", R\"inspector(${text})inspector\"},\n")
endforeach()
file(CONFIGURE OUTPUT generated/inspector_files.inc CONTENT "@literals@" @ONLY)

# Two units, so that each heavy library's headers are read once.
file(GLOB hosting CONFIGURE_DEPENDS src/*.cpp src/config/*.cpp src/stock/*.cpp src/websocket/networks.cpp)
file(GLOB reporting CONFIGURE_DEPENDS src/admin/*.cpp src/fleet/agones.cpp src/log.cpp)
add_library(tandem_dedicated STATIC ${hosting} ${reporting})
add_library(tandem::dedicated ALIAS tandem_dedicated)
tandem_configure(tandem_dedicated)
set_target_properties(tandem_dedicated PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_source_files_properties(${hosting} PROPERTIES UNITY_GROUP hosting)
set_source_files_properties(${reporting} PROPERTIES UNITY_GROUP reporting)
target_compile_definitions(tandem_dedicated PRIVATE TANDEM_VERSION="${PROJECT_VERSION}")
target_include_directories(tandem_dedicated PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                            PRIVATE src ../sdk/src ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(tandem_dedicated PUBLIC tandem::tandem tandem::store
                      PRIVATE tandem::data CLI11::CLI11 spdlog::spdlog nlohmann_json::nlohmann_json PkgConfig::httplib
                              tandem::microhttpd tandem::sodium Threads::Threads $<$<PLATFORM_ID:Windows>:ws2_32>)

if(TANDEM_WEBSOCKET)
  set(websocket src/websocket/tcp_listener.cpp src/websocket/websocket.cpp)
  target_link_libraries(tandem_dedicated PRIVATE tandem::websockets)
else()
  set(websocket src/websocket/no_websocket.cpp)
endif()
target_sources(tandem_dedicated PRIVATE ${websocket})
set_source_files_properties(${websocket} PROPERTIES UNITY_GROUP websocket)

add_executable(tandem-server main.cpp)
tandem_configure(tandem-server)
target_link_libraries(tandem-server PRIVATE tandem::dedicated tandem::data arena ball)

if(TANDEM_TESTS AND NOT CMAKE_CROSSCOMPILING)
  add_subdirectory(examples/heroes)
  add_subdirectory(examples/town)
endif()
if(TANDEM_POSTGRESQL)
  add_subdirectory(examples/zones)
endif()
