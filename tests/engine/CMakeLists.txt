tandem_test_folder(engine test_stage)
tandem_soak(level_load engine-tests --no-skip --test-case=soak:*)

add_executable(tandem-c-bench bench/c_bench.cpp)
tandem_configure(tandem-c-bench)
target_include_directories(tandem-c-bench PRIVATE ..)
target_link_libraries(tandem-c-bench PRIVATE tandem::tandem)
add_test(NAME engine/c_bench COMMAND tandem-c-bench 50)
set_tests_properties(engine/c_bench PROPERTIES LABELS engine TIMEOUT 300)
