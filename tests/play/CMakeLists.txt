tandem_test_folder(play arena)

add_executable(tandem-motion-bench bench/motion_bench.cpp)
tandem_configure(tandem-motion-bench)
target_link_libraries(tandem-motion-bench PRIVATE tandem::tandem)
