option(TANDEM_DEMO_WINDOW "Give tandem-demo its window, which needs SDL2, Dear ImGui and Fontconfig" ON)

find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(tomlplusplus REQUIRED)

add_executable(tandem-demo main.cpp options.cpp report.cpp session.cpp script/expectation.cpp script/reader.cpp
                           script/runner.cpp)
tandem_configure(tandem-demo)
target_include_directories(tandem-demo PRIVATE .)
target_link_libraries(tandem-demo PRIVATE tandem::tandem tandem::data arena ball CLI11::CLI11 fmt::fmt
                                          nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus)
set_target_properties(tandem-demo PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_source_files_properties(main.cpp report.cpp session.cpp script/expectation.cpp script/reader.cpp script/runner.cpp
                            PROPERTIES UNITY_GROUP headless)
# The time goes in the SDK, and this halves that of compiling the parsers.
target_compile_options(tandem-demo PRIVATE $<$<AND:$<CONFIG:Release>,$<CXX_COMPILER_ID:GNU,Clang,AppleClang>>:-O1>)

find_package(PkgConfig QUIET)
if(TANDEM_DEMO_WINDOW AND PKG_CONFIG_FOUND)
  # Dear ImGui renamed its SDL2 backend in 1.89.
  pkg_check_modules(DemoWindow QUIET IMPORTED_TARGET "imgui<1.89" "sdl2>=2.0.19" fontconfig)
endif()
if(NOT TARGET PkgConfig::DemoWindow)
  if(TANDEM_DEMO_WINDOW)
    message(WARNING "tandem-demo is built without its window, and so is not tested with one. Install libsdl2-dev, "
                    "libimgui-dev and libfontconfig-dev, or set TANDEM_DEMO_WINDOW=OFF.")
  endif()
  target_sources(tandem-demo PRIVATE no_window.cpp)
  set_source_files_properties(no_window.cpp PROPERTIES UNITY_GROUP headless)
  return()
endif()

file(GLOB window CONFIGURE_DEPENDS window/*.cpp)
target_sources(tandem-demo PRIVATE ${window})
set_source_files_properties(${window} PROPERTIES UNITY_GROUP window)
target_link_libraries(tandem-demo PRIVATE PkgConfig::DemoWindow)
set_target_properties(tandem-demo PROPERTIES TANDEM_HAS_WINDOW ON)
