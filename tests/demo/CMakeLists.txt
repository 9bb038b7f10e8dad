find_package(Threads REQUIRED)

tandem_test_folder(demo nlohmann_json::nlohmann_json Threads::Threads)
target_sources(demo-tests PRIVATE ../server/programs.cpp)
target_compile_definitions(demo-tests PRIVATE TANDEM_SERVER="$<TARGET_FILE:tandem-server>"
                                              TANDEM_DEMO="$<TARGET_FILE:tandem-demo>")
add_dependencies(demo-tests tandem-server tandem-demo)

get_target_property(has_window tandem-demo TANDEM_HAS_WINDOW)
if(has_window)
  target_sources(demo-tests PRIVATE window/window_test.cpp)
  add_test(NAME demo/window_test COMMAND demo-tests --source-file=*/window_test.cpp)
  set_tests_properties(demo/window_test PROPERTIES LABELS demo TIMEOUT 300)
endif()
