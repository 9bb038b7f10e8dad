find_package(SQLite3 REQUIRED)

tandem_test_folder(server tandem::dedicated tandem::data nlohmann_json::nlohmann_json PkgConfig::httplib SQLite::SQLite3)
target_include_directories(server-tests PRIVATE ${PROJECT_SOURCE_DIR}/server/src)
target_compile_definitions(server-tests PRIVATE TANDEM_SERVER="$<TARGET_FILE:tandem-server>"
                                                TANDEM_DEMO="$<TARGET_FILE:tandem-demo>")
add_dependencies(server-tests tandem-server tandem-demo)
tandem_soak(programs server-tests --no-skip --test-case=soak:*)

foreach(name deploy_test inspector_test login_test subcommands_test updating_test)
  add_test(NAME server/${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${name}.py ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  set_tests_properties(server/${name} PROPERTIES LABELS server TIMEOUT 600 ENVIRONMENT PYTHONDONTWRITEBYTECODE=1)
endforeach()

add_executable(tandem-admin-bench bench/admin_bench.cpp)
tandem_configure(tandem-admin-bench)
target_include_directories(tandem-admin-bench PRIVATE ${PROJECT_SOURCE_DIR}/server/src ${PROJECT_SOURCE_DIR}/sdk/src)
target_link_libraries(tandem-admin-bench PRIVATE tandem::dedicated PkgConfig::httplib)
