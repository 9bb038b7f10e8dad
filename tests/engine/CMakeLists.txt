tandem_test_folder(engine test_stage)
tandem_soak(level_load engine-tests --no-skip --test-case=soak:*)

add_executable(tandem-c-bench bench/c_bench.cpp)
tandem_configure(tandem-c-bench)
target_include_directories(tandem-c-bench PRIVATE ..)
target_link_libraries(tandem-c-bench PRIVATE tandem::tandem)
add_test(NAME engine/c_bench COMMAND tandem-c-bench 50)
set_tests_properties(engine/c_bench PROPERTIES LABELS engine TIMEOUT 300)

# A sanitizer's runtime belongs to the program, so such a library is no plug-in.
if(TARGET tandem_c AND NOT CMAKE_CXX_FLAGS MATCHES sanitize)
  add_executable(plugin-tests plugin/plugin_test.cpp)
  tandem_configure(plugin-tests)
  target_include_directories(plugin-tests PRIVATE ${PROJECT_SOURCE_DIR}/sdk/include)
  target_compile_definitions(plugin-tests PRIVATE
                             TANDEM_C_LIBRARY="$<IF:$<BOOL:${WIN32}>,$<TARGET_FILE_NAME:tandem_c>,$<TARGET_FILE:tandem_c>>")
  target_link_libraries(plugin-tests PRIVATE doctest_main ${CMAKE_DL_LIBS})
  add_dependencies(plugin-tests tandem_c)
  add_test(NAME engine/plugin_test COMMAND plugin-tests)
  set_tests_properties(engine/plugin_test PROPERTIES LABELS engine TIMEOUT 300)
endif()
